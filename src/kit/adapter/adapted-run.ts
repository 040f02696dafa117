/** Ends the run of an adapted program with one document, however the program exits. */

import { stripVTControlCharacters } from 'node:util';
import type { Context } from '../define/definition-types.ts';
import type { ApprovalGate } from '../define/prompt-definitions.ts';
import { Failure, isFailure } from '../failure.ts';
import type { CommandRun } from '../run/command-run.ts';
import type { AdapterSession, PromptIdentity } from './active-session.ts';
import type { AdaptedPrompt } from './adapted-prompt.ts';
import { redirectChildStdout } from './child-stdout.ts';
import type { OutputRecorder } from './output-recorder.ts';
import { createExitFailure, getCommanderExitCode } from './parser-errors.ts';
import { PromptAnswers } from './prompt-answers.ts';
import { detectUnconvertedPrompts } from './unconverted-prompts.ts';

function waitForever(): Promise<never> {
  return new Promise(() => {});
}

/** The kit's supervisor has one listener for each signal. */
function hasOwnSignalListener(): boolean {
  return ['SIGINT', 'SIGTERM'].some((signal) => process.listenerCount(signal) > 1);
}

export class AdaptedRun implements AdapterSession {
  private readonly answers: PromptAnswers;
  private result: unknown;
  private hasMainReturned = false;

  constructor(
    private readonly run: CommandRun,
    private readonly ctx: Context,
    answerAssignments: readonly string[],
    private readonly recorder: OutputRecorder,
  ) {
    this.answers = new PromptAnswers(run, answerAssignments);
  }

  setResult(result: unknown): void {
    this.result = result;
  }

  approve(gate: ApprovalGate): Promise<void> {
    return this.ctx.approve(gate);
  }

  async answerPrompt<Value>(
    identity: PromptIdentity,
    prompt: AdaptedPrompt<Value>,
    showPrompt: () => Promise<Value>,
  ): Promise<Value> {
    try {
      return await this.answers.getValue(identity, prompt, showPrompt);
    } catch (error) {
      if (!isFailure(error)) throw error;
      // The program could catch a rejection, and continue without an answer.
      this.run.stopAtGate(error);
      return waitForever();
    }
  }

  /** In person mode, an error other than a `Failure` rejects the returned promise. */
  async runProgram(main: () => unknown): Promise<void> {
    const { run } = this;
    const isProgramMode = run.caller.mode === 'program';
    if (isProgramMode || run.inputs.dryRun) this.interceptExit();
    // The program cannot observe `run.signal`, so a grace period would only let it continue.
    run.signal.addEventListener('abort', () => {
      const isInterrupted = (run.signal.reason as Failure).kind === 'interrupted';
      run.mustEndSynchronously ||= !(isInterrupted && hasOwnSignalListener());
    });
    if (isProgramMode) {
      detectUnconvertedPrompts((failure) => run.stopAtGate(failure));
      redirectChildStdout();
    }
    try {
      await main();
      this.hasMainReturned = true;
    } catch (error) {
      if (!isProgramMode && !isFailure(error)) throw error;
      const exitCode = getCommanderExitCode(error);
      if (exitCode === undefined) run.fail(error);
      else this.finish(exitCode, (error as Error).message);
      await waitForever();
    }
  }

  /** Finishes when the event loop is empty, as the program would without the adapter. */
  private interceptExit(): void {
    const { exit } = process;
    process.exit = (code) => {
      const exitCode = Number(code ?? process.exitCode ?? 0);
      if (!this.run.hasEnded) this.finish(exitCode);
      return exit(code);
    };
    process.prependListener('beforeExit', (exitCode) => {
      if (this.hasMainReturned && !this.run.hasEnded) this.finish(exitCode);
    });
  }

  /** Ends the run synchronously. `errorMessage` is used if the program printed no error. */
  private finish(exitCode: number, errorMessage = ''): void {
    const { run, recorder, result } = this;
    const { name } = run.invocation.program;
    run.mustEndSynchronously = true;
    if (exitCode !== 0 || run.isStopping) {
      // After an abort, both calls report its cause instead.
      if (run.caller.mode === 'person') run.end({ status: exitCode });
      else run.fail(createExitFailure(name, exitCode, recorder.stderrTail || errorMessage, result));
      return;
    }
    if (run.inputs.dryRun) {
      const message = `${name} finished without calling requireApproval, so --dry-run did not stop it. It may have made changes.`;
      run.fail(new Failure({ kind: 'internal', code: 'dry_run_ignored', message }));
      return;
    }
    for (const answer of this.answers.listUnusedNames()) {
      const message = `No prompt is named '${answer}', so its --answer was not used.`;
      run.warnings.push({ code: 'unused_answer', message, answer });
    }
    const output = stripVTControlCharacters(recorder.stdoutText);
    const outputDocument = { output, truncated: recorder.isStdoutTruncated || undefined };
    try {
      run.endWithDocument((result === undefined ? outputDocument : result) as object);
    } catch (error) {
      run.fail(error);
    }
  }
}
