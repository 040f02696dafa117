/**
 * Shared buffers for passing bytes between threads without a structured clone. New memory costs a
 * page fault per 4 KB, so buffers are reused. The first word of each is its in-use flag.
 */

/** Keeps the payload aligned for any typed array. */
const HEADER_BYTES = 8;
const ALLOCATION_UNIT_BYTES = 320 * 1024;

export class SharedBufferPool {
  private readonly inUseFlags: Int32Array[] = [];

  /** Returns a copy of `bytes` in shared memory, valid until `releaseBuffer`. */
  acquireCopy(bytes: Uint8Array): Uint8Array {
    const size = HEADER_BYTES + bytes.length;
    let inUseFlag = this.inUseFlags.find(
      (candidate) => Atomics.load(candidate, 0) === 0 && candidate.buffer.byteLength >= size,
    );
    if (!inUseFlag) {
      inUseFlag = new Int32Array(
        new SharedArrayBuffer(Math.ceil(size / ALLOCATION_UNIT_BYTES) * ALLOCATION_UNIT_BYTES),
        0,
        1,
      );
      this.inUseFlags.push(inUseFlag);
    }
    Atomics.store(inUseFlag, 0, 1);
    const copy = new Uint8Array(inUseFlag.buffer, HEADER_BYTES, bytes.length);
    copy.set(bytes);
    return copy;
  }
}

export function releaseBuffer(copy: Uint8Array): void {
  Atomics.store(new Int32Array(copy.buffer, 0, 1), 0, 0);
}
