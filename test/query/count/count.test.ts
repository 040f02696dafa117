import { expect, test } from 'vitest';
import { type CountOptions, countNodes } from '../../../src/query/count/count.ts';
import { captureRejection, openTextSource } from '../../support/in-memory-query.ts';

const MAX_GROUP_COUNT = 500_000;

async function formatGroups(text: string, options: CountOptions): Promise<string> {
  const result = await countNodes(await openTextSource(text), options);
  if (!('groups' in result)) throw new Error('Expected `groups` in the count result');
  return result.groups.map((group) => `${group.value}=${group.count}`).join(' ');
}

test('counts the children of a container or the matches of a selector', async () => {
  const source = await openTextSource('{"a": [1, 2, 3], "b": 4}');
  const counts = ['.', '.a', '.a[1:]', '..', '.a[] | select(. > 9)'].map((path) =>
    countNodes(source, { path }),
  );
  expect((await Promise.all(counts)).map((result) => result.count)).toEqual([2, 3, 2, 6, 0]);
  expect(await captureRejection(countNodes(source, { path: '.b' }))).toMatchObject({
    code: 'wrong_type',
  });
});

test.each([
  ['[100, 1e2, 100.0, 2.50, 2.5, 0, -0, 0.0, 0.0000001, 1e-7]', '.', '100=3 0=3 2.5=2 1e-7=2'],
  [
    '[9007199254740993, 9007199254740992, "1", 1]',
    '.',
    '9007199254740993=1 9007199254740992=1 1=1 1=1',
  ],
  ['["é", "\\u00e9", NaN, "NaN"]', '.', 'é=2 NaN=2'],
  ['[{"a":1,"b":[2]}, {"b":[2.0],"a":1}]', '.', '{"a":1,"b":[2]}=2'],
  ['[{"a":1}, {}, {"a":null}]', 'a', 'null=2 1=1'],
  ['[{"t":["x","y"]}, {"t":["y"]}]', '.t[]', 'y=2 x=1'],
  ['[{"n":1}, {"n":7}, {"n":9}]', '.n > 5', 'true=2 false=1'],
  ['[1, "a", 2]', 'type', 'number=2 string=1'],
])('%s by %s', async (text, by, expected) => {
  expect(await formatGroups(text, { by })).toBe(expected);
});

test('groups are paginated, and long values are truncated', async () => {
  const source = await openTextSource(JSON.stringify(['a', 'a', 'b'.repeat(300), 'c']));
  expect(await countNodes(source, { by: '.', offset: 1, limit: 1 })).toMatchObject({
    groups: [{ value: 'b'.repeat(200), truncated: true }],
    total: 3,
    truncated: true,
  });
});

test('a misspelled --by has a retry with the corrected field', async () => {
  const error = await captureRejection(formatGroups('[{"level": 1}]', { by: '.levl' }));
  expect(error).toMatchObject({ kind: 'not_found', retry: { with: { by: '.level' } } });
});

test('a group count above the limit is rejected', async () => {
  const source = await openTextSource(
    `[${Array.from({ length: MAX_GROUP_COUNT + 1 }, (_, index) => index)}]`,
  );
  expect(await countNodes(source, { path: '.[1:]', by: '.' })).toMatchObject({
    total: MAX_GROUP_COUNT,
  });
  expect(await captureRejection(countNodes(source, { by: '.' }))).toMatchObject({
    code: 'too_many_groups',
  });
});
