/** Runs a format's writer on a subtree, and writes large containers in parallel. */
import type { Cursor } from '../../engine/cursor/cursor.ts';
import { OutputBuffer } from '../../engine/printer/output-buffer.ts';
import { type ChildRange, partitionChildren } from '../../engine/ranges.ts';
import type {
  ShadowedIndexes,
  WriterFactory,
  WriterName,
  WriteSettings,
} from '../../formats/format.ts';
import { getWriterDefinition } from '../../formats/registry.ts';
import {
  createWriteCounts,
  moveWriteCounts,
  type WriteCounts,
} from '../../formats/shared/writing/write-counts.ts';
import { LARGE_CONTAINER, WriterTraversal } from '../../formats/shared/writing/writer-traversal.ts';
import { releaseBuffer, SharedBufferPool } from '../../parallel/buffer-pool.ts';
import type { Job } from '../../parallel/run-job.ts';
import type { Source } from '../../source/source.ts';

/** The approximate size of the JSON text that one task processes. */
const TASK_BYTES = 512 * 1024;

export function partitionIntoTasks(source: Source, container: Cursor): ChildRange[] {
  return partitionChildren(source.reader.tree.index, container, TASK_BYTES);
}

/**
 * Returns undefined if `container` is small, or if most of its bytes are in a few children, which
 * should be partitioned instead.
 */
function partitionIfBalanced(source: Source, container: Cursor): ChildRange[] | undefined {
  const size = container.end - container.start;
  if (size < 3 * TASK_BYTES || container.length < 3) return undefined;
  const ranges = partitionIntoTasks(source, container);
  return ranges.length > 2 && size <= ranges.length * 4 * TASK_BYTES ? ranges : undefined;
}

/** A task with more output returns undefined, and the main thread streams its range instead. */
const MAX_RESULT_BYTES = 12 * TASK_BYTES;

/**
 * Identifies a container whose first child is written, and has the writer's state at that point.
 */
interface WriteJobInput {
  settings: WriteSettings;
  indexPath: number[];
  shadowedMembers: ShadowedIndexes;
  writerState: unknown;
}

interface WriteTaskResult {
  chunks: Uint8Array[];
  counts: WriteCounts;
}

type WriteJob = Job<WriteJobInput, ChildRange, WriteTaskResult | undefined>;

export function createWriteJob(target: string, createWriter: WriterFactory): WriteJob {
  return {
    name: `write-${target}`,
    prepare({ reader }, { settings, indexPath, shadowedMembers, writerState }) {
      const output = new OutputBuffer();
      const bufferPool = new SharedBufferPool();
      const createTraversal = (): { cursor: Cursor; traversal: WriterTraversal } => {
        const traversal = new WriterTraversal(createWriter(output, settings), output);
        traversal.writer.state = structuredClone(writerState);
        traversal.shadowedByDepth[indexPath.length] = shadowedMembers;
        output.length = 0;
        return { cursor: reader.tree.createCursor(), traversal };
      };
      /**
       * Unset while a task runs: one that throws or aborts leaves the traversal in an unknown
       * state.
       */
      let reusableTraversal: ReturnType<typeof createTraversal> | undefined;
      return ([from, to]) => {
        const { cursor, traversal } = reusableTraversal ?? createTraversal();
        reusableTraversal = undefined;
        cursor.seek([...indexPath, from]);
        const chunks: Uint8Array[] = [];
        let byteCount = 0;
        for (const chunk of traversal.writeSiblings(cursor, to)) {
          if (chunk === LARGE_CONTAINER) continue;
          byteCount += chunk.length;
          if (byteCount > MAX_RESULT_BYTES) return void chunks.forEach(releaseBuffer);
          chunks.push(bufferPool.acquireCopy(chunk));
        }
        reusableTraversal = { cursor, traversal };
        chunks.push(bufferPool.acquireCopy(output.flush()));
        return { chunks, counts: moveWriteCounts(traversal.counts, createWriteCounts()) };
      };
    },
  };
}

interface WriteContext {
  source: Source;
  settings: WriteSettings;
  cursor: Cursor;
  traversal: WriterTraversal;
  job: WriteJob;
}

/**
 * Writes the node at the cursor and its siblings before `endIndex`. Large containers that partition
 * evenly are written in parallel.
 */
async function* writeSiblings(context: WriteContext, endIndex: number): AsyncGenerator<Uint8Array> {
  const { source, cursor, traversal } = context;
  const steps = traversal.writeSiblings(cursor, endIndex);
  for (let step = steps.next(); !step.done; ) {
    const ranges = step.value === LARGE_CONTAINER ? partitionIfBalanced(source, cursor) : undefined;
    if (ranges) yield* writeChildrenInParallel(context, ranges);
    else if (step.value !== LARGE_CONTAINER) {
      yield step.value;
      await source.context.yieldIfDue(
        'Writing',
        Math.max(0, cursor.start),
        source.reader.tree.index.size,
      );
    }
    step = steps.next(ranges !== undefined);
  }
}

/**
 * Writes the first child on this thread, since a writer may serialize it differently from the rest.
 */
async function* writeChildrenInParallel(
  context: WriteContext,
  ranges: ChildRange[],
): AsyncGenerator<Uint8Array> {
  const { source, cursor, traversal, settings, job } = context;
  const indexPath = cursor.getIndexPath();
  cursor.gotoFirstChild();
  while (traversal.isShadowed(cursor)) cursor.gotoNextSibling();
  const secondIndex = cursor.index + 1;
  yield* writeSiblings(context, secondIndex);
  yield traversal.output.flush();
  const tasks = ranges
    .filter(([, to]) => to > secondIndex)
    .map(([from, to]): ChildRange => [Math.max(from, secondIndex), to]);
  const writerState = structuredClone(traversal.writer.state);
  const jobInput: WriteJobInput = {
    settings,
    indexPath,
    shadowedMembers: traversal.shadowedByDepth[indexPath.length],
    writerState,
  };
  let taskIndex = 0;
  for await (const result of source.runJob('Writing', job, jobInput, tasks)) {
    const [from, to] = tasks[taskIndex++];
    if (result) {
      yield* result.chunks;
      result.chunks.forEach(releaseBuffer);
      moveWriteCounts(result.counts, traversal.counts);
    } else {
      cursor.gotoSibling(from);
      yield* writeSiblings(context, to);
      yield traversal.output.flush();
    }
  }
  cursor.gotoParent();
}

/**
 * Serializes the node at `cursor` as a document. Each chunk is valid until the next is requested.
 * Returns the counts of all threads. Throws if the format `target` cannot represent a value.
 */
export async function* writeDocument(
  source: Source,
  cursor: Cursor,
  target: WriterName,
  settings: WriteSettings,
): AsyncGenerator<Uint8Array, WriteCounts> {
  const createWriter = await getWriterDefinition(target).load();
  const output = new OutputBuffer();
  const traversal = new WriterTraversal(createWriter(output, settings), output);
  const job = createWriteJob(target, createWriter);
  yield* writeSiblings({ source, settings, cursor, traversal, job }, cursor.index + 1);
  traversal.writer.end?.();
  yield output.flush();
  return traversal.counts;
}
