/** Asserts the exact output text of each type of edit. */
import { describe, expect, test } from 'vitest';
import { applyEdit, openText, type TestEditRequest } from './in-memory-edit.ts';

type EditCase = [before: string, request: TestEditRequest, after: string | RegExp];

const setValue = (path: string, value: unknown): TestEditRequest => ({
  path,
  value: JSON.stringify(value),
});
const createValue = (path: string, value: unknown): TestEditRequest => ({
  ...setValue(path, value),
  create: true,
});
const appendValue = (path: string, value: unknown): TestEditRequest => ({
  ...setValue(path, value),
  append: true,
});
const deleteValue = (path: string): TestEditRequest => ({ path });
const createPatch = (...operations: object[]): TestEditRequest => ({
  patch: JSON.stringify(operations),
});
const prependValue = (path: string, value: unknown): TestEditRequest =>
  createPatch({ op: 'add', path: `${path}/0`, value });

const MANY_ROWS = Array.from({ length: 500 }, (_, row) => `r${row},${row}\n`).join('');

/** A RegExp in place of the output text matches the message of the expected error. */
const CASES: Record<string, EditCase[]> = {
  json: [
    ['{"a":1}', createValue('.b', [1, { c: 2 }]), '{"a":1,"b":[1,{"c":2}]}'],
    ['{"a": 2.50}', { path: '.a', value: '9007199254740993' }, '{"a": 9007199254740993}'],
    ['{"a": "\\u0041"}', setValue('.a', 'A'), '{"a": "\\u0041"}'],
    ['{\r\n  "a": 1\r\n}', setValue('.a', { b: 1 }), '{\r\n  "a": {\r\n    "b": 1\r\n  }\r\n}'],
    ['{\n  "a": [1, 2]\n}', setValue('.a', [3, 4]), '{\n  "a": [3, 4]\n}'],
    ['{\n  "a": []\n}', appendValue('.a', 1), '{\n  "a": [\n    1\n  ]\n}'],
    ['[\n  1 // one\n]', appendValue('.', 2), '[\n  1, // one\n  2\n]'],
    ['[\n  1, // one\n]', appendValue('.', 2), '[\n  1, // one\n  2,\n]'],
    ['[\n  // none\n]', appendValue('.', 2), '[\n  // none\n  2\n]'],
    [
      '[\n  1, // one\n  // two:\n  2 // two\n]',
      deleteValue('.[1]'),
      '[\n  1 // one\n  // two:\n]',
    ],
    ['[1 /* , */, 2, 3]', deleteValue('.[1:]'), '[1 /* , */]'],
    ['[ 1\n, 2\n, 3\n]', deleteValue('.[0]'), '[\n 2\n, 3\n]'],
    ['{"a": 1, "b": 2, "a": 3}', deleteValue('.a'), '{"b": 2}'],
    ['[{"a": 1}, {}]', createValue('.[].a', 0), '[{"a": 0}, {"a": 0}]'],
    [
      '[{"k": 1}, {"k": 2}]',
      createValue('.[] | select(.k == 2) | .x.y', 0),
      '[{"k": 1}, {"k": 2, "x": {"y": 0}}]',
    ],
    ['{"a": {"a": 1}}', deleteValue('..|.a'), '{}'],
    ['1 2 3', deleteValue('.[1]'), '1 3'],
    ['1 2', deleteValue('.[1]'), /would not read back/],
    ['[1]', deleteValue('.'), /whole document/],
    ['{"a": 1}', appendValue('.a', 2), /is a number/],
    ['[2]', prependValue('', 1), '[1, 2]'],
    [
      '{"a": [1, 2], "b": 0}',
      createPatch(
        { op: 'replace', path: '/b', value: 5 },
        { op: 'test', path: '/b', value: 5 },
        { op: 'move', from: '/a/0', path: '/a/-' },
        { op: 'copy', from: '/a', path: '/c~1d' },
        { op: 'remove', path: '/b' },
      ),
      '{"a": [2, 1], "c/d": [2, 1]}',
    ],
  ],
  jsonl: [
    ['{"a":1}\r\n{"a":2}', appendValue('.', { a: [3] }), '{"a":1}\r\n{"a":2}\r\n{"a":[3]}'],
    ['1\n2\n3', deleteValue('.[1:]'), '1'],
    ['1\n', deleteValue('.[0]'), ''],
    ['', appendValue('.', 1), '1\n'],
  ],
  json5: [
    [
      "{a: 'x', /* c */ b: 0x10,}",
      createValue('.c', "it's"),
      "{a: 'x', /* c */ b: 0x10, c: 'it\\'s',}",
    ],
  ],
  yaml: [
    ["a: 'x' # c\n", setValue('.a', "it's"), "a: 'it''s' # c\n"],
    ['a: x\n', setValue('.a', 'no'), 'a: "no"\n'],
    ['a: yes\n', setValue('.a', 'no'), 'a: no\n'],
    ['a: 1\n', { path: '.a', value: '1e-4' }, 'a: 1.0e-4\n'],
    ['a: 1e-4\n', { path: '.a', value: '1e-4' }, 'a: 1e-4\n'],
    ['a: # c\nb: 1\n', setValue('.a', 1), 'a: 1 # c\nb: 1\n'],
    ['a:\nb: 1\n', appendValue('.a', 1), 'a:\n  - 1\nb: 1\n'],
    ['a: 1 # c\nl:\n- x\n', setValue('.a', { b: [1] }), 'a: # c\n  b:\n  - 1\nl:\n- x\n'],
    ['a: # c\n  b: 1\nz: 1\n', setValue('.a', 2), 'a: 2 # c\nz: 1\n'],
    ['a: | # c\n    x\nb: 1\n', setValue('.a', 'y\nz'), 'a: |- # c\n    y\n    z\nb: 1\n'],
    ['a: >\n  x\nb: 1\n', setValue('.a', 3), 'a: 3\nb: 1\n'],
    ['a: x\n  # c\n', setValue('.a', 'y\nz'), 'a: "y\\nz"\n  # c\n'],
    ['a: |+\n  x\n\n', createValue('.b', 1), 'a: |+\n  x\n\nb: 1\n'],
    ['a: |\n  x\n   \n', createValue('.b', 1), 'a: |\n  x\n   \nb: 1\n'],
    ['a: {} # c\n', createValue('.a.b', 1), 'a: # c\n  b: 1\n'],
    ['a: [x, y]\n', appendValue('.a', 'p, q'), 'a: [x, y, "p, q"]\n'],
    ['a: !!str 1\nb: !Ref x\n', setValue('.[]', 2), 'a: 2\nb: 2\n'],
    ['a: !Ref x\n', setValue('.a', 'z'), 'a: !Ref z\n'],
    ['- a: 1\n  b: 2\n', deleteValue('.[0].a'), '- b: 2\n'],
    ['- - 2\n', prependValue('/0', { a: 1, b: 2 }), '- - a: 1\n    b: 2\n  - 2\n'],
    ['a:\n  # c\n  b: 1\n', deleteValue('.a.b'), 'a: {}\n  # c\n'],
    ['a:\n  b: 1', deleteValue('.a.b'), 'a: {}'],
    ['a: &x 1\nb: *x\n', setValue('.b', 2), 'a: &x 1\nb: 2\n'],
    ['a: &x\n  k: 1\nb: *x\n', createValue('.b.j', 2), 'a: &x\n  k: 1\n  j: 2\nb: *x\n'],
    ['a: &x {k: 1}\nb: {<<: *x, j: 1}\n', deleteValue('.b.j'), 'a: &x {k: 1}\nb: {<<: *x}\n'],
    ['a: &x {k: 1}\nb:\n  <<: *x\n  k: 2\n', deleteValue('.b.k'), 'a: &x {k: 1}\nb:\n  <<: *x\n'],
    [
      'a: &x\n  k: 1 # c\nb:\n  <<: *x\nc: *x\n',
      deleteValue('.a'),
      'b:\n  <<: &x\n    k: 1 # c\nc: *x\n',
    ],
    ['a: &x\n  k: 1\nb:\n  <<: *x\n', setValue('.a', 0), 'a: 0\nb:\n  <<: &x\n    k: 1\n'],
    [
      'a: &x\n  k: 1\n  j: 2\nb:\n  <<: *x\n  i: 3\n',
      deleteValue('.b[]'),
      'a: &x {}\nb:\n  <<: *x\n',
    ],
    [
      'a: &x {k: 1, j: 2, i: 3}\nb: {<<: *x}\n',
      deleteValue('.b[] | select(. > 1)'),
      'a: &x {k: 1}\nb: {<<: *x}\n',
    ],
    ['a: &x\n  k: 1\nb: *x\nc: {<<: *x}\n', deleteValue('.[].k'), 'a: &x {}\nb: *x\nc: {<<: *x}\n'],
    ['# top\na: 1\n---\nb: 2\n---\nc: 3\n', deleteValue('.[1]'), '# top\na: 1\n---\nc: 3\n'],
    ['a: 1\n---\nb: 2\n', deleteValue('.[1]'), 'a: 1\n'],
    ['a: 1\n---\nb: 2\n', appendValue('.', { c: 3 }), 'a: 1\n---\nb: 2\n---\nc: 3\n'],
    ['# only\n', createValue('.a.b', 1), '# only\na:\n  b: 1\n'],
    ['', createValue('.a', 1), 'a: 1\n'],
  ],
  toml: [
    ["a = 'x' # c\n", setValue('.a', 'y'), "a = 'y' # c\n"],
    ['a = 2024-01-01\n', setValue('.a', '2025-02-03'), 'a = 2025-02-03\n'],
    ['a = 1\n', setValue('.a', null), /no null/],
    ['a = 1\n', { path: '.a', value: '-9223372036854775808' }, 'a = -9223372036854775808\n'],
    ['a = 1\n', { path: '.a', value: '9223372036854775808' }, /64 bits/],
    ['a.b = 1\nc = 2\n', createValue('.a.d', 3), 'a.b = 1\na.d = 3\nc = 2\n'],
    ['a.b = 1\n', deleteValue('.a.b'), 'a = {}\n'],
    ['a = { b.c = 1, d = 2 }\n', deleteValue('.a.b'), 'a = { d = 2 }\n'],
    [
      '[d]\nx = "1"\n\n[e]\n',
      createValue('.d.y', { v: '2' }),
      '[d]\nx = "1"\ny = { v = "2" }\n\n[e]\n',
    ],
    ['[d]\nx = 1\n', createValue('.e.y', 2), '[d]\nx = 1\n\n[e]\ny = 2\n'],
    ['# top\n\n# d\n[d]\n', createValue('.x', 1), '# top\n\nx = 1\n\n# d\n[d]\n'],
    ['[a.b]\n', createValue('.a.x', 1), '[a]\nx = 1\n\n[a.b]\n'],
    ['[a] # c\nx = 1\n\n[b]\n', setValue('.a', { y: 2 }), '[a] # c\ny = 2\n\n[b]\n'],
    ['[a]\nx = 1\n\n[b]\n\n[a.c]\n', deleteValue('.a'), '[b]\n'],
    [
      '[[p]]\nx = 1\n[p.q]\n\n[z]\n',
      appendValue('.p', { x: 2 }),
      '[[p]]\nx = 1\n[p.q]\n\n[[p]]\nx = 2\n\n[z]\n',
    ],
    ['[[p]]\nx = 1\n', prependValue('/p', { x: 0 }), '[[p]]\nx = 0\n\n[[p]]\nx = 1\n'],
    ['[[p]]\nx = 1\n', deleteValue('.p[0]'), 'p = []\n'],
    ['[[p]]\n', appendValue('.p', 1), /only tables/],
    ['a = [\n    "x",\n]\n', setValue('.a', ['y', 'z']), 'a = [\n    "y",\n    "z",\n]\n'],
    ['# c\na = 1\n[t]\n', setValue('.', { b: 2 }), '# c\nb = 2\n'],
  ],
  ini: [
    ['[s]\na = "x" ; c\n', setValue('.s.a', 5), '[s]\na = "5" ; c\n'],
    ['[s]\na =\n', setValue('.s.a', 'x ; y'), '[s]\na = "x ; y"\n'],
    ['[s]\na=1\n\n[t]\n', createValue('.s.b', 2), '[s]\na=1\nb=2\n\n[t]\n'],
    [
      '[core]\n\ta = 1\n',
      createValue('.remote.up.url', 'x#y'),
      '[core]\n\ta = 1\n\n[remote "up"]\n\turl = "x#y"\n',
    ],
    ['[options]\nr =\n    a\n', setValue('.options.r', '\nb\nc'), '[options]\nr =\n    b\n    c\n'],
    ['[options]\nr =\n    a\n', setValue('.options.r', '# b'), '[options]\nr = # b\n'],
    ['[s]\na = 1\n\n[t]\nb = 1\n\n[s]\nc = 1\n', deleteValue('.s'), '[t]\nb = 1\n'],
    ['[t]\n\n[s] ; c\na = 1\n\n[u]\n', setValue('.s', { b: 2 }), '[t]\n\n[s] ; c\nb = 2\n\n[u]\n'],
    ['a[] = 1\n', appendValue('.a', 2), 'a[] = 1\na[] = 2\n'],
    ['[s]\n', createValue('.s."a=b"', 1), /does not allow the key/],
  ],
  env: [
    ['export A=1 # c\n', createValue('.B', 'two words'), "export A=1 # c\nexport B='two words'\n"],
    ['A="x"\n', setValue('.A', '$(rm x)'), "A='$(rm x)'\n"],
    ['A="$HOME/x"\n', setValue('.A', '$HOME/y'), "A='$HOME/y'\n"],
    ['A= # c\n', setValue('.A', 8080), 'A=8080 # c\n'],
    ['A="x\ny"\nB=1\n', deleteValue('.A'), 'B=1\n'],
    ['A=1\n', setValue('.A', [1]), /only text/],
  ],
  properties: [
    ['a.b : x \\\n  y\n', setValue('."a.b"', ' é\\'), 'a.b : \\ \\u00e9\\\\\n'],
    ['a = 1', createValue('."k y"', 2), 'a = 1\nk\\ y = 2'],
  ],
  xml: [
    ["<a b='1'/>", setValue('.a."@b"', "<'"), "<a b='&lt;&apos;'/>"],
    ['<a><b/></a>', setValue('.a.b', 5), '<a><b>5</b></a>'],
    ['<a><![CDATA[x]]></a>', setValue('.a', '<y>'), '<a><![CDATA[<y>]]></a>'],
    [
      '<a>\n\t<b>1</b> <!-- c -->\n</a>',
      appendValue('.a.b', { c: 2 }),
      '<a>\n\t<b>1</b> <!-- c -->\n\t<b>\n\t\t<c>2</c>\n\t</b>\n</a>',
    ],
    ['<a>\n  <b>1</b>\n  <b>2</b>\n</a>', deleteValue('.a.b[0]'), '<a>\n  <b>2</b>\n</a>'],
    ['<a>\n  <b>1</b>\n</a>', deleteValue('.a.b'), '<a></a>'],
    ['<a>\n  <b/>\n</a>', createValue('.a.b.c', 1), '<a>\n  <b>\n    <c>1</c>\n  </b>\n</a>'],
    ['<a>x<!-- c --></a>', createValue('.a."@id"', 1), '<a id="1">x<!-- c --></a>'],
    ['<a>x <b>y</b> z</a>', deleteValue('.a."#content"[1]'), '<a>x  z</a>'],
    [
      '<?xml version="1.0" encoding="ISO-8859-1"?><a/>',
      setValue('.a', 'é'),
      '<?xml version="1.0" encoding="ISO-8859-1"?><a>&#233;</a>',
    ],
    ['<a/>', setValue('.a', '\0'), /XML/],
  ],
  csv: [
    ['a;b\r\n"x";1\r\n', appendValue('.', { b: 2, a: 'y' }), 'a;b\r\n"x";1\r\n"y";2\r\n'],
    ['a,b\nx,1\n', setValue('.[0].a', 'p,"q"'), 'a,b\n"p,""q""",1\n'],
    ['a,b\nx,1\n', setValue('.[0].a', '=1+1'), "a,b\n'=1+1,1\n"],
    ['a,b\nx,1\n', { ...setValue('.[0].a', '=1+1'), verbatim: true }, 'a,b\n=1+1,1\n'],
    ['a,b\nx,\n', setValue('.[0].a', ''), 'a,b\n"",\n'],
    ['a,b', appendValue('.', { a: 'x' }), 'a,b\nx,'],
    ['a,b\nx,1\ny,2', deleteValue('.[1]'), 'a,b\nx,1'],
    ['"a,z",b\nx,1\ny,2\n', deleteValue('.[]."a,z"'), 'b\n1\n2\n'],
    ['a,b\nx,1\ny\n', createValue('.[].c', 0), 'a,b,c\nx,1,0\ny,,0\n'],
    ['a,b\nx,1\ny,2\n', deleteValue('.[0].a'), /all rows/],
    ['a,b\nx,1\n', setValue('.', [{ a: 'y', b: 2 }]), 'a,b\ny,2\n'],
    [`a,b\n${MANY_ROWS}`, setValue('.[300].b', 'x'), `a,b\n${MANY_ROWS.replace(',300\n', ',x\n')}`],
    [`a,b\n${MANY_ROWS}`, deleteValue('.[300]'), `a,b\n${MANY_ROWS.replace('r300,300\n', '')}`],
  ],
  md: [
    [
      '---\na: 1 # c\n---\n# T\n',
      createValue('.frontmatter.b', [1]),
      '---\na: 1 # c\nb:\n  - 1\n---\n# T\n',
    ],
    ['+++\na = 1\n+++\n# T\n', createValue('.frontmatter.b', 2), '+++\na = 1\nb = 2\n+++\n# T\n'],
    ['---\na: &x 1\nb: *x\n---\n', deleteValue('.frontmatter.a'), '---\nb: &x 1\n---\n'],
    ['---\n---\n', createValue('.frontmatter.b', 2), '---\nb: 2\n---\n'],
    ['# T\n', createValue('.frontmatter.a', 1), '---\na: 1\n---\n# T\n'],
    ['---\na: 1\n---\n# T\n', deleteValue('.frontmatter'), '# T\n'],
    ['# T\ntext\n', setValue('.T.content[0]', 'x'), /front matter/],
  ],
};

describe.each(Object.keys(CASES))('%s', (extension) => {
  test.each(CASES[extension])('%j %j', async (before, request, after) => {
    const edited = applyEdit(await openText(`file.${extension}`, before), request);
    if (typeof after === 'string') expect(await edited).toBe(after);
    else
      await expect(edited).rejects.toMatchObject({
        code: 'refused',
        message: expect.stringMatching(after),
      });
  });
});

describe('an edit with more matches than the batch size', () => {
  const rows = Array.from({ length: 5000 }, (_, id) => ({ id: `${id}`, odd: `${id % 2}` }));
  const SERIALIZERS: Record<string, (items: object[]) => string> = {
    json: (items) => JSON.stringify(items, null, 1),
    jsonl: (items) => items.map((item) => JSON.stringify(item)).join('\n'),
    csv: (items) => [Object.keys(items[0]), ...items.map(Object.values)].join('\n'),
  };

  test.each(Object.keys(SERIALIZERS))('%s', async (extension) => {
    const serializeRows = SERIALIZERS[extension];
    const source = await openText(`file.${extension}`, serializeRows(rows));
    const cases: Array<[TestEditRequest, object[]]> = [
      [setValue('.[].odd', 'x'), rows.map((row) => ({ ...row, odd: 'x' }))],
      [createValue('.[].k', 'x'), rows.map((row) => ({ ...row, k: 'x' }))],
      [deleteValue('.[].id'), rows.map(({ odd }) => ({ odd }))],
      [deleteValue('.[] | select(.odd == "1")'), rows.filter(({ odd }) => odd === '0')],
      [deleteValue('.[1:]'), rows.slice(0, 1)],
    ];
    for (const [request, items] of cases) {
      expect((await applyEdit(source, request)) === serializeRows(items), request.path).toBe(true);
    }
  });
});
