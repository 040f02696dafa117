import { describe, expect, test } from 'vitest';
import { expectOnlyFiles, runShell, runWithFault } from '../support/fault-injection.ts';
import { createRecordArray, createRecords } from '../support/record-fixtures.ts';
import { createSandbox } from '../support/sandbox.ts';

const createJsonLines = (count: number, tag: string) => `${createRecords(count, tag).join('\n')}\n`;
const createCsv = (count: number, tag: string) =>
  `id,tag,note\n${`1,${tag},${'z'.repeat(95)}\n`.repeat(count)}`;

// 270,000 records are enough for worker threads.
describe.each([
  ['a.json', 40_000, createRecordArray, '.items[]'],
  ['a.json', 270_000, createRecordArray, '.items[]'],
  ['a.jsonl', 270_000, createJsonLines, '.[]'],
  ['a.csv', 270_000, createCsv, '.[]'],
])('%s of %d records', (file, count, createContent, path) => {
  const [before, after] = ['a', 'b'].map((tag) => Buffer.from(createContent(count, tag)));
  const args = ['count', file, '--path', `${path} | select(.tag == "a")`];
  const fault = { call: 'readSync', callCount: 12, file } as const;

  test.each(['truncate', 'overwrite'])('reports a concurrent modification: %s', (action) => {
    const nextContent = action === 'overwrite' ? after : '';
    const sandbox = createSandbox({ [file]: before, [`${file}.next`]: nextContent });
    const { stdout, error } = runWithFault(sandbox, args, { ...fault, action });
    expect(stdout).toBe('');
    expect(error).toMatchObject({ code: 'changed', retryArgv: ['bifocal', ...args] });
    expectOnlyFiles(sandbox, file, `${file}.next`);
  });

  test('reads the opened file if a rename replaces it, and the new file on the next run', () => {
    const sandbox = createSandbox({ [file]: before, [`${file}.next`]: after });
    expect(runWithFault(sandbox, args, { ...fault, action: 'replace' }).json.count).toBe(count);
    expect(sandbox.run(args).json.count).toBe(0);
  });
});

test.each(['truncate', 'overwrite'])(
  'a modified log is an error, not an empty result: %s',
  (action) => {
    // 1 MiB is a multiple of the line length, so the truncated file is still valid JSON Lines.
    const createLog = (lastTag: string) =>
      `${'{"tag":"other"}\n'.repeat(300_000)}{"tag":"${lastTag}"}\n`;
    const sandbox = createSandbox({ 'a.jsonl': createLog('a'), 'a.jsonl.next': createLog('b') });
    const args = ['get', 'a.jsonl', '--lines', '--path', '.[] | select(.tag == "a")'];
    const result = runWithFault(sandbox, args, {
      call: 'readSync',
      callCount: 14,
      action,
      file: 'a.jsonl',
    });
    expect(result).toMatchObject({ status: 8, stdout: '', error: { code: 'changed' } });
  },
);

test('an overwrite during output is an error, and no new content is printed', () => {
  const sandbox = createSandbox({
    'a.json': createRecordArray(40_000),
    'a.json.next': createRecordArray(40_000, 'b'),
  });
  const consumerCommand = '(head -c 100; cat a.json.next 1<> a.json; cat)';
  const { stdout, stderr } = runShell(sandbox, `bifocal get a.json --compact | ${consumerCommand}`);
  expect(JSON.parse(stderr).error.code).toBe('changed');
  expect(stdout.includes('"tag":"b"')).toBe(false);
});

test.each(['overwrite', 'replace'])('an edit does not revert a concurrent change: %s', (action) => {
  const sandbox = createSandbox({ 'a.json': '{"a": 1}', 'a.json.next': '{"a": 1, "b": 2}' });
  const args = ['set', 'a.json', '--path', '.a', '--value', '3'];
  const { error } = runWithFault(sandbox, args, {
    call: 'fsyncSync',
    callCount: 1,
    action,
    file: 'a.json',
  });
  expect(error.kind).toBe('conflict');
  expect(sandbox.read('a.json')).toBe('{"a": 1, "b": 2}');
});

test('an edit does not recreate a deleted file', () => {
  const sandbox = createSandbox({ 'a.json': '{"a": 1}' });
  const fault = { call: 'fsyncSync', callCount: 1, action: 'remove', file: 'a.json' } as const;
  expect(runWithFault(sandbox, ['delete', 'a.json', '--path', '.a'], fault).error.kind).toBe(
    'conflict',
  );
  expectOnlyFiles(sandbox);
});
