/** Answers the prompts of an adapted program from `--answer` and the environment. */

import { stripVTControlCharacters } from 'node:util';
import { createInvalidValueError } from '../argv/usage-errors.ts';
import { getVariableName } from '../define/command-lookup.ts';
import { Failure } from '../failure.ts';
import type { CommandRun } from '../run/command-run.ts';
import { Redactor } from '../run/redactor.ts';
import type { PromptIdentity } from './active-session.ts';
import { type AdaptedPrompt, InvalidAnswer } from './adapted-prompt.ts';
import { createMissingAnswerError } from './missing-answer.ts';

/**
 * An earlier prompt or gate can end the run before an answer's own prompt shows that it is a
 * password. An answer with such a name is therefore a secret until a prompt reads it.
 */
const SECRET_NAME = /passw|passphrase|passcode|secret|token|credential|key|\bpin\b|\botp\b/i;

function getDefaultName(message: string): string {
  const words = stripVTControlCharacters(message)
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}]+/gu);
  return words?.join('-') ?? 'prompt';
}

export class PromptAnswers {
  /** The values of `--answer`, by name. A checkbox has several. */
  private readonly textsByName = new Map<string, string[]>();
  /** The type of each prompt that the program has opened, by name. */
  private readonly promptTypes = new Map<string, AdaptedPrompt<unknown>['type']>();
  private readonly lastSuffixByName = new Map<string, number>();

  /** `assignments` are the `NAME=VALUE` arguments of `--answer`. */
  constructor(
    private readonly run: CommandRun,
    assignments: readonly string[],
  ) {
    for (const assignment of assignments) {
      const equalsIndex = assignment.indexOf('=');
      const name = assignment.slice(0, equalsIndex);
      const texts = this.textsByName.get(name) ?? [];
      texts.push(assignment.slice(equalsIndex + 1));
      this.textsByName.set(name, texts);
    }
    this.updateInputs();
  }

  listUnusedNames(): string[] {
    return [...this.textsByName.keys()].filter((name) => !this.promptTypes.has(name));
  }

  /** Returns the value of `prompt`. Throws a `Failure` if its answer is missing or invalid. */
  async getValue<Value>(
    identity: PromptIdentity,
    prompt: AdaptedPrompt<Value>,
    showPrompt: () => Promise<Value>,
  ): Promise<Value> {
    const { run } = this;
    const name = this.reserveName(identity, prompt);
    const variable = prompt.type === 'password' ? this.getSecretVariable(name) : undefined;
    const variableText = variable && run.caller.env[variable];
    const texts = this.textsByName.get(name) ?? (variableText ? [variableText] : []);
    if (variable) for (const text of texts) this.addSecret(text);
    this.updateInputs();

    if (texts.length > 0) {
      const label = variable && !this.textsByName.has(name) ? variable : `--answer ${name}`;
      return parseAnswer(prompt, texts, label);
    }
    if (run.caller.mode === 'person') {
      const value = await run.deadline.pauseDuring(showPrompt());
      if (variable) this.addSecret(String(value));
      return value;
    }
    const description = await prompt.describe();
    if (prompt.type === 'checkbox' && description.choices?.length === 0)
      return parseAnswer(prompt, [], `--answer ${name}`);
    const message = stripVTControlCharacters(identity.message);
    const question = { ...description, type: prompt.type, name, message };
    throw createMissingAnswerError(run, question, variable);
  }

  private addSecret(secret: string): void {
    this.run.redactor ??= new Redactor();
    this.run.redactor.addSecret(secret);
  }

  /** Adds the suffix `-2`, `-3` to a repeated name, so that no prompt reuses an earlier answer. */
  private reserveName(identity: PromptIdentity, { type }: AdaptedPrompt<unknown>): string {
    const baseName = identity.name ?? getDefaultName(identity.message);
    if (!/^[^=]+$/.test(baseName)) {
      const message = `The prompt name '${baseName}' must be non-empty and must not contain '='.`;
      throw new Failure({ kind: 'internal', message });
    }
    let name = baseName;
    let suffix = this.lastSuffixByName.get(baseName) ?? 1;
    while (this.promptTypes.has(name)) name = `${baseName}-${++suffix}`;
    this.lastSuffixByName.set(baseName, suffix);
    this.promptTypes.set(name, type);
    return name;
  }

  /** Encodes non-ASCII characters as code points, so that names in other scripts stay distinct. */
  private getSecretVariable(name: string): string {
    const suffix = name
      .replace(/\P{ASCII}/gu, (character) => `U${character.codePointAt(0)?.toString(16)}`)
      .toUpperCase()
      .replace(/[^A-Z0-9]/g, '_');
    return getVariableName(this.run.invocation.program, `ANSWER_${suffix}`);
  }

  /**
   * Sets the `answer` input. A retry repeats every answer that is not a secret. A plan digest covers
   * only those that were read before its gate, so that later answers do not invalidate it.
   */
  private updateInputs(): void {
    const [retryAssignments, readAssignments]: string[][] = [[], []];
    for (const [name, texts] of this.textsByName) {
      const type = this.promptTypes.get(name);
      if (type ? type === 'password' : SECRET_NAME.test(name)) continue;
      for (const text of texts) {
        retryAssignments.push(`${name}=${text}`);
        if (type) readAssignments.push(`${name}=${text}`);
      }
    }
    this.run.invocation.providedInputs.answer = retryAssignments;
    this.run.inputs.answer = readAssignments.sort();
  }
}

/** `label` names the source of `texts` in an error. */
async function parseAnswer<Value>(
  prompt: AdaptedPrompt<Value>,
  texts: readonly string[],
  label: string,
): Promise<Value> {
  try {
    if (texts.length > 1 && prompt.type !== 'checkbox')
      throw new InvalidAnswer(`expected one value, but got ${texts.length}`);
    return await prompt.parse(texts);
  } catch (error) {
    if (!(error instanceof InvalidAnswer)) throw error;
    const { text = texts.join(', '), choices } = error.unknownChoice ?? {};
    const field = { type: 'string', secret: prompt.type === 'password' } as const;
    throw createInvalidValueError(label, field, text, error.reason.replace(/\.$/, ''), choices);
  }
}
