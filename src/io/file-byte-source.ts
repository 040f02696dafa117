import { readSync } from 'node:fs';
import type { ByteSource } from '../engine/byte-source.ts';

/** A byte range of an open file. Serializable, so that worker threads can read the same bytes. */
export interface FileRange {
  fd: number;
  start: number;
  size: number;
}

/** Reads only within `range`. The caller may increase `range.size` later. */
export function createFileSource(range: FileRange): ByteSource {
  return {
    read(buffer, position) {
      const requestedLength = Math.min(buffer.length, range.size - position);
      let length = 0;
      while (length < requestedLength) {
        const bytesRead = readSync(
          range.fd,
          buffer,
          length,
          requestedLength - length,
          range.start + position + length,
        );
        if (bytesRead === 0) break;
        length += bytesRead;
      }
      return length;
    },
  };
}
