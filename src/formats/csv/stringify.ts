import { MINUS, QUOTE, SPACE } from '../../engine/kernels/ascii.ts';
import type { OutputBuffer } from '../../engine/printer/output-buffer.ts';
import type { WriterFactory } from '../format.ts';
import { type CellBytes, type TableStyle, TableWriter } from '../shared/table/table-writer.ts';
import {
  containsAnyByte,
  containsOnlyBytes,
  createByteSet,
  DIGITS,
  type EncodedText,
  encodeText,
} from '../shared/writing/string-output.ts';
import { createWriteCounts, type WriteCounts } from '../shared/writing/write-counts.ts';
import { FORMULA, formatCsvCell, getReservedSeparators, isFormula, quoteCell } from './literals.ts';

/** The possible first bytes of a formula, of whitespace before one, and of a byte-order mark. */
const UNSAFE_FIRST_BYTES = createByteSet('=+-@ \t\r\n\xef');
/** Matches a header cell that, if unquoted, could be trimmed or parsed as data or a comment. */
const AMBIGUOUS_HEADER_CELL = /^(?!")(?:$|[\s#]|.*\s$|\P{L}{0,4}\d)/su;
const DECIMAL_BYTES = createByteSet(`${DIGITS}.`);

/** Quotes the formatted header cell `cell` if a parser might not read it as a column name. */
export function formatHeaderCell(cell: string): string {
  return AMBIGUOUS_HEADER_CELL.test(cell) ? quoteCell(cell) : cell;
}

class DelimitedTableStyle implements TableStyle {
  readonly rowStart = encodeText();
  readonly cellSeparator: EncodedText;
  readonly rowEnd = encodeText('\n');
  readonly emptyRowCell = encodeText('""');
  private readonly bytesRequiringQuotes: Uint8Array;

  constructor(
    private readonly separator: string,
    /** The separator that determines which cells need quotes. */
    private readonly quotingSeparator: string,
    private readonly isVerbatim: boolean,
    private readonly counts: WriteCounts,
  ) {
    this.cellSeparator = encodeText(separator);
    this.bytesRequiringQuotes = createByteSet(`"\r\n${getReservedSeparators(quotingSeparator)}`);
  }

  formatHeader(names: readonly string[]): string {
    return `${names.map((name) => formatHeaderCell(this.formatCell(name))).join(this.separator)}\n`;
  }

  tryCopyCell(
    output: OutputBuffer,
    { bytes, view }: CellBytes,
    start: number,
    end: number,
  ): boolean {
    const firstByte = bytes[start];
    if (
      UNSAFE_FIRST_BYTES[firstByte] === 1 &&
      !(firstByte === MINUS && containsOnlyBytes(DECIMAL_BYTES, bytes, start + 1, end))
    ) {
      return false;
    }
    if (bytes[end - 1] === SPACE || containsAnyByte(this.bytesRequiringQuotes, bytes, start, end)) {
      copyQuoted(output, bytes, start, end);
    } else output.writeRange(view, start, end);
    return true;
  }

  formatCell(text: string): string {
    if (!this.isVerbatim && isFormula(text)) this.counts.guardedCellCount++;
    return formatCsvCell(text, this.quotingSeparator, this.isVerbatim);
  }

  *formatCellChunks(chunks: Iterable<string>): Generator<string> {
    yield '"';
    let isGuardResolved = this.isVerbatim;
    for (const chunk of chunks) {
      if (!isGuardResolved && (FORMULA.test(chunk) || /^ +$/.test(chunk))) {
        this.counts.guardedCellCount++;
        yield "'";
      }
      isGuardResolved ||= chunk !== '';
      yield quoteCell(chunk).slice(1, -1);
    }
    yield '"';
  }
}

function copyQuoted(output: OutputBuffer, bytes: Uint8Array, start: number, end: number): void {
  output.reserve(2 * (end - start + 1));
  const target = output.bytes;
  let length = output.length;
  target[length++] = QUOTE;
  for (let offset = start; offset < end; offset++) {
    target[length++] = bytes[offset];
    if (bytes[offset] === QUOTE) target[length++] = QUOTE;
  }
  target[length++] = QUOTE;
  output.length = length;
}

export function createDelimitedWriterFactory(separator: string): WriterFactory {
  return (output, settings) => {
    const { columns, verbatim: isVerbatim = false } = settings;
    // Single-column TSV contains no tab, so a parser may detect another separator.
    const quotingSeparator = columns?.length === 1 ? ',' : separator;
    const counts = createWriteCounts();
    const style = new DelimitedTableStyle(separator, quotingSeparator, isVerbatim, counts);
    return new TableWriter(output, settings, style, counts);
  };
}
