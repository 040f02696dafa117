import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { OutputFormatName } from '../../../src/formats/format.ts';
import { TEST_DATA_DIRECTORY } from '../../support/sandbox.ts';
import {
  convertText,
  createTreeArbitrary,
  numberArbitrary,
  parseToJson,
  stringArbitrary,
} from './conversion-fixtures.ts';

const OUTPUT_FORMATS = ['yaml', 'toml', 'xml', 'csv', 'markdown'] as const;

function tryConvert(json: string, to: OutputFormatName): Promise<string> {
  return convertText(json, to).catch((error) => `${error.code} at ${error.facts.path}`);
}

/**
 * Serializes `value` with `padding` after each of the first 8 commas, and with the key `twin`
 * renamed to a duplicate `b`.
 */
function serializeWithPadding(value: unknown, padding: string): string {
  let remainingCount = 8;
  return JSON.stringify(value, null, 1)
    .replaceAll('"twin":', '"b":')
    .replace(/,\n/g, () => (remainingCount-- > 0 ? `,${padding}` : ','));
}

test.each(OUTPUT_FORMATS)(
  '%s output is unchanged when the input is large enough to be partitioned',
  (to) => {
    const keys = fc.constantFrom('a', 'b', 'twin', 'c', '@d');
    const tree = createTreeArbitrary(fc.oneof(stringArbitrary, numberArbitrary), keys);
    const wideContainer = fc.oneof(
      fc.array(tree, { minLength: 5, maxLength: 8 }),
      fc.array(fc.record({ b: tree }), { minLength: 5, maxLength: 8 }),
      fc.record({ b: tree, a: tree, c: tree, twin: tree, e: fc.record({ a: tree }) }),
    );
    const property = fc.asyncProperty(wideContainer, async (value) => {
      const expected = await tryConvert(serializeWithPadding({ top: value }, ''), to);
      expect(await tryConvert(serializeWithPadding({ top: value }, ' '.repeat(550_000)), to)).toBe(
        expected,
      );
    });
    return fc.assert(property, {
      seed: 4,
      numRuns: Number(process.env.BIFOCAL_TEST_RUNS ?? 200) / 40,
    });
  },
);

test('rows whose output is much larger than their input are all written, in order', async () => {
  const key = 'k'.repeat(400);
  const rows = Array.from({ length: 30_000 }, (_, id) => ({ id }));
  const json = JSON.stringify({ [key]: rows }).replaceAll('},', `},${' '.repeat(45)}`);
  const xml = await convertText(json, 'xml', { indent: 0 });
  const expected = rows.map(({ id }) => `<${key}><id>${id}</id></${key}>`).join('');
  expect(xml.endsWith(`<root>${expected}</root>\n`)).toBe(true);
});

test.each(['yaml', 'toml', 'xml', 'csv'] as const)(
  '%s round-trips a very long string',
  async (to) => {
    const record = { text: 'a "😀" <&>, \n\\'.repeat(90_000), next: 'b' };
    const json = JSON.stringify(to === 'csv' ? [record] : { record });
    expect((await parseToJson(await convertText(json, to), to)) === json).toBe(true);
  },
);

test.each(OUTPUT_FORMATS)('%s supports 10,000 nesting levels', async (to) => {
  const json = `{"a":${'['.repeat(9999)}"end"${']'.repeat(9999)}}`;
  expect(await convertText(json, to, { indent: 0 })).toContain('end');
});

test('a table with too many columns is rejected', () => {
  const rows = Array.from({ length: 100_001 }, (_, id) => `{"k${id}":1}`);
  return expect(convertText(`[${rows}]`, 'csv')).rejects.toThrow('more than 100,000');
});

test('a small input whose header exceeds the size limit is rejected', () => {
  const leaves = Array.from({ length: 50_000 }, (_, id) => `"k${id}":1`);
  const json = `[${'{"a":'.repeat(9000)}{${leaves}}${'}'.repeat(9000)}]`;
  return expect(convertText(json, 'csv')).rejects.toThrow('8 MB of their names');
});

describe.skipIf(!TEST_DATA_DIRECTORY)('real files', () => {
  const directory = path.join(TEST_DATA_DIRECTORY ?? '', 'real');
  const names = TEST_DATA_DIRECTORY
    ? fs.readdirSync(directory).filter((name) => name.includes('.'))
    : [];

  test.each(names)('%s converts to each format that can represent it', async (name) => {
    const text = fs.readFileSync(path.join(directory, name));
    const from = name === 'Cargo.lock' ? 'toml' : path.extname(name).slice(1);
    const json = await parseToJson(text, from);
    expect((await parseToJson(await convertText(json, 'yaml'), 'yaml')) === json).toBe(true);

    const toml = await tryConvert(json, 'toml');
    if (toml.startsWith('unwritable at ')) {
      const value = await convertText(json, 'json', { path: toml.slice('unwritable at '.length) });
      expect(value).toMatch(toml.endsWith(' .') ? /^\[/ : /^null/);
    } else expect((await parseToJson(toml, 'toml')) === json).toBe(true);

    const xml = await tryConvert(json, 'xml');
    if (xml.startsWith('unwritable at ')) expect(xml).toMatch(/\."[^"]*"$/);
    else expect(await parseToJson(xml, 'xml')).toMatch(from === 'xml' ? json : /^\{/);

    const csv = await convertText(json, 'csv', { promptForRows: async ([first]) => first.path });
    expect(csv).toMatch(/^.+\n./s);
  });
});
