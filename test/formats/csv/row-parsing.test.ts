import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { type ByteSource, createMemorySource } from '../../../src/engine/byte-source.ts';
import type { Cursor } from '../../../src/engine/cursor/cursor.ts';
import { stringifyNode } from '../../../src/engine/printer/printer.ts';
import { Fault } from '../../../src/errors.ts';
import { readBlocks as csv, readTsvBlocks as tsv } from '../../../src/formats/csv/parse.ts';
import type {
  BlockReaderFactory,
  DocumentReader,
  ReadSettings,
} from '../../../src/formats/format.ts';

import type { RowReader } from '../../../src/formats/shared/rows/row-reader.ts';
import { readBlocks as text } from '../../../src/formats/text/parse.ts';
import { open } from '../../../src/index.ts';
import { openUnindexedSource } from '../../../src/source/open.ts';
import { indexInParallel } from '../../../src/source/parallel-index.ts';
import { createSandbox } from '../../support/sandbox.ts';

type Settings = Partial<ReadSettings>;

function parseRows(
  source: string | Buffer,
  settings: Settings = {},
  createReader: BlockReaderFactory = csv,
) {
  const reader = createReader(createMemorySource(Buffer.from(source)), {
    blockSize: 65536,
    ...settings,
  });
  while (reader.readNextBlock() === 'continue');
  return reader as RowReader;
}

function getParsedValue(reader: DocumentReader): any {
  return JSON.parse(stringifyNode(reader.tree.createCursor()));
}

function captureError(action: () => unknown): any {
  try {
    action();
  } catch (error) {
    return error;
  }
  throw new Error('Expected `action` to throw, but it returned');
}

const BOLT_ROWS = [{ sku: 'bolt', qty: '12' }];

// biome-ignore format: one case per line
test.each<[string, string, object[], Settings?]>([
  ['CRLF, CR and no final line end', 'a,b\r\n1,2\r3,4', [{ a: '1', b: '2' }, { a: '3', b: '4' }]],
  ['semicolons and decimal commas', 'item;price, EUR\nTea;3,50\n', [{ item: 'Tea', 'price, EUR': '3,50' }]],
  ['tabs', 'name\tnote, long\nAl\tx,y\n', [{ name: 'Al', 'note, long': 'x,y' }]],
  ['pipes', 'sku|qty\nbolt|12\n', BOLT_ROWS],
  ['lists inside cells', 'id,tags\n1,a;b;c\n2,d;e;f\n', [{ id: '1', tags: 'a;b;c' }, { id: '2', tags: 'd;e;f' }]],
  ['quoted semicolons', '"a,b";"c"\n"1,5";"2"\n', [{ 'a,b': '1,5', c: '2' }]],
  ['a sep= line', 'sep=^\r\nsku^qty\r\nbolt^12\r\n', BOLT_ROWS],
  ['a quoted sep= line', '"sep=;"\nsku;qty\nbolt;12\n', BOLT_ROWS],
  ['an explicit separator', 'sku qty\nbolt 12\n', BOLT_ROWS, { separator: 'space' }],
  ['one column', 'name\nAl\nx;y\nBo\n', [{ name: 'Al' }, { name: 'x;y' }, { name: 'Bo' }]],
  ['a title and an empty row', 'Stock,\n,\nsku,qty\nbolt,12\n', BOLT_ROWS],
  ['a title with a comma', 'Stock, May\n\nsku;qty\nbolt;12\n', BOLT_ROWS],
  ['a title directly above the header', 'Stock\nsku,qty\nbolt,12\n', BOLT_ROWS],
  ['a title above years', 'Sales\n\nshop,2030\nA,1\n', [{ shop: 'A', 2030: '1' }]],
  ['export metadata', 'Exported:,today\nBy:,Al\n\nsku,qty\nbolt,12\n', BOLT_ROWS],
  ['comments', '# made by a, b and c\n# today\nsku,qty\nbolt,12\n', BOLT_ROWS],
  ['a header that starts with #', '# sku,qty\nbolt,12\n', [{ '# sku': 'bolt', qty: '12' }]],
  ['a column named #', '# ,sku\n1,bolt\n', [{ '#': '1', sku: 'bolt' }]],
  ['an explicit header row', '"open\nsku,qty\nbolt,12\n', BOLT_ROWS, { headerRow: 2 }],
  ['no header', '1,\n3,4\n', [{ column_1: '1', column_2: '' }, { column_1: '3', column_2: '4' }], { header: false }],
  ['empty rows', '\nsku,qty\n\n , \nbolt,12\n,\n\n', BOLT_ROWS],
  ['an empty row between header and data', 'sku,qty\n\nbolt,12\n', BOLT_ROWS],
  ['a row of a quoted empty cell', 'a\n""\n', [{ a: '' }]],
  ['spaces after separators', 'a, b , c\n1,  "x, y", z \n', [{ a: '1', b: 'x, y', c: 'z ' }]],
  ['significant spaces', 'a,b\n 1, 2 \n', [{ a: ' 1', b: ' 2 ' }]],
  ['spaces around quotes', 'a,b\n1, "x,y" \n', [{ a: '1', b: 'x,y' }]],
  ['a trailing separator', 'sku,qty,\nbolt,12,\n', BOLT_ROWS],
  ['duplicate column names', 'a,a,a_2,,a\n1,2,3,4,5\n', [{ a: '1', a_3: '2', a_2: '3', column_4: '4', a_4: '5' }]],
  ['an unnamed index', ',a\n0,x\n', [{ column_1: '0', a: 'x' }]],
  ['ragged rows', 'a,b\n1\n1,2,3\n', [{ a: '1' }, { a: '1', b: '2', column_3: '3' }]],
  ['a header shorter than every row', 'a,b\nx,y,z\nu,v,w\n', [{ a: 'x', b: 'y', column_3: 'z' }, { a: 'u', b: 'v', column_3: 'w' }]],
  ['literal quotes', 'a,b\n5" nail,"Big" Joe\n', [{ a: '5" nail', b: '"Big" Joe' }]],
  ['missing values first', 'a,b\nNA,NaN\n1,2\n3,4\n', [{ a: 'NA', b: 'NaN' }, { a: '1', b: '2' }, { a: '3', b: '4' }]],
  ['only a header', 'a,b', []],
])('%s', (_, source, rows, settings) => {
  expect(getParsedValue(parseRows(source, settings))).toEqual(rows);
});

test('a single-column TSV file may contain commas', () => {
  expect(getParsedValue(parseRows('name\nAl, Jr\nBo, Sr\n', {}, tsv))).toEqual([
    { name: 'Al, Jr' },
    { name: 'Bo, Sr' },
  ]);
});

test('a skipped title produces a warning', () => {
  expect(parseRows('Stock\n\nsku,qty\nbolt,12\n').warnings).toMatchObject([
    { code: 'skipped_title' },
  ]);
});

// biome-ignore format: one case per line
test.each<[string, string, object[]]>([
  ['name\nAl, Jr\nBo, Sr\n', 'ambiguous_header', [{ headerRow: 2 }, { headerRow: 1 }, { header: false }]],
  ['price\n3,50\n4,25\n', 'ambiguous_header', [{ headerRow: 2 }, { headerRow: 1 }, { header: false }]],
  ['Item,,Stock,\nsku,name,qty,bin\nA,bolt,12,B\n', 'ambiguous_header', [{ headerRow: 2 }, { headerRow: 1 }, { header: false }]],
  ['Item,Stock,Stock\nsku,qty,bin\nA,1,2\nB,3,4\n', 'ambiguous_header', [{ headerRow: 2 }, { headerRow: 1 }, { header: false }]],
  ['1,2\n3,4\n', 'ambiguous_header', [{ header: false }, { headerRow: 1 }]],
  ['a,b;c\nd,e;f\n', 'ambiguous_separator', [{ separator: ',' }, { separator: ';' }]],
])('%j is ambiguous, and each candidate dialect parses it', (source, code, choices) => {
  const { init } = captureError(() => parseRows(source));
  expect(init).toMatchObject({ code, details: { choices: choices.map((settings) => ({ settings })) } });
  for (const settings of choices) expect(getParsedValue(parseRows(source, settings))).not.toEqual([]);
});

// biome-ignore format: one case per line
test.each<[source: string, code: string]>([
  ['a,b\n1,▸"x\n2,y\n', 'unterminated'],
  ['a,b\n1,▸"x\n2,"y"\n', 'unterminated'],
  ['a,b\n▸"x \\"y\\", z",1\n', 'unterminated'],
  ['▸"a,b\n', 'unterminated'],
  ['a,b\n1,2\n3,4\n5,▸\0\n', 'binary'],
  ['a,b\n1,2\n3,4\n5,▸\xe9\n', 'encoding'],
  ['▸', 'empty'],
  ['▸\n,\n', 'empty'],
])('%j is a parse error at the marked offset', (source, code) => {
  const { init } = captureError(() => parseRows(Buffer.from(source.replace('▸', ''), 'latin1')));
  expect(init).toMatchObject({ code, offset: source.indexOf('▸') });
});

test('the column count and byte length of a row are limited', () => {
  const getLimitError = (row: string) =>
    captureError(() => parseRows(`a,b\n1,2\n3,4\n${row}\n`)).init;
  expect(getLimitError('x,'.repeat(1_000_001))).toMatchObject({
    kind: 'too_large',
    code: 'too_wide',
  });
  expect(getLimitError('x'.repeat(65 * 2 ** 20))).toMatchObject({
    kind: 'too_large',
    code: 'too_long',
  });
  expect(getLimitError(`"${'x'.repeat(65 * 2 ** 20)}`)).toMatchObject({
    code: 'unterminated',
    offset: 12,
  });
});

const options = { seed: 1, numRuns: Number(process.env.RUNS ?? 400) };
const unit = fc.constantFrom(...'ab1é😀 ,;"\\\t\n\r\x01\x7f', '\r\n', 'some longer words');
const blockSize = fc.constantFrom(1, 7, 40, 300, 65536);
const lineEnd = fc.constantFrom('\n', '\r\n', '\r');

const table = fc
  .record({
    rows: fc.array(
      fc.array(fc.tuple(fc.string({ unit }), fc.boolean()), { minLength: 1, maxLength: 4 }),
    ),
    separator: fc.constantFrom(',', ';', '\t'),
    lineEnd,
    hasFinalLineEnd: fc.boolean(),
  })
  .map(({ rows, separator, lineEnd, hasFinalLineEnd }) => {
    const quoteCell = ([cell, shouldQuote]: [string, boolean]): string =>
      shouldQuote || /["\r\n]|^\s*$/.test(cell) || cell.includes(separator)
        ? `"${cell.replaceAll('"', '""')}"`
        : cell;
    const lines = [['a', 'b', 'c', 'd'], ...rows.map((row) => row.map(quoteCell))];
    const source = lines.map((cells) => cells.join(separator)).join(lineEnd);
    return { source: source + (hasFinalLineEnd ? lineEnd : ''), separator, lineEnd };
  });

function* iterateNodes(reader: DocumentReader): Generator<Cursor> {
  const cursor = reader.tree.createCursor();
  while (cursor.gotoNextNode(0)) yield cursor;
}

describe('generated tables', () => {
  test('agree with csv-parse at any block size and from a saved index', () => {
    const property = fc.property(table, blockSize, ({ source, separator, lineEnd }, blockSize) => {
      const expected = parse(source, {
        columns: true,
        delimiter: separator,
        record_delimiter: lineEnd,
        relax_column_count: true,
      });
      const settings = { blockSize, separator, headerRow: 1, quoting: 'standard' as const };
      const { tree } = parseRows(source, settings);
      const restoredReader = csv(
        createMemorySource(Buffer.from(source)),
        settings,
        tree.index.toData(),
      );
      expect(getParsedValue(restoredReader)).toEqual(expected);
      expect([...iterateNodes(restoredReader)].length).toBe(
        tree.index.nodeCountsByDepth[0] + tree.index.nodeCountsByDepth[1],
      );
    });
    fc.assert(property, options);
  });

  test('map each node to its source position and back', () => {
    const property = fc.property(table, blockSize, ({ source, separator }, blockSize) => {
      const reader = parseRows(source, {
        blockSize,
        separator,
        headerRow: 1,
        quoting: 'standard' as const,
      });
      const { positions } = reader;
      const bytes = Buffer.from(source);
      for (const node of iterateNodes(reader)) {
        const { start, end } = positions.getSpan(node.nodeStartOffset)!;
        const precedingLines = bytes.toString('utf8', 0, start).split(/\r\n?|\n/);
        const position = {
          line: precedingLines.length,
          col: [...precedingLines.at(-1)!].length + 1,
        };
        expect(positions.getPosition(node.nodeStartOffset)).toEqual(position);
        if (node.isContainer) continue;
        const rawCell = bytes.toString('utf8', start, end);
        expect(rawCell[0] === '"' ? rawCell.slice(1, -1).replaceAll('""', '"') : rawCell).toBe(
          node.getString(),
        );
        expect(positions.getOffset(position.line, position.col)).toBe(node.nodeStartOffset);
      }
    });
    fc.assert(property, options);
  });

  test('parse identically from a growing input', () => {
    const property = fc.property(
      table,
      fc.integer({ min: 1, max: 9 }),
      ({ source, separator }, stride) => {
        const bytes = Buffer.from(source);
        let availableByteCount = 0;
        const growingSource: ByteSource = {
          read: (buffer, position) =>
            createMemorySource(bytes.subarray(0, availableByteCount)).read(buffer, position),
          get isGrowing() {
            return availableByteCount <= bytes.length;
          },
        };
        const settings = { blockSize: 40, separator, headerRow: 1, quoting: 'standard' as const };
        const expectedRows = getParsedValue(parseRows(source, settings));
        const reader = csv(growingSource, settings);
        for (let step = reader.readNextBlock(); step !== 'done'; step = reader.readNextBlock()) {
          if (step === 'needsInput') availableByteCount += stride;
          else
            expect(getParsedValue(reader)).toEqual(
              expectedRows.slice(0, reader.tree.index.topLevelCount),
            );
        }
        expect(getParsedValue(reader)).toEqual(expectedRows);
      },
    );
    fc.assert(property, { ...options, numRuns: options.numRuns / 4 });
  });

  test('parse identically when indexed in chunks', async () => {
    const property = fc.asyncProperty(
      table,
      fc.integer({ min: 3000, max: 30_000 }),
      async ({ source, separator, lineEnd }, chunkSize) => {
        const tableText = source + lineEnd;
        const longRow = `${'x'.repeat(300_000)}${lineEnd}`;
        const input = `${tableText.repeat(80_000 / tableText.length)}${longRow}${tableText.repeat(40_000 / tableText.length)}`;
        const settings = { separator, headerRow: 1, quoting: 'standard' as const };
        const chunkedSource = await openUnindexedSource(
          { name: 'a.csv', chunks: [Buffer.from(input)] },
          settings,
        );
        await indexInParallel(chunkedSource, chunkSize);
        expect(chunkedSource.reader.scannedByteCount).toBe(Buffer.byteLength(input));
        await chunkedSource.scanAvailable();
        const summarizeReader = ({ tree, positions }: DocumentReader) => {
          const cursor = tree.createCursor();
          const json = stringifyNode(cursor);
          cursor.gotoChild(cursor.length - 1);
          return [
            json,
            tree.index.nodeCountsByDepth,
            [...tree.index.extents.usedCells],
            stringifyNode(cursor),
            positions.getPosition(cursor.nodeStartOffset),
          ];
        };
        expect(summarizeReader(chunkedSource.reader)).toEqual(
          summarizeReader(parseRows(input, chunkedSource.settings)),
        );
        chunkedSource.close();
      },
    );
    await fc.assert(property, { ...options, numRuns: 25 });
  });
});

test('plain text parses to an array of its lines', () => {
  const property = fc.property(
    fc.string({ unit, size: 'medium' }),
    blockSize,
    (source, blockSize) => {
      const reader = parseRows(source, { blockSize }, text);
      const lines = source.split(/\r\n?|\n/);
      if (lines.at(-1) === '') lines.pop();
      expect(getParsedValue(reader)).toEqual(lines);
      for (const { nodeStartOffset: startOffset, index } of iterateNodes(reader)) {
        expect(reader.positions.getPosition(startOffset)).toEqual({ line: index + 1, col: 1 });
      }
    },
  );
  fc.assert(property, options);
});

test('arbitrary bytes produce objects of strings, a parse error or an ambiguous dialect error', () => {
  const randomText = fc.string({
    unit: fc.constantFrom(...'aab11,,;\t|  ""\\#\n\n\r\0\xc3\xa9', 'sep=;\n'),
    size: 'medium',
  });
  const property = fc.property(randomText, blockSize, (source, blockSize) => {
    let rows: object[];
    try {
      rows = getParsedValue(
        parseRows(Buffer.from(source.replace(/[\0\xc3\xa9]/, ''), 'latin1'), { blockSize }),
      );
    } catch (error) {
      if (error instanceof Fault) return;
      throw error;
    }
    expect(rows.flatMap(Object.values).filter((cell) => typeof cell !== 'string')).toEqual([]);
  });
  fc.assert(property, { ...options, numRuns: options.numRuns * 8 });
});

// biome-ignore format: one case per line
test.each([
  ['1', '.'], ['2:1', '.'], ['3', '.[0]'], ['3:1', '.[0].sku'], ['3:6', '.[0].note'],
  ['4', '.[0].qty'], ['4:1', '.[0].note'], ['5', '.[0].qty'], ['6', '.[1]'], ['6:99', '.[1].note'],
])('--at %s is %s', async (position, path) => {
  using document = await open({ text: 'Stock\nsku,note,qty\nbolt,"a\nb",1\n\nnut,c\n' }, { kind: 'csv' });
  expect(await document.where({ at: position })).toMatchObject({ path });
});

test('in a multi-file search, the retry for an ambiguous dialect parses the file', () => {
  const { run } = createSandbox({ 'a.csv': '1,2\n3,4\n' });
  const [error] = run(['find', '3', '.']).json.errors;
  expect(error.kind).toBe('needs_input');
  expect(run(error.retryArgv.slice(1)).json.matches[0].path).toBe('.[1].column_1');
});
