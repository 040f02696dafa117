import { describe, expect, test } from 'vitest';
import { formatPath } from '../../src/engine/cursor/path.ts';
import { SelectorMatcher } from '../../src/language/selector/selector-matcher.ts';
import { getOutline } from '../../src/query/outline.ts';
import { resolveTarget } from '../../src/query/resolve-target.ts';
import { partitionByCheckpoints } from '../../src/query/select/match-jobs.ts';
import { getLocation } from '../../src/query/where.ts';
import { captureRejection, getOutputText, openTextSource } from '../support/in-memory-query.ts';

const SHOP = `{"name": "Harbour", "none": [], "rows": [
  {"id": 1, "n": 2.50, "s": "b\\u00e9", "tags": ["x", "y"], "user": {"name": "Ann"}},
  {"id": 9007199254740993, "n": null, "s": "12", "tags": [], "odd key": true},
  {"id": 9007199254740992, "n": 1e2, "s": "", "tags": ["y", "y"], "user": null}
]}`;
const evaluateSelector = async (path: string, text = SHOP): Promise<string> =>
  getOutputText(await openTextSource(text), { path });

test.each([
  ['.rows[].n', '[2.50,null,1e2]'],
  ['rows[].user.name', '["Ann"]'],
  ['$.rows[*].user.name', '["Ann"]'],
  ['$..name', '["Harbour","Ann"]'],
  ['.rows[-2:].s', '["12",""]'],
  ['.rows[:1][] | .tags[]', '["x","y"]'],
  ['.rows[5:]', '[]'],
  ['.rows[].tags[7]', '[]'],
  ['.none[].anything', '[]'],
  ['.rows[].absent?', '[]'],
  ['.rows | .[0] | .id', '1'],
  ['.rows[0] | {id, who: .user.name}', '{"id":1,"who":"Ann"}'],
  [
    '.rows[1:2] | {"odd key", a: {b: .user.name, c: .tags | length}}',
    '[{"odd key":true,"a":{"b":null,"c":0}}]',
  ],
  ['.rows[] | select(.id == 9007199254740993).s', '["12"]'],
  ['.rows[] | select(.id > 9007199254740992).s', '["12"]'],
  ['.rows[] | select(.n == 100 or .n == 2.5).n', '[2.50,1e2]'],
  ['.rows[] | select(.n < 5).id', '[1]'],
  ['.rows[] | select(5 > .n).id', '[1]'],
  ['.rows[] | select(.n > .id).id', '[1]'],
  ['.rows[] | select(.s == "bé").id', '[1]'],
  ['.rows[] | select(.s | length == 2).s', '["b\\u00e9","12"]'],
  ['.rows[] | select(.s | test("^B"; "i")).id', '[1]'],
  ['.rows[] | select((.s | tonumber?) >= 0).s', '["12"]'],
  ['.rows[] | select(.tags[] == "y").n', '[2.50,1e2]'],
  ['.rows[] | select(.tags == []).s', '["12"]'],
  ['.rows[] | select(.user == {"name": "Ann"}).id', '[1]'],
  ['.rows[] | select(has("user") and (.user | not)).n', '[1e2]'],
  ['.rows[] | select(has("absent") and .absent > 1)', '[]'],
  ['.rows[] | select(.id == 1) | {"odd key"}', '[{"odd key":null}]'],
  ['.. | select(type == "boolean")', '[true]'],
])('%s', async (path, expected) => {
  expect(await evaluateSelector(path)).toBe(expected);
});

describe('errors', () => {
  test.each([
    ['.rows[].usr.name', '.rows[].user.name'],
    ['.rows[].user.nme', '.rows[].user.name'],
    ['.row[].id', '.rows[].id'],
    [
      '.rows[] | select(.id == 0 and .tagz[0] == "x")',
      '.rows[] | select(.id == 0 and .tags[0] == "x")',
    ],
    ['.rows[] | {id, tagz}', '.rows[] | {id, tags}'],
    ['.rows | select(.id == 1)', '.rows | .[] | select(.id == 1)'],
  ])('%s is not_found, with a retry that succeeds', async (path, correctedPath) => {
    const error = await captureRejection(evaluateSelector(path));
    expect(error).toMatchObject({
      kind: 'not_found',
      path,
      retry: { with: { path: correctedPath } },
    });
    await expect(evaluateSelector(correctedPath)).resolves.toMatch(/^\[/);
  });

  test.each([
    '.name[]',
    '.rows[].id[0]',
    '.. | .absent',
    '.rows[].usr.nme',
    '.row[].usr',
    '.rows[0].id+1',
  ])('%s is not_found, with no retry', async (path) => {
    const error = await captureRejection(evaluateSelector(path));
    expect([error.kind, error.retry]).toEqual(['not_found', undefined]);
  });

  test.each([
    ['.rows[] | select(.s > 5)', 'mixed_types', '.rows[0].s'],
    ['.rows[] | select(.id < "5")', 'mixed_types', '.rows[0].id'],
    ['.rows[] | {n: .s | tonumber}', 'wrong_type', '.rows[0].s'],
    ['.rows[] | select(.id | test("1"))', 'wrong_type', '.rows[0].id'],
  ])('the type error for %s reports the node', async (selector, code, path) => {
    expect(await captureRejection(evaluateSelector(selector))).toMatchObject({
      kind: 'usage',
      code,
      node: { path },
    });
  });

  test.each([
    ['.rows | map(.id)', '`query`'],
    ['.rows[] | .id, .n', '`query`'],
    ['.rows[] | select(.id + 1 > 2)', '`query`'],
    ['.rows[] | {id} | .id', '`query`'],
    ['.rows | length', '`count`'],
    ['.rows[] | select(.id = 1)', '=='],
    [".rows[] | select(.s == 'a')", 'double quotes'],
    ['.rows[] | select(.id > 1', 'expected ")", but found the end'],
    ['.rows[] | select(.s | test("("))', 'not a regular expression'],
    ['.rows[] | {t: .tags[]}', 'one value'],
    ['.rows[0:2][0]', 'slice'],
    [`select(${'('.repeat(5000)}`, 'more than 1000'],
  ])('an invalid selector is rejected (%#)', async (path, expectedText) => {
    const error = await captureRejection(evaluateSelector(path));
    expect(error).toMatchObject({ kind: 'usage', message: expect.stringContaining(expectedText) });
  });
});

test('arithmetic without spaces parses as a key, and the error refers to query', async () => {
  await expect(evaluateSelector('.rows[] | select(.id/2 > 1)')).rejects.toThrow('`query`');
});

test('outline and where paginate the matches', async () => {
  const source = await openTextSource(SHOP);
  const listPaths = ({ entries }: any): string[] => entries.map((entry: any) => entry.path);
  const whereResult = await getLocation(source, { path: '.rows[].n', offset: 1, limit: 1 });
  expect(whereResult).toMatchObject({ entries: [{ path: '.rows[1].n', line: 3 }], total: 3 });
  const fullOutline = await getOutline(source, { path: '.rows[].tags', depth: 1 });
  expect(fullOutline.total).toBe(7);
  for (let offset = 0; offset < 8; offset++) {
    const page = await getOutline(source, { path: '.rows[].tags', depth: 1, offset, limit: 2 });
    expect(listPaths(page)).toEqual(listPaths(fullOutline).slice(offset, offset + 2));
  }
});

test.each([
  '.[]',
  '..',
  '.. | .id?',
  '.. | .[]?',
  '.[][]',
  '.parts[].rows[100:-100].id',
  '.parts[] | select(.name != "1") | .rows[] | select(.id > 50) | .tags[]',
])('the byte ranges of %s contain each match once, in order', async (path) => {
  const rows = Array.from({ length: 2500 }, (_, id) => ({ id, tags: ['a'.repeat(id % 90)] }));
  const parts = [0, 1, 2].map((name) => ({ name: `${name}`, rows, text: 'x'.repeat(100_000) }));
  const source = await openTextSource(JSON.stringify({ parts, rows }, null, 1));
  const { plan } = await resolveTarget(source, { path });
  const matcher = new SelectorMatcher(source, plan);
  const collectMatches = (): string[] => {
    const matchedPaths: string[] = [];
    while (matcher.advanceWithoutPause()) matchedPaths.push(formatPath(matcher.cursor.getPath()));
    return matchedPaths;
  };
  const unpartitioned = collectMatches();
  const ranges = partitionByCheckpoints(source, plan, 1);
  const partitioned = ranges.flatMap((range) => {
    matcher.restart(range);
    return collectMatches();
  });
  expect(ranges.length).toBeGreaterThan(1);
  expect(unpartitioned.length).toBeGreaterThan(1);
  expect(partitioned.join()).toBe(unpartitioned.join());
});
