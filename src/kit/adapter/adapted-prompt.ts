import type { Question } from '../define/prompt-definitions.ts';
import type { Awaitable } from '../define/runtime-types.ts';

/** The reason why an answer is invalid. */
export class InvalidAnswer {
  constructor(
    readonly reason: string,
    /** The answer text that is not one of `choices`, if that is the reason. */
    readonly unknownChoice?: { text: string; choices: readonly string[] },
  ) {}
}

/** An inquirer prompt, described so that it can be answered without a terminal. */
export interface AdaptedPrompt<Value> {
  type: Question['type'];
  /** Returns the choices and the default of the `needs_input` error. */
  describe(): Awaitable<Pick<Question, 'choices' | 'default'>>;
  /**
   * Converts the answer to the prompt's value, or throws `InvalidAnswer`. `texts` has exactly one
   * item unless `type` is `checkbox`.
   */
  parse(texts: readonly string[]): Awaitable<Value>;
}
