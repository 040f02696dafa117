/**
 * Runs an existing program as the only command of a kit program. The kit parses the adapter's
 * options, and the program parses the rest.
 */

import { type Convention, service } from '../define/convention.ts';
import type { Command, Program, ProgramSettings } from '../define/definition-types.ts';
import type { ApprovalGate } from '../define/prompt-definitions.ts';
import { createUsageError } from '../failure.ts';
import { createProcessHost } from '../process/process-host.ts';
import { detectUnconvertedPrompts } from '../process/unconverted-prompts.ts';
import type { Host } from '../run/cli-host.ts';
import { runCommandLine } from '../run/command-line.ts';
import { getRun } from '../run/create-context.ts';
import { superviseWithTimer } from '../run/execute-command.ts';
import { getActiveSession, setActiveSession } from './active-session.ts';
import { AdaptedRun } from './adapted-run.ts';
import { findOptionsEnd, joinArguments, splitArguments } from './adapter-arguments.ts';
import { OutputRecorder } from './output-recorder.ts';

export interface AdapterSettings
  extends Pick<ProgramSettings, 'name' | 'idleSeconds' | 'translateError'> {
  /** Defaults to `service`, which prints errors on stdout. */
  convention?: Convention;
  /**
   * The commands that call `requireApproval` before any side effect, such as `'member remove'`. If
   * it is set, `--dry-run` is rejected for every other command, before that command runs.
   */
  dryRunCommands?: readonly string[];
  /** True if the program implements `--dry-run` itself. The adapter then passes it through. */
  hasOwnDryRun?: boolean;
}

function assertDryRunSupported(commands: readonly string[], programArgs: readonly string[]): void {
  const isNamed = (command: string): boolean =>
    command.split(' ').every((word, index) => programArgs[index] === word);
  if (commands.some(isNamed)) return;
  throw createUsageError(
    'dry_run_unsupported',
    commands.length > 0
      ? `--dry-run requires the arguments to start with one of: ${commands.join(', ')}.`
      : 'No command supports --dry-run.',
  );
}

/** In person mode the program keeps its own streams, signal handling and uncaught exceptions. */
function createAdapterHost(argv: readonly string[], recorder: OutputRecorder): Host {
  const host = createProcessHost();
  return {
    ...host,
    argv,
    captureOutput(writeLog, writePersonStdout) {
      if (writePersonStdout) return;
      host.captureOutput?.(recorder.tee('stderr', writeLog), recorder.tee('stdout', writeLog));
    },
    detectPrompts: (onPrompt) =>
      detectUnconvertedPrompts({
        hint: 'Import it from bifocal/kit/prompts.',
        includesTerminalReads: true,
        onPrompt,
      }),
    supervise(run, startHandler) {
      run.endsWithEventLoop = true;
      const supervise = run.caller.mode === 'program' ? host.supervise : undefined;
      (supervise ?? superviseWithTimer)(run, startHandler);
    },
  };
}

/**
 * Calls `main` with the process's arguments, minus the adapter's options. In program mode, prints
 * one JSON document when the program ends. The returned promise settles as that of `main` does,
 * unless the outcome ends the run.
 */
export function runWithJsonMode(
  settings: AdapterSettings,
  main: (argv: string[]) => unknown,
): Promise<void> {
  const { programArgs, kitArgs } = splitArguments(
    process.argv.slice(2),
    settings.hasOwnDryRun ? ['--dry-run'] : [],
  );
  const isHelpRequested = programArgs
    .slice(0, findOptionsEnd(programArgs))
    .some((argument) => argument === '--help' || argument === '--version');
  // As in any kit program, help is text unless `--json` is explicit, which overrides this flag.
  if (isHelpRequested) kitArgs.unshift('--interactive');
  const recorder = new OutputRecorder();

  return new Promise((resolve) => {
    const command: Command<{ answer: string[]; dryRun: boolean }> = {
      summary: '',
      approval: true,
      options: {
        answer: {
          type: 'string',
          many: true,
          validate: (text) => (/^[^=]+=/.test(String(text)) ? undefined : 'expected NAME=VALUE'),
        },
        // An input, so that a plan digest covers it. As a default, it is not serialized again.
        programArgs: { type: 'string', many: true, default: programArgs },
      },
      run({ answer, dryRun }, ctx) {
        if (dryRun && settings.dryRunCommands)
          assertDryRunSupported(settings.dryRunCommands, programArgs);
        const adaptedRun = new AdaptedRun(getRun(ctx), ctx, answer, recorder);
        setActiveSession(adaptedRun);
        resolve(adaptedRun.runProgram(() => main([...programArgs])));
        // The run ends when the program exits, which may be long after `main` returns.
        return new Promise(() => {});
      },
    };
    const program: Program = {
      ...settings,
      version: '',
      summary: '',
      convention: settings.convention ?? service,
      commands: {},
      command,
      formatArguments: (args) => joinArguments({ programArgs, kitArgs: args }),
      main: () => runCommandLine(program, createAdapterHost(kitArgs, recorder)),
    };
    void program.main();
  });
}

/** Sets the JSON document that program mode prints if the program succeeds. */
export function setResult(result: unknown): void {
  getActiveSession()?.setResult(result);
}

/**
 * Resolves once `gate.plan` is approved, with `--approve` or at a prompt. Otherwise, and with
 * `--dry-run`, the process exits. Call it before any side effect.
 */
export function requireApproval(gate: Omit<ApprovalGate, 'flag'>): Promise<void> {
  const session = getActiveSession();
  if (!session) throw new Error('requireApproval was called outside runWithJsonMode');
  return session.approve(gate);
}
