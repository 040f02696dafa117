import type { Cursor } from '../engine/cursor/cursor.ts';
import { readStringChunks } from '../engine/cursor/string-content.ts';
import { STRING } from '../engine/kernels/tape.ts';
import { isSmallSlot, type Printer } from '../engine/printer/printer.ts';

/** A larger container is printed in chunks, which can run on worker threads. */
export const MIN_BYTES_FOR_PARALLEL_PRINT = 4 * 1024 * 1024;

export function isSmallNode(cursor: Cursor): boolean {
  return !cursor.isLarge && isSmallSlot(cursor);
}

function* printRawString({ output }: Printer, cursor: Cursor): Generator<Buffer> {
  for (const part of readStringChunks(cursor)) {
    output.writeText(part);
    if (output.isFull) yield output.flush();
  }
}

/** Like `Printer.print`, except that with `raw` a string has no quotes or escapes. */
export function printValue(
  printer: Printer,
  cursor: Cursor,
  raw: boolean,
  level = 0,
): Generator<Buffer> {
  return raw && cursor.type === STRING
    ? printRawString(printer, cursor)
    : printer.print(cursor, level);
}
