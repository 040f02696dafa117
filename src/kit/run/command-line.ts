import { statSync } from 'node:fs';
import {
  type ParsedArguments,
  parseArguments,
  type Route,
  resolveRoute,
} from '../argv/parse-arguments.ts';
import { type GlobalOptionValues, globalOptions } from '../define/built-in-options.ts';
import { isGroup } from '../define/define-command.ts';
import type { ArgvSummary, Program } from '../define/definition-types.ts';
import type { Mode } from '../define/runtime-types.ts';
import { appendCommandLog } from '../doctor/command-log.ts';
import { Failure } from '../failure.ts';
import { CliOutput } from '../present/cli-output.ts';
import { resolvePath } from '../resolve-path.ts';
import type { Host } from './cli-host.ts';
import { shouldUseColor } from './cli-host.ts';
import type { Caller } from './command-run.ts';
import { describeFailure, toFailure } from './describe-failure.ts';
import { executeCommand } from './execute-command.ts';
import type { Invocation } from './invocation.ts';
import { assertValidInput } from './resolve-inputs.ts';

export function summarizeArgv({ name, tokens }: Route, mode: Mode): ArgvSummary {
  return {
    mode,
    command: name || undefined,
    options: tokens.flatMap((token) =>
      token.kind === 'option' ? [{ name: token.rawName, index: token.index }] : [],
    ),
    operands: tokens.flatMap((token) => (token.kind === 'operand' ? [token.text] : [])),
    operandIndexes: tokens.flatMap((token) => (token.kind === 'operand' ? [token.index] : [])),
  };
}

export function resolveDirectory(cwd: string, path: string, option = '--cwd'): string {
  const directory = resolvePath(cwd, path).replace(/(?<=.)\/$/, '');
  if (statSync(directory, { throwIfNoEntry: false })?.isDirectory()) return directory;
  throw new Failure({ kind: 'io', message: `${option}: ${path} is not a directory.` });
}

/** Applies `--cwd`, and makes it absolute so that a retry works from any directory. */
function applyCwdOption(globals: GlobalOptionValues, host: Host): string {
  if (globals.cwd === undefined) return host.cwd;
  const directory = resolveDirectory(host.cwd, globals.cwd);
  host.changeDirectory?.(directory);
  globals.cwd = directory;
  return directory;
}

async function createCaller(
  invocation: Invocation,
  host: Host,
  output: CliOutput,
): Promise<Caller> {
  const { mode, modeReason } = output;
  const caller: Caller = {
    mode,
    modeReason,
    cwd: applyCwdOption(invocation.globals, host),
    env: host.env,
    color: shouldUseColor(mode, host.stdout, host.env),
    hasTerminal: mode === 'person' && host.stdout.isTerminal,
    stdin: host.stdin,
    supervise: host.supervise,
    attach(run) {
      output.attach(run);
      if (mode === 'program') host.detectPrompts?.((failure) => run.stopAtGate(failure));
    },
    progress: (event) => output.printProgress(event),
    writeLog: (chunk) => output.printLog(chunk),
    writeResult: (result, run) => output.printResult(result, run),
    writeDocument: (document, run, present) => output.printDocument(document, run, present),
  };
  if (invocation.program.convention.foregroundOperations) {
    caller.startOperation = async (run, ctx) =>
      (await import('../operations/foreground-operation.ts')).startForegroundOperation(run, ctx);
  }
  if (mode === 'person' && host.stdin.isTerminal && host.stderr.isTerminal) {
    const getPrompter = async (): Promise<Awaited<ReturnType<Host['createPrompter']>>> => {
      output.clearProgress();
      return host.createPrompter();
    };
    caller.ask = async (question, validateAnswer) =>
      (await getPrompter()).ask?.(question, validateAnswer);
    caller.confirm = async (gate) => (await (await getPrompter()).confirm?.(gate)) ?? false;
  }
  return caller;
}

async function dispatchCommand(program: Program, host: Host, output: CliOutput): Promise<void> {
  const parseAndConfigure = async (argv: readonly string[]): Promise<[Route, ParsedArguments]> => {
    const commandRoute = resolveRoute(program, argv);
    const parsed = parseArguments(commandRoute);
    await output.configure(parsed.globals);
    return [commandRoute, parsed];
  };
  let [commandRoute, parsed] = await parseAndConfigure(host.argv);
  const argv =
    (await program.rewrite?.(host.argv, summarizeArgv(commandRoute, output.mode))) ?? host.argv;
  if (argv !== host.argv) [commandRoute, parsed] = await parseAndConfigure(argv);

  const { name, entry } = commandRoute;
  const { providedInputs, globals, argumentError } = parsed;
  if (globals.version) return output.printVersion();
  const shouldShowGroupHelp = isGroup(entry) && !argumentError && output.mode === 'person';
  const isUnknownCommand = isGroup(entry) && argumentError?.type === 'extra-operand';
  if ((globals.help && !isUnknownCommand) || shouldShowGroupHelp)
    return output.printHelp(commandRoute);
  if (argumentError || isGroup(entry)) {
    throw (await import('../argv/usage-errors.ts')).createArgumentFailure(
      program,
      commandRoute,
      argumentError,
    );
  }
  for (const [option, value] of Object.entries(globals)) {
    await assertValidInput(`--${option}`, globalOptions[option as keyof GlobalOptionValues], value);
  }
  const invocation = { program, name, command: entry, providedInputs, globals };
  executeCommand(invocation, await createCaller(invocation, host, output), (outcome, run) => {
    appendCommandLog(run, outcome);
    output.finish(outcome);
  });
}

/** Parses `host.argv`, runs the command, prints its output and calls `host.exit`. */
export async function runCommandLine(program: Program, host: Host): Promise<void> {
  const output = new CliOutput(program, host);
  try {
    await dispatchCommand(program, host, output);
  } catch (cause) {
    const error = describeFailure(toFailure(cause), host);
    output.finish({ status: program.convention.statuses[error.kind], failure: { error } });
  }
}
