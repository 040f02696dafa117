import type { Cursor } from '../../../engine/cursor/cursor.ts';
import { OBJECT } from '../../../engine/kernels/tape.ts';
import { OutputBuffer } from '../../../engine/printer/output-buffer.ts';
import {
  attachErrorLocation,
  type EnterResult,
  type ShadowedIndexes,
  type Writer,
} from '../../format.ts';
import { findShadowedMembers } from '../duplicate-keys.ts';
import { createWriteCounts, type WriteCounts } from './write-counts.ts';

/** Yielded after a large container is entered, before any of its children is written. */
export const LARGE_CONTAINER = Symbol('large');

/** Calls a writer for each node in source order, without recursion. */
export class WriterTraversal {
  /** The shadowed member indexes of the open object at each depth. */
  readonly shadowedByDepth: ShadowedIndexes[] = [];
  readonly counts: WriteCounts;

  constructor(
    readonly writer: Writer,
    readonly output: OutputBuffer,
  ) {
    this.counts = writer.counts ?? createWriteCounts();
  }

  /**
   * Writes the cursor's node and its following siblings before `endIndex`. Yields the content of
   * `output` whenever it is full. After `LARGE_CONTAINER`, pass true to `next` if the caller has
   * written the container's children itself.
   */
  *writeSiblings(
    cursor: Cursor,
    endIndex: number,
  ): Generator<Buffer | typeof LARGE_CONTAINER, void, boolean | undefined> {
    const { output } = this;
    const state: TraversalState = { baseDepth: cursor.depth, endIndex, isLeaving: false };
    try {
      if (this.isShadowed(cursor) && !this.gotoNextSiblingOrParent(cursor, state)) return;
      for (;;) {
        const enterResult = this.writeUntilYield(cursor, state);
        if (enterResult === undefined) return;
        const shouldDescend = typeof enterResult === 'boolean' ? enterResult : yield* enterResult;
        if (output.isFull) yield output.flush();
        if (shouldDescend && cursor.isLarge && (yield LARGE_CONTAINER)) state.isLeaving = true;
        else if (!this.gotoNextNode(cursor, shouldDescend, state)) return;
      }
    } catch (error) {
      throw attachErrorLocation(error, cursor);
    }
  }

  /** Returns true if a later member has the same key as the cursor's node. */
  isShadowed(cursor: Cursor): boolean {
    return cursor.depth > 0 && this.shadowedByDepth[cursor.depth - 1]?.has(cursor.index) === true;
  }

  /** Writes nodes until one requires a yield, and returns its result. Undefined means done. */
  private writeUntilYield(cursor: Cursor, state: TraversalState): EnterResult | undefined {
    const { writer, output } = this;
    for (;;) {
      let enterResult: EnterResult = false;
      if (state.isLeaving) writer.leave?.(cursor);
      else enterResult = writer.enter(cursor, this.findShadowedIndexes(cursor));
      if (output.isFull || (enterResult !== false && (enterResult !== true || cursor.isLarge))) {
        return enterResult;
      }
      if (!this.gotoNextNode(cursor, enterResult, state)) return undefined;
    }
  }

  private findShadowedIndexes(cursor: Cursor): ShadowedIndexes {
    if (!cursor.isContainer || this.writer.handlesDuplicateKeys) return undefined;
    const shadowedIndexes = cursor.type === OBJECT ? findShadowedMembers(cursor) : undefined;
    this.shadowedByDepth[cursor.depth] = shadowedIndexes;
    if (shadowedIndexes) this.counts.shadowedMemberCount += shadowedIndexes.size;
    return shadowedIndexes;
  }

  /** Moves to the next node to enter or leave. Returns false if there is none. */
  private gotoNextNode(cursor: Cursor, shouldDescend: boolean, state: TraversalState): boolean {
    state.isLeaving = shouldDescend && !cursor.gotoFirstChild();
    if (shouldDescend && (state.isLeaving || !this.isShadowed(cursor))) return true;
    return this.gotoNextSiblingOrParent(cursor, state);
  }

  private gotoNextSiblingOrParent(cursor: Cursor, state: TraversalState): boolean {
    const endIndex = cursor.depth === state.baseDepth ? state.endIndex : cursor.siblingCount;
    while (cursor.index + 1 < endIndex) {
      cursor.gotoNextSibling();
      if (!this.isShadowed(cursor)) return true;
    }
    state.isLeaving = cursor.depth > state.baseDepth && cursor.gotoParent();
    return state.isLeaving;
  }
}

/** The range of siblings to write. `isLeaving` is true after returning to a parent node. */
interface TraversalState {
  readonly baseDepth: number;
  readonly endIndex: number;
  isLeaving: boolean;
}

/** Serializes the cursor's node, which must fit in memory, without the end of the document. */
export function serializeFragment(
  cursor: Cursor,
  createWriter: (output: OutputBuffer) => Writer,
): string {
  const output = new OutputBuffer();
  const chunks: Buffer[] = [];
  for (const chunk of new WriterTraversal(createWriter(output), output).writeSiblings(
    cursor,
    cursor.index + 1,
  )) {
    if (chunk !== LARGE_CONTAINER) chunks.push(Buffer.from(chunk));
  }
  return Buffer.concat([...chunks, output.flush()]).toString();
}
