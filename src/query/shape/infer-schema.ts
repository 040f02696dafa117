import type { Cursor } from '../../engine/cursor/cursor.ts';
import { getStringPrefix } from '../../engine/cursor/string-content.ts';
import { NULL, NUMBER, STRING } from '../../engine/kernels/tape.ts';
import type { RowReader } from '../../formats/shared/rows/row-reader.ts';
import type { SelectorMatcher } from '../../language/selector/selector-matcher.ts';
import { appendStage, type SelectorPlan } from '../../language/selector/selector-stages.ts';
import type { Source } from '../../source/source.ts';
import { parseShortNumber } from '../../value/decimal.ts';
import { defineMatchJob, runMatchJob } from '../select/match-jobs.ts';
import {
  addExample,
  addMember,
  createField,
  type FieldStats,
  mergeField,
  recordParent,
  widenRange,
} from './field-stats.ts';
import {
  collapseMaps,
  copyMapStructure,
  countFieldsByDepth,
  truncateBelow,
} from './map-detection.ts';

/** Above this field count, maps are collapsed, and then the deepest levels are dropped. */
const MAX_FIELD_COUNT = 16_000;
const MAX_DEPTH = 100;
/** Examples come from this many first nodes of each type, so later nodes allocate no string. */
const EXAMPLE_SAMPLE_SIZE = 16;
const MAX_EXAMPLE_LENGTH = 40;

/** The field tree under `root`, limited to `depth` levels. */
interface InferredSchema {
  root: FieldStats;
  depth: number;
}

function countFields({ root }: InferredSchema): number {
  return countFieldsByDepth(root).reduce((total, levelCount) => total + levelCount);
}

/** Reduces `schema` to at most 75% of `MAX_FIELD_COUNT` fields, and returns its field count. */
function shrinkSchema(schema: InferredSchema): number {
  collapseMaps(schema.root);
  let fieldCount = 0;
  for (const [depth, levelCount] of countFieldsByDepth(schema.root).entries()) {
    if (fieldCount + levelCount > MAX_FIELD_COUNT * 0.75)
      schema.depth = Math.min(schema.depth, depth - 1);
    if (depth <= schema.depth) fieldCount += levelCount;
  }
  truncateBelow(schema.root, schema.depth);
  return fieldCount;
}

function formatExample(cursor: Cursor): string {
  if (cursor.type !== STRING) return cursor.getJson();
  const characters = [...getStringPrefix(cursor, MAX_EXAMPLE_LENGTH + 1)];
  if (characters.length > MAX_EXAMPLE_LENGTH) characters.splice(MAX_EXAMPLE_LENGTH, 1, '…');
  return JSON.stringify(characters.join(''));
}

/** The decimal separator of each numeric column of a table, by column name. */
type NumericColumns = ReadonlyMap<string, string> | undefined;

const JSON_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[-+]?\d+)?$/i;

function recordNumericCell(field: FieldStats, cell: string, decimalSeparator: string): void {
  const literal = decimalSeparator === '.' ? cell : cell.replace('.', ' ').replace(',', '.');
  if (JSON_NUMBER.test(literal))
    widenRange(field, literal.length < 16 && !/e/i.test(literal) ? Number(literal) : literal);
  else if (cell !== '') field.hasTextCell = true;
}

/** Records the nodes of one byte range. Under each match, they must arrive in source order. */
class SchemaInferrer implements InferredSchema {
  readonly root: FieldStats;
  depth: number;
  private fieldCount: number;
  /** The field of the most recent node at each level below the match. */
  private readonly fieldsByLevel: FieldStats[];

  constructor(
    private readonly cursor: Cursor,
    initialSchema: InferredSchema,
    private readonly numericColumns: NumericColumns,
  ) {
    ({ root: this.root, depth: this.depth } = initialSchema);
    this.fieldCount = countFields(initialSchema);
    this.fieldsByLevel = [this.root];
  }

  /** Rebuilds `fieldsByLevel` for a node that does not directly follow the last recorded node. */
  resolveAncestors(baseDepth: number): void {
    const steps = this.cursor.getPath().slice(baseDepth, baseDepth + this.depth);
    for (const [level, step] of steps.entries()) {
      const parent = this.fieldsByLevel[level];
      const isItem = typeof step === 'number' || parent.mapKeys;
      this.fieldsByLevel[level + 1] = isItem
        ? this.ensureItems(parent)
        : parent.members[this.ensureMember(parent, step)];
    }
  }

  /** Records the node at the cursor, under a match at depth `baseDepth`. */
  recordNode(baseDepth: number): void {
    const { cursor } = this;
    if (this.fieldCount > MAX_FIELD_COUNT) {
      this.fieldCount = shrinkSchema(this);
      this.resolveAncestors(baseDepth);
    }
    const level = cursor.depth - baseDepth;
    if (level > this.depth) return;
    const field = level === 0 ? this.root : this.resolveField(level);
    const { type } = cursor;
    this.fieldsByLevel[level] = field;
    field.count++;
    if (field.key) recordParent(field, cursor.parentStart);
    const typeCount = ++field.countsByType[type];
    if (type > STRING) {
      if (level === this.depth && cursor.length > 0) field.isTruncated = true;
      return;
    }
    if (typeCount <= EXAMPLE_SAMPLE_SIZE && type !== NULL)
      addExample(field, { type, json: formatExample(cursor) });
    const separator = this.numericColumns?.get(field.key?.text ?? cursor.getKey());
    if (separator) recordNumericCell(field, cursor.getString(), separator);
    if (type !== NUMBER) return;
    const value = parseShortNumber(cursor.bytes, cursor.from, cursor.to);
    widenRange(field, Number.isNaN(value) ? cursor.getJson() : value);
  }

  private resolveField(level: number): FieldStats {
    const { cursor, fieldsByLevel } = this;
    const parent = fieldsByLevel[level - 1];
    if (!cursor.hasKey || parent.mapKeys) return this.ensureItems(parent);
    const previous = cursor.index === 0 ? undefined : fieldsByLevel[level];
    const predicted = parent.members.at(previous ? previous.nextMemberHint : 0);
    if (predicted?.key && cursor.matchesKey(predicted.key)) return predicted;
    const memberIndex = this.ensureMember(parent, cursor.getKey());
    if (previous) previous.nextMemberHint = memberIndex;
    return parent.members[memberIndex];
  }

  private ensureMember(parent: FieldStats, key: string): number {
    const memberIndex = parent.memberIndexes?.get(key);
    if (memberIndex !== undefined) return memberIndex;
    this.fieldCount++;
    return addMember(parent, createField(key));
  }

  private ensureItems(parent: FieldStats): FieldStats {
    if (!parent.items) this.fieldCount++;
    parent.items ??= createField();
    return parent.items;
  }
}

/**
 * The last stage of `matcher` is `..`. It descends only into nodes that cross the end of the range;
 * other subtrees are traversed directly.
 */
function inferRangeSchema(
  matcher: SelectorMatcher,
  initialSchema: InferredSchema,
  numericColumns: NumericColumns,
): InferredSchema {
  const { cursor, innermostIterator } = matcher;
  const inferrer = new SchemaInferrer(cursor, initialSchema, numericColumns);
  for (let isFirst = true; matcher.advanceWithoutPause(); isFirst = false) {
    const { baseDepth } = innermostIterator;
    if (isFirst) inferrer.resolveAncestors(baseDepth);
    inferrer.recordNode(baseDepth);
    const subtreeDepth = cursor.depth;
    innermostIterator.shouldSkipChildren =
      cursor.end <= matcher.rangeEnd || subtreeDepth >= baseDepth + inferrer.depth;
    if (innermostIterator.shouldSkipChildren)
      while (cursor.gotoNextNode(subtreeDepth, baseDepth + inferrer.depth))
        inferrer.recordNode(baseDepth);
  }
  return { root: inferrer.root, depth: inferrer.depth };
}

export const shapeJob = defineMatchJob(
  'shape',
  (matcher, { depth, numericColumns }: { depth: number; numericColumns: NumericColumns }) => {
    // Maps and the depth limit found in one range hold for the whole input, so later ranges reuse
    // them.
    let initialSchema: InferredSchema = { root: createField(), depth };
    return () => {
      const rangeSchema = inferRangeSchema(matcher, initialSchema, numericColumns);
      initialSchema = {
        root: copyMapStructure(rangeSchema.root) ?? createField(),
        depth: rangeSchema.depth,
      };
      return rangeSchema;
    };
  },
);

/** Infers one schema for all matches of `plan`, down to `depth` levels. */
export async function inferSchema(
  source: Source,
  plan: SelectorPlan,
  depth = MAX_DEPTH,
): Promise<InferredSchema> {
  const schema: InferredSchema = { root: createField(), depth: Math.min(depth, MAX_DEPTH) };
  const numericColumns =
    ['csv', 'tsv'].includes(source.format.name) && !source.isInMemory
      ? (await import('./numeric-columns.ts')).findNumericColumns(source.reader as RowReader)
      : source.format.name === 'logfmt'
        ? (await import('./numeric-columns.ts')).findNumericKeys(source.bytes)
        : undefined;
  const jobInput = {
    plan: appendStage(plan, 'descend'),
    input: { depth: schema.depth, numericColumns },
  };
  for await (const rangeSchema of runMatchJob(source, 'Inferring schema', shapeJob, jobInput)) {
    mergeField(schema.root, rangeSchema.root);
    schema.depth = Math.min(schema.depth, rangeSchema.depth);
    if (countFields(schema) > MAX_FIELD_COUNT) shrinkSchema(schema);
  }
  truncateBelow(schema.root, schema.depth);
  collapseMaps(schema.root);
  return schema;
}
