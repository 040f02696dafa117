/** A workbook is transcoded to JSON when it is opened, because a sheet has no random access. */
import type { Position, PositionMap } from '../../engine/index/positions.ts';
import { type Diagnostic, Fault } from '../../errors.ts';
import type { BlockReaderFactory, FileTranscoder, SheetLayout } from '../format.ts';
import { readBlocks as readJson, readLines } from '../json/parse.ts';
import { assertDecompressionLimit } from '../shared/compression/decompression-limit.ts';
import { type RecordLayout, RecordPositionMap } from '../shared/transcoding/record-position-map.ts';
import { SheetReader } from './sheet-reader.ts';
import { type SheetOptions, SheetTranscoder } from './sheet-transcoder.ts';
import { readWorkbook, type Sheet } from './workbook.ts';
import { ZipArchive } from './zip-archive.ts';

/** Sheet names are unique regardless of case. */
function findSheet(sheets: readonly Sheet[], requestedName: string): Sheet {
  const sheet = sheets.find(({ name }) => name.toLowerCase() === requestedName.toLowerCase());
  if (sheet) return sheet;
  const names = sheets.map(({ name }) => name);
  throw new Fault({
    kind: 'not_found',
    code: 'no_sheet',
    message: `The workbook has no sheet named ${JSON.stringify(requestedName)}`,
    hint: `Its sheets are ${names.map((name) => JSON.stringify(name)).join(', ')}.`,
    facts: { sheets: names },
  });
}

/** Yields an object of sheets, or JSON Lines for `settings.sheet`. Sets `settings.sheetLayouts`. */
async function* generateJson(
  archive: ZipArchive,
  { settings, context }: Pick<SheetOptions, 'settings' | 'context'>,
): AsyncGenerator<string | Buffer> {
  const workbook = await readWorkbook(archive);
  const isObject = settings.sheet === undefined;
  const sheets =
    settings.sheet === undefined ? workbook.sheets : [findSheet(workbook.sheets, settings.sheet)];
  const layouts: SheetLayout[] = [];
  let firstLine = 1;
  if (isObject) yield '{';
  for (const sheet of sheets) {
    const { name, partName } = sheet;
    if (isObject) yield `${firstLine > 1 ? ',\n' : ''}${JSON.stringify(name)}:[`;
    const isOnlySheet = sheets.length === 1;
    const transcoder = new SheetTranscoder({ name, settings, isOnlySheet, context });
    const reader = new SheetReader(workbook, sheet, transcoder);
    for await (const chunk of archive.readEntry(partName)) {
      yield* reader.write(chunk);
      await context.yieldIfDue('Reading rows', transcoder.rowNumber);
    }
    yield* reader.end();
    if (isObject) yield ']';
    const { firstColumn = 0, columns = [] } = transcoder.header ?? {};
    const { headerRowAfterTitle } = transcoder;
    layouts.push({ firstLine, firstColumn: firstColumn + 1, columns, headerRowAfterTitle });
    firstLine += transcoder.rowNumber;
  }
  yield isObject ? '}' : '\n';
  settings.sheetLayouts = layouts;
}

export const transcodeFile: FileTranscoder = async function* (bytes, settings, context) {
  const { inputSize = 0, hasExplicitLimit } = settings;
  const assertExpansion = (size: number): void => {
    if (!hasExplicitLimit) assertDecompressionLimit(inputSize, size);
  };
  const archive = new ZipArchive(bytes, inputSize, assertExpansion);
  let size = 0;
  for await (const text of generateJson(archive, { settings, context })) {
    const chunk = Buffer.from(text);
    size += chunk.length;
    assertExpansion(size);
    yield chunk;
  }
};

function createLayout(sheets: readonly SheetLayout[], recordDepth: number): RecordLayout {
  const getSheet = (jsonLine: number): Pick<SheetLayout, 'firstLine' | 'firstColumn'> =>
    sheets.findLast(({ firstLine }) => firstLine <= jsonLine) ?? { firstLine: 1, firstColumn: 1 };
  return {
    recordDepth,
    getPosition(jsonLine, memberIndex): Position {
      const { firstLine, firstColumn } = getSheet(jsonLine);
      return {
        line: jsonLine - firstLine + 1,
        col: memberIndex < 0 ? 1 : firstColumn + memberIndex,
      };
    },
    // A position refers to the first sheet that has its row.
    findJsonLine(line) {
      const sheet = sheets.find(
        ({ firstLine }, index) => firstLine + line <= (sheets[index + 1]?.firstLine ?? Infinity),
      );
      return sheet && sheet.firstLine + line - 1;
    },
    findMemberIndex: (jsonLine, col) => col - getSheet(jsonLine).firstColumn,
  };
}

function listTitleWarnings(
  sheets: readonly SheetLayout[],
  jsonPositions: PositionMap,
): Diagnostic[] {
  return sheets.flatMap(({ firstLine, headerRowAfterTitle }, index) => {
    if (headerRowAfterTitle === undefined) return [];
    const location = sheets.length > 1 ? ` of sheet ${index + 1}` : '';
    return {
      code: 'skipped_title',
      message: `The rows before the header in row ${headerRowAfterTitle}${location} are skipped`,
      offset: jsonPositions.getOffset(firstLine) ?? 0,
    };
  });
}

export const readBlocks: BlockReaderFactory = (json, settings, cachedIndex) => {
  const { sheet, sheetLayouts = [] } = settings;
  const reader = (sheet === undefined ? readJson : readLines)(json, settings, cachedIndex);
  const layout = createLayout(sheetLayouts, sheet === undefined ? 2 : 1);
  const positions = new RecordPositionMap(reader.tree, reader.positions, layout);
  return Object.create(reader, {
    positions: { value: positions },
    sourcePositions: { value: positions },
    warnings: { get: () => listTitleWarnings(sheetLayouts, reader.positions) },
  });
};
