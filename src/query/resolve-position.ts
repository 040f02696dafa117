import { readRange } from '../engine/byte-source.ts';
import type { Cursor } from '../engine/cursor/cursor.ts';
import { Fault, type MessageTemplate } from '../errors.ts';
import type { Source } from '../source/source.ts';
import { getNearestNodeInfo } from './not-found.ts';

function findNodeAtOrBefore(source: Source, offset: number): Cursor {
  const cursor = source.createCursor();
  while (cursor.gotoChildAtOffset(offset));
  return cursor;
}

/**
 * Returns the first node on `line`. A child that starts at the same position as the root is
 * preferred to it.
 */
function findFirstNodeOnLine(source: Source, line: number, offset: number): Cursor | undefined {
  const { positions } = source.reader;
  const cursor = findNodeAtOrBefore(source, offset - 1);
  if (cursor.nodeStartOffset < offset && !cursor.gotoNextNode(0)) return undefined;
  const start = positions.getPosition(cursor.nodeStartOffset);
  if (cursor.depth === 0 && cursor.gotoFirstChild()) {
    const child = positions.getPosition(cursor.nodeStartOffset);
    const hasSameStart = child.line === start.line && child.col === start.col;
    if (!hasSameStart && !cursor.tree.isSequence) cursor.gotoParent();
  }
  return positions.getPosition(cursor.nodeStartOffset).line === line ? cursor : undefined;
}

function createPositionFault(source: Source, at: string, message: string): Fault {
  const nearestNodeInfo = getNearestNodeInfo(source, source.createCursor());
  const facts = { ...source.metadata, at, ...nearestNodeInfo, suggestions: [] };
  return new Fault({ kind: 'not_found', code: 'not_found', message, facts });
}

/** Returns the node at position `at`: `LINE` or `LINE:COL`. */
export function findNodeAtPosition(source: Source, at: string): Cursor {
  const [, line, col] = (/^([1-9]\d*)(?::([1-9]\d*))?$/.exec(at) ?? []).map(Number);
  if (!line) {
    const message: MessageTemplate = (formatOption) =>
      `${formatOption('at')} must be LINE or LINE:COL, counted from 1, not ${JSON.stringify(at)}.`;
    throw new Fault({ kind: 'usage', code: 'bad_position', message });
  }
  const { positions } = source.reader;
  const offset = positions.getOffset(line, col || undefined);
  if (offset === undefined) {
    throw createPositionFault(source, at, `${source.file} has no line ${line}.`);
  }
  if (col) return findNodeAtOrBefore(source, offset);
  return (
    findFirstNodeOnLine(source, line, offset) ??
    findNodeAtOrBefore(source, positions.getOffset(line, 1) ?? 0)
  );
}

/** Whether the cursor is on a root that has no text of its own, as in CSV or .env. */
function isImplicitRoot({ bytes, reader }: Source, cursor: Cursor): boolean {
  if (cursor.depth > 0 || !cursor.isContainer) return false;
  const { line, col } = reader.positions.getPosition(cursor.nodeStartOffset);
  const offset = reader.sourcePositions.getOffset(line, col) ?? 0;
  return cursor.tree.isSequence || !/[[{]/.test(readRange(bytes, offset, offset + 1).toString());
}

/** For an edit: throws `not_found` unless the node at position `at` starts on that line. */
export function assertNodeStartsOnLine(source: Source, at: string): void {
  const cursor = findNodeAtPosition(source, at);
  const line = Number.parseInt(at, 10);
  const start = source.reader.positions.getPosition(cursor.nodeStartOffset);
  if (start.line === line && !isImplicitRoot(source, cursor)) return;
  const description = at.includes(':') ? `line ${line} at or before ${at}` : `line ${line}`;
  throw createPositionFault(source, at, `No node of ${source.file} starts on ${description}.`);
}
