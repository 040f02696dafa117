import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { createRecords, SPOOLED_RECORD_COUNT } from '../support/record-fixtures.ts';
import { createSandbox } from '../support/sandbox.ts';

const RECORD_COUNT = 72_000;
/**
 * Each line is 128 bytes including its line ending, so a line starts exactly at each partition
 * boundary.
 */
const lines = Array.from({ length: RECORD_COUNT }, (_, id) =>
  `{"id":${id},"level":"${id % 1000 === 999 ? 'error' : 'info'}"}`.padEnd(127),
);
const errorRecords = Array.from({ length: RECORD_COUNT / 1000 }, (_, index) => ({
  id: index * 1000 + 999,
}));
const FILTER = '.[] | select(.level == "error") | {id}';

function createLog(changes: Record<number, string> = {}, lineEnding = '\n'): string {
  const changedLines = lines.slice();
  for (const [index, line] of Object.entries(changes))
    changedLines[Number(index)] = line.padEnd(127);
  return changedLines.join(lineEnding);
}

describe.each([
  ['one thread', '1e12'],
  ['worker threads', '0'],
])('a single-pass query without an index, on %s', (_, minParallelBytes) => {
  const env = { BIFOCAL_THREADS_FROM: minParallelBytes };

  test.each([
    ['no final line ending', () => createLog()],
    ['CRLF and a byte-order mark', () => `\ufeff${createLog({}, '\r\n')}\r\n`],
    ['CR alone', () => createLog({}, '\r')],
    ['many trailing blank lines', () => createLog() + '\n'.repeat(3_000_000)],
    [
      'a very long line',
      () => createLog({ 40000: `{"level":"info","text":"${'x'.repeat(2_000_000)}"}` }),
    ],
  ])('succeeds for a file with %s', (_, createContent) => {
    const { run } = createSandbox({ 'log.jsonl': createContent() });
    expect(run(['get', 'log.jsonl', '--no-cache', '--path', FILTER], { env }).json).toEqual(
      errorRecords,
    );
    expect(run(['count', 'log.jsonl', '--no-cache', '--by', '.level'], { env }).json).toMatchObject(
      {
        count: RECORD_COUNT,
        groups: [
          { count: RECORD_COUNT - errorRecords.length },
          { value: 'error', count: errorRecords.length },
        ],
      },
    );
  });

  test.each([0, 32767, 32768, RECORD_COUNT - 1])(
    'reports an invalid line at index %i and prints nothing',
    (index) => {
      const { run } = createSandbox({ 'log.jsonl': createLog({ [index]: '{"id":1} x' }) });
      for (const args of [['get', '--lines'], ['count']]) {
        const result = run([...args, 'log.jsonl', '--path', '.[] | select(.id > 5)'], { env });
        expect(result.stdout).toBe('');
        expect(result.error).toMatchObject({ kind: 'parse', line: index + 1, col: 10 });
        expect(result.error.retryArgv).toContain('--skip-invalid');
      }
    },
  );

  test('reports the absolute path and line of a value of the wrong type', () => {
    const { run } = createSandbox({ 'log.jsonl': createLog({ 50000: '{"id":"7"}' }) });
    const { error } = run(['count', 'log.jsonl', '--path', '.[] | select(.id > 5)'], { env });
    expect(error.node).toMatchObject({ path: '.[50000].id', line: 50001 });
  });

  test('caches nothing that affects a later query', () => {
    const { run } = createSandbox({ 'log.jsonl': createLog() });
    expect(run(['count', 'log.jsonl', '--path', '.[]'], { env }).json.count).toBe(RECORD_COUNT);
    expect(run(['get', 'log.jsonl', '--path', '.[-1].id'], { env }).json).toBe(RECORD_COUNT - 1);
  });
});

test('output over --max-output is rejected before it is spooled to the temporary directory', () => {
  const sandbox = createSandbox({ 'log.jsonl': createRecords(SPOOLED_RECORD_COUNT).join('\n') });
  const runAndDetectSpooling = (...extraArgs: string[]) => {
    fs.utimesSync(sandbox.temporaryDirectory, 0, 0);
    const { status } = sandbox.run([
      'get',
      'log.jsonl',
      '--no-cache',
      '--path',
      '.[]',
      ...extraArgs,
    ]);
    return [status, fs.statSync(sandbox.temporaryDirectory).mtimeMs > 0];
  };
  expect(runAndDetectSpooling()).toEqual([0, true]);
  expect(runAndDetectSpooling('--max-output', '1KB')).toEqual([5, false]);
});
