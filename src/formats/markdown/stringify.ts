import { BACKSLASH, SPACE } from '../../engine/kernels/ascii.ts';
import type { WriterFactory } from '../format.ts';
import { type TableStyle, TableWriter } from '../shared/table/table-writer.ts';
import { containsAnyByte, createByteSet, encodeText } from '../shared/writing/string-output.ts';

/** Characters that start markup in a cell. Excludes `_` inside a word and `&` outside an entity. */
const MARKUP = /[\\|*`[<~$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|&(?=#?\w*(?:;|$))/gu;
/** Leading and trailing whitespace, which is trimmed from a cell, and control characters. */
const REQUIRES_CHARACTER_REFERENCE = /^\s|\s$|(?![\x80-\x9f])\p{Cc}/gu;

/** Escapes `text` so that a table cell renders it literally. Also valid for chunks of a string. */
function escapeCell(text: string): string {
  return text
    .replace(MARKUP, '\\$&')
    .replace(/\r?\n/g, '<br>')
    .replace(REQUIRES_CHARACTER_REFERENCE, (character) => `&#${character.charCodeAt(0)};`);
}

const BACKSLASH_ESCAPED_BYTES = createByteSet('\\|*`[<~$');
/** Bytes that need an escape other than a backslash, or whose escaping depends on context. */
const SLOW_PATH_BYTES = createByteSet('_&\t\r\n\x7f');

function canBeWhitespace(byte: number): boolean {
  return byte === SPACE || byte >= 0x80;
}

/** Cells are not padded to equal width, which would require another pass over the rows. */
const tableStyle: TableStyle = {
  rowStart: encodeText('| '),
  cellSeparator: encodeText(' | '),
  rowEnd: encodeText(' |\n'),
  emptyRowCell: encodeText(),
  formatHeader: (names) =>
    `| ${names.map(escapeCell).join(' | ')} |\n|${' --- |'.repeat(names.length)}\n`,
  tryCopyCell(output, { bytes }, from, to) {
    if (canBeWhitespace(bytes[from]) || canBeWhitespace(bytes[to - 1])) return false;
    if (containsAnyByte(SLOW_PATH_BYTES, bytes, from, to)) return false;
    output.reserve(2 * (to - from));
    const outputBytes = output.bytes;
    let length = output.length;
    for (let offset = from; offset < to; offset++) {
      if (BACKSLASH_ESCAPED_BYTES[bytes[offset]] === 1) outputBytes[length++] = BACKSLASH;
      outputBytes[length++] = bytes[offset];
    }
    output.length = length;
    return true;
  },
  formatCell: escapeCell,
  *formatCellChunks(parts) {
    for (const part of parts) yield escapeCell(part);
  },
};

export const createWriter: WriterFactory = (output, settings) =>
  new TableWriter(output, settings, tableStyle);
