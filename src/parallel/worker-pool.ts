import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import {
  MessageChannel,
  type MessagePort,
  receiveMessageOnPort,
  Worker,
} from 'node:worker_threads';
import { getKernelModule } from '../engine/kernel-instance.ts';
import {
  CLAIMED_COUNT,
  CONSUMED_COUNT,
  type JobRequest,
  MAX_PENDING_TASK_COUNT,
  REPORTED_COUNT,
  type TaskReport,
  tryRunTask,
} from './run-job.ts';

/** Each thread uses about 15 MB, and more than four threads are limited by disk throughput. */
const MAX_WORKER_COUNT = 3;
/**
 * If no report arrives for this long, the main thread runs the task, in case the worker has exited.
 */
const WORKER_TIMEOUT_MS = 1000;

/** Worker threads that run tasks alongside the main thread. They do not keep the process alive. */
export class WorkerPool {
  private readonly workers = Array.from(
    { length: Math.min(MAX_WORKER_COUNT, availableParallelism() - 1) },
    () => {
      const worker = new Worker(join(__dirname, 'worker.cjs'), {
        execArgv: [],
        workerData: getKernelModule(),
        trackUnmanagedFds: false,
        resourceLimits: { maxYoungGenerationSizeMb: 12 },
      });
      // If a worker fails, the other threads run its tasks.
      worker.on('error', () => {}).unref();
      return worker;
    },
  );

  /** Yields each task's result in order. The calling thread also runs tasks, through `runTask`. */
  *runParallel<Result>(
    request: Omit<JobRequest, 'counters'>,
    runTask: (taskIndex: number) => Result,
  ): Generator<Result> {
    const { length } = request.tasks;
    const counters = new Int32Array(new SharedArrayBuffer(12));
    const ports = this.workers.map((worker) => {
      const { port1, port2 } = new MessageChannel();
      worker.postMessage({ request: { ...request, counters }, port: port2 }, [port2]);
      return port1;
    });
    const reports = new Map<number, TaskReport>();
    try {
      for (let taskIndex = 0; taskIndex < length; taskIndex++) {
        while (true) {
          const reportedCount = Atomics.load(counters, REPORTED_COUNT);
          if (receiveReports(ports, reports).has(taskIndex)) break;
          const claimedCount = Atomics.load(counters, CLAIMED_COUNT);
          if (claimedCount >= Math.min(length, taskIndex + MAX_PENDING_TASK_COUNT)) {
            if (
              Atomics.wait(counters, REPORTED_COUNT, reportedCount, WORKER_TIMEOUT_MS) ===
              'timed-out'
            )
              break;
          } else if (
            Atomics.compareExchange(counters, CLAIMED_COUNT, claimedCount, claimedCount + 1) ===
            claimedCount
          ) {
            reports.set(claimedCount, tryRunTask(claimedCount, runTask));
          }
        }
        const report = reports.get(taskIndex);
        reports.delete(taskIndex);
        Atomics.store(counters, CONSUMED_COUNT, taskIndex + 1);
        Atomics.notify(counters, CONSUMED_COUNT);
        yield report && 'result' in report ? (report.result as Result) : runTask(taskIndex);
      }
    } finally {
      Atomics.store(counters, CLAIMED_COUNT, length);
      Atomics.store(counters, CONSUMED_COUNT, length);
      Atomics.notify(counters, CONSUMED_COUNT);
      for (const port of ports) port.close();
    }
  }

  close(): void {
    for (const worker of this.workers) void worker.terminate();
  }
}

function receiveReports(
  ports: MessagePort[],
  reports: Map<number, TaskReport>,
): Map<number, TaskReport> {
  for (const port of ports) {
    for (
      let received = receiveMessageOnPort(port);
      received;
      received = receiveMessageOnPort(port)
    ) {
      reports.set((received.message as TaskReport).taskIndex, received.message);
    }
  }
  return reports;
}
