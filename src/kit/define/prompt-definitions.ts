import type { Call } from '../failure.ts';
import type { View } from './runtime-types.ts';

export interface NamedChoice<Value extends string = string> {
  /** The label shown in the prompt. */
  name: string;
  value: Value;
  /**
   * The call that selects this choice in program mode. Defaults to the current call plus `value`.
   */
  call?: Call;
}

export type Choice<Value extends string = string> = Value | NamedChoice<Value>;

/** A question in inquirer's format. */
export interface Question {
  type: 'list' | 'checkbox' | 'input' | 'password' | 'confirm';
  /** The name of the command input that supplies the answer. */
  name: string;
  message: string;
  choices?: readonly Choice[];
  /** Preselected in person mode, and included in the `prompt` object in program mode. */
  default?: unknown;
  /** The code of the `needs_input` error. */
  code?: string;
  /** Additional fields of the `needs_input` error. */
  facts?: Readonly<Record<string, unknown>>;
}

export type QuestionAnswer<Q extends Question> = {
  list: SelectedValue<Q>;
  checkbox: SelectedValue<Q>[];
  input: string;
  password: string;
  confirm: boolean;
}[Q['type']];

type SelectedValue<Q extends Question> = Q['choices'] extends readonly Choice<infer Value>[]
  ? Value
  : string;

export interface ApprovalGate {
  /** The pending change, as JSON data. An approval is valid only for this plan. */
  plan: Readonly<Record<string, unknown>>;
  /** One sentence shown to the approver. */
  message?: string;
  /** Formats `plan` in person mode. Defaults to `view.data(plan)`. The text is not escaped. */
  present?(view: View): string;
  /** Whether approval is required (default true). `--dry-run` stops at the gate in both cases. */
  when?: boolean;
  /**
   * The flag that approves this gate, from the command's `approval` list: `'confirm-production'`.
   */
  flag?: string;
  /** The code of the `needs_approval` error. */
  code?: string;
}

export function normalizeChoice(choice: Choice): NamedChoice {
  return typeof choice === 'string' ? { name: choice, value: choice } : choice;
}
