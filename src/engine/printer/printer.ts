import type { Cursor } from '../cursor/cursor.ts';
import type { NodeReader } from '../cursor/node.ts';
import { KINDS, type Kind } from '../cursor/node-kind.ts';
import {
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  OPEN_BRACE,
  OPEN_BRACKET,
  SPACE,
} from '../kernels/ascii.ts';
import { WINDOW_ADDRESS } from '../kernels/layout.ts';
import {
  AS_ITEMS,
  AS_MEMBERS,
  AS_VALUE,
  COLOR_CODE_BYTES,
  PALETTE_ADDRESS,
  PRINT_DEPTH_FIELD,
  PRINT_END_SLOT_FIELD,
  PRINT_SLOT_FIELD,
} from '../kernels/print-state.ts';
import {
  ARRAY,
  END,
  INFO,
  NON_COMPACT_BYTES,
  OBJECT,
  START,
  TYPE_MASK,
  UNQUOTED,
} from '../kernels/tape.ts';
import { getNextSlot, type TapeSnapshot } from '../scanner/tape-snapshot.ts';
import { OutputBuffer } from './output-buffer.ts';

/** The escape sequence that starts each color, and the one that resets it. */
export type Palette = Partial<Record<Kind | 'key', string>> & { reset: string };

export interface PrintOptions {
  /** Spaces per nesting level. 0 prints one line. */
  indent: number;
  palette?: Palette | undefined;
}

/** The kernel pauses after this much output. Deep indentation multiplies a node's size. */
const BATCH_BYTES = 256 * 1024;

/** Consecutive siblings on a tape, and how far they have been printed. */
interface PrintTask {
  snapshot: TapeSnapshot;
  firstSlot: number;
  lastSlot: number;
  level: number;
  separator: number;
  nextSlot: number;
  /** The kernel's stack of open containers, saved because other callers share its memory. */
  openSlots: Int32Array | undefined;
}

/** Returns the palette in the layout of `PALETTE_ADDRESS`. */
function encodePalette(palette: Palette): Buffer {
  const roles = [...KINDS, 'key', 'reset'] as const;
  const table = Buffer.alloc(roles.length * COLOR_CODE_BYTES);
  for (const [index, role] of roles.entries()) {
    const offset = index * COLOR_CODE_BYTES;
    table[offset] = table.write(palette[role] ?? '', offset + 1, COLOR_CODE_BYTES - 1);
  }
  return table;
}

/** Whether a node on a tape can be printed without flushing: even if deeply nested, its indentation is bounded. */
export function isSmallSlot({
  snapshot: { tape },
  slot,
}: Pick<NodeReader, 'snapshot' | 'slot'>): boolean {
  return tape[slot | END] - tape[slot | START] < 2048;
}

/** Prints nodes as RFC 8259 JSON, preserving the source literal of each key and scalar. */
export class Printer {
  private readonly indent: number;
  private readonly palette: Palette | undefined;
  private readonly paletteTable: Buffer | undefined;
  /** True if an already compact container can be copied unchanged. */
  private readonly canCopyContainers: boolean;

  constructor(
    readonly output: OutputBuffer,
    options: PrintOptions,
  ) {
    this.indent = options.indent;
    this.palette = options.palette;
    this.paletteTable = options.palette && encodePalette(options.palette);
    this.canCopyContainers = this.indent === 0 && !this.palette;
  }

  /**
   * Prints the cursor's node at nesting `level`, and yields the buffer's content whenever it is
   * full. Restores the cursor position.
   */
  *print(cursor: Cursor, level = 0): Generator<Buffer> {
    const { output } = this;
    if (!cursor.isLarge) {
      return yield* this.printSlots(cursor.snapshot, cursor.slot, cursor.slot, level, AS_VALUE);
    }
    const baseDepth = cursor.depth;
    const levelOffset = level - baseDepth;
    for (;;) {
      if (output.isFull) yield output.flush();
      const nodeLevel = cursor.depth + levelOffset;
      if (!cursor.isLarge) {
        const { slot, index, hasKey } = cursor;
        const start = output.length;
        cursor.gotoLastLoadedSibling();
        const task = createTask(
          cursor.snapshot,
          slot,
          cursor.slot,
          nodeLevel,
          hasKey ? AS_MEMBERS : AS_ITEMS,
        );
        let isDone = this.printBatch(task);
        // The first child's comma is replaced by its parent's opening bracket.
        if (index === 0) output.bytes[start] = hasKey ? OPEN_BRACE : OPEN_BRACKET;
        for (; !isDone; isDone = this.printBatch(task)) yield output.flush();
      } else {
        if (cursor.depth > baseDepth) this.printNodePrefix(cursor, nodeLevel, cursor.index === 0);
        const isCopied =
          this.canCopyContainers && cursor.nonCompactByteCount === 0 && cursor.extent > 0;
        if (!cursor.isContainer || isCopied) yield* this.copyLargeNode(cursor);
        else if (cursor.gotoFirstChild()) continue;
        else output.writeText(cursor.type === OBJECT ? '{}' : '[]');
      }
      while (cursor.depth > baseDepth && !cursor.gotoNextSibling()) {
        cursor.gotoParent();
        if (this.indent > 0) output.writeNewline((cursor.depth + levelOffset) * this.indent);
        output.writeByte(cursor.type === OBJECT ? CLOSE_BRACE : CLOSE_BRACKET);
        if (output.isFull) yield output.flush();
      }
      if (cursor.depth === baseDepth) return;
    }
  }

  /**
   * Prints the consecutive siblings from `firstSlot` to `lastSlot`, none of which may be large.
   * `separator` is an `AS_*` mode of `print-state.ts`.
   */
  *printSlots(
    snapshot: TapeSnapshot,
    firstSlot: number,
    lastSlot: number,
    level: number,
    separator: number,
  ): Generator<Buffer> {
    const task = createTask(snapshot, firstSlot, lastSlot, level, separator);
    while (!this.printBatch(task)) yield this.output.flush();
    if (this.output.isFull) yield this.output.flush();
  }

  /** Prints a node that is not large, without the overhead of a generator. */
  printSmall({ snapshot, slot }: Pick<NodeReader, 'snapshot' | 'slot'>, level = 0): void {
    const { tape } = snapshot;
    const info = tape[slot + INFO];
    const isUnchanged =
      (info & TYPE_MASK) < ARRAY
        ? (info & UNQUOTED) === 0 && this.palette === undefined
        : this.canCopyContainers && tape[slot + NON_COMPACT_BYTES] === 0;
    if (isUnchanged) {
      this.output.writeRange(snapshot.view, tape[slot + START], tape[slot + END]);
      return;
    }
    const task = createTask(snapshot, slot, slot, level, AS_VALUE);
    while (!this.printBatch(task));
  }

  /** Prints the comma (or, if `isFirst`, the parent's bracket), indentation and key of `node`. */
  printNodePrefix(node: NodeReader, level: number, isFirst: boolean): void {
    const { output, indent } = this;
    output.writeByte(isFirst ? (node.hasKey ? OPEN_BRACE : OPEN_BRACKET) : COMMA);
    if (indent > 0) output.writeNewline(level * indent);
    if (!node.hasKey) return;
    this.writeColorCode('key');
    output.writeRange(node.view, node.keyFrom, node.keyTo);
    this.writeColorReset('key');
    output.writeByte(COLON);
    if (indent > 0) output.writeByte(SPACE);
  }

  /** Appends up to about `BATCH_BYTES` of `task` to the output. Returns true if it is complete. */
  private printBatch(task: PrintTask): boolean {
    const { snapshot, firstSlot, lastSlot, openSlots } = task;
    const endSlot = getNextSlot(snapshot.tape, lastSlot);
    const kernels = snapshot.loadIntoKernels(firstSlot, lastSlot, endSlot);
    const { words, memory, workAddress: start } = kernels;
    if (this.paletteTable) memory.set(this.paletteTable, PALETTE_ADDRESS);
    if (openSlots) kernels.openSlots.set(openSlots);
    words[PRINT_SLOT_FIELD >> 2] = task.nextSlot;
    words[PRINT_END_SLOT_FIELD >> 2] = endSlot;
    words[PRINT_DEPTH_FIELD >> 2] = openSlots ? openSlots.length - 1 : 0;
    const end = kernels.functions.printNodes(
      start,
      start + BATCH_BYTES,
      this.indent,
      task.level,
      task.separator,
      this.palette !== undefined,
      WINDOW_ADDRESS,
    );
    this.output.writeBytes(memory.subarray(start, end));
    const depth = words[PRINT_DEPTH_FIELD >> 2];
    task.nextSlot = words[PRINT_SLOT_FIELD >> 2];
    if (depth === 0 && task.nextSlot === endSlot) return true;
    task.openSlots = kernels.openSlots.slice(0, depth + 1);
    return false;
  }

  private *copyLargeNode(cursor: Cursor): Generator<Buffer> {
    this.writeColorCode(cursor.kind);
    if (this.output.length > 0) yield this.output.flush();
    yield* cursor.readChunks();
    this.writeColorReset(cursor.kind);
  }

  private writeColorCode(role: Kind | 'key'): void {
    const colorCode = this.palette?.[role];
    if (colorCode) this.output.writeText(colorCode);
  }

  private writeColorReset(role: Kind | 'key'): void {
    if (this.palette?.[role]) this.output.writeText(this.palette.reset);
  }
}

function createTask(
  snapshot: TapeSnapshot,
  firstSlot: number,
  lastSlot: number,
  level: number,
  separator: number,
): PrintTask {
  return {
    snapshot,
    firstSlot,
    lastSlot,
    level,
    separator,
    nextSlot: firstSlot,
    openSlots: undefined,
  };
}

/** Returns the node's JSON as one string. The caller must bound the node's size. */
export function stringifyNode(cursor: Cursor, indent = 0): string {
  if (!cursor.isContainer) return cursor.getJson();
  const output = new OutputBuffer();
  const chunks: Buffer[] = [];
  for (const chunk of new Printer(output, { indent }).print(cursor))
    chunks.push(Buffer.from(chunk));
  return Buffer.concat([...chunks, output.flush()]).toString();
}
