/**
 * The prompts of `@inquirer/prompts`. Under `runWithJsonMode` each returns the value of its
 * `--answer`, and in program mode ends the run with `needs_input` if there is none.
 */

import { getActiveSession } from '../adapter/active-session.ts';
import type { AdaptedPrompt } from '../adapter/adapted-prompt.ts';
import {
  adaptCheckboxPrompt,
  adaptExpandPrompt,
  adaptListPrompt,
  adaptSearchPrompt,
} from './choice-prompts.ts';
import type {
  CheckboxConfig,
  ConfirmConfig,
  EditorConfig,
  ExpandConfig,
  InputConfig,
  NumberAnswer,
  NumberConfig,
  PasswordConfig,
  PromptConfig,
  PromptContext,
  RawlistConfig,
  SearchConfig,
  SelectConfig,
} from './prompt-configs.ts';
import { adaptConfirmPrompt, adaptNumberPrompt, adaptTextPrompt } from './scalar-prompts.ts';

export { Separator } from './prompt-configs.ts';

type InquirerPromptName = Exclude<keyof typeof import('@inquirer/prompts'), 'Separator'>;

function runPrompt<Value>(
  inquirerName: InquirerPromptName,
  config: PromptConfig,
  context: PromptContext | undefined,
  prompt: AdaptedPrompt<Value>,
): Promise<Value> {
  const showPrompt = async (): Promise<Value> => {
    const inquirer = await import('@inquirer/prompts');
    const show = inquirer[inquirerName] as (config: never, context?: PromptContext) => unknown;
    return show(config as never, context) as Promise<Value>;
  };
  return getActiveSession()?.answerPrompt(config, prompt, showPrompt) ?? showPrompt();
}

export function input(config: InputConfig, context?: PromptContext): Promise<string> {
  return runPrompt('input', config, context, adaptTextPrompt('input', config));
}

export function editor(config: EditorConfig, context?: PromptContext): Promise<string> {
  return runPrompt('editor', config, context, adaptTextPrompt('input', config));
}

/** The answer is a secret. It is read from `<PROGRAM>_ANSWER_<NAME>`, and redacted from output. */
export function password(config: PasswordConfig, context?: PromptContext): Promise<string> {
  return runPrompt('password', config, context, adaptTextPrompt('password', config));
}

export function number<IsRequired extends boolean>(
  config: NumberConfig<IsRequired>,
  context?: PromptContext,
): Promise<NumberAnswer<IsRequired>> {
  return runPrompt('number', config, context, adaptNumberPrompt(config));
}

export function confirm(config: ConfirmConfig, context?: PromptContext): Promise<boolean> {
  return runPrompt('confirm', config, context, adaptConfirmPrompt(config));
}

export function select<const Value>(
  config: SelectConfig<Value>,
  context?: PromptContext,
): Promise<Value> {
  return runPrompt('select', config, context, adaptListPrompt(config));
}

export function rawlist<const Value>(
  config: RawlistConfig<Value>,
  context?: PromptContext,
): Promise<Value> {
  return runPrompt('rawlist', config, context, adaptListPrompt(config));
}

export function expand<const Value>(
  config: ExpandConfig<Value>,
  context?: PromptContext,
): Promise<Value> {
  return runPrompt('expand', config, context, adaptExpandPrompt(config));
}

export function search<const Value>(
  config: SearchConfig<Value>,
  context?: PromptContext,
): Promise<Value> {
  return runPrompt('search', config, context, adaptSearchPrompt(config));
}

export function checkbox<const Value>(
  config: CheckboxConfig<Value>,
  context?: PromptContext,
): Promise<Value[]> {
  return runPrompt('checkbox', config, context, adaptCheckboxPrompt(config));
}
