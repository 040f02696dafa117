/** Processes the matches of a plan in parallel, with one task per byte range. */

import type { Tree } from '../../engine/cursor/tree.ts';
import { Checkpoint, Extent } from '../../engine/index/sparse-index.ts';
import { findPartitionStage, SelectorMatcher } from '../../language/selector/selector-matcher.ts';
import { OperandFault } from '../../language/selector/selector-natives.ts';
import type { ByteRange, SelectorPlan } from '../../language/selector/selector-stages.ts';
import type { Job, JobContext } from '../../parallel/run-job.ts';
import type { Source } from '../../source/source.ts';
import { NodeReference } from '../../value/node-reference.ts';
import { createEntry } from '../entry.ts';

const DEFAULT_RANGE_BYTES = 4 * 1024 * 1024;

type MatchJob<Input, Result> = Job<{ plan: SelectorPlan; input: Input }, ByteRange, Result>;

/** Returns a matcher whose evaluation errors include the position and path of the node. */
export function createMatcher(jobContext: JobContext, plan: SelectorPlan): SelectorMatcher {
  return new SelectorMatcher(jobContext, plan, (error, cursor) => {
    if (!(error instanceof OperandFault)) return error;
    const { positions } = jobContext.reader;
    const reference = error.operands.find((operand) => operand instanceof NodeReference);
    const node =
      reference?.toOffsetReference().withCursor((operand) => createEntry(operand, positions)) ??
      createEntry(cursor, positions);
    return error.withDetails({
      message: `${plan.metadata.file}:${node.line}:${node.col}: ${node.path} ${error.message}`,
      facts: { ...plan.metadata, path: plan.text, node },
    });
  });
}

/**
 * `prepare` is called once in each thread. The function that it returns is called for each byte
 * range: it consumes the matches with `matcher.advanceWithoutPause` and returns plain data.
 */
export function defineMatchJob<Input, Result>(
  name: string,
  prepare: (matcher: SelectorMatcher, input: Input, jobContext: JobContext) => () => Result,
): MatchJob<Input, Result> {
  return {
    name,
    prepare(jobContext, { plan, input }) {
      const matcher = createMatcher(jobContext, plan);
      const consumeMatches = prepare(matcher, input, jobContext);
      return (range) => {
        matcher.restart(range);
        try {
          return consumeMatches();
        } catch (error) {
          throw matcher.translateError(error, matcher.cursor);
        }
      };
    },
  };
}

/** Returns the depth of each large node, keyed by its start offset. */
function computeExtentDepths({ index: { extents }, isSequence }: Tree): Map<number, number> {
  const depths = new Map<number, number>();
  const ancestorEnds: number[] = [];
  for (let row = isSequence ? 0 : 1; row < extents.length; row++) {
    const start = extents.get(row, Extent.START);
    while (ancestorEnds.length > 0 && ancestorEnds[ancestorEnds.length - 1] <= start)
      ancestorEnds.pop();
    depths.set(start, ancestorEnds.length);
    ancestorEnds.push(extents.get(row, Extent.END));
  }
  return depths;
}

/**
 * Partitions the text at checkpoints, to which a cursor can seek without scanning the preceding
 * bytes.
 */
export function partitionByCheckpoints(
  source: Source,
  plan: SelectorPlan,
  minRangeBytes = DEFAULT_RANGE_BYTES,
): ByteRange[] {
  const cursor = source.createCursor();
  cursor.seek(plan.startIndexPath);
  const partitionStageIndex = findPartitionStage(plan.stages);
  const boundaries = [Number.NEGATIVE_INFINITY];
  if (partitionStageIndex >= 0 && cursor.end - cursor.start > minRangeBytes) {
    const segmentCount = plan.stages
      .slice(0, partitionStageIndex)
      .filter((stage) => stage.type !== 'filter').length;
    const isRecursive = plan.stages[partitionStageIndex].type === 'descend';
    const maxDepth = isRecursive ? Number.POSITIVE_INFINITY : cursor.depth + segmentCount;
    const depths = computeExtentDepths(cursor.tree);
    const { checkpoints } = cursor.tree.index;
    let lastBoundary = cursor.start;
    for (
      let row = 0;
      row < checkpoints.length && checkpoints.get(row, Checkpoint.OFFSET) < cursor.end;
      row++
    ) {
      const depth =
        depths.get(checkpoints.get(row, Checkpoint.CONTAINER)) ?? Number.POSITIVE_INFINITY;
      if (
        checkpoints.get(row, Checkpoint.OFFSET) - lastBoundary < minRangeBytes ||
        depth > maxDepth
      )
        continue;
      lastBoundary = checkpoints.get(row, Checkpoint.OFFSET);
      boundaries.push(lastBoundary);
    }
  }
  return boundaries.map((boundary, index) => [
    boundary,
    boundaries[index + 1] ?? Number.POSITIVE_INFINITY,
  ]);
}

/** Yields the result of `job` for each of `ranges`, in order. */
export function runMatchJob<Input, Result>(
  source: Source,
  operation: string,
  job: MatchJob<Input, Result>,
  jobInput: { plan: SelectorPlan; input: Input },
  ranges: readonly ByteRange[] = partitionByCheckpoints(source, jobInput.plan),
): AsyncGenerator<Result> {
  return source.runJob(operation, job, jobInput, ranges);
}
