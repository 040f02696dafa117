import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { onTestFinished } from './test-cleanup.ts';

export const PROJECT_ROOT = path.resolve(import.meta.dirname, '../..');
export const BIN_PATH = path.join(PROJECT_ROOT, 'dist', 'bin.cjs');

/**
 * The directory with `suites/`, `real/` and `cases/`. Tests that need it are skipped if it is
 * unset.
 */
export const TEST_DATA_DIRECTORY = process.env.BIFOCAL_TEST_DATA;

export interface RunResult {
  status: number | null;
  stdout: string;
  stderr: string;
  /** Standard output, parsed. */
  readonly json: any;
  /** The error on standard error, parsed. */
  readonly error: any;
}

export interface RunOptions {
  input?: string | Uint8Array;
  env?: Record<string, string>;
  /** The script to run instead of bifocal. */
  script?: string;
}

/** Creates a working directory with its own HOME and TMPDIR, removed when the current test ends. */
export function createSandbox(files: Record<string, string | Uint8Array> = {}) {
  const home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'bifocal-test-')));
  onTestFinished(() => fs.rmSync(home, { recursive: true, force: true }));
  const cwd = path.join(home, 'work');
  const temporaryDirectory = path.join(home, 'tmp');
  fs.mkdirSync(cwd);
  fs.mkdirSync(temporaryDirectory);
  const env = {
    PATH: process.env.PATH ?? '',
    HOME: home,
    TMPDIR: temporaryDirectory,
    BIFOCAL_THREADS_FROM: process.env.BIFOCAL_THREADS_FROM as string,
  };

  const resolvePath = (name: string): string => path.join(cwd, name);
  const read = (name: string): string => fs.readFileSync(resolvePath(name), 'utf8');
  const write = (name: string, content: string | Uint8Array): void => {
    fs.mkdirSync(path.dirname(resolvePath(name)), { recursive: true });
    fs.writeFileSync(resolvePath(name), content);
  };
  const run = (args: string[], options: RunOptions = {}): RunResult => {
    const { status, stdout, stderr } = spawnSync(
      process.execPath,
      [options.script ?? BIN_PATH, ...args],
      {
        cwd,
        env: { ...env, ...options.env },
        input: options.input ?? '',
        encoding: 'utf8',
        maxBuffer: 2 ** 30,
      },
    );
    return {
      status,
      stdout,
      stderr,
      get json() {
        return JSON.parse(stdout);
      },
      get error() {
        return JSON.parse(stderr).error;
      },
    };
  };

  for (const [name, content] of Object.entries(files)) write(name, content);
  return {
    home,
    cwd,
    temporaryDirectory,
    env,
    resolvePath,
    read,
    write,
    run,
  };
}
