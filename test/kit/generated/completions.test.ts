import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import pty from '@lydell/node-pty';
import { afterAll, describe, expect, test } from 'vitest';
import { getExamplePath } from '../../support/mcp-client.ts';
import { type Sandbox, waitUntil } from '../../support/processes.ts';
import { BIN_PATH, createSandbox } from '../../support/sandbox.ts';
import { onTestFinished, trackTestContext } from '../../support/test-cleanup.ts';

trackTestContext();

/** Contains the dump file of `compinit`, so that later zsh processes do not scan the function path. */
const dumpDirectory = fs.mkdtempSync(path.join(os.tmpdir(), 'bifocal-completions-test-'));

afterAll(() => fs.rmSync(dumpDirectory, { recursive: true, force: true }));

const shells = {
  bash: { args: ['--norc', '--noprofile'], setupScript: 'eval "$(NAME completions bash)"' },
  zsh: {
    args: ['-f'],
    setupScript:
      'autoload -U compinit; compinit -u -d "$ZSH_COMPDUMP"; eval "$(NAME completions zsh)"',
  },
  fish: { args: ['--no-config'], setupScript: 'NAME completions fish | source' },
};
type Shell = keyof typeof shells;

const files = {
  'my data.json': JSON.stringify({
    name: 'x',
    'odd key': 1,
    'a:b': 2,
    "$(touch pwned)'!": 3,
    orders: [{ customer: { city: 'Oslo' }, total: 1 }],
  }),
  'broken.json': '{',
  'sub/inner.yaml': 'replicas: 1\n',
};

/**
 * Starts an interactive `shell` in which `name completions` runs `script`, and any other use of
 * `name` records its arguments. Returns a function that types keys and returns those arguments.
 */
async function startShell(shell: Shell, sandbox: Sandbox, name: string, script: string) {
  sandbox.write(
    `../bin/${name}`,
    `#!/bin/sh
    [ "$1" = completions ] && exec "${process.execPath}" "${script}" "$@"
    printf '%s\\n' "$@" > ../arguments.tmp; mv ../arguments.tmp ../arguments`,
  );
  fs.chmodSync(sandbox.resolvePath(`../bin/${name}`), 0o755);
  const env = {
    ...sandbox.env,
    PATH: `${sandbox.home}/bin:${sandbox.env.PATH}`,
    TERM: 'vt100',
    LANG: 'C.UTF-8',
    ZSH_COMPDUMP: path.join(dumpDirectory, 'zcompdump'),
  };
  const terminal = pty.spawn(shell, shells[shell].args, { cwd: sandbox.cwd, env, cols: 200 });
  onTestFinished(() => terminal.kill('SIGKILL'));
  // Newer versions of fish block until the terminal replies to the device attributes query.
  terminal.onData((data) => /\[0?c/.test(data) && terminal.write('\x1b[?1;0c'));
  async function submitLine(keys: string): Promise<string[]> {
    fs.rmSync(sandbox.resolvePath('../arguments'), { force: true });
    terminal.write(`${keys}\r`);
    return (await waitUntil(() => sandbox.read('../arguments'))).split('\n').slice(0, -1);
  }
  await submitLine(`${shells[shell].setupScript.replace('NAME', name)}; ${name}`);
  return (keys: string) => submitLine(`${name} ${keys}`);
}

for (const shell of Object.keys(shells) as Shell[]) {
  describe.concurrent.skipIf(spawnSync(shell, ['--version']).status !== 0)(shell, () => {
    test('completes commands, options, values and files', async () => {
      const typeArguments = await startShell(shell, createSandbox(files), 'bifocal', BIN_PATH);
      expect(await typeArguments('outl\tmy\t--dep\t2')).toEqual([
        'outline',
        'my data.json',
        '--depth',
        '2',
      ]);
      expect(await typeArguments('get --kind ya\t--no-ca\t')).toEqual([
        'get',
        '--kind',
        'yaml',
        '--no-cache',
      ]);
      expect(await typeArguments('get --kind=tom\t')).toEqual(['get', '--kind=toml']);
      expect(await typeArguments('contract --against=br\t')).toEqual([
        'contract',
        '--against=broken.json',
      ]);
      expect(await typeArguments('br\t')).toEqual(['broken.json']);
      expect(await typeArguments('outline --depth br\t')).toEqual(['outline', '--depth', 'br']);
    });

    test("completes --path from the file's keys, and quotes them for the shell", async () => {
      const sandbox = createSandbox(files);
      const typeArguments = await startShell(shell, sandbox, 'bifocal', BIN_PATH);
      const completeLastArgument = async (keys: string) => (await typeArguments(keys)).at(-1);
      const completePath = (keys: string) =>
        completeLastArgument(`get 'my data.json' --path ${keys}`);
      expect(await completePath('.na\t')).toBe('.name');
      expect(await completePath("'.orders[0].to\t")).toBe('.orders[0].total');
      expect(await completePath("'.orders[].customer.c\t")).toBe('.orders[].customer.city');
      expect(await completePath('.\\"od\t')).toBe('."odd key"');
      expect(await completePath('\'."od\t')).toBe('."odd key"');
      expect(await completePath('".\\"od\t')).toBe('."odd key"');
      expect(await completePath('.\\"a:\t')).toBe('."a:b"');
      expect(await completePath('.\\"\\$\t')).toBe('."$(touch pwned)\'!"');
      expect(fs.existsSync(sandbox.resolvePath('pwned'))).toBe(false);
      expect(await completeLastArgument('~/work/sub/inner.yaml -p .r\t')).toBe('.replicas');
      expect(await completeLastArgument('where --cwd sub inner.yaml --path=.r\t')).toBe(
        '--path=.replicas',
      );
      expect(await completeLastArgument('get broken.json --path .a\t')).toBe('.a');
    });

    test('completes --by, path operands, and programs from a file after the cursor', async () => {
      const sandbox = createSandbox({ ...files, 'a.jsonl': '{"id":1}\n{"id":2,"cause":"x"}\n' });
      const typeArguments = await startShell(shell, sandbox, 'bifocal', BIN_PATH);
      const typeProgram = async (beforeCursor: string, afterCursor: string) =>
        (
          await typeArguments(
            `query ${beforeCursor}${afterCursor}${'\x02'.repeat(afterCursor.length)}\t`,
          )
        )[1].trimEnd();
      expect((await typeArguments('count a.jsonl --by .c\t')).at(-1)).toBe('.cause');
      expect((await typeArguments("get 'my data.json' .od\t")).at(-1)).toBe('."odd key"');
      expect((await typeArguments('query --null\t')).at(-1)).toBe('--null-input');
      // Fish does not expose the words after the cursor.
      if (shell === 'fish') return;
      expect(await typeProgram('.c', ' a.jsonl')).toBe('.cause');
      expect(await typeProgram("'select(.id > 1) | .c", "' a.jsonl")).toBe(
        'select(.id > 1) | .cause',
      );
    });

    test('completes command groups and dynamic choices', async () => {
      const typeArguments = await startShell(
        shell,
        createSandbox(),
        'deploy',
        getExamplePath('deploy'),
      );
      expect(await typeArguments('env\tcr\t')).toEqual(['environment', 'create']);
      expect(await typeArguments('deploy -e prod\t')).toEqual(['deploy', '-e', 'production']);
    });
  });
}

test('a single matching container is listed with its children, so that no space is appended', () => {
  const { stdout } = createSandbox(files).run([
    'completions',
    'fish',
    '--line',
    'bifocal get my\\ data.json -p .or',
  ]);
  expect(stdout).toBe('words\n.orders\n.orders[0]\n');
});

test.each([
  ["query '.orders | map(.to", ")' my\\ data.json", '.orders | map(.total'],
  ["edit '.orders[] |= {a: .customer.c", ' my\\ data.json', '.orders[] |= {a: .customer.city'],
  ["query '.orders | max_by(.total).to", "' my\\ data.json", '.orders | max_by(.total).total'],
  ["query '.orders | length | .na", "' my\\ data.json", undefined],
  ['count my\\ data.json -p .orders --by .to', '', '.total'],
])('%s completes from the keys of its input', (beforeCursor, afterCursor, expected) => {
  const line = `bifocal ${beforeCursor}`;
  const { stdout } = createSandbox(files).run([
    'completions',
    'fish',
    '--line',
    line,
    '--full-line',
    line + afterCursor,
  ]);
  expect(stdout.split('\n').slice(1, -1)).toEqual(expected ? [expected] : []);
});
