import type { BigIntStats } from 'node:fs';
import type { Spool } from '../../io/spool.ts';

/** A saved change, with the bytes that reverse it. */
export interface HistoryEntry {
  description: string;
  /** For each range of the current text, the length of the next bytes in `replacedBytes`. */
  ranges: Array<{ start: number; end: number; replacedLength: number }>;
  replacedBytes: Spool;
}

/** The edits of one file that can be undone and redone. */
export class EditHistory {
  readonly undo: HistoryEntry[] = [];
  readonly redo: HistoryEntry[] = [];
  /** The version of the file to which the last entry of each stack applies. */
  fileVersion: BigIntStats | undefined;

  clearRedo(): void {
    for (const { replacedBytes } of this.redo.splice(0)) replacedBytes.close();
  }

  clear(): void {
    this.redo.push(...this.undo.splice(0));
    this.clearRedo();
  }
}
