import fs from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { formatPath, type Path } from '../../../src/engine/cursor/path.ts';
import { findMatches } from '../../../src/query/find/find.ts';
import { openTextSource } from '../../support/in-memory-query.ts';
import { createSandbox } from '../../support/sandbox.ts';

function* iterateRows(value: any, path: Path = []): Generator<[path: string, row: string]> {
  const key = path.at(-1);
  const isContainer = typeof value === 'object' && value !== null;
  const members = isContainer ? Object.entries(value) : [];
  const brackets = (Array.isArray(value) ? '[]' : '{}').slice(0, members.length > 0 ? 1 : 2);
  const valueText = isContainer ? brackets : typeof value === 'string' ? `"${value}"` : `${value}`;
  yield [formatPath(path), typeof key === 'string' ? `"${key}": ${valueText}` : valueText];
  for (const [name, member] of members) {
    yield* iterateRows(member, [...path, Array.isArray(value) ? Number(name) : name]);
  }
}

async function findPaths(text: string, pattern: string, options = {}): Promise<string[]> {
  const result = await findMatches(await openTextSource(text), pattern, { limit: 0, ...options });
  return result.matches.map((match) => match.path);
}

describe('pattern matching', () => {
  const text = String.raw`{"Name":"caf\u00e9","list":[10,"a\/b",{}],"say":"a \"name\"","n":NaN}`;
  test.each([
    ['name', {}, ['.Name', '.say']],
    ['Name', {}, ['.Name']],
    ['NAME', { ignoreCase: true }, ['.Name', '.say']],
    ['name', { caseSensitive: true }, ['.say']],
    ['\\Bame\\W', {}, ['.Name', '.say']],
    ['^name$', { keys: true }, ['.Name']],
    ['^café$', { values: true }, ['.Name']],
    ['^(10|list)$', { keys: true, values: true }, ['.list', '.list[0]']],
    ['\\"list\\"\\: \\[', {}, ['.list']],
    ['{}', {}, ['.list[2]']],
    ['a "name"', { fixed: true }, ['.say']],
    ['a.b', { fixed: true }, []],
    ['"NaN"', {}, ['.n']],
    ['a', { path: '.list' }, ['.list[1]']],
    ['1|b', { path: '.list[1:]' }, ['.list[1]']],
    ['10', { path: '..' }, ['.list[0]']],
  ])('%s %j', async (pattern, options, paths) => {
    expect(await findPaths(text, pattern, options)).toEqual(paths);
  });
});

describe('a large input', () => {
  const letters = [...'aAksS\u212aſéÉσςΣ𐐀𐐨/"\\\n: {]1'];
  const word = fc.string({ unit: fc.constantFrom(...letters), maxLength: 5 });
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      word,
      fc.constantFrom(1, 11, null, false),
      fc.array(tie('value'), { maxLength: 4 }),
      fc.dictionary(
        word.map((key) => `${key}k`),
        tie('value'),
        { maxKeys: 4 },
      ),
    ),
  }));

  test('the prefilter drops no match, regardless of escapes and block boundaries', async () => {
    const cases = fc.tuple(fc.array(value, { minLength: 3 }), fc.nat(), fc.nat(), fc.nat(300));
    await fc.assert(
      fc.asyncProperty(cases, async ([values, rowSeed, sliceSeed, shift]) => {
        const boundaryOffset = rowSeed % 3 === 0 ? 1024 * 1024 : 3 * 96 * 1024;
        // The oracle uses a short padding string, which is still longer than any literal.
        const shortPadding = '-'.repeat(16);
        const document = [shortPadding, ...values];
        let escapeCounter = sliceSeed;
        const shortText = JSON.stringify(document, null, rowSeed % 2).replace(
          /[Aké/ς\u{10400}]/gu,
          (character) =>
            escapeCounter++ % 3 > 0
              ? character
              : character.replace(
                  /[\s\S]/g,
                  (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
                ),
        );
        const text = shortText.replace(shortPadding, '-'.repeat(boundaryOffset - shift));
        const rows = [...iterateRows(document)];
        const row = [...rows[2 + (rowSeed % (rows.length - 2))][1]];
        const literal = row
          .slice(sliceSeed % row.length)
          .slice(0, 1 + (shift % 9))
          .join('')
          .toLowerCase();
        const escaped = literal.replace(/[\\{}[\]]/g, '\\$&');
        const pattern = [escaped, `(${escaped})+|11`, `(?:zz)?${escaped}.?`, `${escaped}|\\d`][
          sliceSeed % 4
        ];
        const expected = rows.filter(([, rowText]) => new RegExp(pattern, 'iu').test(rowText));
        expect(await findPaths(text, pattern)).toEqual(expected.map(([path]) => path));
      }),
      { seed: 1, numRuns: 120 },
    );
  });

  test('paginates sparse matches in nested containers', async () => {
    const records = Array.from({ length: 30_000 }, (_, id) => ({
      id,
      note: id % 9973 ? 'hay' : 'needle',
    }));
    const document = { a: { b: records }, c: [records, 'needle', records] };
    const listNeedlePaths = (arrayPath: string): string[] =>
      records.filter(({ note }) => note === 'needle').map(({ id }) => `${arrayPath}[${id}].note`);
    const expectedPaths = [
      ...listNeedlePaths('.a.b'),
      ...listNeedlePaths('.c[0]'),
      '.c[1]',
      ...listNeedlePaths('.c[2]'),
    ];
    const source = await openTextSource(JSON.stringify(document));
    for (const pattern of ['needle', '[n][e][e]']) {
      const page = await findMatches(source, pattern, { offset: 3, limit: 8 });
      expect(page).toMatchObject({ total: expectedPaths.length, truncated: true });
      expect(page.matches.map((match) => match.path)).toEqual(expectedPaths.slice(3, 11));
    }
  });

  test('in a very long string, anchors match only at the ends and a match can span windows', async () => {
    const source = await openTextSource(`["<${'x'.repeat(4_100_000)}y${'x'.repeat(3_000_000)}>"]`);
    const totals = [];
    for (const pattern of ['^x', 'x$', 'x(?![xy>])', '^<x', 'x>$', 'yx{500000}']) {
      totals.push((await findMatches(source, pattern, { values: true })).total);
    }
    expect(totals).toEqual([0, 0, 0, 1, 1, 1]);
  });
});

describe('the command', () => {
  test('reports a file that could not be searched', () => {
    const { run } = createSandbox({ 'a.json': '["x"]', 'b.jsonl': '"x"\n{\n', 'c.yaml': 'x: 1' });
    const { status, json } = run(['find', 'x', 'a.json', 'b.jsonl', 'missing.json', 'c.yaml']);
    expect(status).toBe(1);
    expect(json).toMatchObject({ searched: 2, unread: 2, complete: false, total: 2 });
    expect(json.matches.map((match: any) => match.file)).toEqual(['a.json', 'c.yaml']);
    expect(run(json.errors[0].retryArgv.slice(1)).json).toMatchObject({
      file: 'b.jsonl',
      total: 1,
    });
    const skipInvalidResult = run(['find', 'x', '.', '--skip-invalid']).json;
    expect(skipInvalidResult).toMatchObject({
      complete: false,
      skippedIn: [{ file: 'b.jsonl', lines: [2] }],
    });
  });

  test('paginates across files, and requires --path to exist in only one of them', () => {
    const { run } = createSandbox({
      'a.json': '{"k":[1,1]}',
      'b.json': '[1]',
      'c.toml': 'k = [1]',
    });
    const first = run(['find', '1', '.', '--path', '.k', '--limit', '2']).json;
    expect(first).toMatchObject({ complete: true, searched: 3, total: 3 });
    expect(run(first.nextArgv.slice(1)).json.matches).toMatchObject([{ file: 'c.toml' }]);
    expect(run(['find', '1', '.', '--path', '.nowhere']).status).toBe(4);
  });

  test('applies Git ignore rules, and follows no symlink out of the directory', () => {
    const sandbox = createSandbox({
      '.git/HEAD.json': '1',
      '.git/info/exclude': 'local.json',
      '.gitignore': '\ufeffbuild/\r\n*.tmp.json\r\n/app/top.json\r\n',
      'outside.json': '1',
      'build/kept.json': '1',
      'app/.gitignore': '!build/\n!keep.tmp.json',
      ...Object.fromEntries(
        [
          '.hidden/a.json',
          'build/b.json',
          'build/c.tmp.json',
          'keep.tmp.json',
          'local.json',
          'top.json',
          'x.png',
        ].map((name) => [`app/${name}`, '1']),
      ),
    });
    fs.symlinkSync('../outside.json', sandbox.resolvePath('app/out.json'));
    fs.symlinkSync('..', sandbox.resolvePath('app/loop'));
    fs.symlinkSync('missing', sandbox.resolvePath('app/broken.json'));
    fs.symlinkSync('build/b.json', sandbox.resolvePath('app/in.json'));
    const findFiles = (directory: string): string[] =>
      sandbox.run(['find', '1', directory]).json.matches.map((match: any) => match.file);
    expect(findFiles('app')).toEqual([
      'app/.hidden/a.json',
      'app/build/b.json',
      'app/in.json',
      'app/keep.tmp.json',
    ]);
    expect(findFiles('build/')).toEqual(['build/kept.json']);
  });

  test('an invalid pattern has a retry as a fixed string', () => {
    const { run } = createSandbox({ 'a.json': '["f(x"]' });
    const { status, error } = run(['find', 'f(', 'a.json']);
    expect(status).toBe(2);
    expect(run(error.retryArgv.slice(1)).json.total).toBe(1);
  });

  test('--timeout interrupts catastrophic backtracking', () => {
    const { run } = createSandbox({ 'a.json': `"${'a'.repeat(100)}"` });
    const { status, error } = run(['find', '(a+)+b', 'a.json', '--timeout', '0.3']);
    expect([status, error.code]).toEqual([6, 'TIMEOUT']);
  });
});
