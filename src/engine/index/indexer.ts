import { Fault } from '../../errors.ts';
import type { ByteSource } from '../byte-source.ts';

import { CR, LF, QUOTE } from '../kernels/ascii.ts';
import { WINDOW_ADDRESS } from '../kernels/layout.ts';
import {
  AFTER_VALUE,
  COUNT,
  EXPECT_VALUE,
  KEY_START,
  NON_COMPACT_BYTES,
  OBJECT,
  START,
  TOP_LEVEL_LINES,
  TOP_LEVEL_VALUES,
} from '../kernels/tape.ts';
import { createSyntaxError, findErrorOffset } from '../scanner/json-syntax-error.ts';
import { getInitialState, Scanner } from '../scanner/scanner.ts';
import { MAX_SHARED_SNAPSHOT_BYTES, saveSharedSnapshot } from '../scanner/tape-snapshot.ts';
import { IndexBuilder } from './index-builder.ts';
import { InvalidLine, type SparseIndex } from './sparse-index.ts';

/**
 * The limit for a key, number or comment, which must fit in one window. String values have no
 * limit.
 */
const MAX_TOKEN_BYTES = 16 * 1024 * 1024;

export interface IndexerOptions {
  /** True for JSON Lines. */
  isLineDelimited: boolean;
  /** The number of bytes scanned per `scanBlock` call, and so the distance between checkpoints. */
  blockSize: number;
  /**
   * Whether an invalid line of JSON Lines is omitted or becomes a placeholder item. By default it
   * throws a `Fault`.
   */
  invalidLines?: 'skip' | 'keep';
  /** Tests each object for duplicate keys, and fills `uncheckedRanges` in the index. */
  checksKeys?: boolean | undefined;
}

/**
 * `needsInput`: no more bytes are available yet, because of `maxOffset` or a growing input.
 * `done`: the input has ended, or the container in which the scan started has closed.
 */
export type ScanStatus = 'continue' | 'needsInput' | 'done';

/**
 * Validates JSON one block at a time and builds a sparse index, which is usable after every block.
 */
export class Indexer {
  readonly scanner: Scanner;
  builder: IndexBuilder;
  /** Bytes at or after this offset are not read. */
  maxOffset = Number.POSITIVE_INFINITY;
  /** The start offset of the string value being scanned across windows, or -1. */
  private stringStart = -1;
  private isInInvalidLine = false;
  private isSmallInput = false;
  /** The start offset of the current line. */
  private lineOffset = 0;
  private windowSize: number;
  /** The scanner's offset and child count at the last `commitScan`. */
  private committedOffset = 0;
  private committedCount = 0;

  constructor(
    source: ByteSource,
    readonly options: IndexerOptions,
  ) {
    this.scanner = new Scanner(source, {
      isRecording: false,
      isLineDelimited: options.isLineDelimited,
    });
    this.windowSize = options.blockSize;
    this.builder = this.beginIndex(0, options.isLineDelimited ? TOP_LEVEL_LINES : TOP_LEVEL_VALUES);
  }

  get index(): SparseIndex {
    return this.builder.index;
  }

  get offset(): number {
    return this.scanner.origin + this.scanner.offset;
  }

  /** True if the scan is between tokens and not inside an object member. */
  get isAtBoundary(): boolean {
    return (
      this.stringStart < 0 &&
      !this.isInInvalidLine &&
      this.scanner.nodeStartOffset === this.scanner.offset
    );
  }

  /**
   * Starts a new index for the remainder of the container at `offset`. The constructor starts one
   * for the whole input.
   */
  beginIndex(
    offset: number,
    containerType: number,
    state = getInitialState(containerType),
  ): IndexBuilder {
    this.builder = new IndexBuilder(offset, containerType, this.options.blockSize);
    this.scanner.extensionOffsets = this.index.extensionOffsets;
    this.moveTo(offset, state);
    return this.builder;
  }

  /** Continues the scan at another boundary of the innermost open container. */
  moveTo(offset: number, state: number): void {
    this.stringStart = -1;
    this.isInInvalidLine = false;
    this.lineOffset = offset;
    this.scanner.origin = offset;
    this.scanner.offset = 0;
    this.scanner.state = state;
    this.enterContainer();
  }

  scanBlock(): ScanStatus {
    const { scanner } = this;
    const startOffset = this.offset;
    const remainingBytes = Math.max(0, this.maxOffset - (scanner.origin + scanner.nodeStartOffset));
    scanner.slideWindow(Math.min(this.windowSize, remainingBytes));
    scanner.kernels.nodeCounts.fill(0);
    // Record the tape of a small input now, so that cursors need not scan it again.
    this.isSmallInput =
      startOffset === 0 && scanner.isAtInputEnd && scanner.limit < MAX_SHARED_SNAPSHOT_BYTES;
    scanner.isRecording = this.isSmallInput || this.options.checksKeys === true;
    this.committedOffset = scanner.offset;
    if (this.scanWindow()) {
      this.builder.finish(this.offset);
      return 'done';
    }
    if (this.offset > startOffset) {
      this.windowSize = this.options.blockSize + scanner.offset - scanner.nodeStartOffset;
      this.builder.recordPosition(this.offset);
      return 'continue';
    }
    if (!scanner.isFull || remainingBytes <= this.windowSize) return 'needsInput';
    if (this.windowSize >= MAX_TOKEN_BYTES)
      throw createTokenTooLongError(startOffset, this.windowSize);
    this.windowSize *= 2;
    return 'continue';
  }

  private enterContainer(): void {
    const { innermost, depth, hasChildren } = this.builder;
    this.scanner.enterContainer(innermost.containerType, depth, hasChildren);
    this.committedCount = this.scanner.count;
  }

  /** Returns true if the scan is complete. */
  private scanWindow(): boolean {
    const { scanner, builder } = this;
    for (;;) {
      if (this.isInInvalidLine && !this.skipInvalidLine()) return false;
      const stopReason = this.stringStart >= 0 ? this.continueString() : scanner.run();
      if (stopReason === 'stringEnd') continue;
      if (stopReason === 'syntaxError') {
        this.handleSyntaxError();
        continue;
      }
      if (stopReason === 'endOfBuffer' && this.stringStart >= 0) return false;
      if (this.isSmallInput && !this.options.invalidLines) saveSharedSnapshot(this.index, scanner);
      const isTapeFull = scanner.isTapeFull;
      this.commitScan();
      if (isTapeFull && stopReason !== 'closed') continue;
      if (stopReason === 'closed' || scanner.isAtInputEnd) {
        if (stopReason === 'endOfBuffer' && builder.innermost.containerType <= OBJECT)
          this.handleSyntaxError();
        else if (builder.closeContainer(this.offset)) return true;
        else this.enterContainer();
        continue;
      }
      if (scanner.state !== AFTER_VALUE)
        builder.addCheckpoint(scanner.origin + scanner.nodeStartOffset, builder.childCount);
      if (!scanner.isAtStringValue) return false;
      this.stringStart = this.offset;
      scanner.offset++;
      scanner.state = AFTER_VALUE;
    }
  }

  /** Throws, or discards the current line if `invalidLines` is set. */
  private handleSyntaxError(): void {
    const { scanner } = this;
    if (this.options.invalidLines) this.discardInvalidLine();
    else if (this.stringStart >= 0) throw createSyntaxError(scanner, scanner.offset, true);
    else throw createSyntaxError(scanner, findErrorOffset(scanner));
  }

  /** Adds the scanner's results to the index, and restarts the scanner at its current offset. */
  private commitScan(): void {
    const { scanner, builder } = this;
    const { tape, openSlots, containerTypes, nodeCounts } = scanner.kernels;
    const { origin } = scanner;
    if (this.options.checksKeys) this.recordUncheckedKeys();
    for (
      let depth = scanner.baseDepth + 1;
      depth <= scanner.depth || nodeCounts[depth] > 0;
      depth++
    ) {
      builder.addNodesAtDepth(depth, nodeCounts[depth]);
      nodeCounts[depth] = 0;
    }
    let committedCount = this.committedCount;
    for (let depth = scanner.baseDepth; depth <= scanner.depth; depth++) {
      const childSlot = depth < scanner.depth ? openSlots[depth + 1] : -1;
      const childCount = (childSlot < 0 ? scanner.count : tape[childSlot + COUNT]) - committedCount;
      builder.addChildren(childCount);
      builder.addNodesAtDepth(depth, childCount);
      committedCount = 0;
      if (childSlot < 0) break;
      const start = tape[childSlot + START];
      const nodeStartOffset = tape[childSlot + KEY_START] < 0 ? start : tape[childSlot + KEY_START];
      builder.addCheckpoint(origin + nodeStartOffset, builder.childCount - 1);
      builder.openContainer(
        origin + start,
        containerTypes[depth + 1],
        tape[childSlot + NON_COMPACT_BYTES],
      );
    }
    builder.nonCompactByteCount += scanner.nonCompactByteCount;
    builder.line += scanner.line;
    this.commitColumns();
    this.enterContainer();
  }

  private recordUncheckedKeys(): void {
    const { scanner, index } = this;
    const { functions, tape, openSlots, containerTypes } = scanner.kernels;
    const candidateSlot = functions.findDuplicateKeyCandidate(0, scanner.slot);
    if (candidateSlot >= 0) {
      index.uncheckedRanges.push(scanner.origin + tape[candidateSlot + START], this.offset);
    }
    for (let depth = scanner.baseDepth + 1; depth <= scanner.depth; depth++) {
      if (containerTypes[depth] !== OBJECT) continue;
      index.uncheckedRanges.push(scanner.origin + tape[openSlots[depth] + START], -1);
    }
  }

  private commitColumns(): void {
    const { builder } = this;
    const { kernels, offset, lineStart, origin, isAscii } = this.scanner;
    if (lineStart >= 0) {
      builder.column = 0;
      this.committedOffset = lineStart;
      this.lineOffset = origin + lineStart;
      this.scanner.lineStart = -1;
    }
    const byteCount = offset - this.committedOffset;
    const address = WINDOW_ADDRESS + this.committedOffset;
    builder.column +=
      byteCount - (isAscii ? 0 : kernels.functions.countContinuationBytes(address, byteCount));
    this.committedOffset = offset;
  }

  /** Continues scanning a string that crosses a window boundary. */
  private continueString(): 'stringEnd' | 'endOfBuffer' | 'syntaxError' {
    const { scanner, stringStart } = this;
    const end = scanner.findStringEnd(scanner.offset);
    const isClosed = scanner.bytes[end] === QUOTE;
    scanner.offset = isClosed ? end + 1 : end;
    this.commitColumns();
    if (!isClosed) return scanner.mayBeTruncated(end) ? 'endOfBuffer' : 'syntaxError';
    this.builder.addString(stringStart, this.offset);
    this.stringStart = -1;
    scanner.count++;
    return 'stringEnd';
  }

  /** Removes the line that contains the syntax error from the index. */
  private discardInvalidLine(): void {
    const { scanner, builder } = this;
    const committedCount =
      scanner.depth > 0 || (scanner.state === AFTER_VALUE && this.stringStart < 0) ? 1 : 0;
    this.commitScan();
    builder.discardLine(this.lineOffset);
    builder.addChildren((this.options.invalidLines === 'keep' ? 1 : 0) - committedCount);
    this.stringStart = -1;
    this.isInInvalidLine = true;
    scanner.state = EXPECT_VALUE;
    this.enterContainer();
  }

  /** Advances to the end of an invalid line. Returns false if the window ends first. */
  private skipInvalidLine(): boolean {
    const { scanner } = this;
    const { bytes, limit } = scanner;
    let end = scanner.offset;
    while (end < limit && bytes[end] !== LF && bytes[end] !== CR) end++;
    this.builder.nonCompactByteCount += end - scanner.offset;
    scanner.offset = end;
    this.commitColumns();
    if (end === limit && !scanner.isAtInputEnd) return false;
    this.index.invalidLines.set(this.index.invalidLines.length - 1, InvalidLine.END, this.offset);
    this.isInInvalidLine = false;
    return true;
  }
}

function createTokenTooLongError(offset: number, size: number): Fault {
  const message = 'A key, number or comment is longer than 16 MB';
  return new Fault({
    kind: 'too_large',
    code: 'too_long',
    message,
    offset,
    size,
    limit: MAX_TOKEN_BYTES,
  });
}
