/** Converts the cells of a worksheet to JSON values, a row at a time. */
import type { Fault } from '../../errors.ts';
import { formatSerialDate } from './number-formats.ts';
import type { PartHandler, PartScanner } from './part-scanner.ts';
import { decodeCharacterEscapes, RichTextBuilder } from './rich-text.ts';
import type { Sheet, Workbook } from './workbook.ts';
import { createCorruptWorkbookFault } from './zip-archive.ts';

const MAX_COLUMN_COUNT = 16_384;
/** Excel has 2 ** 20 rows, and LibreOffice up to 2 ** 24. */
const MAX_ROW_COUNT = 2 ** 24;
const UPPER_A = 0x41;
/** An integer of any length is exact as it is, and a short fraction is already the shortest form. */
const CANONICAL_NUMBER = /^(?:-?[1-9]\d*|0|-?(?:0|[1-9]\d{0,7})\.\d{0,6}[1-9])$/;

/** A row that has a value. */
export interface SheetRow {
  /** 1-based. */
  number: number;
  /** JSON, by 0-based column. The last item is defined. */
  cells: Array<string | undefined>;
}

/** Returns the 0-based column of a reference such as `AB12`. */
function parseColumn(reference: string): number {
  let column = 0;
  for (let index = 0; index < reference.length && reference.charCodeAt(index) >= UPPER_A; index++)
    column = column * 26 + (reference.charCodeAt(index) & 0x1f);
  return column - 1;
}

export class SheetRowParser implements PartHandler {
  private row: SheetRow = { number: 0, cells: [] };
  private column = -1;
  private cellType: string | undefined;
  private styleIndex = 0;
  isInSheetData = false;
  private readonly inlineString = new RichTextBuilder();

  constructor(
    readonly workbook: Workbook,
    private readonly sheet: Sheet,
    private readonly addRow: (row: SheetRow) => void,
  ) {}

  openElement(name: string, tag: PartScanner): void {
    if (!this.isInSheetData) this.isInSheetData = name === 'sheetData';
    else if (name === 'c') {
      const reference = tag.getAttribute('r');
      this.column = reference === undefined ? this.column + 1 : parseColumn(reference);
      this.cellType = tag.getAttribute('t');
      this.styleIndex = Number(tag.getAttribute('s') ?? 0);
      if (this.column < 0 || this.column >= MAX_COLUMN_COUNT)
        throw this.createFault('has an invalid cell reference');
    } else if (name === 'row') {
      const number = Number(tag.getAttribute('r') ?? this.row.number + 1);
      if (!this.isValidNextRow(number))
        throw this.createFault(`is followed by the invalid row number ${number}`);
      this.row = { number, cells: [] };
      this.column = -1;
    } else this.inlineString.openElement(name);
  }

  closeElement(name: string, text: string): void {
    if (!this.isInSheetData || name === 'c') return;
    if (name === 'v') {
      if (text !== '') this.setCell(this.convertValue(text, this.cellType, this.styleIndex));
    } else if (name === 'row') {
      if (this.row.cells.length > 0) this.addRow(this.row);
    } else if (name === 'is') this.setCell(this.inlineString.flushJson());
    else if (name === 'sheetData') this.isInSheetData = false;
    else this.inlineString.closeElement(name, text);
  }

  isValidNextRow(number: number): boolean {
    return Number.isInteger(number) && number > this.row.number && number <= MAX_ROW_COUNT;
  }

  /** Records that the row `number` was transcoded without this parser. */
  skipRow(number: number): void {
    this.row = { number, cells: [] };
  }

  /** Ignores `json` if it is an empty string, which is treated as an empty cell. */
  private setCell(json: string): void {
    if (json !== '""') this.row.cells[this.column] = json;
  }

  /** Returns the JSON for the `text` of a cell with the attributes `t` and `s`. */
  convertValue(text: string, cellType: string | undefined, styleIndex: number): string {
    switch (cellType) {
      case undefined:
      case 'n':
        return this.convertNumber(text, styleIndex);
      case 's': {
        const json = this.workbook.sharedStrings[Number(text)];
        if (json === undefined) throw this.createFault('refers to a missing shared string');
        return json;
      }
      case 'b':
        return String(/^\s*(?:1|true)\s*$/i.test(text));
      default:
        // The result of a formula, an error such as #DIV/0!, or an ISO date.
        return JSON.stringify(decodeCharacterEscapes(text));
    }
  }

  private convertNumber(text: string, styleIndex: number): string {
    const { temporalTypes, is1904 } = this.workbook;
    const type = temporalTypes[styleIndex];
    const date = type && formatSerialDate(Number(text), type, is1904);
    if (date) return `"${date}"`;
    if (CANONICAL_NUMBER.test(text)) return text;
    // Excel writes 17 digits, such as 1.1000000000000001 for 1.1.
    const number = Number(text);
    return Number.isFinite(number) ? String(number) : JSON.stringify(text);
  }

  private createFault(predicate: string): Fault {
    const sheetName = JSON.stringify(this.sheet.name);
    return createCorruptWorkbookFault(`row ${this.row.number} of ${sheetName} ${predicate}`);
  }
}
