/** Pairs the items of two lists by a key field, regardless of their order: a hash join. */
import type { Cursor } from '../../engine/cursor/cursor.ts';
import { followSteps } from '../../engine/cursor/parse-path.ts';
import { hasCanonicalBytes, toCanonicalJson } from '../../value/value-json.ts';
import { ArrayItemList, type Pairing } from './child-pairing.ts';
import { computeFingerprint, hashBytesWide } from './fingerprint.ts';
import type { ItemRange, KeyField } from './item-alignment.ts';

const ITEMS_PER_YIELD = 64;
const NO_KEY = -1;
const UNPAIRED = -1;

/** Columns with a row for each item of a range. */
interface ItemTable {
  /** `NO_KEY` for an item without the key field. */
  keyHashes: Float64Array;
  fingerprints: Int32Array;
  siblingOffsets: Float64Array;
  /** The row of the paired item in the other table, or `UNPAIRED`. */
  pairedRows: Int32Array;
}

function hashKeyValue(key: Cursor): number {
  if (key.isLarge) return computeFingerprint(key) >>> 0;
  if (hasCanonicalBytes(key)) return hashBytesWide(key.bytes, key.from, key.to);
  const bytes = Buffer.from(toCanonicalJson(key));
  return hashBytesWide(bytes, 0, bytes.length);
}

function hashKeyField(item: Cursor, field: KeyField): number {
  const { depth } = item;
  const keyHash = followSteps(item, field) === field.length ? hashKeyValue(item) : NO_KEY;
  item.gotoDepth(depth);
  return keyHash;
}

/** Returns the first of `fields` that an item of `ranges` has. */
export function* findUsedField(
  ranges: readonly ItemRange[],
  fields: readonly KeyField[],
): Generator<'continue', KeyField | undefined> {
  for (const field of fields) {
    for (const { list, from, to } of ranges) {
      list.pinNode?.(from);
      for (let index = from; index < to; index++) {
        if (hashKeyField(list.gotoNode(index), field) !== NO_KEY) return field;
        if (index % ITEMS_PER_YIELD === 0) yield 'continue';
      }
    }
  }
  return undefined;
}

function* readItemTable(
  { list, from, to }: ItemRange,
  field: KeyField,
): Generator<'continue', ItemTable> {
  const rowCount = to - from;
  const table = {
    keyHashes: new Float64Array(rowCount),
    fingerprints: new Int32Array(rowCount),
    siblingOffsets: new Float64Array(rowCount),
    pairedRows: new Int32Array(rowCount).fill(UNPAIRED),
  };
  for (let row = 0; row < rowCount; row++) {
    const item = list.gotoNode(from + row);
    table.siblingOffsets[row] = item.siblingOffset;
    table.keyHashes[row] = hashKeyField(item, field);
    table.fingerprints[row] = computeFingerprint(item);
    if (row % ITEMS_PER_YIELD === 0) yield 'continue';
  }
  return table;
}

/**
 * Pairs unpaired rows that have the same key, and with `comparesContent` the same fingerprint.
 * Equal rows are paired in order of occurrence.
 */
function joinRows(a: ItemTable, b: ItemTable, comparesContent: boolean): void {
  const mask = 2 ** (32 - Math.clz32(b.pairedRows.length)) - 1;
  const isCandidate = (table: ItemTable, row: number): boolean =>
    table.pairedRows[row] === UNPAIRED && (comparesContent || table.keyHashes[row] !== NO_KEY);
  const getFingerprint = (table: ItemTable, row: number): number =>
    comparesContent ? table.fingerprints[row] : 0;
  // The first `mask + 1` links are the heads of the chains, and the others follow the rows of `b`.
  const links = new Int32Array(mask + 1 + b.pairedRows.length).fill(UNPAIRED);
  const getHeadLink = (table: ItemTable, row: number): number =>
    (table.keyHashes[row] ^ getFingerprint(table, row)) & mask;
  const getNextLink = (row: number): number => mask + 1 + row;
  for (let row = b.pairedRows.length - 1; row >= 0; row--) {
    if (!isCandidate(b, row)) continue;
    const link = getHeadLink(b, row);
    links[getNextLink(row)] = links[link];
    links[link] = row;
  }
  for (let row = 0; row < a.pairedRows.length; row++) {
    if (!isCandidate(a, row)) continue;
    for (let link = getHeadLink(a, row); links[link] !== UNPAIRED; ) {
      const rowB = links[link];
      if (
        a.keyHashes[row] === b.keyHashes[rowB] &&
        getFingerprint(a, row) === getFingerprint(b, rowB)
      ) {
        a.pairedRows[row] = rowB;
        b.pairedRows[rowB] = row;
        links[link] = links[getNextLink(rowB)];
        break;
      }
      link = getNextLink(rowB);
    }
  }
}

function gotoRow({ list, from }: ItemRange, table: ItemTable, row: number): void {
  if (list instanceof ArrayItemList)
    list.cursor.restorePosition(from + row, table.siblingOffsets[row]);
  else list.gotoNode(from + row);
}

/**
 * Yields the pairs and removals in the order of `a`, then the additions in the order of `b`. An item
 * without `field` is identified by its content. Uses about 30 bytes per item, outside the heap.
 */
export function* pairItemsByKey(a: ItemRange, b: ItemRange, field: KeyField): Pairing {
  const tableA = yield* readItemTable(a, field);
  const tableB = yield* readItemTable(b, field);
  // Among items with a repeated key, the unchanged ones are paired first.
  joinRows(tableA, tableB, true);
  joinRows(tableA, tableB, false);
  for (let row = 0; row < tableA.pairedRows.length; row++) {
    const rowB = tableA.pairedRows[row];
    gotoRow(a, tableA, row);
    if (rowB !== UNPAIRED) gotoRow(b, tableB, rowB);
    yield rowB === UNPAIRED ? 'remove' : 'pair';
  }
  for (let row = 0; row < tableB.pairedRows.length; row++) {
    if (tableB.pairedRows[row] !== UNPAIRED) continue;
    gotoRow(b, tableB, row);
    yield 'add';
  }
}
