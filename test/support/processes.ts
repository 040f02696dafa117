import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import pty from '@lydell/node-pty';
import { expect, vi } from 'vitest';
import type { createSandbox } from './sandbox.ts';
import { onTestFinished } from './test-cleanup.ts';

export type Sandbox = ReturnType<typeof createSandbox>;

export const PROCESS_FIXTURE = path.join(
  import.meta.dirname,
  '../kit/programs/process-fixture.cjs',
);

export function waitUntil<T>(assertion: () => T | Promise<T>): Promise<T> {
  return vi.waitFor(assertion, { timeout: 60_000, interval: 20 });
}

/** Waits until the file `name` is non-empty, and returns its content. */
export function waitForFile(sandbox: Sandbox, name: string): Promise<string> {
  return waitUntil(() => {
    expect(fs.statSync(sandbox.resolvePath(name)).size).toBeGreaterThan(0);
    return sandbox.read(name);
  });
}

export function isRunning(pid: number | string): boolean {
  const { stdout } = spawnSync('ps', ['-o', 'stat=', '-p', String(pid).trim()], {
    encoding: 'utf8',
  });
  return /^[^Z]/.test(stdout.trim());
}

/** Starts `script` with a standard input that stays open and receives no data. */
export function startProcess(
  sandbox: Sandbox,
  args: string[],
  env: Record<string, string> = {},
  script = PROCESS_FIXTURE,
) {
  const child = spawn(process.execPath, [script, ...args], {
    cwd: sandbox.cwd,
    env: { ...sandbox.env, ...env },
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const text = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].on('data', (chunk) => {
      text[name] += chunk;
    });
  }
  const done = once(child, 'close').then(([status, signal]) => ({
    ...{ status, signal, ...text },
    get json(): any {
      return JSON.parse(text.stdout);
    },
    get error(): any {
      return JSON.parse(text.stderr).error;
    },
  }));
  return { child, done };
}

export const KEYS = { down: '\x1b[B', enter: '\r', interrupt: '\x03' };

/** Runs `script` in a pseudo-terminal. The shell then prints the exit status and terminal modes. */
export function startInTerminal(sandbox: Sandbox, script: string, args: string[]) {
  const shellCommand = 'trap : INT; "$@"; echo "status=$?"; stty -a; echo finished; read -r _';
  const terminal = pty.spawn('sh', ['-c', shellCommand, 'sh', process.execPath, script, ...args], {
    cwd: sandbox.cwd,
    env: { ...sandbox.env, TERM: 'xterm-256color' },
    cols: 120,
  });
  onTestFinished(() => terminal.kill('SIGKILL'));
  let raw = '';
  terminal.onData((data) => {
    raw += data;
  });
  const waitForText = (text: string) =>
    waitUntil(() => expect(stripVTControlCharacters(raw)).toContain(text));
  return {
    waitForText,
    type: (text: string) => terminal.write(text),
    async answerPrompt(prompt: string, text: string) {
      await waitForText(prompt);
      terminal.write(text);
    },
    async finish() {
      await waitForText('finished');
      const screen = stripVTControlCharacters(raw);
      return { raw, screen, status: Number(/status=(\d+)/.exec(screen)![1]) };
    },
  };
}
