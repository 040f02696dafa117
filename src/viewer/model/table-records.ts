import type { Cursor } from '../../engine/cursor/cursor.ts';
import type { Path } from '../../engine/cursor/path.ts';
import { OBJECT } from '../../engine/kernels/tape.ts';
import type { Column, Table } from './viewer-state.ts';

/** The number of members of a record that a table shows. */
const MAX_RECORD_MEMBER_COUNT = 500;
/** A nested object with at most this many members is flattened into columns. */
const MAX_FLATTENED_MEMBER_COUNT = 8;

function* iterateMembers(cursor: Cursor, path: Path): Generator<Path> {
  cursor.gotoFirstChild();
  do {
    const memberPath = [...path, cursor.hasKey ? cursor.getKey() : cursor.index];
    const canFlatten =
      cursor.type === OBJECT && cursor.length > 0 && cursor.length <= MAX_FLATTENED_MEMBER_COUNT;
    if (canFlatten && path.length === 0) yield* iterateMembers(cursor, memberPath);
    else yield memberPath;
  } while (cursor.index + 1 < MAX_RECORD_MEMBER_COUNT && cursor.gotoNextSibling());
  cursor.gotoParent();
}

/**
 * Moves `cursor` to each cell of its current record, and yields the path relative to the record.
 */
export function iterateCells(cursor: Cursor): Iterable<Path> {
  if (!cursor.isContainer) return [[]];
  return cursor.length === 0 ? [] : iterateMembers(cursor, []);
}

export function getColumnId(path: Path): string {
  return JSON.stringify(path);
}

/**
 * Moves `cursor` to each child in [`startIndex`, `endIndex`) of a container, and yields its index.
 */
export function* iterateRecords(
  cursor: Cursor,
  containerIndexPath: readonly number[],
  startIndex: number,
  endIndex: number,
): Generator<number> {
  if (!cursor.seek([...containerIndexPath, startIndex])) return;
  do yield cursor.index;
  while (cursor.index + 1 < endIndex && cursor.gotoNextSibling());
}

/** Returns the columns that are not hidden, in display order: the pinned ones first. */
export function getDisplayedColumns({ columns }: Table): Column[] {
  return [...columns.values()]
    .filter(({ isHidden }) => !isHidden)
    .sort((first, second) => Number(second.isPinned ?? false) - Number(first.isPinned ?? false));
}
