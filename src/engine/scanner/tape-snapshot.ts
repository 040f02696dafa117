import type { ByteSource } from '../byte-source.ts';

import { getSharedKernels, type KernelInstance } from '../kernel-instance.ts';
import { INTERN_ENTRY_BYTES, PADDING_BYTES, WINDOW_ADDRESS } from '../kernels/layout.ts';
import {
  ARRAY,
  END,
  INFO,
  KEY_END,
  KEY_START,
  NEXT,
  SLOT_SIZE,
  START,
  TYPE_MASK,
} from '../kernels/tape.ts';
import type { ScannerState } from './scanner-state.ts';

const EMPTY_BYTES = Buffer.alloc(0);
const EMPTY_VIEW = new DataView(EMPTY_BYTES.buffer);
const EMPTY_TAPE = new Int32Array(0);

let lastVersion = 0;

/** Returns the slot after the node in `slot` and its descendants. The node must not be large. */
export function getNextSlot(tape: Int32Array, slot: number): number {
  return (tape[slot | INFO] & TYPE_MASK) >= ARRAY ? tape[slot | NEXT] : slot + SLOT_SIZE;
}

/**
 * A window's bytes and tape. They are copies, unless the scanner has a memory of its own, because
 * the next scan overwrites the shared memory.
 */
export class TapeSnapshot {
  bytes: Buffer = EMPTY_BYTES;
  view: DataView = EMPTY_VIEW;
  tape: Int32Array = EMPTY_TAPE;
  /** Initialized as a double, so that V8 keeps the hidden class when offsets exceed 2 GB. */
  origin = Number.NaN;
  /** The slot after the last node. */
  end = 0;
  private byteCount = 0;

  /** True if the content never changes, so that a value can keep a reference to it. */
  isImmutable = false;
  /** The instance that produced the window, and the address of `bytes` in its memory. */
  private kernels: KernelInstance | undefined = undefined;
  address = WINDOW_ADDRESS;
  /** Differs for each content of any snapshot. */
  version = 0;
  /** The memory still has the window if this equals the instance's `generation`. */
  private generation = -1;
  /** For the caller's data about this window. It is cleared when the window changes. */
  cache: unknown = undefined;
  private immutableCopy: TapeSnapshot | undefined = undefined;

  capture(scanner: ScannerState, end: number): this {
    const { kernels } = scanner;

    this.setContent(kernels, scanner.origin, scanner.limit, end);
    if (scanner.hasOwnKernels) ({ bytes: this.bytes, view: this.view, tape: this.tape } = kernels);
    else this.copyFrom(kernels);
    return this;
  }

  /** References `bytes` and the tape that a kernel wrote for them, until `kernels` is used again. */
  captureOutput(kernels: KernelInstance, bytes: Buffer, end: number): this {
    const { buffer, byteOffset, length } = bytes;
    this.setContent(kernels, 0, length, end);
    this.bytes = Buffer.from(buffer, byteOffset, length + PADDING_BYTES);
    this.view = new DataView(buffer, byteOffset, length + PADDING_BYTES);
    this.tape = kernels.tape;
    this.address = byteOffset;

    return this;
  }

  /** Returns a snapshot of the current window that later windows do not overwrite. */
  toImmutable(): TapeSnapshot {
    if (this.isImmutable) return this;
    if (!this.immutableCopy) {
      const copy = new TapeSnapshot();
      copy.setContent(this.kernels, this.origin, this.byteCount, this.end);
      copy.copyFrom(this);
      copy.generation = this.generation;
      copy.address = this.address;
      copy.isImmutable = true;
      this.immutableCopy = copy;
    }
    return this.immutableCopy;
  }

  /** Returns an immutable snapshot that has only the node in `slot`, as its slot 0. */
  extractNode(slot: number): TapeSnapshot {
    const from = this.tape[slot + (this.tape[slot + KEY_START] < 0 ? START : KEY_START)];
    const byteCount = this.tape[slot + END] - from;
    const tape = this.tape.slice(slot, getNextSlot(this.tape, slot));
    for (let node = 0; node < tape.length; node += SLOT_SIZE) {
      if (tape[node + KEY_START] >= 0) tape[node + KEY_START] -= from;
      tape[node + KEY_END] -= from;
      tape[node + START] -= from;
      tape[node + END] -= from;
      tape[node + NEXT] -= slot;
    }
    const copy = new TapeSnapshot();
    copy.setContent(undefined, this.origin + from, byteCount, tape.length);
    copy.bytes = Buffer.from(this.bytes.subarray(from, from + byteCount + PADDING_BYTES));
    copy.view = new DataView(copy.bytes.buffer, copy.bytes.byteOffset, copy.bytes.length);
    copy.tape = tape;
    copy.isImmutable = true;
    return copy;
  }

  /** Decodes `bytes[from, to)`. A short string is usually returned from a cache. */
  decodeText(from: number, to: number): string {
    const { kernels, address } = this;
    if (to === from || to - from >= INTERN_ENTRY_BYTES || kernels?.generation !== this.generation) {
      return this.bytes.toString('utf8', from, to);
    }
    const index = kernels.functions.internString(address + from, address + to);
    if (index >= 0) return kernels.internedStrings[index];
    kernels.internedStrings[~index] = this.bytes.toString('utf8', from, to);
    return kernels.internedStrings[~index];
  }

  private setContent(
    kernels: KernelInstance | undefined,
    origin: number,
    byteCount: number,
    end: number,
  ): void {
    this.kernels = kernels;
    this.generation = kernels?.generation ?? -1;
    this.version = ++lastVersion;
    this.cache = undefined;
    this.origin = origin;
    this.byteCount = byteCount;
    this.end = end;
    this.immutableCopy = undefined;
  }

  /** The instance whose memory still has this tape, and these bytes at `address`, if any. */
  get sourceKernels(): KernelInstance | undefined {
    return this.kernels?.generation === this.generation ? this.kernels : undefined;
  }

  /** Like `sourceKernels`, if the bytes are also in that instance's window. */
  get residentKernels(): KernelInstance | undefined {
    return this.address === WINDOW_ADDRESS ? this.sourceKernels : undefined;
  }

  /** Returns an instance whose memory has the consecutive siblings from `firstSlot` to `lastSlot`. */
  loadIntoKernels(firstSlot: number, lastSlot: number, endSlot: number): KernelInstance {
    const { tape, bytes, residentKernels } = this;
    if (residentKernels) return residentKernels;
    const from = tape[firstSlot + (tape[firstSlot + KEY_START] < 0 ? START : KEY_START)];
    const to = tape[lastSlot + END];
    const kernels = getSharedKernels(to);
    kernels.generation++;
    kernels.bytes.set(bytes.subarray(from, to), from);
    kernels.tape.set(tape.subarray(firstSlot, endSlot), firstSlot);
    return kernels;
  }

  private copyFrom({ bytes, tape }: { bytes: Buffer; tape: Int32Array }): void {
    const { end } = this;
    const byteCount = this.byteCount + PADDING_BYTES;
    if (this.bytes.length < byteCount) {
      this.bytes = Buffer.allocUnsafeSlow(byteCount);
      this.view = new DataView(this.bytes.buffer);
    }
    if (this.tape.length < end)
      this.tape = new Int32Array(this.tape.length > 0 ? end + (end >> 1) : end);
    this.bytes.set(bytes.subarray(0, byteCount));
    this.tape.set(tape.subarray(0, end));
  }
}

export interface SnapshotHolder {
  /** The complete tape of a small input, shared by all its cursors. */
  sharedSnapshot: { source: ByteSource; snapshot: TapeSnapshot } | undefined;
}

/** A smaller input is scanned once, and all its cursors share the snapshot. */
export const MAX_SHARED_SNAPSHOT_BYTES = 32 * 1024;

/** Stores the tape of `scanner`, which must have just recorded the entire input of `index`. */
export function saveSharedSnapshot(index: SnapshotHolder, scanner: ScannerState): void {
  const snapshot = new TapeSnapshot().capture(scanner, scanner.slot);
  snapshot.isImmutable = true;
  index.sharedSnapshot = { source: scanner.source, snapshot };
}

export function getSharedSnapshot(
  index: SnapshotHolder,
  source: ByteSource,
): TapeSnapshot | undefined {
  return index.sharedSnapshot?.source === source ? index.sharedSnapshot.snapshot : undefined;
}
