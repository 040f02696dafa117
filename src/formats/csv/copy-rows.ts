/** Converts CSV or TSV to its own format from the source, which keeps quoting and comments. */

import { LF } from '../../engine/kernels/ascii.ts';
import { ROW_CELL_COUNT, ROW_END, ROW_START } from '../../engine/kernels/row-layout.ts';
import { OutputBuffer } from '../../engine/printer/output-buffer.ts';
import type { DocumentReader } from '../format.ts';
import { formatCsvCell, quoteCell } from './literals.ts';
import { formatHeaderCell } from './stringify.ts';
import { getCsvDialect, scanBlocks } from './table-blocks.ts';

/**
 * Yields the table of `reader` with `separator` and standard quoting. Every row gets a cell for
 * each of `columnNames`. Each chunk is valid until the next is requested.
 */
export function* copyRows(
  reader: DocumentReader,
  columnNames: readonly string[],
  separator: string,
): Generator<Uint8Array> {
  const dialect = getCsvDialect(reader);
  const { header, commentLines = [], quoting = 'standard' } = dialect;
  // Single-column TSV contains no tab, so a parser may detect another separator.
  const quotingSeparator = columnNames.length === 1 ? ',' : separator;
  const formatCell = (text: string, isQuoted: boolean | undefined): string =>
    isQuoted ? quoteCell(text) : formatCsvCell(text, quotingSeparator, true);
  const output = new OutputBuffer();
  const headerCells = columnNames.map((name, column) =>
    formatHeaderCell(formatCell(header?.cells[column] ?? name, header?.quotedFlags[column])),
  );
  output.writeText(`${[...commentLines, headerCells.join(separator)].join('\n')}\n`);
  const canCopyBytes =
    dialect.separator === separator && quoting === 'standard' && !dialect.isPadded;
  const separatorByte = separator.charCodeAt(0);
  for (const scanner of scanBlocks(reader)) {
    for (let row = 0; row < scanner.rowCount; row++) {
      const end = scanner.getRowField(row, ROW_END);
      // After a final separator, the scanner may have dropped empty cells.
      if (
        canCopyBytes &&
        scanner.getRowField(row, ROW_CELL_COUNT) === columnNames.length &&
        scanner.bytes[end - 1] !== separatorByte
      ) {
        output.writeBytes(scanner.bytes.subarray(scanner.getRowField(row, ROW_START), end));
      } else {
        const cells = scanner
          .getCellStrings(row)
          .map((cell, column) => formatCell(cell, scanner.isQuoted(row, column)));
        output.writeText(
          cells.join(separator) + separator.repeat(columnNames.length - cells.length),
        );
      }
      output.writeByte(LF);
      if (output.isFull) yield output.flush();
    }
  }
  yield output.flush();
}
