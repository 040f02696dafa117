import { KINDS, type Kind } from '../../engine/cursor/node-kind.ts';
import { ensureLeadingDot, formatStep } from '../../engine/cursor/path.ts';
import { NUMBER } from '../../engine/kernels/tape.ts';
import { parseScalar, type Scalar } from '../entry.ts';
import { Page, type PageInfo, type PageOptions } from '../page.ts';
import type { Selection } from '../selection.ts';
import { type FieldStats, getMemberName } from './field-stats.ts';

const MAX_KEY_LENGTH = 60;

/** A summary of all nodes that the selector `path` matches. */
export interface ShapeField {
  path: string;
  count: number;
  kinds: Partial<Record<Kind, number>>;
  /** A string longer than 40 characters is truncated, and ends in `…`. */
  examples: Scalar[];
  /** Set for a column of CSV or TSV that `query` reads as numbers. `min` and `max` are its range. */
  columnType?: 'number';
  min?: Scalar;
  max?: Scalar;
  /**
   * Sample keys, if the object is inferred to be a map. One `[]` field describes all its values.
   */
  keys?: string[];
  /** Its descendants are below the depth limit, and are not listed. */
  truncated?: true;
}

interface RankedField {
  field: FieldStats;
  relativePath: string;
  depth: number;
  /** Lower for a shallower or more frequent field, and never lower than the parent's rank. */
  rank: number;
}

function flattenFields(
  rows: RankedField[],
  field: FieldStats,
  relativePath: string,
  parent?: RankedField,
): RankedField[] {
  const depth = parent ? parent.depth + 1 : 0;
  const rank = Math.max(parent?.rank ?? 0, depth - Math.log10(field.count));
  const row = { field, relativePath, depth, rank };
  rows.push(row);
  for (const member of field.members)
    flattenFields(rows, member, relativePath + formatStep(getMemberName(member)), row);
  // If some nodes are objects, the slice restricts `[]` to the nodes that are arrays.
  const itemStep = field.members.length > 0 ? '[0:][]' : '[]';
  return field.items ? flattenFields(rows, field.items, relativePath + itemStep, row) : rows;
}

function joinSelector({ path, isSingle }: Selection, relativePath: string): string {
  if (relativePath === '') return path;
  if (path === '.') return ensureLeadingDot(relativePath);
  if (/:\s*-?\d*\s*\]\??$/.test(path)) return `${path}[]${relativePath}`;
  return isSingle || /[\w\]"]$/.test(path)
    ? path + relativePath
    : `${path} | ${ensureLeadingDot(relativePath)}`;
}

function describeField(path: string, field: FieldStats): ShapeField {
  const { count, countsByType, examples, min, max, mapKeys, isTruncated } = field;
  const hasRange = min !== undefined && !field.hasTextCell;
  const kinds = KINDS.map((kind, type) => [kind, countsByType[type]] as const).filter(
    ([, typeCount]) => typeCount > 0,
  );
  return {
    path,
    count,
    kinds: Object.fromEntries(kinds.sort((left, right) => right[1] - left[1])),
    examples: examples.map(({ json }) => parseScalar(json)),
    ...(hasRange && countsByType[NUMBER] === 0 && { columnType: 'number' }),
    ...(hasRange && count > 1 && { min: parseScalar(`${min}`), max: parseScalar(`${max}`) }),
    ...(mapKeys && { keys: mapKeys.map((key) => [...key].slice(0, MAX_KEY_LENGTH).join('')) }),
    ...(isTruncated && { truncated: true }),
  };
}

/**
 * Pages the fields by rank, so that a truncated result still covers every subtree. Within a page,
 * fields are in tree order.
 */
export function listFields(
  selection: Selection,
  root: FieldStats,
  options: PageOptions,
): PageInfo & { fields: ShapeField[] } {
  const rows = root.count > 0 ? flattenFields([], root, '') : [];
  const page = new Page<ShapeField>(options);
  const sortedRows = rows.toSorted((left, right) => left.rank - right.rank);
  const remainingRows = sortedRows.slice(page.offset);
  for (const { field, relativePath } of remainingRows) {
    if (!page.isFull) page.add(describeField(joinSelector(selection, relativePath), field));
  }
  const itemsByRow = new Map(page.items.map((item, index) => [remainingRows[index], item]));
  return { fields: rows.flatMap((row) => itemsByRow.get(row) ?? []), ...page.getInfo(rows.length) };
}
