/** Random edits of CSV, verified with csv-parse. */
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { applyEdit, openText, type TestEditRequest } from './in-memory-edit.ts';

type Rows = string[][];

const cell = fc.constantFrom(
  '',
  'x',
  '12',
  'a b',
  'a,b',
  'a;b',
  'say "hi"',
  'é😀',
  '1\n2',
  ' edge ',
);
const row = fc.tuple(fc.constantFrom('p', 'q'), cell, cell);
const HEADER = ['id', 'name', 'note'];

/**
 * Each function returns a request and the expected rows. `rowIndex` is at least 1; row 0 is the
 * header.
 */
const EDITS: Record<
  string,
  (rows: Rows, rowIndex: number, text: string) => [TestEditRequest, Rows]
> = {
  setCell: (rows, rowIndex, text) => [
    { path: `.[${rowIndex - 1}].name`, string: text },
    rows.with(rowIndex, rows[rowIndex].with(1, text)),
  ],
  setRow: (rows, rowIndex, text) => [
    { path: `.[${rowIndex - 1}]`, value: JSON.stringify({ id: 'r', name: 'n', note: text }) },
    rows.with(rowIndex, ['r', 'n', text]),
  ],
  appendRow: (rows, _, text) => [
    { path: '.', append: true, value: JSON.stringify({ note: text, id: 'r' }) },
    [...rows, ['r', '', text]],
  ],
  deleteRow: (rows, rowIndex) => [{ path: `.[${rowIndex - 1}]` }, rows.toSpliced(rowIndex, 1)],
  addColumn: (rows, _, text) => [
    { path: '.[].more', string: text, create: true },
    rows.map((cells, rowIndex) => [...cells, rowIndex === 0 ? 'more' : text]),
  ],
  deleteColumn: (rows, rowIndex) => [
    { path: `.[].${HEADER[1 + (rowIndex % 2)]}` },
    rows.map((cells) => cells.toSpliced(1 + (rowIndex % 2), 1)),
  ],
};

const table = fc.record({
  body: fc.array(row, { minLength: 1, maxLength: 5 }),
  delimiter: fc.constantFrom(',', ';', '\t'),
  lineBreak: fc.constantFrom('\n', '\r\n'),
  bom: fc.constantFrom('', '\ufeff'),
  shouldQuoteAll: fc.boolean(),
  hasFinalLineBreak: fc.boolean(),
});

test.each(Object.keys(EDITS))('%s', async (name) => {
  const property = fc.asyncProperty(table, fc.nat(), cell, async (style, rowSeed, text) => {
    const { body, delimiter, lineBreak, bom, shouldQuoteAll, hasFinalLineBreak } = style;
    const quoteCell = (content: string): string =>
      shouldQuoteAll || /[",;\n]/.test(content) ? `"${content.replaceAll('"', '""')}"` : content;
    const formatRow = (cells: string[]): string => cells.map(quoteCell).join(delimiter);
    const rows = [HEADER, ...body];
    const before = bom + rows.map(formatRow).join(lineBreak) + (hasFinalLineBreak ? lineBreak : '');
    const [request, expected] = EDITS[name](rows, 1 + (rowSeed % body.length), text);
    const after = await applyEdit(await openText('a.csv', before), request);
    expect(parse(after, { delimiter, bom: true, record_delimiter: lineBreak })).toEqual(expected);
    expect([after.startsWith('\ufeff'), after.endsWith(lineBreak)]).toEqual([
      !!bom,
      hasFinalLineBreak,
    ]);
    for (const unchangedRow of expected.filter((cells) => rows.includes(cells))) {
      expect(after).toContain(formatRow(unchangedRow));
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 80 });
});
