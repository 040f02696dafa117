/** Writes the rows of a sheet as JSON records, each on the line that has its row number. */
import { COMMA, LF } from '../../engine/kernels/ascii.ts';
import type { OutputBuffer } from '../../engine/printer/output-buffer.ts';
import { Fault, renderMessage } from '../../errors.ts';
import type { TaskContext } from '../../task-context.ts';
import type { ReadSettings } from '../format.ts';
import { assertRecordSize } from '../shared/compression/decompression-limit.ts';
import { getDefaultColumnName, UniqueNameGenerator } from '../shared/unique-names.ts';
import { type EncodedText, encodeText } from '../shared/writing/string-output.ts';
import { createHeaderRowFault, resolveHeader, type SheetHeader } from './sheet-header.ts';
import type { SheetRow } from './sheet-rows.ts';

const SAMPLE_ROW_COUNT = 64;
/** Bounds the output of one chunk of XML, whose cells may refer to long strings or be far apart. */
const MAX_PENDING_LENGTH = 1024 * 1024;

export interface SheetOptions {
  name: string;
  settings: ReadSettings;
  /** False if other sheets are read too, which an option for this one would also affect. */
  isOnlySheet: boolean;
  context: TaskContext;
}

/** The members that every record has, as in `SheetTranscoder.memberPrefixes`. */
interface EncodedLayout {
  firstColumn: number;
  memberPrefixes: EncodedText[];
}

function formatMemberPrefix(name: string, index: number): string {
  return `${index === 0 ? '{' : ','}${JSON.stringify(name)}:`;
}

export class SheetTranscoder {
  header: SheetHeader | undefined;
  headerRowAfterTitle: number | undefined;
  /** The row number of the current line of output. */
  rowNumber = 1;
  private pendingRows: SheetRow[] = [];
  private hasRows = false;
  private recordCount = 0;
  /** For each column from `header.firstColumn`: a comma or brace, the key and a colon. */
  private readonly memberPrefixes: string[] = [];
  private nameGenerator = new UniqueNameGenerator();
  private encodedLayout: EncodedLayout | undefined;
  private readonly leadingNames: string[] = [];

  constructor(private readonly options: SheetOptions) {}

  readonly addRow = (row: SheetRow): void => {
    const { header, headerRow = 0 } = this.options.settings;
    this.hasRows = true;
    if (header === false || row.number >= headerRow) this.pendingRows.push(row);
  };

  /** Yields the text of the rows that were added, once there are enough to find the header. */
  *flushRows(isLast: boolean): Generator<string> {
    if (!this.header && !isLast && this.pendingRows.length < SAMPLE_ROW_COUNT) return;
    this.header ??= this.findSheetHeader();
    const { header } = this;
    const separator = this.options.settings.sheet === undefined ? ',' : '';
    let text = '';
    for (const row of this.pendingRows) {
      if (row.number <= header.rowNumber) continue;
      if (this.recordCount++ > 0) text += separator;
      text += '\n'.repeat(row.number - this.rowNumber) + this.formatRecord(row, header);
      this.rowNumber = row.number;
      if (text.length < MAX_PENDING_LENGTH) continue;
      yield text;
      text = '';
    }
    this.pendingRows = [];
    yield text;
  }

  /** This and the next two methods are called by `RowCopier`, after `header` is set. */
  getRecordLayout(): EncodedLayout {
    const { firstColumn, columns } = this.header as SheetHeader;
    this.encodedLayout ??= {
      firstColumn,
      memberPrefixes: columns.map(formatMemberPrefix).map((prefix) => encodeText(prefix)),
    };
    return this.encodedLayout;
  }

  writeRecordSeparator(output: OutputBuffer, rowNumber: number): void {
    if (this.recordCount > 0 && this.options.settings.sheet === undefined) output.writeByte(COMMA);
    for (let line = this.rowNumber; line < rowNumber; line++) output.writeByte(LF);
  }

  commitRecord(rowNumber: number): void {
    this.recordCount++;
    this.rowNumber = rowNumber;
  }

  private formatRecord({ cells }: SheetRow, { firstColumn, columns }: SheetHeader): string {
    const { memberPrefixes, nameGenerator } = this;
    const width = Math.max(1, columns.length, cells.length - firstColumn);
    for (let index = memberPrefixes.length; index < width; index++) {
      const name = columns[index] ?? nameGenerator.allocateName(getDefaultColumnName(index));
      memberPrefixes.push(formatMemberPrefix(name, index));
    }
    let text = '';
    for (let index = 0; index < width; index++) {
      text += memberPrefixes[index] + (cells[firstColumn + index] ?? 'null');
      assertRecordSize(text.length);
    }
    // A value to the left of the table, below the sampled rows.
    for (let column = 0; column < firstColumn; column++) {
      if (cells[column] === undefined) continue;
      this.leadingNames[column] ??= nameGenerator.allocateName(`left_${firstColumn - column}`);
      text += `,${JSON.stringify(this.leadingNames[column])}:${cells[column]}`;
    }
    return `${text}}`;
  }

  private findSheetHeader(): SheetHeader {
    const { headerRow, header: hasHeader } = this.options.settings;
    const rows = this.pendingRows.slice(0, SAMPLE_ROW_COUNT);
    const firstColumns = rows.map(({ cells }) => cells.findIndex((cell) => cell !== undefined));
    const firstColumn = rows.length > 0 ? Math.min(...firstColumns) : 0;
    let header: SheetHeader;
    try {
      if (rows.length === 0 && this.hasRows && headerRow && hasHeader !== false)
        throw createHeaderRowFault(headerRow);
      header = resolveHeader(rows, firstColumn, this.options.settings);
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      this.reportHeaderFault(error);
      header = resolveHeader(rows, firstColumn, { header: false });
    }
    if (header.rowNumber > rows[0]?.number) this.headerRowAfterTitle = header.rowNumber;
    this.nameGenerator = new UniqueNameGenerator(header.columns);
    return header;
  }

  /** Throws `fault`, unless it is `ambiguous_header` in one of several sheets, which is a warning. */
  private reportHeaderFault(fault: Fault): void {
    const { name, isOnlySheet, context } = this.options;
    const { message, facts } = fault.init;
    const prefix = `Sheet ${JSON.stringify(name)}: `;
    if (isOnlySheet || fault.code !== 'ambiguous_header') {
      throw fault.withDetails({
        message: (formatOption) => prefix + renderMessage(message, formatOption),
        facts: { ...facts, sheet: name },
      });
    }
    context.warn(
      fault.code,
      (formatOption) =>
        `${prefix}${fault.message}. All its rows are read as records. To select a header, pass ${formatOption('sheet', name)} and ${formatOption('headerRow')}.`,
      { sheet: name },
    );
  }
}
