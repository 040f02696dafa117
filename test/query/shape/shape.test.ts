import { Ajv2020 } from 'ajv/dist/2020.js';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { getOutline } from '../../../src/query/outline.ts';
import {
  generateShapeText,
  inferShape,
  type ShapeOptions,
} from '../../../src/query/shape/shape.ts';
import { valueArbitrary } from '../../engine/json-fixtures.ts';
import { openTextSource } from '../../support/in-memory-query.ts';

const inferDataShape = async (data: unknown, options?: ShapeOptions) =>
  inferShape(await openTextSource(JSON.stringify(data)), options);
const inferFieldPaths = async (data: unknown, options?: ShapeOptions): Promise<string[]> =>
  (await inferDataShape(data, options)).fields.map((field) => field.path);
const createObject = (
  size: number,
  createKey: (index: number) => string,
  createValue: (index: number) => unknown,
) =>
  Object.fromEntries(
    Array.from({ length: size }, (_, index) => [createKey(index), createValue(index)]),
  );
const createAlphabeticKey = (index: number): string =>
  `k${index.toString(26).replace(/\d/g, (digit) => 'qrstuvwxyz'[+digit])}`;

test('a rare type has a count and an example, and min and max are exact', async () => {
  const source = await openTextSource(
    `[${'1,2,3,4,'.repeat(20)}9007199254740993,9007199254740992,"5"]`,
  );
  const { kinds, examples, min, max } = (await inferShape(source)).fields[1];
  expect({ kinds, examples }).toEqual({
    kinds: { number: 82, string: 1 },
    examples: [1, 2, 3, '5'],
  });
  expect(`${min} ${max}`).toBe('1 9007199254740993');
});

test.each([
  [
    'similar entries',
    createObject(30, createAlphabeticKey, (id) => ({ id })),
    ['.', '.[]', '.[].id'],
  ],
  ['numeric keys', createObject(30, (index) => `${index}`, String), ['.', '.[]']],
  [
    'keys that vary',
    Array.from({ length: 90 }, (_, index) => ({ [createAlphabeticKey(index)]: 1 })),
    ['.', '.[]', '.[][]'],
  ],
  [
    'more keys than the limit',
    createObject(40_000, createAlphabeticKey, (index) => (index % 2 ? index : [])),
    ['.', '.[]'],
  ],
])('an object with %s is inferred to be a map', async (_, data, paths) => {
  expect(await inferFieldPaths(data)).toEqual(paths);
});

test('a map is one field with exact counts across many byte ranges', async () => {
  const users = createObject(90_000, createAlphabeticKey, (index) => ({
    seen: { [createAlphabeticKey(index)]: 1 },
    text: 'x'.repeat(100),
  }));
  const { fields } = await inferDataShape({ users, last: 1 });
  expect(fields.map(({ path, count }) => `${path} ${count}`)).toEqual([
    '. 1',
    '.users 1',
    '.users[] 90000',
    '.users[].seen 90000',
    '.users[].seen[] 90000',
    '.users[].text 90000',
    '.last 1',
  ]);
});

test('records with many columns are not inferred to be maps, even if the keys are years', async () => {
  const row = createObject(300, (index) => `${1700 + index}`, String);
  expect((await inferDataShape([row, row])).total).toBe(302);
});

test('a tree with too many paths is truncated by depth, and its counts stay exact', async () => {
  const createTree = (depth: number): unknown =>
    depth ? { l: createTree(depth - 1), r: createTree(depth - 1) } : 1;
  const { fields, total } = await inferDataShape([createTree(14), createTree(14)], { limit: 0 });
  expect(total).toBeLessThan(16_000);
  expect(new Set(fields.slice(1).map((field) => field.count))).toEqual(new Set([2]));
  expect(fields.at(-1)?.truncated).toBe(true);
});

test('very deep nesting is truncated', async () => {
  const { total } = await inferShape(await openTextSource('['.repeat(9000) + ']'.repeat(9000)));
  expect(total).toBe(101);
});

test('pagination is breadth-first, and returns each field once', async () => {
  const data = { a: { b: { c: { d: 1 } } }, z: 1 };
  expect(await inferFieldPaths(data, { limit: 3 })).toEqual(['.', '.a', '.z']);
  expect(await inferFieldPaths(data, { offset: 3 })).toEqual(['.a.b', '.a.b.c', '.a.b.c.d']);
});

test('each field path matches `count` nodes, and the document validates against the JSON Schema', async () => {
  const rootPaths = fc.constantFrom('.', '.[0]', '.[]', '.[0:2]', '..', '.[] | select(true)');
  await fc.assert(
    fc.asyncProperty(
      fc.array(valueArbitrary, { minLength: 1, maxLength: 6 }),
      rootPaths,
      async (data, path) => {
        const source = await openTextSource(JSON.stringify(data));
        for (const field of (await inferShape(source, { path, limit: 0 })).fields) {
          const { total } = await getOutline(source, { path: field.path, depth: 0, limit: 1 });
          expect(total, field.path).toBe(field.count);
        }
        const schema = JSON.parse(await generateShapeText(source, { to: 'json-schema' }));
        // Ajv cannot compile a key that contains a lone surrogate.
        if (JSON.stringify(data).includes('\\ud800')) return;
        const ajv = new Ajv2020({ strict: false, meta: false, validateSchema: false });
        expect(ajv.validate(schema, data)).toBe(true);
        expect(ajv.validate(schema, {})).toBe(false);
      },
    ),
    { seed: 1, numRuns: 40 },
  );
});

test.each([
  ['[{"a":1,"a":2,"b":1},{"b":1}]', ['b']],
  ['[{"a":1,"b":1,"a":2},{"a":1}]', ['a']],
  [`[{"a":1,"b":[${'"an item",'.repeat(400_000)}0],"a":2},{"b":1}]`, ['b']],
])('a duplicate key is counted once per object (%#)', async (text, required) => {
  const schema = await generateShapeText(await openTextSource(text), {
    path: '.[]',
    to: 'json-schema',
  });
  expect(JSON.parse(schema).required).toEqual(required);
});

test('generates JSON Schema and TypeScript types', async () => {
  const rows = [{ id: 1, 'a b': [1, 'x'], by: createObject(30, String, () => true) }, { id: null }];
  const source = await openTextSource(JSON.stringify(rows));
  expect(await generateShapeText(source, { path: '.[]', to: 'typescript' })).toBe(
    'export type Root = {\n  id: number | null;\n  "a b"?: Array<string | number>;\n' +
      '  by?: Record<string, boolean>;\n};\n',
  );
  expect(
    JSON.parse(await generateShapeText(source, { path: '.[]', to: 'json-schema' })),
  ).toMatchObject({
    properties: {
      id: { type: ['null', 'number'] },
      by: { additionalProperties: { type: 'boolean' } },
    },
    required: ['id'],
  });
});
