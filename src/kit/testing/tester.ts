import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Program } from '../define/definition-types.ts';
import type { Question } from '../define/prompt-definitions.ts';
import type { Environment, ErrorObject, Mode, Warning } from '../define/runtime-types.ts';
import type { InputValue } from '../failure.ts';
import type { OutputStream } from '../run/cli-host.ts';
import { runCommandLine } from '../run/command-line.ts';
import type { Prompter } from '../run/invocation.ts';
import { type ContractSettings, checkContract } from './check-contract.ts';

export interface RunSettings {
  /**
   * Defaults to `'program'`. `'person'` simulates a terminal, without color unless `FORCE_COLOR` is
   * set.
   */
  as?: Mode;
  /** Prompt answers by question name. The key `approve` answers every approval prompt. */
  answers?: Readonly<Record<string, InputValue>>;
  stdin?: string | Uint8Array;
  /** The entire environment, except `HOME`. Nothing is inherited from the process. */
  env?: Environment;
  /**
   * Defaults to `home`. The process's working directory is unchanged, so handlers must use
   * `ctx.resolve`.
   */
  cwd?: string;
}

export interface RunResult {
  status: number;
  stdout: string;
  stderr: string;
  /** The names of the questions that were prompted, in order. */
  asked: string[];
  /** The parsed result or error document of a run in program mode, from either stream. */
  readonly json: unknown;
  readonly error: ErrorObject | undefined;
  /** The warnings of the run, in either mode, whether it succeeded or failed. */
  warnings: readonly Warning[];
}

export interface Tester {
  /** A new empty directory that contains the program's cache, state and config directories. */
  readonly home: string;
  run(args: readonly string[], settings?: RunSettings): Promise<RunResult>;
  /** Returns a message for each contract violation, or an empty array if there is none. */
  checkContract(settings?: ContractSettings): Promise<string[]>;
  /** Deletes `home`. */
  dispose(): void;
}

function createCapturedOutput(isTerminal: boolean): OutputStream & { getText(): string } {
  const chunks: Buffer[] = [];
  return {
    isTerminal,
    columns: isTerminal ? 80 : undefined,
    write: (chunk) => void chunks.push(Buffer.from(chunk)),
    getText: () => Buffer.concat(chunks).toString(),
  };
}

function createScriptedPrompter(
  answers: RunSettings['answers'] = {},
  askedNames: string[],
): Prompter {
  const getAnswer = (name: string): InputValue => {
    askedNames.push(name);
    if (answers[name] === undefined) throw new Error(`The test has no answer for '${name}'`);
    return answers[name];
  };
  return {
    ask: async ({ name }: Question) => getAnswer(name),
    confirm: async () => getAnswer('approve') === true,
  };
}

/**
 * Parses the last JSON document in `text`. It starts at the beginning of a line, after any progress
 * lines.
 */
function parseLastDocument(text: string): unknown {
  return JSON.parse(text.slice(Math.max(0, text.lastIndexOf('\n{'))));
}

async function runInProcess(
  program: Program,
  argv: readonly string[],
  settings: RunSettings & { cwd: string; env: Environment },
): Promise<RunResult> {
  const { cwd, env, stdin } = settings;
  const isPerson = settings.as === 'person';
  const [stdoutCapture, stderrCapture] = [
    createCapturedOutput(isPerson),
    createCapturedOutput(isPerson),
  ];
  const askedNames: string[] = [];
  let warnings: readonly Warning[] = [];
  const status = await new Promise<number>((exit, reject) => {
    runCommandLine(program, {
      ...{ argv, cwd, stdout: stdoutCapture, stderr: stderrCapture },
      exit(exitStatus, outcome) {
        warnings =
          (outcome?.failure?.error.warnings as Warning[] | undefined) ?? outcome?.warnings ?? [];
        exit(exitStatus);
      },
      env: { NO_COLOR: isPerson && !env.FORCE_COLOR ? '1' : undefined, ...env },
      stdin: {
        isTerminal: isPerson && stdin === undefined,
        async *readChunks() {
          if (stdin?.length) yield Buffer.from(stdin);
        },
      },
      createPrompter: () => createScriptedPrompter(settings.answers, askedNames),
    }).catch(reject);
  });
  const [stdout, stderr] = [stdoutCapture.getText(), stderrCapture.getText()];
  const errorText = program.convention.errors === 'stdout' ? stdout : stderr;
  return {
    ...{ status, stdout, stderr, asked: askedNames, warnings },
    get json() {
      return stdout ? JSON.parse(stdout) : parseLastDocument(stderr);
    },
    get error() {
      if (status === 0 || !errorText) return undefined;
      return (parseLastDocument(errorText) as { error?: ErrorObject }).error;
    },
  };
}

/**
 * Creates a tester that runs `program` in this process, isolated from the real home directory and
 * environment.
 */
export function testProgram(program: Program, defaults: RunSettings = {}): Tester {
  const home = realpathSync(mkdtempSync(join(tmpdir(), `${program.name}-test-`)));
  const getRunEnvironment = (settings: RunSettings = {}): { cwd: string; env: Environment } => ({
    cwd: settings.cwd ?? defaults.cwd ?? home,
    env: { HOME: home, LOCALAPPDATA: home, ...defaults.env, ...settings.env },
  });
  return {
    home,
    run: (args, settings) =>
      runInProcess(program, args, { ...defaults, ...settings, ...getRunEnvironment(settings) }),
    checkContract: (settings = {}) => checkContract(program, settings, getRunEnvironment()),
    dispose: () => rmSync(home, { recursive: true, force: true }),
  };
}
