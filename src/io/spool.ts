import { closeSync, mkdtempSync, openSync, rmSync, writeSync } from 'node:fs';

import { join } from 'node:path';
import { type ByteSource, createMemorySource } from '../engine/byte-source.ts';
import { OutputBuffer } from '../engine/printer/output-buffer.ts';
import { createFileSource, type FileRange } from './file-byte-source.ts';

const MAX_IN_MEMORY_BYTES = 12 * 1024 * 1024;
/** Above this size the full buffer is allocated at once: unwritten pages use no memory. */
const MAX_INCREMENTAL_BYTES = 256 * 1024;

/** Opens a private temporary file and unlinks it, so that no exit path leaves it on disk. */
function openUnlinkedFile(): number {
  const directory = mkdtempSync(join(process.getBuiltinModule('node:os').tmpdir(), 'bifocal-'));
  try {
    return openSync(join(directory, 'spool'), 'wx+', 0o600);
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}

/** Gives random access to a byte stream: in memory up to `MAX_IN_MEMORY_BYTES`, then on disk. */
export class Spool implements ByteSource {
  /** The producer sets this to false after the last `append`. */
  isGrowing = true;
  range: FileRange | undefined;
  private memory = new OutputBuffer();

  get size(): number {
    return this.range?.size ?? this.memory.length;
  }

  append(bytes: Uint8Array): void {
    if (!this.range && this.size + bytes.length > MAX_IN_MEMORY_BYTES) {
      this.range = { fd: openUnlinkedFile(), start: 0, size: 0 };
      this.append(this.memory.flush());
      this.memory = new OutputBuffer();
    }
    if (!this.range && this.size + bytes.length > MAX_INCREMENTAL_BYTES)
      this.memory.reserve(MAX_IN_MEMORY_BYTES - this.size);
    if (!this.range) this.memory.writeBytes(bytes);
    for (let offset = 0; this.range && offset < bytes.length; ) {
      const written = writeSync(
        this.range.fd,
        bytes,
        offset,
        bytes.length - offset,
        this.range.size,
      );
      offset += written;
      this.range.size += written;
    }
  }

  read(buffer: Uint8Array, position: number): number {
    const { range, memory } = this;
    const source = range
      ? createFileSource(range)
      : createMemorySource(memory.bytes.subarray(0, memory.length));
    return source.read(buffer, position);
  }

  close(): void {
    if (this.range) closeSync(this.range.fd);
    this.range = undefined;
  }
}
