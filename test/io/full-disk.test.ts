import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { expectOnlyFiles, runShell } from '../support/fault-injection.ts';
import {
  createRecordArray,
  createRecords,
  SPOOLED_RECORD_COUNT,
  waitUntilCacheable,
} from '../support/record-fixtures.ts';
import { createSandbox } from '../support/sandbox.ts';

const text = createRecordArray(SPOOLED_RECORD_COUNT);
const gzippedText = gzipSync(text, { level: 1 });
/** Limits the file size to 1 KiB, which simulates a full disk without a mount. */
const LIMIT_FILE_SIZE = 'ulimit -f 1;';

test('a truncated cache entry does not affect results', async () => {
  const sandbox = createSandbox({ 'a.json': createRecordArray(200_000) });
  await waitUntilCacheable();
  const countCommand = 'bifocal count a.json --path .items';
  for (const command of [`${LIMIT_FILE_SIZE} ${countCommand}`, countCommand, countCommand]) {
    expect(JSON.parse(runShell(sandbox, command).stdout).count).toBe(200_000);
  }
});

test('matches are printed even if there is no disk space to spool them', () => {
  const sandbox = createSandbox({ 'a.jsonl': createRecords(SPOOLED_RECORD_COUNT).join('\n') });
  const command = `${LIMIT_FILE_SIZE} bifocal get a.jsonl --no-cache --path '.[] | select(.id > 0)' --compact`;
  const { status, stdout } = runShell(sandbox, command);
  expect([status, JSON.parse(stdout).length]).toEqual([0, SPOOLED_RECORD_COUNT - 1]);
  expectOnlyFiles(sandbox, 'a.jsonl');
});

test.each([
  ['a pipe', 'bifocal outline < a.json', /temporary/],
  ['gzip', 'bifocal outline a.json.gz', /temporary/],
  ['an edit', 'bifocal set a.json --path ".items[0].id" --value 7', /Cannot write/],
  ['--output', 'bifocal convert a.json --to yaml --output b.yaml', /Cannot write/],
  ['standard output', 'bifocal get a.json > ../output', /standard output/],
])(
  'a full disk is reported as the cause for %s, and no temporary file remains',
  (_, command, cause) => {
    const sandbox = createSandbox({ 'a.json': text, 'a.json.gz': gzippedText });
    const { status, stderr } = runShell(sandbox, `${LIMIT_FILE_SIZE} ${command}`);
    const { message, hint } = JSON.parse(stderr).error;
    expect([status, `${message} ${hint}`]).toEqual([3, expect.stringMatching(cause)]);
    expect(sandbox.read('a.json') === text).toBe(true);
    expectOnlyFiles(sandbox, 'a.json', 'a.json.gz');
  },
);
