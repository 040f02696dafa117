/** Counts the matches of a plan, in total and by group, on all threads. */

import { RecordBatch } from '../../engine/batch/record-batch.ts';
import { DistinctRecordSkipper } from '../../engine/batch/record-skipper.ts';
import { ARRAY } from '../../engine/kernels/tape.ts';
import { Fault } from '../../errors.ts';
import type { FieldSet } from '../../language/planner/plan.ts';
import { findUsedFields, mergeFields } from '../../language/planner/used-fields.ts';
import {
  bindToCursor,
  compileCondition,
  compileExpression,
} from '../../language/selector/lower-expression.ts';
import { assertOperandSize } from '../../language/selector/selector-natives.ts';
import type { SelectorPlan } from '../../language/selector/selector-stages.ts';
import type { Expression } from '../../language/syntax/syntax-tree.ts';
import type { Source } from '../../source/source.ts';
import { referenceNode } from '../../value/node-reference.ts';
import type { Value } from '../../value/value.ts';
import { toCanonicalJson } from '../../value/value-json.ts';
import { ValueMap } from '../../value/value-map.ts';
import { defineRecordJob, RecordScan } from '../records/record-scan.ts';
import { RANGE_BYTES, type RecordReader, type RecordSetSpec } from '../records/record-set.ts';
import { findGroupsSkippedByConditions } from '../records/row-group-filter.ts';
import { tryQuery } from '../run-query.ts';
import { defineMatchJob, runMatchJob } from '../select/match-jobs.ts';
import { isSmallParquetColumn } from './parquet-column.ts';

const MAX_GROUP_COUNT = 500_000;
const MAX_GROUP_BYTES = 16 * 1024 * 1024;

/** The counts of one byte range. Each key is canonical JSON, in the order of first occurrence. */
interface RangeCounts {
  count: number;
  keys: string[];
  counts: number[];
}

export interface MatchCounts {
  count: number;
  /** By canonical JSON, in the order of first occurrence. */
  groups: Map<string, number>;
}

/** Enforces the limits on the number and total size of group keys. */
class GroupLimiter {
  private groupCount = 0;
  private byteCount = 0;

  constructor(private readonly metadata: SelectorPlan['metadata']) {}

  addKey(json: string): void {
    this.byteCount += Buffer.byteLength(json);
    const isCountLimit = ++this.groupCount > MAX_GROUP_COUNT;
    if (!isCountLimit && this.byteCount <= MAX_GROUP_BYTES) return;
    const { metadata } = this;
    const limit = isCountLimit ? MAX_GROUP_COUNT : MAX_GROUP_BYTES;
    const limitText = isCountLimit ? '500,000 groups' : '16 MB';
    throw new Fault({
      kind: 'too_large',
      code: 'too_many_groups',
      message: (formatOption) =>
        `${metadata.file}: the distinct values of ${formatOption('by')} exceed the limit of ${limitText}.`,
      facts: { ...metadata, size: limit + 1, limit },
    });
  }
}

/** Groups the matches of one byte range at a time. */
class RangeCounter {
  count = 0;
  /** The number of matches that each call of `addToGroups` represents. */
  weight = 1;
  readonly addToGroups: (match: Value) => void;
  private groups!: ValueMap<{ json: string; count: number }>;

  constructor(
    private readonly plan: SelectorPlan,
    by: Expression | undefined,
  ) {
    const addKey = (key: Value): void => {
      if (typeof key === 'object') assertOperandSize(key);
      this.groups.getEntry(key).count += this.weight;
    };
    this.addToGroups = by ? compileExpression(by, addKey) : () => {};
  }

  /** `visitMatches` increments `count` and calls `addToGroups` for each match. */
  countRange(visitMatches: () => void): RangeCounts {
    const limiter = new GroupLimiter(this.plan.metadata);
    this.count = 0;
    this.groups = new ValueMap((key) => {
      const json = toCanonicalJson(key);
      limiter.addKey(json);
      return { json, count: 0 };
    });
    visitMatches();
    const { entries } = this.groups;
    return {
      count: this.count,
      keys: entries.map(({ json }) => json),
      counts: entries.map(({ count }) => count),
    };
  }
}

export const groupsJob = defineMatchJob('groups', (matcher, by: Expression | undefined) => {
  const counter = new RangeCounter(matcher.plan, by);
  const addToGroups = bindToCursor(matcher.cursor, counter.addToGroups);
  const visitMatch = (): false => {
    counter.count++;
    addToGroups();
    return false;
  };
  return () => counter.countRange(() => matcher.advanceWithoutPause(visitMatch));
});

interface CountJobInput {
  plan: SelectorPlan;
  by: Expression | undefined;
}

function listConditions({ stages }: SelectorPlan): Expression[] {
  return stages.flatMap((stage) => (stage.type === 'filter' ? stage.condition : []));
}

function findCountedFields({ plan, by }: CountJobInput): FieldSet {
  const expressions = [...listConditions(plan), ...(by ? [by] : [])];
  return mergeFields(...expressions.map((part) => findUsedFields(part, undefined)));
}

function createRecordCounter(input: CountJobInput): (reader: RecordReader) => RangeCounts {
  const { plan, by } = input;
  const batch = RecordBatch.create(findCountedFields(input));
  const skipper = batch && new DistinctRecordSkipper(batch);
  const counter = new RangeCounter(plan, by);
  const isMatch = listConditions(plan)
    .map(compileCondition)
    .reduceRight<((row: Value) => boolean) | undefined>(
      (rest, first) => (rest ? (row) => first(row) && rest(row) : first),
      undefined,
    );
  const addRecord = (record: Value, weight: number): void => {
    if (isMatch && !isMatch(record)) return;
    counter.count += weight;
    counter.weight = weight;
    counter.addToGroups(record);
  };
  return (reader) =>
    counter.countRange(() => {
      for (const [record, count] of reader.readDistinct?.() ?? []) addRecord(record, count);
      skipper?.reset();
      for (
        let record = reader.readNext(skipper);
        record !== undefined;
        record = reader.readNext(skipper)
      )
        addRecord(record, skipper?.weight ?? 1);
    });
}

export const recordGroupsJob = defineRecordJob('record-groups', createRecordCounter);

/** Returns the record set whose records that pass the filters are the matches, if it is large. */
function findRecordSet(source: Source, input: CountJobInput): RecordSetSpec | undefined {
  const {
    startIndexPath,
    stages: [first, ...rest],
  } = input.plan;
  if (first?.type !== 'iterate' || first.slice || rest.some(({ type }) => type !== 'filter'))
    return undefined;
  const fields = findCountedFields(input);
  const { parquetFile } = source;
  const isRoot = startIndexPath.length === 0;
  if (isRoot && parquetFile) {
    const isGroupSkipped = findGroupsSkippedByConditions(parquetFile, listConditions(input.plan));
    return { type: 'columns', fields, isGroupSkipped };
  }
  if (source.input.size <= RANGE_BYTES) return undefined;
  if (source.hasRows) return isRoot ? { type: 'rows', columnTypes: [], fields } : undefined;
  if (!source.isIndexed) return undefined;
  const cursor = source.createCursor();
  cursor.seek(startIndexPath);
  return cursor.type === ARRAY ? { type: 'items', offset: referenceNode(cursor).slot } : undefined;
}

/** A table is read without an index, and only its referenced columns. */
async function* scanRecords(
  source: Source,
  spec: RecordSetSpec,
  input: CountJobInput,
): AsyncGenerator<RangeCounts> {
  if (!isSmallParquetColumn(source, findCountedFields(input))) await source.startWorkers();
  const scan = new RecordScan(source, spec);
  const consume = createRecordCounter(input);
  const job = { name: recordGroupsJob.name, input };
  for (const counts of scan.scanRanges({ job, consume, repeat: consume })) {
    yield counts;
    await source.context.yieldIfDue('Counting', scan.doneCount, scan.rangeCount);
  }
}

async function mergeRanges(
  ranges: AsyncIterable<RangeCounts>,
  { metadata }: SelectorPlan,
): Promise<MatchCounts> {
  const limiter = new GroupLimiter(metadata);
  const result: MatchCounts = { count: 0, groups: new Map() };
  for await (const { count, keys, counts } of ranges) {
    result.count += count;
    for (let index = 0; index < keys.length; index++) {
      const previousCount = result.groups.get(keys[index]) ?? 0;
      if (previousCount === 0) limiter.addKey(keys[index]);
      result.groups.set(keys[index], previousCount + counts[index]);
    }
  }
  return result;
}

/** Counts the matches of `plan`, and the outputs of `by` on them. A table need not be indexed. */
export async function countMatchGroups(
  source: Source,
  plan: SelectorPlan,
  by: Expression | undefined,
): Promise<MatchCounts> {
  const spec = findRecordSet(source, { plan, by });
  if (spec) {
    // Only a cursor has the path of the node that caused an error.
    const counts = await tryQuery(() => mergeRanges(scanRecords(source, spec, { plan, by }), plan));
    if (counts) return counts;
  }
  if (!source.isIndexed) await source.buildIndex();
  return mergeRanges(runMatchJob(source, 'Counting', groupsJob, { plan, input: by }), plan);
}
