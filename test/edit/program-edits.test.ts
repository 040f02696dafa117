import { describe, expect, test } from 'vitest';
import { applyEdit, applyProgram, openText } from './in-memory-edit.ts';

type Case = [name: string, before: string, program: string, expected: string];

async function expectEdit(...[name, before, program, expected]: Case): Promise<void> {
  const slurp = program.startsWith('-s ');
  expect(await applyProgram(name, before, program.replace(/^-s /, ''), { slurp })).toBe(expected);
}

test.each<Case>([
  ['a.yaml', 'a: 0x1F # a\nb: 2\n', '.c = .a | del(.a)', 'c: 0x1F # a\nb: 2\n'],
  ['a.yaml', 'a: 1 # a\nb: 2\n', 'rename(.a; "c") | .c += 1', 'c: 2 # a\nb: 2\n'],
  ['a.yaml', 'a: true # a\nb: 2\n', 'del(.a) | .c = true', 'b: 2\nc: true\n'],
  ['a.yaml', '- 1 # a\n- 2 # b\n- 3 # c\n', 'map(. + 1)', '- 2 # a\n- 3 # b\n- 4 # c\n'],
  ['a.yaml', '- a # a\n- b # b\n- c # c\n', '["a", "x", "b"]', '- a # a\n- x\n- b # b\n'],
  [
    'a.xml',
    '<r><p>a</p><p/></r>',
    '.r |= (.p[1] = "b" | rename(.p; "q"))',
    '<r><q>a</q><q>b</q></r>',
  ],
  ['a.yaml', '- !Ref x\n- x\n', '.[1] = .[0]', '- !Ref x\n- !Ref x\n'],
  [
    'a.yaml',
    '- !B &b # b\n  n: 2\n  k: 0x1\n- !A # a\n  n: 1\n  k: 0x2\n',
    'sort_by(.n) | map(.n *= 10)',
    '- !A # a\n  n: 10\n  k: 0x2\n- !B &b # b\n  n: 20\n  k: 0x1\n',
  ],
  [
    'a.yaml',
    'x:\n  z: 0\n# old\nold: !T # t\n  a: 1 # a\n  b: [2, 1]\n',
    '.x.new = (.old | .a = 5 | .b |= sort) | del(.old)',
    'x:\n  z: 0\n  # old\n  new: !T # t\n    a: 5 # a\n    b: [1, 2]\n',
  ],
  ['a.yaml', 'a: &a 1 # a\nb: *a\n', '{spec: .}', 'spec:\n  a: &a 1 # a\n  b: *a\n'],
  ['a.yaml', 'a: |+\n  x\n\nb: 1\n\nc: 2\n', 'del(.b)', 'a: |+\n  x\n\nc: 2\n'],
  ['a.yaml', 'a: |+\n  x\n\nb: 1\n\nc: 2\n', '{b, a, c}', 'b: 1\na: |+\n  x\n\nc: 2\n'],
  ['a.yaml', 'a: !!str\nb: [1]\n', '.b += [.a]', 'a: !!str\nb: [1, !!str ""]\n'],
  [
    'a.yaml',
    '%TAG !m! !my-\n---\n!m!a x\n---\nb: 1\n',
    '-s . + .[:1]',
    '%TAG !m! !my-\n---\n!m!a x\n---\nb: 1\n...\n%TAG !m! !my-\n---\n!m!a x\n',
  ],
  ['a.yaml', 'a: 1\n---\na: 2\n---\na: 3\n', '-s map(select(.a != 2))', 'a: 1\n---\na: 3\n'],
  [
    'a.toml',
    'a = 1\nd = 2020-01-01\n',
    '.a = 1.0 | .e = .d',
    'a = 1.0\nd = 2020-01-01\ne = 2020-01-01\n',
  ],
  ['a.toml', 'a = 1\n[t]\nb = 1\n', '{t, a}', 'a = 1\n[t]\nb = 1\n'],
  ['a.json', '{"k": [1, 2]}', '.k[1] = .k', '{"k": [1, [1, 2]]}'],
  ['a.json', '{"a": 1.50, "b": 1}', '.a += 0 | .b += 1', '{"a": 1.50, "b": 2}'],
  ['a.json', '{"a":1} {"a":2}', 'select(.a == 2) | .a = 3', '{"a":1} {"a":3}'],
  ['a.ini', '[s]\n; n\nn = 1\n', '.s.n |= tonumber + 1', '[s]\n; n\nn = 2\n'],
  ['a.md', '---\nn: 1 # n\n---\n# T\n', '.frontmatter.n += 1', '---\nn: 2 # n\n---\n# T\n'],
])('%s %j: %s', expectEdit);

describe('records', () => {
  test.each<Case>([
    [
      'a.jsonl',
      '{"a": 1.0, "b": 2}\r\n',
      '.c = {d: [.a]}',
      '{"a": 1.0, "b": 2, "c": {"d": [1.0]}}\r\n',
    ],
    ['a.jsonl', '{"a":1,"b":2,"a":3}\n', 'del(.a)', '{"b":2}\n'],
    ['a.jsonl', '{"a":1,"b":2,"a":3}\n', '.b = 0', '{"a":1,"b":0,"a":3}\n'],
    ['a.jsonl', '{"a":1,"b":2,"a":3}\n', 'rename(.a; "c")', '{"b":2,"c":3}\n'],
    ['a.jsonl', '1\n\n"x"\n', '[.]', '[1]\n\n["x"]\n'],
    ['a.jsonl', '{"n":2}\n{"n": 1}\n', '-s sort_by(.n)', '{"n": 1}\n{"n":2}\n'],
    ['a.csv', 'id,n\n"a",1.50\nb,2\n', 'select(.id == "b") | .n += 1', 'id,n\n"a",1.50\nb,3\n'],
    ['a.csv', 'id,n\n"a",1.50\nb,2\n', '{n, id, m: (.n * 2)}', 'n,id,m\n1.50,"a",3\n2,b,4\n'],
    ['a.csv', 'id,"n"\na,1\nb,2\n', 'rename(.n; "m")', 'id,"m"\na,1\nb,2\n'],
    ['a.csv', 'id,n,x\na,1,p\nb\nc,3,q\n', 'del(.n)', 'id,x\na,p\nb\nc,q\n'],
    ['a.csv', 'id,n,x\na,1,p\nb\nc,3,q\n', '.x = "r"', 'id,n,x\na,1,r\nb,,r\nc,3,r\n'],
    ['a.csv', 'id;n\na;1,5\nb;2,25\n', '.n *= 3', 'id;n\na;4,5\nb;6,75\n'],
    ['a.csv', 'id,f\na,=A1\n', '.id = "=B1" | .g = .f', "id,f,g\n'=B1,=A1,=A1\n"],
    ['a.csv', 'id,n\na,1\n', '.id = null | .n = null', 'id,n\n"",\n'],
    ['a.csv', 'id,n\na,1\n', '.n = "1"', 'id,n\na,1\n'],
    [
      'a.csv',
      'id,n\n"b",10\na,9.0\nc,1\n',
      '-s map(select(.n > 1)) | sort_by(.n)',
      'id,n\na,9.0\n"b",10\n',
    ],
    ['a.csv', 'id,n\n"b",10\na,9\n', '-s sort_by(.n) | map(.n += 1)', 'id,n\na,10\n"b",11\n'],
  ])('%s %j: %s', expectEdit);

  test.each([
    ['map(.x = 1) + [{id: 3, n: "c", x: 2}]', 'id,n,x\n1,a,1\n2,b,1\n3,c,2\n'],
    ['map(.x = 1) | .[1:]', 'id,n,x\n2,b,1\n'],
    ['map(del(.n)) + [{id: 3}]', 'id\n1\n2\n3\n'],
    ['map(rename(.n; "m")) + [{id: 3, m: "c"}]', 'id,m\n1,a\n2,b\n3,c\n'],
    ['[{x: 0, id: 0, n: "z"}] + map({x: 1} + .)', 'x,id,n\n0,0,z\n1,1,a\n1,2,b\n'],
    ['map({n, id}) | reverse', 'n,id\nb,2\na,1\n'],
    ['[{z: 1}]', 'z\n1\n'],
  ])('%s changes rows and columns together', (program, expected) =>
    expectEdit('a.csv', 'id,n\n1,a\n2,b\n', `-s ${program}`, expected),
  );

  test('a patch adds a column and a row', async () => {
    const patch = JSON.stringify([
      { op: 'add', path: '/0/x', value: 'p' },
      { op: 'add', path: '/-', value: { id: '2', n: 'b', x: 'q' } },
    ]);
    const source = await openText('a.csv', 'id,n\n1,a\n');
    expect(await applyEdit(source, { patch })).toBe('id,n,x\n1,a,p\n2,b,q\n');
  });

  test.each([
    ['select(.n == 1) | .x = 1', /all rows at once/],
    ['.n = [1]', /cell value/],
    ['.n', /must be an object/],
    ['.n, .id', /several outputs/],
  ])('a table rejects %s', async (program, message) => {
    await expect(applyProgram('a.csv', 'id,n\na,1\nb,2\n', program)).rejects.toThrow(message);
  });

  const records = Array.from({ length: 600 }, (_, id) => ({
    ...(id % 7 > 0 && { tag: `t${id}` }),
    id,
    user: { name: 'é'.repeat(id % 3), roles: [id, 1] },
  }));
  const lines = records.map((record) => JSON.stringify(record));
  lines[500] = '{"tag":"a","id":500,"user":{},"tag":"b"}';
  lines[550] = JSON.stringify({ id: 550, user: { name: 'x'.repeat(300_000) }, tag: 'large' });

  test.each([
    '.id += 1',
    '.user.name += "x"',
    '.user.name |= (select(length > 0) | length)',
    '.tag //= "none"',
    '.id += .id',
    '.id |= if . % 2 == 0 then . + 0 else tostring end',
    '.tag = "é\\n"',
    'del(.tag) | .next = .id + 1',
    '.label = .tag | del(.tag)',
    '.user.name += "x" | .tag //= "none"',
    'select(.id % 9 > 0) | if .id % 2 == 0 then del(.user.roles) else .user = .id end',
    'del(.id, .user, .tag)',
  ])('%s gives the same text on the used members as on whole records', async (program) => {
    const text = `${lines.join('\n')}\n`;
    // A definition turns off the analysis of the members that a program uses.
    const expected = await applyProgram('a.jsonl', text, `def unused: .; ${program}`);
    expect((await applyProgram('a.jsonl', text, program)).split('\n')).toEqual(
      expected.split('\n'),
    );
    const slurped = await applyProgram('a.jsonl', text, `map((${program}) // .)`, { slurp: true });
    const parseLines = (json: string): unknown[] =>
      json
        .trimEnd()
        .split('\n')
        .map((line) => JSON.parse(line));
    expect(parseLines(expected)).toEqual(parseLines(slurped));
  });
});

test('a patch that changes and moves the same nodes keeps their text, in one pass for all', async () => {
  const keys = Array.from({ length: 300 }, (_, index) => `k${index}`);
  const before = `to:\n  z: 0\n${keys.map((key) => `${key}: !T # ${key}\n  n: 0x1\n  m: 0x2\n`).join('')}`;
  const patch = keys.flatMap((key) => [
    { op: 'replace', path: `/${key}/n`, value: 5 },
    { op: 'move', from: `/${key}`, path: `/to/${key}` },
    { op: 'add', path: `/to/${key}/o`, value: 6 },
    { op: 'test', path: `/to/${key}`, value: { n: 5, m: 2, o: 6 } },
  ]);
  expect(await applyEdit(await openText('a.yaml', before), { patch: JSON.stringify(patch) })).toBe(
    `to:\n  z: 0\n${keys.map((key) => `  ${key}: !T # ${key}\n    n: 5\n    m: 0x2\n    o: 6\n`).join('')}`,
  );
});
