/** Finds the offsets at which a stream can be split without splitting a record. */
import type { ByteSource } from '../../engine/byte-source.ts';
import {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  LF,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
  SLASH,
} from '../../engine/kernels/ascii.ts';
import type { DocumentReader, ReadSettings } from '../../formats/format.ts';
import type { TypedRows } from './typed-rows.ts';

/** The format-specific part of reading a stream in segments. */
export interface Segmenter {
  /**
   * Returns the end of the last complete record in `bytes`, or 0. The next call receives the bytes
   * after that offset, followed by new ones.
   */
  findBoundary(bytes: Buffer, settings: ReadSettings): number;
  createReader(
    text: ByteSource,
    settings: ReadSettings,
  ): { reader: DocumentReader; rows?: TypedRows };
}

export function findLineBoundary(bytes: Buffer): number {
  return bytes.lastIndexOf(LF) + 1;
}

/** Tracks only nesting and strings. The scanner validates each segment afterwards. */
export class JsonBoundaryFinder {
  private offset = 0;
  private depth = 0;
  private isInString = false;
  /** A comment can contain brackets and quotes, so no boundary is reported after one. */
  private hasComment = false;

  findBoundary(bytes: Buffer): number {
    let { offset, depth, isInString, hasComment } = this;
    let boundary = 0;
    for (; offset < bytes.length && !hasComment; offset++) {
      const byte = bytes[offset];
      if (isInString) {
        if (byte === BACKSLASH) offset++;
        else if (byte === QUOTE) isInString = false;
        // The string is invalid, and the scanner reports that.
        else if (byte === LF) boundary = offset + 1;
      } else if (byte === QUOTE) isInString = true;
      else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) depth++;
      else if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) {
        if (--depth <= 0) boundary = offset + 1;
      } else if (byte === LF && depth === 0) boundary = offset + 1;
      else if (byte === SLASH) hasComment = true;
    }
    // The text before a comment stays with it, because a comment alone is not a valid segment.
    if (hasComment) boundary = 0;
    Object.assign(this, { offset: offset - boundary, depth, isInString, hasComment });
    return boundary;
  }
}
