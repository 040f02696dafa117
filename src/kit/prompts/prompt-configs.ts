/**
 * The parameter types of `@inquirer/prompts`, plus `name`. They are declared here because that
 * library is bundled, so its declarations are not installed with this package.
 */

import type { Awaitable } from '../define/runtime-types.ts';

/** A line between choices that cannot be selected. Inquirer recognizes it by `type`. */
export class Separator {
  readonly type: string = 'separator';
  readonly separator: string;

  constructor(separator?: string) {
    this.separator = separator || '─'.repeat(14);
  }

  static isSeparator(choice: unknown): choice is Separator {
    return (Object(choice) as Partial<Separator>).type === 'separator';
  }
}

/** The streams and abort signal of a prompt that is shown in a terminal. */
export interface PromptContext {
  input?: NodeJS.ReadableStream;
  output?: NodeJS.WritableStream;
  clearPromptOnDone?: boolean;
  signal?: AbortSignal;
}

export interface PromptConfig {
  /** The `NAME` of `--answer NAME=VALUE`. Defaults to `message` in kebab case. */
  name?: string;
  message: string;
  /** Passed to inquirer unchanged. */
  theme?: object;
}

/** Returns true if `value` is valid, and otherwise false or an error message. */
export type Validator<Value> = (value: Value) => Awaitable<boolean | string>;

export interface InputConfig extends PromptConfig {
  default?: string | undefined;
  prefill?: 'tab' | 'editable';
  required?: boolean;
  pattern?: RegExp;
  patternError?: string;
  transformer?: (value: string, state: { isFinal: boolean }) => string;
  validate?: Validator<string>;
}

export interface PasswordConfig extends PromptConfig {
  mask?: boolean | string;
  toggleMask?: boolean;
  validate?: Validator<string>;
}

export interface EditorConfig extends PromptConfig {
  default?: string | undefined;
  postfix?: string;
  waitForUserInput?: boolean;
  file?: { prefix?: string; postfix?: string; mode?: number; template?: string; dir?: string };
  validate?: Validator<string>;
}

export type NumberAnswer<IsRequired> = IsRequired extends true ? number : number | undefined;

export interface NumberConfig<IsRequired extends boolean> extends PromptConfig {
  default?: number | undefined;
  min?: number;
  max?: number;
  step?: number | 'any';
  required?: IsRequired;
  validate?: Validator<NumberAnswer<IsRequired>>;
}

export interface ConfirmConfig extends PromptConfig {
  default?: boolean | undefined;
  transformer?: (value: boolean) => string;
}

export interface SelectChoice<Value> {
  value: Value;
  name?: string;
  description?: string;
  short?: string;
  disabled?: boolean | string;
  type?: never;
}

export type ChoiceList<Value, Choice> = readonly (Value | Choice | Separator)[];

export interface SelectConfig<Value> extends PromptConfig {
  choices: ChoiceList<Value, SelectChoice<Value>>;
  default?: NoInfer<Value>;
  pageSize?: number;
  loop?: boolean;
}

export interface RawlistConfig<Value> extends PromptConfig {
  choices: ChoiceList<Value, SelectChoice<Value> & { key?: string }>;
  default?: NoInfer<Value>;
  loop?: boolean;
}

export interface ExpandConfig<Value> extends PromptConfig {
  choices: readonly (
    | { key: string; value: Value }
    | { key: string; name: string; value: Value }
    | { key: string; name: Value & string; value?: never }
    | Separator
  )[];
  /** The `key` of the default choice. */
  default?: string;
  expanded?: boolean;
}

export interface SearchConfig<Value> extends PromptConfig {
  source: (
    term: string | undefined,
    options: { signal: AbortSignal },
  ) => Awaitable<ChoiceList<Value, SelectChoice<Value>>>;
  default?: NoInfer<Value>;
  initialValue?: string;
  pageSize?: number;
  validate?: Validator<Value>;
}

export interface CheckboxChoice<Value> extends SelectChoice<Value> {
  checked?: boolean;
  checkedName?: string;
}

/** A selected choice, as `validate` receives it. */
export interface CheckedChoice<Value> {
  value: Value;
  name: string;
  checkedName: string;
  short: string;
  description?: string;
  disabled: boolean | string;
  checked: boolean;
}

export interface CheckboxConfig<Value> extends PromptConfig {
  choices: ChoiceList<Value, CheckboxChoice<Value>>;
  required?: boolean;
  prefix?: string;
  pageSize?: number;
  loop?: boolean;
  shortcuts?: { all?: string | null; invert?: string | null };
  validate?: Validator<readonly CheckedChoice<Value>[]>;
}
