import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { setKernelModule } from '../engine/kernel-instance.ts';
import { findFormatByName } from '../formats/registry.ts';
import { createFileSource } from '../io/file-byte-source.ts';
import {
  CLAIMED_COUNT,
  CONSUMED_COUNT,
  type Job,
  type JobRequest,
  MAX_PENDING_TASK_COUNT,
  REPORTED_COUNT,
  tryRunTask,
} from './run-job.ts';

export type JobRegistry = Readonly<Record<string, () => Promise<Job<never, never>>>>;

async function serveRequest(
  jobs: JobRegistry,
  request: JobRequest,
  port: MessagePort,
): Promise<void> {
  const { counters, tasks } = request;
  const parser = await findFormatByName(request.format)?.loadReader();
  // A format added by `registerFormat` exists only in the main thread.
  if (!parser || !('readBlocks' in parser)) return;
  const bytes = createFileSource(request.range);
  const reader = parser.readBlocks(bytes, request.settings, request.index);
  const runTask = await (await jobs[request.jobName]()).prepare(
    { bytes, reader },
    request.input as never,
  );
  for (;;) {
    const consumedCount = Atomics.load(counters, CONSUMED_COUNT);
    if (Atomics.load(counters, CLAIMED_COUNT) >= consumedCount + MAX_PENDING_TASK_COUNT) {
      Atomics.wait(counters, CONSUMED_COUNT, consumedCount);
      continue;
    }
    const taskIndex = Atomics.add(counters, CLAIMED_COUNT, 1);
    if (taskIndex >= tasks.length) return;
    port.postMessage(tryRunTask(taskIndex, () => runTask(tasks[taskIndex] as never)));
    Atomics.add(counters, REPORTED_COUNT, 1);
    Atomics.notify(counters, REPORTED_COUNT);
  }
}

/** A worker thread's entry point: claims and runs tasks of each job that the main thread posts. */
export function serveJobs(jobs: JobRegistry): void {
  setKernelModule(workerData);
  parentPort?.on('message', ({ request, port }) => void serveRequest(jobs, request, port));
}
