import type { Field } from '../define/definition-types.ts';
import { normalizeChoice } from '../define/prompt-definitions.ts';

export type Scalar = string | number | boolean;

const BOOLEAN_LITERALS: Readonly<Record<string, boolean>> = {
  true: true,
  yes: true,
  1: true,
  false: false,
  no: false,
  0: false,
};
const SECONDS_PER_UNIT: Readonly<Record<string, number>> = { ms: 0.001, s: 1, m: 60, h: 3600 };

const TYPE_DESCRIPTIONS = {
  flag: 'true or false',
  string: 'text',
  choice: 'text',
  integer: 'an integer',
  bytes: 'a size such as 500, 64KB or 1G',
  duration: 'a duration such as 2.5, 90s or 2m',
};

/**
 * Parses `text` as the type of `field`. Returns invalid text unchanged, for `validateValue` to
 * report.
 */
export function parseFieldValue(field: Field, text: string): Scalar {
  switch (field.type) {
    case 'flag':
      return Object.hasOwn(BOOLEAN_LITERALS, text) ? (BOOLEAN_LITERALS[text] as boolean) : text;
    case 'integer':
      return /^[-+]?\d+$/.test(text) ? Number(text) : text;
    case 'bytes': {
      const [, amount, unit] =
        /^(\d+(?:\.\d+)?) ?(?:([kmgt])i?)?b?$/.exec(text.toLowerCase()) ?? [];
      const exponent = unit ? 'kmgt'.indexOf(unit) + 1 : 0;
      return amount ? Math.ceil(Number(amount) * 1024 ** exponent) : text;
    }
    case 'duration': {
      const [, amount, unit = 's'] = /^(\d*\.?\d+(?:e[-+]\d+)?)(ms|s|m|h)?$/.exec(text) ?? [];
      return amount ? Number(amount) * (SECONDS_PER_UNIT[unit] as number) : text;
    }
    default:
      return text;
  }
}

function hasFieldType(field: Field, value: unknown): value is Scalar {
  switch (field.type) {
    case 'flag':
      return typeof value === 'boolean';
    case 'integer':
      return Number.isSafeInteger(value);
    case 'bytes':
      return Number.isSafeInteger(value) && (value as number) >= 0;
    case 'duration':
      return Number.isFinite(value) && (value as number) >= 0;
    default:
      return typeof value === 'string';
  }
}

export function getStaticChoices({ choices }: Field): string[] | undefined {
  return typeof choices === 'object'
    ? choices.map((choice) => normalizeChoice(choice).value)
    : undefined;
}

/**
 * Returns the reason why `value` is invalid for `field`, or undefined if it is valid. Used for
 * every source: argv, environment variables, prompts and other hosts.
 */
export function validateValue(
  field: Field,
  value: unknown,
  choices: readonly string[] | undefined = getStaticChoices(field),
): string | undefined {
  if (!hasFieldType(field, value)) return `expected ${TYPE_DESCRIPTIONS[field.type]}`;
  if (choices && !choices.includes(String(value))) {
    return choices.length ? `expected one of ${choices.join(', ')}` : 'no choices are available';
  }
  if (field.min !== undefined && Number(value) < field.min) return `the minimum is ${field.min}`;
  if (field.max !== undefined && Number(value) > field.max) return `the maximum is ${field.max}`;
  return field.validate?.(value);
}
