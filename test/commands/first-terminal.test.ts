/** Listings, errors and paging in a pseudo-terminal of 80 columns and 24 rows. */
import { spawnSync } from 'node:child_process';
import { expect, onTestFinished, test } from 'vitest';
import { BIN_PATH, createSandbox } from '../support/sandbox.ts';
import { Emulator } from '../viewer/emulator.ts';

const hasLess = spawnSync('less', ['--version']).status === 0;
const records = Array.from({ length: 30_000 }, (_, id) => `{"id":${id}}\n`).join('');

function startShell(script: string, files: Record<string, string>, env = {}) {
  const sandbox = createSandbox(files);
  const prelude = 'bifocal() { "$NODE" "$BIN" "$@"; }';
  const terminal = new Emulator(
    ['sh', '-c', `${prelude}; ${script}; echo "status=$?"; read -r _`],
    {
      cwd: sandbox.cwd,
      env: { ...sandbox.env, LANG: 'C.UTF-8', NODE: process.execPath, BIN: BIN_PATH, ...env },
    },
  );
  onTestFinished(() => terminal.stop());
  const waitForLines = async (): Promise<string[]> => {
    await terminal.waitFor('status=');
    return terminal.screen.trimEnd().split('\n');
  };
  return { sandbox, terminal, waitForLines };
}

test('a path prints a piped value, and a missing key lists its siblings', async () => {
  const wideObject = Object.fromEntries(Array.from({ length: 22 }, (_, index) => [index, 0]));
  const { waitForLines } = startShell(
    'cat f.json | bifocal .a.b; bifocal .a.zip f.json; bifocal .zip wide.json',
    { 'f.json': '{"a":{"b":1,"odd key":2}}', 'wide.json': JSON.stringify(wideObject) },
  );
  const lines = await waitForLines();
  expect(lines.slice(0, 3)).toEqual([
    '1',
    'error: f.json: .a has no key "zip".',
    'The keys of .a are b, "odd key".',
  ]);
  expect(lines.join('')).toContain('19, and 2 more.');
});

test('find groups matches by file, and shows a match anywhere in a long string', async () => {
  const { waitForLines } = startShell('bifocal find needle a.json b.yaml', {
    'a.json': JSON.stringify([
      `${'東'.repeat(90)}needle${'京'.repeat(90)}`,
      `${'x'.repeat(900)}needle${'y'.repeat(900)}`,
    ]),
    'b.yaml': 'key: needle\n',
  });
  expect(await waitForLines()).toEqual([
    'a.json',
    expect.stringMatching(/^ {2}1:2 +\.\[0\] +…東+needle京+…$/),
    expect.stringMatching(/\.\[1\] +…x+needley+…$/),
    '',
    'b.yaml',
    expect.stringMatching(/^ {2}1:1 +\.key +"needle"$/),
    'status=0',
  ]);
});

test('no line of a listing with CJK text wraps', async () => {
  const { terminal, waitForLines } = startShell(
    'bifocal outline a.json; bifocal shape a.json; bifocal count a.json --by .',
    {
      'a.json': JSON.stringify({
        名前: '東京'.repeat(50),
        ['鍵'.repeat(28)]: '値'.repeat(30),
        ['長'.repeat(60)]: 1,
      }),
    },
  );
  const lines = await waitForLines();
  expect(lines.join('\n')).toContain(`."${'鍵'.repeat(28)}"`);
  expect(lines.at(-1)).toBe('status=0');
  expect(lines.filter((_, row) => terminal.terminal.buffer.active.getLine(row)?.isWrapped)).toEqual(
    [],
  );
});

test.each(['get a.jsonl --lines', 'query -c . a.jsonl'])(
  'the pager receives all of %s',
  async (args) => {
    const { sandbox, waitForLines } = startShell(
      `echo before; bifocal ${args}`,
      { 'a.jsonl': records },
      { NO_COLOR: '1', BIFOCAL_PAGER: 'cat > paged', PAGER: 'false' },
    );
    expect(await waitForLines()).toEqual(['before', 'status=0']);
    expect(sandbox.read('paged')).toBe(records);
  },
);

test.skipIf(!hasLess)(
  'less shows the first screen, and quitting it early is a success',
  async () => {
    const { terminal, waitForLines } = startShell('bifocal query -c . a.jsonl', {
      'a.jsonl': records,
    });
    await terminal.waitFor(/^\{"id":0\}\n.*\n:$/s);
    terminal.sendKeys('q');
    expect((await waitForLines()).at(-1)).toBe('status=0');
  },
);

test.each([
  ['a short result', 'bifocal get a.json .[39]', 'cat > paged'],
  ['a query of a pipe', "cat a.json | bifocal query '.[]'", 'cat > paged'],
  ['an empty pager variable', 'bifocal get a.json --lines', ''],
  ['a missing pager program', 'bifocal get a.json --lines', 'no-such-pager'],
])('%s is printed directly', async (_, script, pager) => {
  const files = { 'a.json': JSON.stringify([...Array(40).keys()]) };
  const { waitForLines } = startShell(`set -f; ${script}`, files, { PAGER: pager });
  expect((await waitForLines()).slice(-2)).toEqual(['39', 'status=0']);
});
