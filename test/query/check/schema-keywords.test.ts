import { symlinkSync } from 'node:fs';
import { Ajv2019 } from 'ajv/dist/2019.js';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { check } from '../../../src/index.ts';
import type { Violation } from '../../../src/query/check/validation-types.ts';
import { createSandbox } from '../../support/sandbox.ts';

const DRAFT_4 = '"$schema":"http://json-schema.org/draft-04/schema#"';

/** `schema` and `data` are JSON text, which preserves their number literals. */
async function listViolations(schema: string, data: string, extraFiles = {}): Promise<Violation[]> {
  const { cwd } = createSandbox({ 'schema.json': schema, 'data.json': data, ...extraFiles });
  const [file] = (await check(['data.json'], { schema: 'schema.json', cwd, limit: 0 })).files;
  if (!file.violations) throw file.error;
  return file.violations;
}

test.each([
  ['{"maximum":9223372036854775807}', '9223372036854775807', '9223372036854775808'],
  ['{"exclusiveMinimum":0.1}', '0.10000000000000000001', '1e-1'],
  ['{"minimum":0}', '-0', '-1e-400'],
  ['{"maximum":1e400}', '9e399', '2e400'],
  ['{"multipleOf":0.01}', '19.99', '19.990000001'],
  ['{"multipleOf":3}', '9007199254740993', '9007199254740992'],
  ['{"multipleOf":0.0625}', '1e999999999999', '1e-999999999999'],
  ['{"const":9007199254740993}', '9.007199254740993e15', '9007199254740992'],
  ['{"enum":[[0.1],2]}', '[0.10]', '[0.10000000000000000001]'],
  ['{"type":"integer"}', '1.5e400', '9007199254740993.5'],
  [`{${DRAFT_4},"type":"integer"}`, '1', '1.0'],
  ['{"format":"int64"}', '-9223372036854775808', '9223372036854775808'],
  ['{"format":"date"}', '"2024-02-29"', '"2023-02-29"'],
  ['{"format":"constructor","maxLength":1}', '"\\ud83d\\ude00"', '"😀😀"'],
  ['{"type":"string","nullable":true}', 'null', '1'],
  ['{"uniqueItems":true}', '[9007199254740993,9007199254740992]', '[10,1,1e1]'],
  ['{"uniqueItems":true}', '[1,"1",[1],null,"null",[1,2],[2,1]]', '["é","\\u00e9"]'],
  ['{"uniqueItems":true}', '[{"__proto__":1},{"__proto__":2}]', '[{"a":1,"b":2},{"b":2,"a":1.0}]'],
  ['{"required":["__proto__"]}', '{"\\u005f_proto__":1}', '{}'],
  ['{"properties":{"__proto__":{"type":"null"}}}', '{"constructor":1}', '{"__proto__":1}'],
  ['{"dependentRequired":{"toString":["valueOf"]}}', '{}', '{"toString":1}'],
  ['{"additionalProperties":{"type":"null"}}', '{"a":1,"a":null}', '{"a":null,"a":1}'],
  [
    '{"$schema":"http://json-schema.org/schema#","maxProperties":1}',
    '{"a":1,"a":2}',
    '{"a":1,"b":2}',
  ],
])('%s accepts %s and rejects %s', async (schema, valid, invalid) => {
  expect(await listViolations(schema, valid)).toEqual([]);
  expect(await listViolations(schema, invalid)).toHaveLength(1);
});

test('multipleOf agrees with integer arithmetic', async () => {
  const formatDecimal = (units: bigint): string =>
    `${units / 10_000n}.${String(units % 10_000n).padStart(4, '0')}`;
  const factors = fc.oneof(fc.bigInt(0n, 1000n), fc.bigInt(0n, 10n ** 18n));
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(1n, 7n, 100n, 625n, 30_000n, 10n ** 7n, 123_456_789_012_345_678n),
      fc.array(fc.tuple(factors, fc.bigInt(0n, 1n)), { minLength: 50 }),
      async (divisor, pairs) => {
        const values = pairs.map(([factor, remainder]) => factor * divisor + remainder);
        const violations = await listViolations(
          `{"items":{"multipleOf":${formatDecimal(divisor)}}}`,
          `[${values.map(formatDecimal)}]`,
        );
        expect(violations.map(({ path }) => path)).toEqual(
          values.flatMap((value, index) => (value % divisor === 0n ? [] : `.[${index}]`)),
        );
      },
    ),
    { seed: 1, numRuns: 30 },
  );
});

test('reports the same keywords and messages as Ajv', async () => {
  const keys = fc.constantFrom('a', 'b', 'c');
  const { value, schema } = fc.letrec<{ value: unknown; schema: object }>((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(null, true, 0, 2, 2.5, '', 'ab'),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(keys, tie('value'), { noNullPrototype: true }),
    ),
    schema: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom<object>(
        { type: ['integer', 'array'] },
        { minimum: 1, multipleOf: 2, exclusiveMaximum: 2 },
        { minLength: 1, pattern: '^b' },
        { required: ['a', 'b'], maxProperties: 1, minItems: 2 },
        { dependentRequired: { a: ['b'] } },
      ),
      fc.record({ anyOf: fc.tuple(tie('schema'), tie('schema')), not: tie('schema') }),
      fc.record({ if: tie('schema'), else: tie('schema'), allOf: fc.tuple(tie('schema')) }),
      fc.record({ items: fc.tuple(tie('schema')), additionalItems: fc.constant(false) }),
      fc.record({
        properties: fc.dictionary(keys, tie('schema'), { noNullPrototype: true }),
        additionalProperties: tie('schema'),
        propertyNames: fc.constant({ pattern: '[ab]' }),
      }),
    ),
  }));
  const ajv = new Ajv2019({ allErrors: true, strict: false, validateSchema: false });
  const summarize = (errors: Array<{ keyword: string; message?: string }>): string[] =>
    errors.map(({ keyword, message }) => `${keyword} ${message}`).sort();
  await fc.assert(
    fc.asyncProperty(schema, fc.array(value, { minLength: 20 }), async (items, data) => {
      ajv.validate({ items }, data);
      const violations = await listViolations(
        JSON.stringify({ $schema: 'https://json-schema.org/draft/2019-09/schema', items }),
        JSON.stringify(data),
      );
      expect(summarize(violations)).toEqual(summarize(ajv.errors ?? []));
    }),
    { seed: 1, numRuns: 60 },
  );
});

test('uniqueItems finds a distant duplicate in a large array', async () => {
  const items = Array.from({ length: 100_000 }, (_, index) => index);
  expect(await listViolations('{"uniqueItems":true}', `[${items},7.0]`)).toMatchObject([
    { path: '.', message: 'must NOT have duplicate items (items ## 7 and 100000 are identical)' },
  ]);
});

test('required names each missing key of a long list', async () => {
  const names = Array.from({ length: 50 }, (_, index) => `k${index}`);
  const data = Object.fromEntries(names.slice(1).map((name) => [name, 0]));
  expect(
    await listViolations(JSON.stringify({ required: names }), JSON.stringify(data)),
  ).toMatchObject([{ message: "must have required property 'k0'" }]);
});

test('a recursive oneOf does not take exponential time', async () => {
  const createBranch = (operator: string): object => ({
    type: 'object',
    properties: { operand: { $ref: '#' }, operator: { const: operator } },
  });
  const schema = JSON.stringify({ oneOf: [{ type: 'null' }, ...['+', '-'].map(createBranch)] });
  const createData = (leaf: string): string =>
    '{"operand":'.repeat(100) + leaf + ',"operator":"-"}'.repeat(100);
  expect(await listViolations(schema, createData('null'))).toEqual([]);
  expect((await listViolations(schema, createData('1'))).length).toBeGreaterThan(100);
});

test.each([
  ['{"minLength":-1}', /#\/minLength must be a non-negative integer, not -1/],
  ['{"items":[{}]}', /#\/items must be an object or a boolean/],
  ['{"properties":{"a":{"required":true}}}', /#\/properties\/a\/required must be an array/],
  ['{"multipleOf":0}', /must be positive/],
  ['{"pattern":"("}', /#\/pattern: Invalid regular expression/],
  ['{"$ref":"#/constructor"}', /schema.json has no #\/constructor/],
  ['{"$ref":"#missing"}', /has no #missing/],
  ['{"$ref":"file://example.invalid/a.json"}', /nothing is fetched/],
  ['{"$ref":"urn:example:a"}', /nothing is fetched/],
  ['{"$ref":"a%2Fb.json"}', /is not a file path/],
  ['{"$ref":"#"}', /stack limit/],
])('the schema %s is an error', async (schema, message) => {
  await expect(listViolations(schema, '1')).rejects.toThrow(message);
});

describe('$ref', () => {
  test('gives schemaPath the name of any file but the first', async () => {
    const violations = await listViolations('{"minimum":2,"$ref":"sub/a.json#/$defs/x"}', '1', {
      'sub/a.json': '{"$defs":{"x":{"type":"null"}}}',
    });
    expect(violations.map(({ schemaPath }) => schemaPath).sort()).toEqual([
      '#/minimum',
      'a.json#/$defs/x/type',
    ]);
  });

  test('reads each file in its own draft', async () => {
    const files = { 'a.json': `{${DRAFT_4},"maximum":1,"exclusiveMaximum":true}` };
    expect(await listViolations('{"$ref":"a.json"}', '1', files)).toMatchObject([
      { keyword: 'maximum', message: 'must be < 1' },
    ]);
  });

  test('finds an identifier that a later file declares', async () => {
    const schema = '{"allOf":[{"$ref":"urn:example:a"},{"$ref":"a.json#/$defs/any"}]}';
    const files = { 'a.json': '{"$id":"urn:example:a","type":"null","$defs":{"any":true}}' };
    expect(await listViolations(schema, '1', files)).toHaveLength(1);
  });

  test('finds an anchor under an unknown keyword', async () => {
    const schema = '{"$ref":"#a","components":{"schemas":{"A":{"$anchor":"a","type":"null"}}}}';
    expect(await listViolations(schema, '1')).toMatchObject([
      { schemaPath: '#/components/schemas/A/type' },
    ]);
  });

  test.each([
    ['link/schema.json', { $ref: '../target.json' }],
    ['link/schema.json', { $id: 'https://example.invalid/v1/a.json', $ref: '../target.json' }],
    ['schema.json', { $ref: 'link/../target.json' }],
  ])('resolves .. as the kernel does, from %s: %j', async (schema, content) => {
    const { cwd, resolvePath } = createSandbox({
      'schema.json': JSON.stringify(content),
      'real/sub/schema.json': JSON.stringify(content),
      'real/target.json': '{"const":"kernel"}',
      'target.json': '{"const":"lexical"}',
      'data.json': '"kernel"',
    });
    symlinkSync('real/sub', resolvePath('link'));
    expect((await check(['data.json'], { schema, cwd })).ok).toBe(true);
  });
});
