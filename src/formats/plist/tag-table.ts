import type { Cursor } from '../../engine/cursor/cursor.ts';
import type { Path } from '../../engine/cursor/path.ts';
import type { PositionMap } from '../../engine/index/positions.ts';

/**
 * The tags of a document's dates, data and reals, by path. It carries the types that JSON lacks to
 * a writer or editor that is given only values.
 */
export type TagTable = Map<string, string>;

export function findTag(tags: TagTable, path: Path): string | undefined {
  return tags.get(JSON.stringify(path));
}

/** Adds the tags of the cursor's subtree, whose root is at `basePath` in the output. */
export function addSubtreeTags(
  tags: TagTable,
  cursor: Cursor,
  positions: PositionMap,
  basePath: Path,
): void {
  const { depth } = cursor;
  do {
    const tag = positions.getTag?.(cursor.nodeStartOffset);
    if (tag) tags.set(JSON.stringify([...basePath, ...cursor.getPath().slice(depth)]), tag);
  } while (cursor.gotoNextNode(depth));
  cursor.gotoDepth(depth);
}

/** Returns the tags of the item at index 0, with paths relative to that item. */
export function getFirstItemTags(tags: TagTable): TagTable {
  return new Map(Array.from(tags, ([path, tag]) => [path.replace(/^\[0(?:,|(?=\]))/, '['), tag]));
}
