import type { Cursor } from '../../engine/cursor/cursor.ts';
import { followStep, followSteps } from '../../engine/cursor/parse-path.ts';
import type { Path } from '../../engine/cursor/path.ts';
import { Key } from '../../engine/kernels/key.ts';
import { ARRAY } from '../../engine/kernels/tape.ts';
import { advanceToNodeStart } from '../../query/offset-ranges.ts';
import { ROOT_OFFSET } from '../../value/node-origin.ts';

/**
 * Identifies a tree row. `indexPath` is valid in one version of a document; `path` is used to find
 * the row in another version.
 */
export interface NodeLocation {
  readonly indexPath: readonly number[];
  readonly path: Path;
  /** Whether this is the row of a container's closing bracket. */
  readonly isClosingRow?: boolean | undefined;
}

export const ROOT_LOCATION: NodeLocation = { indexPath: [], path: [] };

export function getLocation(cursor: Cursor): NodeLocation {
  return { indexPath: cursor.getIndexPath(), path: cursor.getPath() };
}

/** Returns the offset that identifies the node at `cursor`. The root can start at its first child. */
export function getNodeOffset(cursor: Cursor): number {
  return cursor.depth === 0 ? ROOT_OFFSET : cursor.nodeStartOffset;
}

/** Moves `cursor` to the node for which `getNodeOffset` returns `offset`. */
export function seekNodeOffset(cursor: Cursor, offset: number): NodeLocation {
  if (cursor.depth === 0 || cursor.nodeStartOffset >= offset) cursor.gotoDepth(0);
  if (offset !== ROOT_OFFSET) advanceToNodeStart(cursor, 0, offset);
  return getLocation(cursor);
}

/** Follows `path` from the node at `cursor`, as far as it exists. */
export function followPath(cursor: Cursor, path: Path): NodeLocation {
  followSteps(
    cursor,
    path.map((step) => (typeof step === 'string' ? { key: new Key(step) } : { index: step })),
  );
  return getLocation(cursor);
}

/** Compares by display order: negative if `first` is above `second`, zero if they are one row. */
export function compareLocations(first: NodeLocation, second: NodeLocation): number {
  const commonDepth = Math.min(first.indexPath.length, second.indexPath.length);
  for (let depth = 0; depth < commonDepth; depth++) {
    if (first.indexPath[depth] !== second.indexPath[depth])
      return first.indexPath[depth] - second.indexPath[depth];
  }
  const getRank = ({ indexPath, isClosingRow }: NodeLocation): number =>
    indexPath.length > commonDepth ? 0 : isClosingRow ? 1 : -1;
  return getRank(first) - getRank(second);
}

/** Finds `location.path` in the new document version under `cursor`, or else the nearest node. */
export function remapLocation(cursor: Cursor, location: NodeLocation): NodeLocation {
  cursor.gotoDepth(0);
  for (const [depth, step] of location.path.entries()) {
    const index = Math.min(location.indexPath[depth], cursor.length - 1);
    const isKeyStep = typeof step === 'string' && cursor.type !== ARRAY;
    if (isKeyStep && followStep(cursor, { key: new Key(step) })) continue;
    if (!cursor.gotoChild(index) || isKeyStep || index !== step) return getLocation(cursor);
  }
  return { ...getLocation(cursor), isClosingRow: location.isClosingRow };
}
