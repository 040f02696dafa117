/** Applies the validation of inquirer's text, number and confirm prompts to a supplied answer. */

import { type AdaptedPrompt, InvalidAnswer } from '../adapter/adapted-prompt.ts';
import { parseFieldValue } from '../argv/field-values.ts';
import type {
  ConfirmConfig,
  InputConfig,
  NumberAnswer,
  NumberConfig,
  Validator,
} from './prompt-configs.ts';

const DECIMAL_LITERAL = /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;
/** The rounding error allowed in the quotient of a value and its `step`. */
const STEP_TOLERANCE = 1e-9;

/** Returns `value`, or throws `InvalidAnswer` if `validate` rejects it. */
export async function applyValidator<Value>(
  value: Value,
  validate: Validator<Value> | undefined,
): Promise<Value> {
  const validationResult = validate ? await validate(value) : true;
  if (validationResult === true) return value;
  throw new InvalidAnswer(validationResult || "the prompt's validate function returned false");
}

/** An empty answer selects `config.default`, as the Enter key does. */
export function adaptTextPrompt(
  type: 'input' | 'password',
  config: InputConfig,
): AdaptedPrompt<string> {
  const { required, pattern, patternError, validate } = config;
  return {
    type,
    describe: () => ({ default: config.default }),
    parse([text]) {
      const value = text || String(config.default ?? '');
      if (required && !value) throw new InvalidAnswer('expected non-empty text');
      if (pattern && value.search(pattern) < 0) {
        throw new InvalidAnswer(patternError ?? `expected text that matches ${pattern}`);
      }
      return applyValidator(value, validate);
    },
  };
}

function parseNumber(
  text: string,
  { min, max, step = 1 }: Pick<NumberConfig<boolean>, 'min' | 'max' | 'step'>,
): number {
  const value = DECIMAL_LITERAL.test(text) ? Number(text) : Number.NaN;
  if (!Number.isFinite(value)) throw new InvalidAnswer('expected a number');
  if (min !== undefined && value < min) throw new InvalidAnswer(`the minimum is ${min}`);
  if (max !== undefined && value > max) throw new InvalidAnswer(`the maximum is ${max}`);
  if (step === 'any') return value;
  const origin = min !== undefined && Number.isFinite(min) ? min : 0;
  const stepCount = (value - origin) / step;
  const tolerance = Math.max(STEP_TOLERANCE, Math.abs(stepCount) * Number.EPSILON * 4);
  if (Math.abs(stepCount - Math.round(stepCount)) <= tolerance) return value;
  throw new InvalidAnswer(`expected ${origin ? `${origin} plus ` : ''}a multiple of ${step}`);
}

export function adaptNumberPrompt<IsRequired extends boolean>(
  config: NumberConfig<IsRequired>,
): AdaptedPrompt<NumberAnswer<IsRequired>> {
  return {
    type: 'input',
    describe: () => ({ default: config.default }),
    parse([answer]) {
      const text = answer.trim() || String(config.default ?? '');
      const value = text || config.required ? parseNumber(text, config) : undefined;
      return applyValidator(value as NumberAnswer<IsRequired>, config.validate);
    },
  };
}

/** An empty answer is invalid, so that an unset shell variable cannot confirm an action. */
export function adaptConfirmPrompt(config: ConfirmConfig): AdaptedPrompt<boolean> {
  return {
    type: 'confirm',
    describe: () => ({ default: config.default ?? true }),
    parse([text]) {
      const value = parseFieldValue({ type: 'flag' }, text);
      if (typeof value === 'boolean') return value;
      throw new InvalidAnswer('expected true or false');
    },
  };
}
