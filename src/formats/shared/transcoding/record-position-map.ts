import type { Cursor } from '../../../engine/cursor/cursor.ts';
import type { Tree } from '../../../engine/cursor/tree.ts';
import type { Position, PositionMap } from '../../../engine/index/positions.ts';

/** Records up to this far ahead are reached by iteration, as listings request them. */
const MAX_LINEAR_SEEK_DISTANCE = 64;

/** Relates a JSON text that has one record on a line to its source. Member -1 is the record itself. */
export interface RecordLayout {
  recordDepth: number;
  getPosition(jsonLine: number, memberIndex: number): Position;
  /** Returns undefined if the source has no such line. */
  findJsonLine(line: number): number | undefined;
  /** Returns the last member that starts at or before `col`. It may exceed the member count. */
  findMemberIndex(jsonLine: number, col: number): number;
}

/** Gives a node the position of the record member that contains it. */
export class RecordPositionMap implements PositionMap {
  private cursor: Cursor | undefined;

  constructor(
    private readonly tree: Tree,
    private readonly jsonPositions: PositionMap,
    private readonly layout: RecordLayout,
  ) {}

  getPosition(nodeStartOffset: number): Position {
    const cursor = this.seekRecord(nodeStartOffset);
    const isMember =
      cursor.depth === this.layout.recordDepth && cursor.gotoChildAtOffset(nodeStartOffset);
    const { line } = this.jsonPositions.getPosition(nodeStartOffset);
    return this.layout.getPosition(line, isMember ? cursor.index : -1);
  }

  getOffset(line: number, col?: number): number | undefined {
    const { layout, jsonPositions } = this;
    const jsonLine = layout.findJsonLine(line);
    if (jsonLine === undefined) return undefined;
    const lineStart = jsonPositions.getOffset(jsonLine);
    if (col === undefined || lineStart === undefined) return lineStart;
    const lineEnd = jsonPositions.getOffset(jsonLine, Number.POSITIVE_INFINITY) as number;
    const cursor = this.seekRecord(lineEnd - 1);
    if (cursor.depth < layout.recordDepth || cursor.start < lineStart) return lineStart;
    cursor.gotoChild(Math.min(layout.findMemberIndex(jsonLine, col), cursor.length - 1));
    return cursor.nodeStartOffset;
  }

  /** Returns a cursor on the last record that starts at or before `offset`, or on an ancestor. */
  private seekRecord(offset: number): Cursor {
    const { tree } = this;
    const { recordDepth } = this.layout;
    // A cursor reads only what was indexed at its creation.
    const cursor = this.cursor ?? tree.createCursor();
    if (Number.isFinite(tree.index.size)) this.cursor = cursor;
    cursor.gotoDepth(recordDepth);
    if (cursor.depth === recordDepth) {
      const maxIndex = cursor.index + MAX_LINEAR_SEEK_DISTANCE;
      while (cursor.end <= offset && cursor.index < maxIndex && cursor.gotoNextSibling());
      if (cursor.start <= offset && offset < cursor.end) return cursor;
    }
    cursor.gotoDepth(0);
    while (cursor.depth < recordDepth && cursor.gotoChildAtOffset(offset));
    return cursor;
  }
}
