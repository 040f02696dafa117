import { describe, expect, test } from 'vitest';
import type { OutputFormatName } from '../../../src/formats/format.ts';
import { convertText, parseToJson } from './conversion-fixtures.ts';

const DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n';

describe.each<[OutputFormatName, Array<[json: string, text: string]>]>([
  [
    'yaml',
    [
      [
        '{"a":[1,{"b":2,"c":[]},[3,4]],"d":{}}',
        'a:\n  - 1\n  - b: 2\n    c: []\n  - - 3\n    - 4\nd: {}\n',
      ],
      [
        '[2.50,9007199254740993,1.0e+3,1e3]',
        '- 2.50\n- 9007199254740993\n- 1.0e+3\n- !!float 1e3\n',
      ],
      ['{"on":"NO","v":"1.2.3","t":"12:30"}', '"on": "NO"\nv: 1.2.3\nt: "12:30"\n'],
      ['{"run":"a\\n\\nb\\n","cut":"a\\nb"}', 'run: |\n  a\n\n  b\ncut: |-\n  a\n  b\n'],
      ['{"a":{"x":1},"b":2,"\\u0061":3}', 'b: 2\na: 3\n'],
      ['[NaN,"\\u0000\\ud800"]', '- NaN\n- "\\u0000\\ud800"\n'],
    ],
  ],
  [
    'toml',
    [
      [
        '{"n":2.50,"a":{"b":{"c":1}},"t":[{"x":1},{}]}',
        'n = 2.50\n\n[a.b]\nc = 1\n\n[[t]]\nx = 1\n\n[[t]]\n',
      ],
      [
        '{"a":{"b":1,"c d":{}},"t":[{"x":1}],"z":0}',
        'a.b = 1\na."c d" = {}\nt = [{ x = 1 }]\nz = 0\n',
      ],
      ['{"a":null,"a":1}', 'a = 1\n'],
      ['{}', ''],
    ],
  ],
  [
    'xml',
    [
      [
        '{"a":{"b":[1,null],"@c":"\\"","d":[]}}',
        `${DECLARATION}<a c="&quot;">\n  <b>1</b>\n  <b/>\n</a>\n`,
      ],
      [
        '[[1],"<"]',
        `${DECLARATION}<root>\n  <item>\n    <item>1</item>\n  </item>\n  <item>&lt;</item>\n</root>\n`,
      ],
      ['{"a":[1]}', `${DECLARATION}<root>\n  <a>1</a>\n</root>\n`],
      ['{"a":{"@b":1,"@b":2,"#text":"x"}}', `${DECLARATION}<a b="2">x</a>\n`],
    ],
  ],
  [
    'csv',
    [
      [
        '[{"u":{"n":"a"},"t":[1, "x"]},{"u":null,"late":2.50}]',
        'u.n,t,late\na,"[1,""x""]",\n,,2.50\n',
      ],
      ['[{"a.b":1,"a":{"b":2}}]', '"""a.b""",a.b\n1,2\n'],
      ['[{"a.b":1}]', 'a.b\n1\n'],
      ['[{"a":{"x":1},"b":2,"a":3}]', 'b,a\n2,3\n'],
      ['[{"a":1},{"a":{"b":2}},{"a":{}}]', 'a,a.b\n1,\n,2\n{},\n'],
      ['[[1,2],[3]]', 'column_1,column_2\n1,2\n3,\n'],
      ['["a","",null]', 'value\na\n""\n""\n'],
      ['[{"a":1,"b":1},{"a":null}]', 'a,b\n1,1\n"",\n'],
      ['[{"=a":"-3.5","b":"-a","c":" @x"}]', "'=a,b,c\n-3.5,'-a,' @x\n"],
      ['{"id":1,"tags":["x"]}', 'id,tags\n1,"[""x""]"\n'],
      ['{"total":1,"data":{"rows":[{"id":1}]}}', 'id\n1\n'],
      ['[]', ''],
    ],
  ],
  ['tsv', [['[{"a":"x,y","b":"x\\ty"}]', 'a\tb\nx,y\t"x\ty"\n']]],
  [
    'markdown',
    [
      [
        '[{"a_b":"x|*y*\\n<i>","n":null}]',
        '| a_b | n |\n| --- | --- |\n| x\\|\\*y\\*<br>\\<i> |  |\n',
      ],
    ],
  ],
  ['jsonl', [['{"a": [1, 2.50]}', '{"a":[1,2.50]}\n']]],
])('to %s', (to, cases) => {
  test.each(cases)('%s', async (json, text) => expect(await convertText(json, to)).toBe(text));
});

test.each<[OutputFormatName, json: string, path: string]>([
  ['toml', '{"a":[1,{"b":null}]}', '.a[1].b'],
  ['toml', '[1]', '.'],
  ['toml', '{"a":"\\ud800"}', '.a'],
  ['xml', '{"a":{"first name":1}}', '.a."first name"'],
  ['xml', '{"a":["","\\u0001"]}', '.a[1]'],
  ['xml', '{"a":{"@b":[1]}}', '.a."@b"'],
  ['xml', '{"a":{"#content":[{"@b":1}]}}', '.a."#content"[0]."@b"'],
  ['csv', '[{"a":1},{"b":{"c":"\\u0000"}}]', '.[1].b.c'],
  ['markdown', '[{"\\udc00":1}]', '.[0]."\\udc00"'],
])('%s cannot represent %s', (to, json, path) =>
  expect(convertText(json, to)).rejects.toMatchObject({ code: 'unwritable', facts: { path } }),
);

test('a key too long for an implicit YAML key is written as an explicit key', async () => {
  const json = JSON.stringify([{ ['k'.repeat(1100)]: { a: 1 }, b: 2 }]);
  expect(await parseToJson(await convertText(json, 'yaml'), 'yaml')).toBe(json);
});

test.each(['1\r2\n', '1\r\n2', '1\n\n2', ' 1\n2', '1\n2\n'])(
  'the whitespace of JSON Lines %j is normalized',
  async (lines) => expect(await convertText(lines, 'jsonl', { from: 'jsonl' })).toBe('1\n2\n'),
);

test('a CSV row with extra cells near the end of the input adds columns', async () => {
  const rows = '1,2\n'.repeat(40_000);
  const tsv = await convertText(`a,b\n${rows}3\n4,5,6\n7,8\n`, 'tsv', { from: 'csv' });
  expect(tsv.slice(0, 18)).toBe('a\tb\tcolumn_3\n1\t2\t\n');
  expect(tsv.slice(-15)).toBe('3\t\t\n4\t5\t6\n7\t8\t\n');
});

describe('--columns', () => {
  const rows = '[{"id":1,"user":{"a":2,"b":3},"x,y":4}]';

  test.each([
    [['user.b, id'], 'user.b,id\n3,1\n'],
    [['x,y', 'user'], '"x,y",user.a,user.b\n4,2,3\n'],
  ])('%j', async (columns, text) => expect(await convertText(rows, 'csv', { columns })).toBe(text));

  test('reports a column that no row has, with suggestions', () =>
    expect(convertText(rows, 'csv', { columns: ['usr.a'] })).rejects.toMatchObject({
      kind: 'not_found',
      facts: { suggestions: ['user.a'] },
    }));

  test('provides the header if there are no rows', async () =>
    expect(await convertText('[]', 'csv', { columns: ['a,b'] })).toBe('a,b\n'));
});

describe('a selector', () => {
  const json = '{"r":[{"n":1,"u":{"v":"a"}},\n{"n":2,"u":{"v":"\\u0000"}},{"n":3,"u":null}]}';

  test.each<[OutputFormatName, path: string, text: string]>([
    ['csv', '.r[] | select(.n != 2) | {n, v: .u.v}', 'n,v\n1,a\n3,\n'],
    ['yaml', '.r[].n', '- 1\n- 2\n- 3\n'],
    ['yaml', '.r[] | select(.n > 5)', '[]\n'],
    ['jsonl', '.r[].n', '1\n2\n3\n'],
    ['toml', '.r[0] | {n}', 'n = 1\n'],
  ])('to %s: %s', async (to, path, text) =>
    expect(await convertText(json, to, { path })).toBe(text),
  );

  test.each([
    ['.r[1:][] | .u', { path: '.r[1].u.v', line: 2 }],
    ['.r[] | {w: .u.v}', { path: '.r[1]', field: '.w', line: 2 }],
  ])('the error for %s reports the source path and line', (path, facts) =>
    expect(convertText(json, 'xml', { path })).rejects.toMatchObject({ facts }),
  );
});
