import { GFM, parser } from '@lezer/markdown';
import { parse as parseCsv } from 'csv-parse/sync';
import fc from 'fast-check';
import { XMLParser } from 'fast-xml-parser';
import { parse as parseToml } from 'smol-toml';
import { expect, test } from 'vitest';
import { parse as parseYaml } from 'yaml';
import {
  convertText,
  createObjectArbitrary,
  createTreeArbitrary,
  numberArbitrary,
  parseToJson,
  stringArbitrary,
} from './conversion-fixtures.ts';

const RUN_COUNT = Number(process.env.BIFOCAL_TEST_RUNS ?? 100);
const scalars = fc.oneof(stringArbitrary, stringArbitrary, numberArbitrary, fc.boolean());
const anyTree = createTreeArbitrary(fc.oneof(scalars, fc.constant(null)));

function assertProperty<Value>(
  values: fc.Arbitrary<Value>,
  checkValue: (value: Value) => Promise<void>,
) {
  return fc.assert(fc.asyncProperty(values, checkValue), { seed: 4, numRuns: RUN_COUNT });
}

test('YAML round-trips under both 1.1 and 1.2', () =>
  assertProperty(fc.tuple(anyTree, fc.constantFrom(0, 2, 4)), async ([value, indent]) => {
    const json = JSON.stringify(value);
    const yaml = await convertText(json, 'yaml', { indent });
    expect(await parseToJson(yaml, 'yaml')).toBe(json);
    expect(JSON.stringify(parseYaml(yaml))).toBe(json);
    expect(JSON.stringify(parseYaml(yaml, { version: '1.1' }))).toBe(json);
  }));

test('TOML round-trips and preserves key order', () =>
  assertProperty(createObjectArbitrary(createTreeArbitrary(scalars)), async (value) => {
    const json = JSON.stringify(value);
    const toml = await convertText(json, 'toml');
    expect(await parseToJson(toml, 'toml')).toBe(json);
    expect(JSON.stringify(parseToml(toml))).toBe(json);
  }));

test('JSON Lines round-trips', () =>
  assertProperty(fc.array(anyTree, { minLength: 1 }), async (rows) => {
    const lines = await convertText(JSON.stringify(rows, null, 1), 'jsonl');
    expect(lines).toBe(rows.map((row) => `${JSON.stringify(row)}\n`).join(''));
    expect(await convertText(lines, 'jsonl', { from: 'jsonl' })).toBe(lines);
  }));

const tables = fc
  .uniqueArray(
    // A first line of `sep=x`, quoted or not, is a separator directive.
    stringArbitrary.filter((name) => !/^$|^sep=.$/.test(name)),
    { minLength: 1, maxLength: 4 },
  )
  .chain((names) =>
    fc.array(fc.record(Object.fromEntries(names.map((name) => [name, stringArbitrary]))), {
      minLength: 1,
      maxLength: 4,
    }),
  );

test.each([
  ['csv', ','],
  ['tsv', '\t'],
] as const)('%s round-trips', (to, delimiter) =>
  assertProperty(tables, async (rows) => {
    const text = await convertText(JSON.stringify(rows), to, { verbatim: true });
    expect(parseCsv(text, { columns: true, delimiter })).toEqual(rows);
    expect(await parseToJson(text, to)).toBe(JSON.stringify(rows));
  }),
);

test('CSV escapes every cell that starts with a formula prefix, and preserves its text', () =>
  assertProperty(tables, async (rows) => {
    const cells = parseCsv(await convertText(JSON.stringify(rows), 'csv')).flat();
    const inputCells = [Object.keys(rows[0]), ...rows.map((row) => Object.values(row))].flat();
    for (const [index, cell] of cells.entries()) {
      expect([inputCells[index], `'${inputCells[index]}`]).toContain(cell);
      expect(cell).not.toMatch(/^ *(?:[=@].|[+-].*[^\d.,eE%+() -])|^[\t\r]/s);
    }
  }));

/**
 * Returns the rendered text of each cell. Fails on any markup except an escape, an entity or
 * `<br>`.
 */
function getRenderedCells(markdown: string): string[] {
  const cells: string[] = [];
  parser
    .configure(GFM)
    .parse(markdown)
    .iterate({
      enter({ name, from, to }) {
        expect(name).toMatch(/^(?:Document|Table.*|Escape|Entity|HTMLTag)$/);
        const rawText = markdown.slice(from, to);
        if (name === 'HTMLTag') expect(rawText).toBe('<br>');
        if (name !== 'TableCell') return;
        cells.push(
          rawText.replace(/\\([!-/:-@[-`{-~])|<br>|&#(\d+);/g, (_, escaped, code) =>
            code ? String.fromCharCode(code) : (escaped ?? '\n'),
          ),
        );
      },
    });
  return cells;
}

test('a Markdown table renders each cell as literal text', () =>
  assertProperty(tables, async (rows) => {
    const inputCells = [Object.keys(rows[0]), ...rows.map((row) => Object.values(row))].flat();
    expect(getRenderedCells(await convertText(JSON.stringify(rows), 'markdown'))).toEqual(
      inputCells.filter(Boolean).map((text) => text.replaceAll('\r\n', '\n')),
    );
  }));

const names = fc.constantFrom('a', 'b', 'dc:c', 'é-1');
const references = stringArbitrary.map((text) =>
  text.replace(/[&<>"\t\n\r]/g, (character) => `&#${character.charCodeAt(0)};`),
);
const documents = fc.letrec<{ element: string }>((tie) => ({
  element: fc
    .tuple(
      names,
      fc.dictionary(names, references, { maxKeys: 2 }),
      fc.oneof(
        { maxDepth: 4 },
        fc.tuple(references),
        fc.array(tie('element'), { maxLength: 3 }),
        fc.array(fc.oneof(references, tie('element')), { maxLength: 3 }),
      ),
    )
    .map(([name, attributes, content]) => {
      const attributeTexts = Object.entries(attributes).map(([key, value]) => ` ${key}="${value}"`);
      return `<${name}${attributeTexts.join('')}>${content.join('')}</${name}>`;
    }),
})).element;

test('a tree parsed from XML round-trips', () =>
  assertProperty(fc.tuple(documents, fc.constantFrom(0, 2)), async ([xml, indent]) => {
    const tree = await parseToJson(xml, 'xml');
    expect(await parseToJson(await convertText(tree, 'xml', { indent }), 'xml')).toBe(tree);
  }));

test('fast-xml-parser reads the same text and attributes from the XML output', () => {
  const referenceParser = new XMLParser({
    ignoreAttributes: false,
    ignoreDeclaration: true,
    attributeNamePrefix: '@',
    parseTagValue: false,
    trimValues: false,
    htmlEntities: true,
    isArray: (name) => name === 'row',
  });
  const row = fc.record({
    '@id': stringArbitrary,
    name: stringArbitrary,
    note: fc.record({ by: stringArbitrary }),
  });
  return assertProperty(fc.array(row, { minLength: 1, maxLength: 3 }), async (rows) => {
    const tree = { rows: { row: rows } };
    expect(
      referenceParser.parse(await convertText(JSON.stringify(tree), 'xml', { indent: 0 })),
    ).toEqual(tree);
  });
});
