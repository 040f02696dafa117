/** Builds the call that follows a `needs_input` or `needs_approval` error. */

import type { Awaitable } from '../define/runtime-types.ts';
import type { Prompt } from '../interact/needs-input.ts';
import type { Answer, ReportedError, RunOptions } from './client-types.ts';

/** Stops a retry loop, such as one over a plan that differs in every run. */
const MAX_APPROVAL_COUNT = 20;

/** Settles like `pending`, or rejects as soon as `signal` is aborted. */
async function raceWithSignal<T>(pending: Awaitable<T>, signal?: AbortSignal): Promise<T> {
  let rejectOnAbort = (): void => {};
  const abortPromise = new Promise<never>((_resolve, reject) => {
    rejectOnAbort = () => reject(signal?.reason);
  });
  if (signal?.aborted) rejectOnAbort();
  signal?.addEventListener('abort', rejectOnAbort);
  try {
    return await Promise.race([abortPromise, pending]);
  } finally {
    signal?.removeEventListener('abort', rejectOnAbort);
  }
}

/** Returns `argv` with `texts` as the answer to `prompt`. */
function addAnswer(argv: readonly string[], prompt: Prompt, texts: readonly string[]): string[] {
  const hasTerminator = argv.includes('--');
  if (prompt.flag === null) return [...argv, ...(hasTerminator ? [] : ['--']), ...texts];
  const options = texts.map((text) => `${prompt.flag}=${prompt.valuePrefix ?? ''}${text}`);
  return argv.toSpliced(hasTerminator ? argv.indexOf('--') : argv.length, 0, ...options);
}

function toAnswerTexts(answer: Answer): string[] {
  const texts = [answer].flat().map(String);
  // An empty argument represents an empty checkbox selection.
  return texts.length > 0 ? texts : [''];
}

/** The state of the retries of one command. */
export class RetrySequence {
  /** The answers to password prompts, by environment variable. They never appear in argv. */
  readonly secretVariables: Record<string, string> = {};
  private readonly answeredPrompts = new Set<string>();
  private approvalCount = 0;

  constructor(private readonly options: RunOptions) {}

  /** Returns the argv that resolves `failure`, with the program's name, or undefined if none does. */
  async getNextArgv(failure: ReportedError): Promise<string[] | undefined> {
    if (failure.error.kind === 'needs_approval') return this.requestApproval(failure);
    return failure.error.kind === 'needs_input' ? this.answerPrompts(failure) : undefined;
  }

  private async requestApproval({ error }: ReportedError): Promise<string[] | undefined> {
    const { onApproval, signal } = this.options;
    if (this.approvalCount++ === MAX_APPROVAL_COUNT) return undefined;
    const request = { message: error.message, code: error.code, plan: error.details ?? {} };
    const isApproved = (await raceWithSignal(onApproval?.(request), signal)) === true;
    return isApproved ? error.retryArgv : undefined;
  }

  /**
   * Answers only the first prompt, because later ones may depend on it. Prompts with a default are
   * answered together with the last required prompt, after which they would not appear again.
   */
  private async answerPrompts(failure: ReportedError): Promise<string[] | undefined> {
    const { error, prompt, prompts = [] } = failure;
    const details = (error.details ?? {}) as { argv?: string[]; missing?: string[] };
    if (!prompt || !details.argv) return undefined;
    const promptKey = JSON.stringify([prompt.name, prompt.message, details.argv]);
    if (this.answeredPrompts.has(promptKey)) return undefined;
    this.answeredPrompts.add(promptKey);

    let argv = details.argv;
    for (const current of details.missing?.length === 1 ? prompts : [prompt]) {
      const answer = await this.getAnswer(current, failure);
      if (answer !== undefined) argv = this.applyAnswer(argv, current, answer, details.argv);
      else if (current.name === prompt.name) return undefined;
    }
    return argv;
  }

  private getAnswer(prompt: Prompt, failure: ReportedError): Awaitable<Answer | undefined> {
    const { answers = {}, onPrompt, signal } = this.options;
    if (prompt.type === 'password' && !prompt.env) {
      failure.error.message += ` The secret '${prompt.name}' has no environment variable, and the client does not pass a secret in argv.`;
      return undefined;
    }
    const answer = Object.hasOwn(answers, prompt.name) ? answers[prompt.name] : undefined;
    return answer ?? raceWithSignal(onPrompt?.(prompt), signal);
  }

  private applyAnswer(argv: string[], prompt: Prompt, answer: Answer, current: string[]): string[] {
    const texts = toAnswerTexts(answer);
    if (prompt.type === 'password' && prompt.env) {
      this.secretVariables[prompt.env] = texts.join(',');
      return argv;
    }
    // A choice's own argv may name another command, but it omits the answers added to `current`.
    const canUseChoice = argv === current && texts.length === 1;
    const choice = prompt.choices?.find(({ value }) => canUseChoice && String(value) === texts[0]);
    return choice?.argv ?? addAnswer(argv, prompt, texts);
  }
}
