/** Random-access and outermost-only iteration over a selection's matches. */
import type { Cursor } from '../engine/cursor/cursor.ts';
import { Float64Table } from '../engine/index/float64-table.ts';
import type { Source } from '../source/source.ts';
import { advanceToOffset } from './offset-ranges.ts';
import { forEachMatch, type Selection } from './selection.ts';

const NODES_PER_YIELD = 1 << 12;
/** The sentinel for the common ancestor of all matches, whose offset may equal its first child's. */
const ANCESTOR_OFFSET = -1;

/** Nodes that one cursor can visit in any order. */
export interface NodeList {
  readonly cursor: Cursor;
  readonly length: number;
  gotoNode(index: number): Cursor;
  /** A hint that the caller will read forward from `index` and then return to it. */
  pinNode?(index: number): void;
}

/** Returns the matches in source order, stored as one 8-byte offset each. */
export async function collectMatches(source: Source, selection: Selection): Promise<NodeList> {
  const { cursor } = selection;
  const baseDepth = cursor.depth;
  const table = new Float64Table(1);
  await forEachMatch(source, selection, (node) =>
    table.push(node.depth > baseDepth ? node.nodeStartOffset : ANCESTOR_OFFSET),
  );
  const offsets = table.usedCells.sort();
  const gotoNode = (index: number): Cursor => {
    if (offsets[index] < cursor.nodeStartOffset) cursor.gotoDepth(baseDepth);
    if (offsets[index] !== ANCESTOR_OFFSET) advanceToOffset(cursor, baseDepth, offsets[index]);
    return cursor;
  };
  return { cursor, length: offsets.length, gotoNode };
}

/**
 * Visits in source order the matches that are not inside another match, as is possible after `..`.
 */
export async function forEachOutermostMatch(
  source: Source,
  selection: Selection,
  visit: (node: Cursor) => Promise<void>,
): Promise<void> {
  if (!selection.plan.stages.some((stage) => stage.type === 'descend')) {
    for (const matches = selection.createIterator(); !matches.isDone; ) {
      while (matches.next()) await visit(matches.cursor);
      await source.context.yieldIfDue(
        'Searching',
        matches.cursor.start,
        source.reader.tree.index.size,
      );
    }
    return;
  }
  const nodes = await collectMatches(source, selection);
  for (let index = 0, end = -1; index < nodes.length; index++) {
    if (index % NODES_PER_YIELD === 0)
      await source.context.yieldIfDue('Searching', index, nodes.length);
    if (nodes.gotoNode(index).nodeStartOffset < end) continue;
    end = nodes.cursor.end;
    await visit(nodes.cursor);
  }
}
