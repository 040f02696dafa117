import { isUtf8 } from 'node:buffer';
import { OutputBuffer } from '../../engine/printer/output-buffer.ts';
import { PartScanner } from './part-scanner.ts';
import { RowCopier } from './row-copier.ts';
import { SheetRowParser } from './sheet-rows.ts';
import type { SheetTranscoder } from './sheet-transcoder.ts';
import type { Sheet, Workbook } from './workbook.ts';

const ROW_END_TAG = '</row>';
/** After this many irregular rows in succession, the rest of a chunk is only scanned. */
const MAX_IRREGULAR_ROW_COUNT = 64;

/** Transcodes the XML of a sheet, with `RowCopier` as the fast path for regular rows. */
export class SheetReader {
  private readonly output = new OutputBuffer();
  private readonly parser: SheetRowParser;
  private readonly scanner: PartScanner;
  private readonly copier: RowCopier;

  constructor(
    workbook: Workbook,
    sheet: Sheet,
    private readonly transcoder: SheetTranscoder,
  ) {
    this.parser = new SheetRowParser(workbook, sheet, transcoder.addRow);
    this.scanner = new PartScanner(sheet.partName, this.parser);
    this.copier = new RowCopier(this.parser, transcoder, this.output);
  }

  /** Yields the JSON of the rows that end in `chunk`. */
  *write(chunk: Buffer): Generator<string | Buffer> {
    const { scanner, transcoder, copier, output } = this;
    let irregularRowCount = 0;
    for (let offset = 0; offset < chunk.length; ) {
      const mayCopy = transcoder.header && irregularRowCount++ < MAX_IRREGULAR_ROW_COUNT;
      const tagStart = mayCopy ? chunk.indexOf(ROW_END_TAG, offset) : -1;
      const end = tagStart < 0 ? chunk.length : tagStart + ROW_END_TAG.length;
      scanner.write(chunk.subarray(offset, end));
      yield* transcoder.flushRows(false);
      offset = end;
      while (tagStart >= 0 && scanner.isAfterTag && this.parser.isInSheetData) {
        copier.copyRows(chunk, offset);
        if (copier.offset === offset) break;
        offset = copier.offset;
        irregularRowCount = 0;
        // Like the scanner's decoder, this replaces invalid bytes with U+FFFD.
        const json = output.flush();
        yield isUtf8(json) ? json : json.toString();
      }
    }
  }

  *end(): Generator<string> {
    this.scanner.end();
    yield* this.transcoder.flushRows(true);
  }
}
