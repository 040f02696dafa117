import type { FieldPath } from '../../engine/batch/field-paths.ts';
import type { FilterSkipper } from '../../engine/batch/filter-skipper.ts';
import type { TemplatePrinter } from '../../engine/batch/template-printer.ts';
import type { Cursor } from '../../engine/cursor/cursor.ts';
import { followStep } from '../../engine/cursor/parse-path.ts';
import { MAX_SHARED_SNAPSHOT_BYTES } from '../../engine/scanner/tape-snapshot.ts';
import type { JobContext } from '../../parallel/run-job.ts';
import { getNodeOrigin } from '../../value/node-origin.ts';
import { createFilterSkipper } from '../planner/record-filter.ts';
import { findUsedFields, mergeFields } from '../planner/used-fields.ts';
import type { Expression } from '../syntax/syntax-tree.ts';
import { bindToCursor, compileCondition } from './lower-expression.ts';
import { NodeIterator } from './node-iterator.ts';
import { type ByteRange, type SelectorPlan, type Stage, toPathStep } from './selector-stages.ts';

type PredicateStage = Extract<Stage, { type: 'step' | 'filter' }>;

/** Tests the cursor's node. It may move the cursor to a descendant. */
type Predicate = (cursor: Cursor) => boolean;

const acceptAll: Predicate = () => true;

function compilePredicate(stage: PredicateStage, matchCursor: Cursor): Predicate {
  if (stage.type === 'filter') return bindToCursor(matchCursor, compileCondition(stage.condition));
  const step = toPathStep(stage);
  return (cursor) => followStep(cursor, step);
}

/**
 * Caches results for large nodes, which overlap many byte ranges and may be read entirely by each
 * test.
 */
function memoizeLargeNodes(predicate: Predicate): Predicate {
  const resultsByExtent = new Map<number, boolean>();
  return (cursor) => {
    if (!cursor.isLarge) return predicate(cursor);
    const result = resultsByExtent.get(cursor.extent) ?? predicate(cursor);
    resultsByExtent.set(cursor.extent, result);
    return result;
  };
}

function combinePredicates(predicates: readonly Predicate[]): Predicate {
  if (predicates.length === 0) return acceptAll;
  return predicates.reduce((first, second) => (cursor) => first(cursor) && second(cursor));
}

/**
 * Compiles the steps and `select()` stages between two iterators to one predicate for small nodes
 * and one for large nodes.
 */
function compilePredicates(
  stages: readonly PredicateStage[],
  cursor: Cursor,
): {
  small: Predicate;
  large: Predicate;
} {
  const predicates = stages.map((stage) => compilePredicate(stage, cursor));
  const large = predicates.map((predicate, index) =>
    stages[index].type === 'filter' ? memoizeLargeNodes(predicate) : predicate,
  );
  return { small: combinePredicates(predicates), large: combinePredicates(large) };
}

/** Returns the conditions of the filters at the start of `stages`. */
function listLeadingConditions(stages: readonly PredicateStage[]): Expression[] {
  const [stage, ...rest] = stages;
  return stage?.type === 'filter' ? [stage.condition, ...listLeadingConditions(rest)] : [];
}

function compileSkipper(
  conditions: readonly Expression[],
  cursor: Cursor,
): FilterSkipper | undefined {
  const fields = mergeFields(
    ...conditions.map((condition) => findUsedFields(condition, undefined)),
  );
  const tests = conditions.map(compileCondition);
  return createFilterSkipper(fields, getNodeOrigin(cursor.tree), (record) =>
    Number(tests.every((isMatch) => isMatch(record))),
  );
}

/** The number of candidates tested between two pauses, and in one call of `filterBatch`. */
const CANDIDATES_PER_PAUSE = 1 << 14;
const BATCH_SIZE = 256;
const EXHAUSTED = -1;
const UNBOUNDED_RANGE: ByteRange = [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];

/**
 * Returns the index of the iterator stage whose nodes determine the byte range that a match belongs
 * to, or -1.
 */
export function findPartitionStage(stages: readonly Stage[]): number {
  // Up to and including the first `..`, iterators visit nodes in source order.
  const descendIndex = stages.findIndex((stage) => stage.type === 'descend');
  return descendIndex >= 0
    ? descendIndex
    : stages.findLastIndex((stage) => stage.type === 'iterate');
}

/**
 * Moves a cursor through the matches of a plan in jq's order, using nested iterators with
 * predicates between them.
 */
export class SelectorMatcher {
  readonly cursor: Cursor;
  isDone = false;
  /** The end offset of the current byte range. */
  rangeEnd = Number.POSITIVE_INFINITY;
  private readonly iterators: NodeIterator[] = [];
  /** The predicates before each iterator, and after the last. */
  private readonly predicates: Array<{ small: Predicate; large: Predicate }>;
  /** The number of outer iterators that are restricted to the byte range. */
  private boundedIteratorCount = 0;
  /** The level whose nodes may still start before the byte range, or -1. */
  private rangeCheckLevel = -1;
  /** The number of active iterators. */
  private level = 0;
  /** True if the predicates of the current level have not been applied to the cursor's node. */
  private isNodeUntested = true;
  private candidatesUntilPause = CANDIDATES_PER_PAUSE;
  /**
   * The number of nodes left in the current batch, or `EXHAUSTED` after the innermost iterator's
   * last node.
   */
  private remainingBatchCount = 0;
  /** The stages after the innermost iterator, if its nodes can be processed in batches. */
  private readonly recordStages: readonly PredicateStage[] | undefined;

  constructor(
    jobContext: JobContext,
    readonly plan: SelectorPlan,
    /** Converts an error of an expression, while `cursor` is on the node that caused it. */
    readonly translateError: (error: unknown, cursor: Cursor) => unknown = (error) => error,
  ) {
    this.cursor = jobContext.reader.tree.createCursor();
    const partitionStageIndex = findPartitionStage(plan.stages);
    const stagesByLevel: PredicateStage[][] = [[]];
    for (const [index, stage] of plan.stages.entries()) {
      if (stage.type === 'step' || stage.type === 'filter')
        stagesByLevel[this.iterators.length].push(stage);
      else stagesByLevel[this.iterators.push(new NodeIterator(stage))] = [];
      if (index === partitionStageIndex) this.boundedIteratorCount = this.iterators.length;
    }
    this.predicates = stagesByLevel.map((stages) => compilePredicates(stages, this.cursor));
    const hasRecords =
      this.innermostIterator?.isRecursive === false &&
      this.cursor.tree.index.size > MAX_SHARED_SNAPSHOT_BYTES;
    this.recordStages = hasRecords ? stagesByLevel[this.iterators.length] : undefined;
    const conditions = listLeadingConditions(this.recordStages ?? []);
    if (conditions.length > 0)
      this.innermostIterator.skipper = compileSkipper(conditions, this.cursor);
    this.restart();
  }

  /** A consumer of `..` can read this iterator's `baseDepth` and set its `shouldSkipChildren`. */
  get innermostIterator(): NodeIterator {
    return this.iterators[this.iterators.length - 1];
  }

  /**
   * Passes runs of matches to the printer that `createPrinter` returns, instead of stopping at them.
   * Its argument is the path from a node of the innermost iterator to its match.
   */
  printInBatches(createPrinter: (path: FieldPath) => TemplatePrinter | undefined): void {
    const { recordStages } = this;
    if (!recordStages) return;
    const conditions = listLeadingConditions(recordStages);
    const path = recordStages
      .slice(conditions.length)
      .map((stage) => (stage.type === 'step' && stage.index === undefined ? stage.key : undefined));
    const printer = path.every((key) => key !== undefined) ? createPrinter(path) : undefined;
    const skipper = printer && compileSkipper(conditions, this.cursor);
    if (!skipper) return;
    skipper.printer = printer;
    this.innermostIterator.skipper = skipper;
  }

  /** Restarts the iteration on the matches that belong to the byte range `[from, to)`. */
  restart([from, to]: ByteRange = UNBOUNDED_RANGE): void {
    this.cursor.seek(this.plan.startIndexPath);
    for (const iterator of this.iterators.slice(0, this.boundedIteratorCount)) {
      iterator.from = from;
      iterator.to = to;
    }
    this.rangeCheckLevel = this.boundedIteratorCount > 0 ? this.boundedIteratorCount : -1;
    this.rangeEnd = to;
    this.level = 0;
    this.remainingBatchCount = 0;
    this.isNodeUntested = true;
    this.isDone = false;
  }

  /**
   * Moves to the next match for which `shouldStop` returns true. Returns false at the end, which
   * sets `isDone`, and also after every `CANDIDATES_PER_PAUSE` candidates so that the caller can
   * yield.
   */
  next(shouldStop = acceptAll): boolean {
    try {
      return this.findNextMatch(shouldStop);
    } catch (error) {
      throw this.translateError(error, this.cursor);
    }
  }

  /** Like `next`, but returns false only at the end. */
  advanceWithoutPause(shouldStop = acceptAll): boolean {
    while (!this.next(shouldStop)) if (this.isDone) return false;
    return true;
  }

  private findNextMatch(shouldStop: Predicate): boolean {
    const { cursor, iterators } = this;
    while (--this.candidatesUntilPause > 0) {
      if (this.isNodeUntested) {
        this.isNodeUntested = false;
        if (!this.testPredicates()) continue;
        if (this.level < iterators.length)
          this.enterIterator(iterators[this.level].gotoFirst(cursor));
        else if (shouldStop(cursor)) return true;
      } else if (this.level === 0) {
        this.isDone = true;
        return false;
      } else if (this.level < iterators.length) {
        this.isNodeUntested = iterators[this.level - 1].gotoNext(cursor);
        if (!this.isNodeUntested) this.level--;
      } else if (this.remainingBatchCount === EXHAUSTED) this.level--;
      else if (this.filterBatch(this.innermostIterator, shouldStop)) return true;
      else if (this.remainingBatchCount === 0) this.candidatesUntilPause -= BATCH_SIZE;
    }
    this.candidatesUntilPause = CANDIDATES_PER_PAUSE;
    return false;
  }

  private enterIterator(hasNode: boolean): void {
    this.isNodeUntested = hasNode;
    this.remainingBatchCount = 0;
    if (hasNode) this.level++;
  }

  /**
   * The hot loop: tests one batch of the innermost iterator's nodes. V8 recompiles a hot function
   * for each hot caller that inlines it, and when a branch is first taken. This method avoids both.
   */
  private filterBatch(iterator: NodeIterator, shouldStop: Predicate): boolean {
    const { cursor } = this;
    for (let remainingCount = this.remainingBatchCount || BATCH_SIZE; remainingCount > 0; ) {
      remainingCount = iterator.gotoNext(cursor) ? remainingCount - 1 : EXHAUSTED;
      this.remainingBatchCount = remainingCount;
      if (remainingCount !== EXHAUSTED && iterator.skipper?.weight === 0) {
        // The skipper has processed many nodes, which count toward the next pause.
        this.remainingBatchCount = 0;
        return false;
      }
      if (remainingCount !== EXHAUSTED && this.testPredicates() && shouldStop(cursor)) return true;
    }
    return false;
  }

  private testPredicates(): boolean {
    const { cursor, level } = this;
    if (level === this.rangeCheckLevel) {
      if (cursor.nodeStartOffset < this.iterators[level - 1].from) return false;
      this.rangeCheckLevel = -1;
    }
    const { small, large } = this.predicates[level];
    return (cursor.isLarge ? large : small)(cursor);
  }
}
