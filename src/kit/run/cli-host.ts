import type { GlobalOptionValues } from '../define/built-in-options.ts';
import { getVariableName } from '../define/command-lookup.ts';
import type { Program } from '../define/definition-types.ts';
import type { Awaitable, Environment, Mode, Stdin } from '../define/runtime-types.ts';
import type { Failure } from '../failure.ts';
import type { Caller } from './command-run.ts';
import type { Outcome, Prompter } from './invocation.ts';

export interface OutputStream {
  readonly isTerminal: boolean;
  readonly columns: number | undefined;
  /** Defined only for a real terminal, which a pager can use. */
  readonly rows?: number | undefined;
  /** Writes `chunk` synchronously. Throws an EPIPE error if the reader has closed the pipe. */
  write(chunk: string | Uint8Array): void;
  /** Writes part of a result. May wait for the reader without blocking the thread. */
  writeAsync?(chunk: string | Uint8Array): Awaitable<void>;
}

/** The process facilities that the command line uses. Tests substitute their own. */
export interface Host {
  argv: readonly string[];
  env: Environment;
  cwd: string;
  stdin: Stdin;
  stdout: OutputStream;
  stderr: OutputStream;
  /** Returns the name of the coding agent that the environment variables indicate. */
  detectAgent?(): Awaitable<string | undefined>;
  /** Changes the working directory of the process. */
  changeDirectory?(directory: string): void;
  /**
   * Passes what the handler prints to `writeStderr`. If `writeStdout` is defined, it receives the
   * writes to stdout instead.
   */
  captureOutput?(writeStderr: OutputStream['write'], writeStdout?: OutputStream['write']): void;
  /** Calls `onPrompt` if the handler opens a prompt that does not come from the kit. */
  detectPrompts?(onPrompt: (failure: Failure) => void): void;
  createPrompter(): Awaitable<Prompter>;
  supervise?: Caller['supervise'];
  /** Called after all output is written. May be called while a blocked handler is on the stack. */
  exit(status: number, outcome?: Outcome): void;
}

export interface DetectedMode {
  mode: Mode;
  modeReason: string;
}

export async function detectMode(
  program: Program,
  flags: GlobalOptionValues,
  host: Host,
): Promise<DetectedMode> {
  const createResult = (mode: Mode, modeReason: string): DetectedMode => ({ mode, modeReason });
  const variable = getVariableName(program, 'MODE');
  if (flags.json || flags.machine) return createResult('program', '--json was given');
  if (flags.interactive) return createResult('person', '--interactive was given');
  if (host.env[variable] === 'json') return createResult('program', `${variable} is json`);
  if (host.env[variable] === 'human') return createResult('person', `${variable} is human`);
  if (!host.stdout.isTerminal) return createResult('program', 'standard output is not a terminal');
  if (host.env.TERM === 'dumb') return createResult('program', 'TERM is dumb');
  if (host.env.AGENT) return createResult('program', 'AGENT is set');
  const agent = await host.detectAgent?.();
  if (agent) return createResult('program', `the variables of a coding agent (${agent}) are set`);
  return createResult('person', 'standard output is a terminal');
}

export function shouldUseColor(mode: Mode, output: OutputStream, env: Environment): boolean {
  if (mode === 'program' || env.NO_COLOR) return false;
  if (env.FORCE_COLOR) return env.FORCE_COLOR !== '0' && env.FORCE_COLOR !== 'false';
  return output.isTerminal && env.TERM !== 'dumb';
}
