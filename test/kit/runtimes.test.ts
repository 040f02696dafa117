import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { buildSync } from 'esbuild';
import { afterAll, beforeAll, type TestContext, test } from 'vitest';
import type { Sandbox } from '../support/processes.ts';
import { createSandbox, PROJECT_ROOT } from '../support/sandbox.ts';
import { onTestFinished, trackTestContext } from '../support/test-cleanup.ts';

trackTestContext();

interface Target {
  /** The test is skipped if this is not on the PATH. */
  executable?: string;
  /** Whether a handler that never yields can be interrupted, rather than killed. */
  canInterrupt: boolean;
  /** Builds `main.mjs` in `sandbox`, and returns the command that runs it. */
  prepare(sandbox: Sandbox): string[];
}

function bundleWithEsbuild({ cwd }: Sandbox, format: 'esm' | 'cjs', minify: boolean): string[] {
  const outfile = format === 'esm' ? 'bundle.mjs' : 'bundle.cjs';
  const settings = { bundle: true, platform: 'node', format, minify, keepNames: minify } as const;
  buildSync({ ...settings, absWorkingDir: cwd, entryPoints: ['main.mjs'], outfile });
  return [process.execPath, outfile];
}

const TARGETS: Record<string, Target> = {
  'an esbuild ES module': {
    canInterrupt: true,
    prepare: (sandbox) => bundleWithEsbuild(sandbox, 'esm', false),
  },
  'esbuild --minify --keep-names': {
    canInterrupt: true,
    prepare: (sandbox) => bundleWithEsbuild(sandbox, 'cjs', true),
  },
  Bun: { executable: 'bun', canInterrupt: false, prepare: () => ['bun', 'main.mjs'] },
  'bun build --compile': {
    executable: 'bun',
    canInterrupt: false,
    prepare({ cwd, env, resolvePath }) {
      execFileSync('bun', ['build', '--compile', 'main.mjs', '--outfile', 'compiled'], {
        cwd,
        env,
        stdio: 'pipe',
      });
      return [resolvePath('compiled')];
    },
  },
  Deno: {
    executable: 'deno',
    canInterrupt: false,
    prepare: () => ['deno', 'run', '-A', 'main.mjs'],
  },
};

/** Contains the installed package, which all targets share. */
let installDirectory: string;

beforeAll(() => {
  installDirectory = fs.mkdtempSync(path.join(os.tmpdir(), 'bifocal-runtimes-test-'));
  for (const name of ['package.json', 'dist']) {
    fs.cpSync(
      path.join(PROJECT_ROOT, name),
      path.join(installDirectory, 'node_modules', 'bifocal', name),
      {
        recursive: true,
        filter: (source) => path.basename(source) !== 'types',
      },
    );
  }
});

afterAll(() => fs.rmSync(installDirectory, { recursive: true, force: true }));

function createProject(): Sandbox {
  const sandbox = createSandbox({
    'main.mjs': fs.readFileSync(path.join(import.meta.dirname, 'programs', 'runtime-fixture.mjs')),
    'package.json': JSON.stringify({ dependencies: { bifocal: '*' } }),
  });
  fs.symlinkSync(path.join(installDirectory, 'node_modules'), sandbox.resolvePath('node_modules'));
  Object.assign(sandbox.env, { DENO_NO_UPDATE_CHECK: '1', DO_NOT_TRACK: '1' });
  return sandbox;
}

async function verifyContract(target: Target, { expect }: TestContext): Promise<void> {
  const sandbox = createProject();
  const [file, ...prefix] = target.prepare(sandbox);
  const run = async (line: string, input = '') => {
    const child = spawn(file!, [...prefix, ...line.split(' ')], {
      cwd: sandbox.cwd,
      env: sandbox.env,
    });
    onTestFinished(() => void child.kill('SIGKILL'));
    child.stdin.on('error', () => {}).end(input);
    const [stdout, stderr, [status]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, 'close'),
    ]);
    return { status, stdout, stderr, json: /^[{\d]/.test(stdout) ? JSON.parse(stdout) : stderr };
  };
  const expectError = async (line: string, status: number | null, code: string) =>
    expect.soft(await run(line), line).toMatchObject({ status, json: { error: { code } } });

  expect((await run('do data')).json.text?.length).toBe(1_000_000);
  expect.soft((await run('do text')).stdout.length).toBe(1_000_000);
  expect.soft((await run('do log')).stderr.match(/"log":"x{99}"}\n/g)?.length).toBe(5000);
  expect.soft((await run('do stdin', 'x'.repeat(300_000))).json).toBe(300_000);
  await expectError('do', 2, 'needs_input');
  await expectError('do prompt', 2, 'unconverted_prompt');
  await expectError('do exit', 1, 'process_exit');
  await expectError('release --async', 3, 'needs_approval');
  expect
    .soft((await run('release --approve')).json)
    .toMatchObject({ done: true, output: 'released\n' });
  const { name } = (await run('release --approve --async')).json;
  expect.soft((await run(`operations wait ${name}`)).json.output).toBe('released\n');
  await Promise.all([
    expectError('do throwInTimer', 70, 'internal'),
    expectError('do hang --timeout 0.5', 1, 'TIMEOUT'),
    expectError('do interrupt', 130, 'interrupted'),
    expectError('do spin --timeout 0.5', target.canInterrupt ? 1 : null, 'TIMEOUT'),
  ]);
}

for (const [name, target] of Object.entries(TARGETS)) {
  const isAbsent = target.executable && spawnSync(target.executable, ['--version']).error;
  test.concurrent.skipIf(isAbsent)(`the contract holds with ${name}`, (context) =>
    verifyContract(target, context),
  );
}
