/**
 * Transcodes rows from UTF-8 XML straight to JSON, without a string for each tag or cell. It accepts
 * only the regular markup that spreadsheet programs write, and leaves any other row, valid or not,
 * to `PartScanner` and `SheetRowParser`.
 */
import { BACKSLASH, CLOSE_BRACE, QUOTE, SLASH, SPACE } from '../../engine/kernels/ascii.ts';
import type { OutputBuffer } from '../../engine/printer/output-buffer.ts';
import { assertRecordSize } from '../shared/compression/decompression-limit.ts';
import { createByteSet, encodeText, writeEncodedText } from '../shared/writing/string-output.ts';
import { decodeEntities } from './part-scanner.ts';
import type { SheetRowParser } from './sheet-rows.ts';
import type { SheetTranscoder } from './sheet-transcoder.ts';

const [LESS_THAN, GREATER_THAN, MINUS, DOT, ZERO, UPPER_A] = Buffer.from('<>-.0A');
const [LOWER_R, LOWER_S, LOWER_T, LOWER_X, UNDERSCORE, APOSTROPHE] = Buffer.from("rstx_'");
const [ROW_START, ROW_END, CELL_START, CELL_END] = encodeTexts('<row r="', '</row>', '<c', '</c>');
const [VALUE_START, VALUE_END, FORMULA_START, FORMULA_END] = encodeTexts(
  '<v>',
  '</v>',
  '<f',
  '</f>',
);
const [STRING_START, STRING_END, ASSIGNMENT] = encodeTexts('<is><t', '</t></is>', '="');
const CELL_TYPES = ['n', 's', 'inlineStr', 'str', 'b', 'e'];
const QUOTED_CELL_TYPES = encodeTexts(...CELL_TYPES.map((type) => `${type}"`));
const NULL_JSON = encodeText('null');
/** The bytes that end a run of text that is the same in XML and JSON. */
const SPECIAL_BYTES = createByteSet('<&_').fill(1, 0, SPACE);
SPECIAL_BYTES[QUOTE] = SPECIAL_BYTES[BACKSLASH] = 1;
/** A decimal of at most 15 digits and a point is the shortest form of its double. */
const MAX_DECIMAL_LENGTH = 16;

function encodeTexts(...texts: string[]): Uint8Array[] {
  return texts.map((text) => new TextEncoder().encode(text));
}

function isDigit(byte: number): boolean {
  return byte >= ZERO && byte <= ZERO + 9;
}

export class RowCopier {
  /** The offset after the last copied row, or that of the next token during a row. */
  offset = 0;
  private xml: Buffer = Buffer.alloc(0);
  /** The attributes of the current cell. `column` is 0-based. */
  private column = 0;
  private cellType: string | undefined = undefined;
  private styleIndex = 0;

  constructor(
    private readonly parser: SheetRowParser,
    private readonly transcoder: SheetTranscoder,
    private readonly output: OutputBuffer,
  ) {}

  /** Copies the rows from `start` until `output` is full or a row is incomplete or irregular. */
  copyRows(xml: Buffer, start: number): void {
    const { output } = this;
    this.xml = xml;
    this.offset = start;
    while (!output.isFull) {
      const { offset } = this;
      const { length } = output;
      if (this.tryCopyRow()) continue;
      this.offset = offset;
      output.length = length;
      return;
    }
  }

  private tryCopyRow(): boolean {
    const { output, parser, transcoder } = this;
    if (!this.consume(ROW_START)) return false;
    const rowNumber = this.readInteger();
    if (this.xml[this.offset++] !== QUOTE || !parser.isValidNextRow(rowNumber)) return false;
    if (this.skipAttributes() !== 'open') return false;
    const { firstColumn, memberPrefixes } = transcoder.getRecordLayout();
    const recordStart = output.length;
    let memberCount = 0;
    let hasValue = false;
    transcoder.writeRecordSeparator(output, rowNumber);
    while (this.consume(CELL_START)) {
      const isOpen = this.readCellAttributes();
      if (isOpen === undefined) return false;
      if (!isOpen) continue;
      const memberIndex = this.column - firstColumn;
      if (memberIndex < memberCount || memberIndex >= memberPrefixes.length) return false;
      for (; memberCount <= memberIndex; memberCount++) {
        writeEncodedText(output, memberPrefixes[memberCount]);
        if (memberCount < memberIndex) writeEncodedText(output, NULL_JSON);
      }
      const valueStart = output.length;
      if (!this.tryCopyValue() || !this.consume(CELL_END)) return false;
      // An empty string is an empty cell.
      if (output.length - valueStart === 2 && output.bytes[valueStart] === QUOTE) {
        output.length = valueStart;
        writeEncodedText(output, NULL_JSON);
      } else hasValue = true;
    }
    if (!hasValue || !this.consume(ROW_END)) return false;
    for (; memberCount < memberPrefixes.length; memberCount++) {
      writeEncodedText(output, memberPrefixes[memberCount]);
      writeEncodedText(output, NULL_JSON);
    }
    assertRecordSize(output.length - recordStart);
    output.writeByte(CLOSE_BRACE);
    parser.skipRow(rowNumber);
    transcoder.commitRecord(rowNumber);
    return true;
  }

  /** Returns whether the cell has content, or undefined if its start tag is irregular. */
  private readCellAttributes(): boolean | undefined {
    const { xml } = this;
    this.column = -1;
    this.cellType = undefined;
    this.styleIndex = 0;
    while (xml[this.offset] === SPACE) {
      const name = xml[this.offset + 1];
      if (name === SLASH) {
        this.offset++;
        break;
      }
      this.offset += 2;
      if (!this.consume(ASSIGNMENT)) return undefined;
      if (name === LOWER_T) {
        let index = 0;
        while (index < CELL_TYPES.length && !this.consume(QUOTED_CELL_TYPES[index])) index++;
        if (index === CELL_TYPES.length) return undefined;
        this.cellType = CELL_TYPES[index];
        continue;
      }
      if (name === LOWER_R) this.column = this.readColumn();
      const integer = this.readInteger();
      if (name === LOWER_S) this.styleIndex = integer;
      else if (name !== LOWER_R) return undefined;
      if (xml[this.offset++] !== QUOTE) return undefined;
    }
    const isEmpty = xml[this.offset] === SLASH;
    if (isEmpty) this.offset++;
    return xml[this.offset++] === GREATER_THAN && this.column >= 0 ? !isEmpty : undefined;
  }

  private tryCopyValue(): boolean {
    if (this.cellType === 'inlineStr') {
      if (!this.consume(STRING_START) || this.skipAttributes() !== 'open') return false;
      if (!this.tryCopyText()) this.convertText();
      return this.consume(STRING_END);
    }
    if (this.consume(FORMULA_START) && !this.trySkipFormula()) return false;
    if (!this.consume(VALUE_START) || this.xml[this.offset] === LESS_THAN) return false;
    const isNumber = this.cellType === undefined || this.cellType === 'n';
    if (this.cellType === 's') {
      const json = this.parser.workbook.sharedStrings[this.readInteger()];
      if (json === undefined) return false;
      assertRecordSize(this.output.length + json.length);
      this.output.writeText(json);
    } else if (!(isNumber && this.tryCopyNumber())) this.convertText();
    return this.consume(VALUE_END);
  }

  private trySkipFormula(): boolean {
    const tagType = this.skipAttributes();
    if (tagType !== 'open') return tagType === 'empty';
    this.offset = this.findTextEnd();
    return this.consume(FORMULA_END);
  }

  /** Returns false unless the text at the offset needs no unescaping and no escaping. */
  private tryCopyText(): boolean {
    const { xml, output, offset: start } = this;
    output.reserve(xml.length - start + 2);
    const { bytes } = output;
    let { length } = output;
    let offset = start;
    bytes[length++] = QUOTE;
    for (; offset < xml.length; offset++) {
      const byte = xml[offset];
      if (SPECIAL_BYTES[byte] === 1 && (byte !== UNDERSCORE || xml[offset + 1] === LOWER_X)) break;
      bytes[length++] = byte;
    }
    if (xml[offset] !== LESS_THAN) return false;
    bytes[length++] = QUOTE;
    output.length = length;
    this.offset = offset;
    return true;
  }

  /** Returns false unless the text is a number that is no date, and is already in shortest form. */
  private tryCopyNumber(): boolean {
    const { xml, output, offset: start } = this;
    if (this.parser.workbook.temporalTypes[this.styleIndex]) return false;
    const digitsStart = xml[start] === MINUS ? start + 1 : start;
    let end = digitsStart;
    while (isDigit(xml[end])) end++;
    if (end === digitsStart || (xml[digitsStart] === ZERO && end - start > 1)) return false;
    if (xml[end] === DOT) {
      const fractionStart = ++end;
      while (isDigit(xml[end])) end++;
      const isShortest = xml[end - 1] !== ZERO && end - digitsStart <= MAX_DECIMAL_LENGTH;
      if (end === fractionStart || end - fractionStart > 6 || !isShortest) return false;
    }
    if (xml[end] !== LESS_THAN) return false;
    output.reserve(end - start);
    for (let offset = start; offset < end; offset++) output.bytes[output.length++] = xml[offset];
    this.offset = end;
    return true;
  }

  private convertText(): void {
    const end = this.findTextEnd();
    const text = decodeEntities(this.xml.toString('utf8', this.offset, end));
    this.output.writeText(this.parser.convertValue(text, this.cellType, this.styleIndex));
    this.offset = end;
  }

  private findTextEnd(): number {
    const { xml } = this;
    let { offset } = this;
    while (offset < xml.length && xml[offset] !== LESS_THAN) offset++;
    return offset;
  }

  /** Moves past the rest of a start tag whose name has been consumed. */
  private skipAttributes(): 'open' | 'empty' | undefined {
    const { xml } = this;
    let isQuoted = false;
    if (xml[this.offset] > SLASH && xml[this.offset] !== GREATER_THAN) return undefined;
    for (let { offset } = this; offset < xml.length; offset++) {
      const byte = xml[offset];
      if (byte === QUOTE) isQuoted = !isQuoted;
      else if (byte === APOSTROPHE) return undefined;
      else if (byte === GREATER_THAN && !isQuoted) {
        this.offset = offset + 1;
        return xml[offset - 1] === SLASH ? 'empty' : 'open';
      }
    }
    return undefined;
  }

  /** Returns the 0-based column of the letters at the offset, or -1 if there are none. */
  private readColumn(): number {
    const { xml } = this;
    let column = 0;
    while (xml[this.offset] >= UPPER_A) column = column * 26 + (xml[this.offset++] & 0x1f);
    return column - 1;
  }

  private readInteger(): number {
    const { xml } = this;
    let integer = 0;
    while (isDigit(xml[this.offset])) integer = integer * 10 + xml[this.offset++] - ZERO;
    return integer;
  }

  private consume(token: Uint8Array): boolean {
    const { xml, offset } = this;
    if (offset + token.length > xml.length) return false;
    for (let index = 0; index < token.length; index++)
      if (xml[offset + index] !== token[index]) return false;
    this.offset += token.length;
    return true;
  }
}
