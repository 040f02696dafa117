import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { tryApplyDifferences } from '../../../src/edit/merge/apply-differences.ts';
import { parsePath } from '../../../src/engine/cursor/parse-path.ts';
import { type DiffChange, type DiffOptions, diff } from '../../../src/query/diff/diff-query.ts';
import { getOutputText, openTextSource } from '../../support/in-memory-query.ts';
import { createSandbox } from '../../support/sandbox.ts';

async function diffTexts(
  before: string,
  after: string,
  options: DiffOptions = {},
  names = ['a.json', 'b.json'],
): Promise<DiffChange[]> {
  const [first, second] = [
    await openTextSource(before, names[0]),
    await openTextSource(after, names[1]),
  ];
  return (await diff(first, second, { limit: 0, ...options })).changes;
}

async function summarizeDiff(...args: Parameters<typeof diffTexts>): Promise<string[]> {
  return (await diffTexts(...args)).map(({ op, path }) => `${op} ${path}`);
}

/**
 * Returns the parent container of the node at `path`, and its key or index. `rootWrapper` is `[root]`.
 */
function resolveParent(rootWrapper: any, path: string): [any, any] {
  const names = [0, ...parsePath(path)!.map(({ key, index }) => key?.text ?? index!)];
  return [names.slice(0, -1).reduce((value, name) => value[name], rootWrapper), names.at(-1)];
}

/**
 * Applies removals in reverse order, using paths in `before`; then the other changes in order,
 * using paths in `after`.
 */
function applyChanges(before: unknown, after: unknown, changes: DiffChange[]): unknown {
  const result = [structuredClone(before)];
  const removed = changes
    .filter(({ op }) => op === 'remove')
    .map(({ path }) => resolveParent(result, path));
  for (const [parent, name] of removed.reverse()) {
    if (Array.isArray(parent)) parent.splice(name, 1);
    else delete parent[name];
  }
  for (const { op, path } of changes.filter((change) => change.op !== 'remove')) {
    const [parent, name] = resolveParent(result, path);
    const value = resolveParent([after], path)[0][name];
    if (op === 'add' && Array.isArray(parent)) parent.splice(name, 0, value);
    else parent[name] = value;
  }
  return result[0];
}

describe('equal values', () => {
  test.each([
    ['[1.0, 1e2, -0, 0.10, 12345678901234567890]', '[1, 100, 0, 1e-1, 1.234567890123456789e19]'],
    ['{"\\u0061":"\\u00e9\\/", "b":NaN}', '{"b":"NaN","a":"é/"}'],
    ['[{"a":1,"a":2},{"a":2},0]', '[{"a":2},{"a":3,"a":2},0.0]'],
    [`"${'é\\n'.repeat(100_000)}"`, `"${'\\u00e9\\u000a'.repeat(100_000)}"`],
  ])('case %#', async (before, after) => {
    expect(await summarizeDiff(before, after)).toEqual([]);
  });
});

describe('changes', () => {
  const longText = 'x'.repeat(300_000);
  test.each([
    ['9007199254740993', '9007199254740992', ['replace .']],
    [
      '[1, true, null, []]',
      '["1", false, null, {}]',
      ['replace .[0]', 'replace .[1]', 'replace .[3]'],
    ],
    ['{"a":1,"b":2}', '{"c":3,"a":1}', ['remove .b', 'add .c']],
    ['[1,2,3]', '[0,1,2,3]', ['add .[0]']],
    ['[0,1,0,1]', '[0,0,0,1]', ['replace .[1]']],
    [
      '[{"id":1,"v":1},{"id":2,"v":2}]',
      '[{"id":0,"v":1},{"id":1,"v":5},{"id":2,"v":6}]',
      ['add .[0]', 'replace .[1].v', 'replace .[2].v'],
    ],
    [
      '[{"id":1,"v":1},{"id":2,"v":2}]',
      '[{"id":3,"v":3},{"id":2,"v":2.0}]',
      ['remove .[0]', 'add .[0]'],
    ],
    [
      '[{"name":"a","v":1},{"name":"z"}]',
      '[{"name":"b","v":1},{ "name":"z"}]',
      ['replace .[0].name'],
    ],
    ['[{"x":1,"y":1}]', '[{"x":9,"y":9},{"x":1,"y":2}]', ['add .[0]', 'replace .[1].y']],
    [
      `["${longText}a","${longText}"]`,
      `["${longText}b","${longText}c"]`,
      ['replace .[0]', 'replace .[1]'],
    ],
  ])('case %#', async (before, after, expected) => {
    expect(await summarizeDiff(before, after)).toEqual(expected);
  });

  test('the key option determines row identity', async () => {
    const args = ['part no,n\na,1\nb,2\n', 'part no,n\nb,1\n'] as const;
    const names = ['a.csv', 'b.csv'];
    expect(await summarizeDiff(...args, { key: 'part no' }, names)).toEqual([
      'remove .[0]',
      'replace .[0].n',
    ]);
  });

  test('JSON Lines is compared as an array of its records', async () => {
    expect(await summarizeDiff('[1]', '[1]', {}, ['a.jsonl', 'b.json'])).toEqual(['replace .[0]']);
  });

  test('a YAML tag is part of the value', async () => {
    const names = ['a.yaml', 'b.yaml'];
    expect(await summarizeDiff('- !Ref x\n- !A y', '- !Sub x\n- !A y', {}, names)).toEqual([
      'replace .[0]',
    ]);
  });

  test('the matches of a selector are compared as items', async () => {
    const [before, after] = [
      '[{"k":1,"t":1},{"k":2,"t":2}]',
      '[{"k":0,"t":3},{"k":1,"t":4},{"k":2,"t":5}]',
    ];
    expect(await summarizeDiff(before, after, { path: '.[].k' })).toEqual(['add .[0].k']);
  });

  test.each([
    ['[', ']'],
    ['[0,', ',1]'],
    ['{"a":', '}'],
  ])('at 10,000 levels of %s', async (open, close) => {
    const [before, after] = [1, 2].map((leaf) => open.repeat(9999) + leaf + close.repeat(9999));
    expect(await diffTexts(before, after)).toMatchObject([
      { before: { value: 1 }, after: { value: 2 } },
    ]);
  });
});

describe('the key option ignores order', () => {
  test('with repeated keys, nested lists and items without the key', async () => {
    const before =
      '[{"k":1,"v":1},{"k":1,"v":2},7,{"k":2,"v":[{"k":"a"},{"k":"b"}],"w":[1,2]},{"k":3}]';
    const after =
      '[{"k":4},{"k":2.0,"v":[{"k":"b"},{"k":"a"}],"w":[2,2]},{"k":1,"v":2},{"k":1,"v":3},7]';
    expect(await summarizeDiff(before, after, { key: 'k' })).toEqual([
      'replace .[3].v',
      'replace .[1].w[0]',
      'remove .[4]',
      'add .[0]',
    ]);
  });

  test('in a table of several blocks', async () => {
    const rowCount = 20_011;
    const createTable = (step: number): string =>
      `id,text\n${Array.from({ length: rowCount }, (_, row) => `k${(row * step) % rowCount},text\n`).join('')}`;
    const after = createTable(7919).replace('\nk5,text', '\nk5,new');
    expect(await diffTexts(createTable(1), after, { key: 'id' }, ['a.csv', 'b.csv'])).toMatchObject(
      [{ before: { path: '.[5].text', line: 7 }, after: { value: 'new' } }],
    );
  });
});

describe('annotations', () => {
  const names = ['a.xml', 'b.xml'];

  test('sibling order is found inside a long run of identical JSON', async () => {
    const createXml = (content: string): string => {
      const items = '<i><a>1</a><b/><a>2</a></i>'.repeat(6000);
      return `<r>${items}<i>${content}</i>${items}</r>`;
    };
    const [before, after] = ['<a>1</a><b/><a>2</a>', '<a>1</a><a>2</a><b/>'].map(createXml);
    expect(await diffTexts(before, after, {}, names)).toMatchObject([
      { path: '.r.i[6000]', before: { annotation: 'a, b, a' }, after: { annotation: 'a*2, b' } },
    ]);
  });

  test.each([
    ['<a/><b/>', '<a/><c/><b/>', ['add .r.c']],
    ['<a/><b/>', '<b/><a/><c/>', ['replace .r', 'add .r.c']],
    ['<a/><b/>', '<a/> <b/>', ['replace .r']],
  ])('%s and %s', async (before, after, expected) => {
    expect(await summarizeDiff(`<r>${before}</r>`, `<r>${after}</r>`, {}, names)).toEqual(expected);
  });

  test('are ignored between different formats', async () => {
    expect(await diffTexts('A=$H', '{"A":"$H"}', {}, ['a.env', 'b.json'])).toEqual([]);
  });
});

describe('applying the changes to the first value produces the second', () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(0, 1, 2, 'a', 'é\n', true, null),
      fc.array(tie('value'), { maxLength: 6 }),
      fc.array(fc.record({ id: fc.nat(6), v: tie('value') }), { maxLength: 4 }),
      fc.dictionary(fc.constantFrom('a', 'b', 'id', 'x y'), tie('value')),
    ),
  }));

  function mutateValue(original: any, getRandom: () => number): any {
    if (getRandom() < 0.08) return getRandom() < 0.5 ? 7 : [original];
    if (typeof original !== 'object' || original === null) return original;
    const members = Object.entries(original)
      .filter(() => getRandom() > 0.1)
      .map(([name, member]) => [name, mutateValue(member, getRandom)]);
    if (getRandom() < 0.3) members.splice(getRandom() * 3, 0, ['new', { id: 9 }]);
    if (getRandom() < 0.2) members.reverse();
    return Array.isArray(original)
      ? members.map(([, member]) => member)
      : Object.fromEntries(members);
  }

  function createRandomGenerator(seed: number): () => number {
    let state = seed + 1;
    return () => {
      state = (state * 48271) % 2147483647;
      return state / 2147483647;
    };
  }

  test('for small values', async () => {
    await fc.assert(
      fc.asyncProperty(value, value, fc.nat(1e9), async (before, other, seed) => {
        const after = seed % 4 === 0 ? other : mutateValue(before, createRandomGenerator(seed));
        const changes = await diffTexts(
          JSON.stringify(before),
          JSON.stringify(after, null, seed % 2),
        );
        expect(applyChanges(before, after, changes)).toEqual(after);
        expect(await diffTexts(JSON.stringify(before), JSON.stringify(before, null, 1))).toEqual(
          [],
        );
      }),
      { seed: 1, numRuns: 120 },
    );
  });

  test('as a JSON Patch, and with a key except for the order of items', async () => {
    await fc.assert(
      fc.asyncProperty(value, fc.nat(1e9), async (before, seed) => {
        const after = mutateValue(before, createRandomGenerator(seed));
        const source = await openTextSource(JSON.stringify(before));
        const target = await openTextSource(JSON.stringify(after));
        const key = seed % 2 === 0 && /[[]\{"id":/.test(JSON.stringify(after)) ? 'id' : undefined;
        const patched = await (await tryApplyDifferences(source, target, { key }))!.getSource();
        if (key) expect((await diff(patched, target, { key })).changes).toEqual([]);
        else expect(JSON.parse(await getOutputText(patched, {}))).toEqual(after);
      }),
      { seed: 1, numRuns: 120 },
    );
  });

  const itemFactories = {
    records: (index: number) => ({ id: index, text: `item ${index}` }),
    keyless: (index: number) => [index, 'some text'],
    repetitive: (index: number) => (index * index) % 7,
  };

  test.each(
    Object.entries(itemFactories).flatMap(([name, createItem]) =>
      [0, 1].map((indent) => [name, indent, createItem] as const),
    ),
  )('for long arrays of %s, indented by %d', async (name, indent, createItem) => {
    const before: unknown[] = Array.from({ length: 40_000 }, (_, index) => createItem(index));
    const insertedItems = Array.from({ length: 3000 }, (_, index) => createItem(100_000 + index));
    const after = before
      .toSpliced(39_000, 1)
      .toSpliced(20_000, 0, ...insertedItems)
      .toSpliced(9000, 70)
      .toSpliced(5, 0, createItem(1e6));
    const changes = await diffTexts(JSON.stringify(before), JSON.stringify(after, null, indent));
    expect(JSON.stringify(applyChanges(before, after, changes))).toBe(JSON.stringify(after));
    if (name !== 'repetitive') expect(changes).toHaveLength(3072);
  });
});

test('an insertion longer than the alignment window produces only additions', async () => {
  const createRange = (from: number, length: number): number[] =>
    Array.from({ length }, (_, index) => from + index);
  const before = await openTextSource(`[${createRange(0, 5000)}]`);
  const after = await openTextSource(
    `[${createRange(0, 100)},${createRange(1e6, 200_000)},${createRange(100, 4900)}]`,
  );
  expect(await diff(before, after, { limit: 1 })).toMatchObject({
    total: 200_000,
    changes: [{ op: 'add', path: '.[100]' }],
  });
  expect((await diff(after, before, { limit: 1 })).total).toBe(200_000);
});

test('large objects are compared regardless of key order', async () => {
  const members = Array.from({ length: 8000 }, (_, index) => `"key ${index}":{"n":${index}}`);
  const changedMembers = members.toSpliced(7, 2, '"key 7":{"n":0}', '"new":1').reverse();
  expect(await summarizeDiff(`{${members}}`, `{${changedMembers}}`)).toEqual([
    'replace ."key 7".n',
    'remove ."key 8"',
    'add .new',
  ]);
});

test('the command paginates, and exits with status 1 only with --exit-code', () => {
  const { run } = createSandbox({
    'a.json': '{"x":1,\n"y":[1]}',
    'b.yaml': 'y: [1, {z: 2}]\nx: 2\n',
  });
  const first = run(['diff', 'a.json', 'b.yaml', '--limit', '1']);
  expect([first.status, first.json.total]).toEqual([0, 2]);
  expect(run(first.json.nextArgv.slice(1)).json.changes).toMatchObject([
    { op: 'add', path: '.y[1]', before: null, after: { json: '{"z":2}' } },
  ]);
  expect(run(['diff', 'a.json', 'b.yaml', '--exit-code']).status).toBe(1);
  expect(run(['diff', 'a.json', '-', '--exit-code'], { input: '{"y":[1],"x":1}' }).status).toBe(0);
  expect(run(['diff', 'a.json', 'b.yaml', '--interactive']).stdout).toContain(
    '.x\n  - 1  a.json:1:2\n  + 2  b.yaml:2:1\n',
  );
});
