import { describe, expect, test } from 'vitest';
import { KeyTable } from '../../../src/formats/shared/key-table.ts';
import { checkFiles } from '../../../src/query/check/check.ts';
import { captureRejection, openTextSource } from '../../support/in-memory-query.ts';
import { createSandbox } from '../../support/sandbox.ts';

async function checkText(
  name: string,
  text: string,
  schema?: unknown,
  options = {},
  extraFiles = {},
) {
  const { cwd } = createSandbox({
    [name]: text,
    'schema.json': JSON.stringify(schema ?? {}),
    ...extraFiles,
  });
  const schemaFile = schema === undefined ? undefined : 'schema.json';
  return (await checkFiles([name], { schema: schemaFile, ...options }, { cwd })).files[0];
}

async function listViolations(
  ...args: Parameters<typeof checkText>
): Promise<string[] | undefined> {
  const { violations } = await checkText(...args);
  return violations?.map(({ path, line, col, keyword }) => `${path} ${line}:${col} ${keyword}`);
}

describe('duplicate keys', () => {
  test.each([
    ['a.json', '{"a":1,\n "b":{"é":1,"\\u00e9":2},\n "a":3}', ['2:13', '3:2']],
    ['a.jsonl', '{"a":1,"a":1}\n{"a":1}\n[{"b":1,"b":2,"b":3}]\n', ['1:8', '3:9', '3:15']],
    ['a.yaml', 'a: 1\na: 2\n', ['2:1']],
    ['a.json', '  {"a":{"a":1},"b":{"a":1}}', []],
  ])('%s %s', async (name, text, positions) => {
    const { ok, warnings } = await checkText(name, text);
    expect([ok, warnings.map(({ line, col }) => `${line}:${col}`)]).toEqual([true, positions]);
  });

  test('are reported once each in a large object with hash collisions', async () => {
    const members = Array.from(
      { length: 300_000 },
      (_, index) => `"${(index * 7919).toString(36)}":{}`,
    );
    members[250_000] = '"inner":{"x":1,"x":2}';
    const { warnings } = await checkText('a.json', `{${members.join(',\n')},\n"0":1}`);
    expect(warnings.map(({ line }) => line)).toEqual([250_001, 300_001]);
  });

  test('are limited to the first 100, in both large and small objects', async () => {
    const padding = `"${'x'.repeat(20_000)}"`;
    const members = Array.from({ length: 150 }, (_, index) =>
      index % 2 ? `"k${index}":[${padding},{"a":1,"a":2}]` : `"\\u006b${index - 1}":${padding}`,
    );
    const { warnings } = await checkText('a.json', `[1,{"k-1":0,\n${members.join(',\n')}}]`);
    expect(warnings.map(({ line }) => line)).toEqual(
      Array.from({ length: 100 }, (_, index) => index + 2),
    );
  });

  test('are found in the only large object that has any', async () => {
    const createObjectJson = (lastKey: string): string =>
      `{${Array.from({ length: 9000 }, (_, index) => `"k${index}":"${'v'.repeat(60)}"`)},"${lastKey}":0}`;
    const lines = ['a', 'b', 'k7', 'c'].map(createObjectJson);
    const { warnings } = await checkText('a.jsonl', lines.join('\n'));
    expect(warnings.map(({ line }) => line)).toEqual([3]);
  });

  test('each key belongs to exactly one pass', async () => {
    const members = Array.from({ length: 1000 }, (_, index) => `"${index % 900}":0`);
    const cursor = (await openTextSource(`{${members}}`)).createCursor();
    const table = new KeyTable();
    const duplicates: string[] = [];
    let keyCount = 0;
    for (let pass = 0; pass < 7; pass++) {
      table.fill(cursor, pass, 7, () => duplicates.push(cursor.getKey()) > 0);
      keyCount += table.length;
    }
    expect([keyCount, duplicates.length, new Set(duplicates).size]).toEqual([900, 100, 100]);
  });
});

describe('a schema', () => {
  const record = { required: ['id'], properties: { id: { type: 'integer' } } };

  test('reports every violation with its path and position', async () => {
    const schema = {
      required: ['constructor'],
      additionalProperties: false,
      properties: {
        'a/b': { items: { enum: [1] } },
        mail: { format: 'email', pattern: '^[a\\_]' },
        price: { multipleOf: 0.01 },
      },
    };
    const text = 'a/b:\n  - 1\n  - 2\nmail: a\nprice: 19.99\nextra: 1\n';
    expect(await listViolations('a.yaml', text, schema)).toEqual([
      '. 1:1 required',
      '."a/b"[1] 3:5 enum',
      '.mail 4:1 format',
      '.extra 6:1 additionalProperties',
    ]);
  });

  test.each([
    ['https://json-schema.org/draft-07/schema', { items: [{ type: 'string' }] }],
    ['https://json-schema.org/draft/2019-09/schema', { unevaluatedItems: { type: 'string' } }],
    ['https://json-schema.org/draft/2020-12/schema', { prefixItems: [{ type: 'string' }] }],
  ])('of %s', async ($schema, keywords) => {
    expect(await listViolations('a.json', '[1]', { $schema, ...keywords })).toEqual([
      '.[0] 1:2 type',
    ]);
  });

  test.each([
    ['a.jsonl', '{"id":1}\n{}\n', record, ['.[1] 2:1 required']],
    ['a.jsonl', '{"id":1}\n{}\n', { type: 'array', items: record }, ['.[1] 2:1 required']],
    [
      'a.jsonl',
      '{}\n',
      { $ref: '#/$defs/all', $defs: { all: { minItems: 2 } } },
      ['. 1:1 minItems'],
    ],
    ['a.csv', 'id,name\nx,y\n', record, ['.[0].id 2:1 type']],
    ['a.yaml', 'id: 1\n---\nid: x\n', record, ['.[1].id 3:1 type']],
    ['a.yaml', '---\n- id: 1\n- id: 2\n', { type: 'object' }, ['. 2:1 type']],
    ['a.json', '1', false, ['. 1:1 false schema']],
    ['a.json', '1', { $async: true, type: 'string' }, ['. 1:1 type']],
  ])(
    'applies to each record of a multi-record file, unless it describes an array: %s %j',
    async (name, text, schema, expected) => {
      expect(await listViolations(name, text, schema)).toEqual(expected);
    },
  );

  test.each([{}, { $id: 'https://example.com/v1/root.json' }])(
    'resolves $ref to local files: %j',
    async (id) => {
      const referencedFiles = {
        'sub dir/a.yaml': '$ref: ../b.json#/$defs/x',
        'b.json': '{"$defs":{"x":{"type":"null"}}}',
      };
      const schema = { ...id, properties: { a: { $ref: 'sub%20dir/a.yaml' } } };
      expect(await listViolations('a.json', '{"a":1}', schema, {}, referencedFiles)).toEqual([
        '.a 1:2 type',
      ]);
    },
  );

  test.each([
    [{ $ref: 'https://example.invalid/a.json' }, /nothing is fetched/],
    [{ $schema: 'http://json-schema.org/draft-03/schema#' }, /only drafts/],
    [{ type: 'text' }, /type/],
    [{ $ref: 'missing.json' }, /missing.json/],
    [[], /must be an object/],
  ])('that is invalid or unsupported is rejected: %j', async (schema, message) => {
    expect((await captureRejection(checkText('a.json', '1', schema))).message).toMatch(message);
  });

  test('validates a large file as a single value, and per --path match', async () => {
    const text = `{"items":[${Array(17).fill(`"${'x'.repeat(2 ** 20)}"`)},1]}`;
    const schema = { $defs: { item: { type: 'string' } } };
    const wholeSchema = { ...schema, properties: { items: { items: { $ref: '#/$defs/item' } } } };
    expect((await checkText('a.json', text, wholeSchema)).violations).toMatchObject([
      { path: '.items[17]' },
    ]);
    const options = { schema: 'schema.json#/$defs/item', path: '.items[]' };
    expect((await checkText('a.json', text, schema, options)).violations).toMatchObject([
      { path: '.items[17]' },
    ]);
  });

  test('counts the violations beyond the limit', async () => {
    const result = await checkText('a.json', '[1,2,3]', { items: { type: 'null' } }, { limit: 1 });
    expect(result).toMatchObject({ ok: false, totalViolations: 3, violations: [{ path: '.[0]' }] });
  });
});

test('the command reports every file on stdout and never prompts', () => {
  const sandbox = createSandbox({
    'd/a.json': '[1,]',
    'd/b.toml': 'a = 1',
    'd/tsconfig.json': '{} // c',
    unknown: 'a=b;',
    'e/x.png': '',
  });
  const { status, json, stderr } = sandbox.run(['check', 'd', 'unknown', 'e']);
  expect([status, stderr]).toEqual([1, '']);
  expect(json.files.map((entry: any) => [entry.file, entry.error?.code])).toEqual([
    ['d/a.json', 'trailing_comma'],
    ['d/b.toml', undefined],
    ['d/tsconfig.json', undefined],
    ['unknown', 'unknown_format'],
    ['e', 'no_files'],
  ]);
  expect(sandbox.run(['check', 'd', '-q']).json).toMatchObject({
    checked: 3,
    failed: 1,
    files: [{ file: 'd/a.json' }],
  });
  expect(sandbox.run(['check'], { input: '{}' }).json.ok).toBe(true);
});
