import { parse } from 'csv-parse/sync';
import { describe, expect, test } from 'vitest';
import { createMemorySource } from '../../../src/engine/byte-source.ts';
import { LiteralSearch, SEARCH_BLOCK_BYTES } from '../../../src/engine/literal-search.ts';
import { type OpenOptions, open } from '../../../src/index.ts';
import { countNodes } from '../../../src/query/count/count.ts';
import { getOutputText, openTextSource } from '../../support/in-memory-query.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { buildTree } from '../json-fixtures.ts';

const SPECIAL_SEQUENCES = [
  '"',
  '""',
  '\\',
  '\\\\',
  '\\\\\\"',
  ',',
  '\n',
  '\r\n',
  '\x01',
  'é',
  '€',
  '😀',
  '"😀\\',
];
/** The kernels read 16 or 64 bytes at a time. */
const OFFSETS = Array.from({ length: 132 }, (_, offset) => offset);

function listTexts(sequence: string): string[] {
  return OFFSETS.flatMap((offset) =>
    ['', 'z'].map((suffix) => 'a'.repeat(offset) + sequence + suffix),
  );
}

describe.each(SPECIAL_SEQUENCES)('%j at every offset of a block', (sequence) => {
  const texts = listTexts(sequence);

  test('JSON is scanned and printed as JSON.parse and JSON.stringify do', async () => {
    const value = texts.map((text) => ({ [`k${text}`]: [text, 1.5] }));
    const compact = await openTextSource(JSON.stringify(value));
    const indented = await openTextSource(JSON.stringify(value, null, 3));
    expect(await getOutputText(compact, { indent: 2 })).toBe(JSON.stringify(value, null, 2));
    expect(await getOutputText(indented, {})).toBe(JSON.stringify(value));
  });

  test('an unescaped string is accepted exactly if JSON.parse accepts it', () => {
    const isAccepted = (read: () => unknown): boolean => {
      try {
        read();
        return true;
      } catch {
        return false;
      }
    };
    for (const json of texts.map((text) => `["${text}"]`))
      expect([json, isAccepted(() => buildTree(json))]).toEqual([
        json,
        isAccepted(() => JSON.parse(json)),
      ]);
  });

  test('CSV is split and escaped as csv-parse and JSON.stringify do', async () => {
    const quoteCell = (text: string): string => `"${text.replaceAll('"', '""')}"`;
    const csv = `a,b,c\n${texts.map((text) => `${quoteCell(text)},${'x'.repeat(text.length % 17)},${quoteCell(sequence)}\n`).join('')}`;
    const { write, cwd } = createSandbox();
    write('a.csv', csv);
    const options: OpenOptions = { cwd, separator: ',', headerRow: 1, quoting: 'standard' };
    const document = await open('a.csv', options);
    const expected = parse(csv, { columns: true });
    expect(await document.query('.').toArray()).toEqual(expected);
    expect(await document.get()).toEqual(expected);
    document.close();
  });

  test('equal strings are one group, and different strings are not', async () => {
    const source = await openTextSource(JSON.stringify([...texts, ...texts.toReversed()]));
    const result = await countNodes(source, { by: '.', limit: 0 });
    expect(result).toMatchObject({ groups: texts.map((value) => ({ value, count: 2 })) });
  });

  test('a duplicate key is found among similar keys', () => {
    const members = texts.map((text) => `${JSON.stringify(text)}:0`);
    const objects = members.map(
      (member, index) => `{${members.at(index - 1)},${member}${index % 2 ? `,${member}` : ''}}`,
    );
    const { json } = createSandbox({ 'a.json': `[\n${objects.slice(0, 38).join(',\n')}]` }).run([
      'check',
      'a.json',
    ]);
    expect(json.files[0].warnings.map(({ line }: { line: number }) => line)).toEqual(
      OFFSETS.slice(0, 19).map((index) => 2 * index + 3),
    );
  });

  test('literal search finds what indexOf finds, also across the end of a block', () => {
    const literal = `q${sequence}w`;
    const search = new LiteralSearch([[...literal].map((character) => [character])]);
    for (const offset of [
      ...OFFSETS,
      ...OFFSETS.slice(1, 12).map((distance) => SEARCH_BLOCK_BYTES - distance),
    ]) {
      const bytes = Buffer.from(`${'q'.repeat(offset)}${literal}q${sequence}`);
      const length = Math.min(bytes.length, SEARCH_BLOCK_BYTES);
      expect([...search.searchBlock(createMemorySource(bytes), 0, length)]).toEqual([
        bytes.indexOf(literal),
      ]);
    }
  });
});
