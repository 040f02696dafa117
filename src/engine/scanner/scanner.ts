import { isAscii } from 'node:buffer';
import { getSharedKernels, KernelInstance } from '../kernel-instance.ts';
import { LF } from '../kernels/ascii.ts';
import { MAX_SLOT_COUNT, PADDING_BYTES } from '../kernels/layout.ts';
import { AFTER_VALUE, EXPECT_KEY, EXPECT_VALUE, OBJECT, SLOT_SIZE } from '../kernels/tape.ts';
import { alignToCharacterBoundary, findInvalidBytes } from '../utf8.ts';
import { scanExtension } from './extensions.ts';
import { findErrorOffset } from './json-syntax-error.ts';
import { ScannerState } from './scanner-state.ts';

/** A token that fails within this many bytes of the window's end may only be truncated. */
const MAX_LOOKAHEAD_BYTES = 10;

/** Why `Scanner.run` returned. `closed` refers to the container in which the scan started. */
export type StopReason = 'closed' | 'endOfBuffer' | 'syntaxError';

export function getInitialState(containerType: number): number {
  return containerType === OBJECT ? EXPECT_KEY : EXPECT_VALUE;
}

/**
 * Validates consecutive children of one container, up to the end of a window. Both the indexer and
 * the cursor use it, so it is the only JSON parser. By default the window is in the thread's shared
 * kernel memory, so it must be scanned immediately after loading. Offsets are relative to `origin`.
 */
export class Scanner extends ScannerState {
  /** Gives later windows a memory of their own, in which they stay valid until the next load. */
  acquireOwnKernels(windowCapacity: number): void {
    this.kernels = new KernelInstance(windowCapacity);
    this.hasOwnKernels = true;
  }

  /**
   * Reads `size` bytes at `origin`. Invalid UTF-8 bytes are replaced with zeros, which no token
   * accepts.
   */
  loadWindow(origin: number, size: number): void {
    this.kernels = this.hasOwnKernels
      ? this.kernels.withWindowCapacity(size)
      : getSharedKernels(size);
    this.kernels.generation++;
    const { bytes } = this.kernels;
    const length = this.source.read(bytes.subarray(0, size), origin) | 0;

    this.isFull = length === size;
    const isInputEnd = !this.isFull && !this.source.isGrowing;
    this.origin = origin;
    this.limit = isInputEnd ? length : alignToCharacterBoundary(bytes, length);
    this.splitOffset = isInputEnd ? -1 : this.limit;
    bytes.fill(0, this.limit, this.limit + PADDING_BYTES);
    const window = bytes.subarray(0, this.limit);
    this.isAscii = isAscii(window);
    if (!this.isAscii) for (const offset of findInvalidBytes(window)) bytes[offset] = 0;
    this.offset = 0;
    this.lineStart = -1;
  }

  /** Reloads the window at the start of the current node, and preserves the scan state. */
  slideWindow(size: number): void {
    const { nodeStartOffset, offset } = this;
    this.loadWindow(this.origin + nodeStartOffset, size);
    this.offset = offset - nodeStartOffset;
    this.keyEnd = offset > nodeStartOffset ? this.keyEnd - nodeStartOffset : 0;
    this.keyStart = 0;
  }

  get isTapeFull(): boolean {
    return this.slot >= MAX_SLOT_COUNT * SLOT_SIZE;
  }

  /** Scans until the container closes, the window ends or a syntax error occurs. */
  run(): StopReason {
    for (;;) {
      this.scanTokens();
      if (this.offset >= this.limit || this.isTapeFull) return 'endOfBuffer';
      if (this.depth === this.baseDepth && this.isAtClosingBracket && this.canClose) {
        this.offset++;
        this.state = AFTER_VALUE;
        return 'closed';
      }
      if (scanExtension(this)) continue;
      return this.mayBeTruncated(findErrorOffset(this)) ? 'endOfBuffer' : 'syntaxError';
    }
  }

  /**
   * Returns true if more input could resolve the error at `offset`. No token contains a line feed.
   */
  mayBeTruncated(offset: number): boolean {
    if (this.isAtInputEnd || offset + MAX_LOOKAHEAD_BYTES < this.limit) return false;
    return !this.bytes.subarray(offset, this.limit).includes(LF);
  }

  private get canClose(): boolean {
    const isEmpty = this.count === 0 && this.state === getInitialState(this.containerType);
    return isEmpty || this.state === AFTER_VALUE;
  }
}
