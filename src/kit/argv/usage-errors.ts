import { distance } from 'fastest-levenshtein';
import { toKebabCase } from '../define/built-in-options.ts';
import { isGroup } from '../define/define-command.ts';
import type { Field, Program } from '../define/definition-types.ts';
import { createUsageError, type Failure } from '../failure.ts';
import { getStaticChoices } from './field-values.ts';
import type { ArgumentError, Route } from './parse-arguments.ts';

/**
 * Returns the candidate with the smallest edit distance to `word`, or undefined if none is close.
 */
export function findClosestMatch(word: string, candidates: readonly string[]): string | undefined {
  const lowercaseWord = word.toLowerCase();
  const letterCount = lowercaseWord.replace(/^-+/, '').length;
  let bestMatch: string | undefined;
  let minCost = letterCount < 3 ? 1 : Math.max(2, Math.floor(letterCount / 3)) + 1;
  for (const candidate of candidates) {
    const lowercaseCandidate = candidate.toLowerCase();
    const editDistance = distance(lowercaseWord, lowercaseCandidate);
    const cost =
      letterCount >= 3 && lowercaseCandidate.startsWith(lowercaseWord)
        ? Math.min(editDistance, 1.5)
        : editDistance;
    if (cost < minCost) [bestMatch, minCost] = [candidate, cost];
  }
  return bestMatch;
}

export function formatSuggestion(suggestion: string | undefined): string {
  return suggestion === undefined ? '' : ` Did you mean ${suggestion}?`;
}

export function createInvalidValueError(
  label: string,
  field: Field,
  value: unknown,
  reason: string,
  choices: readonly string[] | undefined = getStaticChoices(field),
): Failure {
  const valueText = field.secret ? '' : ` ${JSON.stringify(value)?.slice(0, 200)}`;
  const suggestion = choices && findClosestMatch(String(value), choices);
  const message = `Invalid value${valueText} for ${label}: ${reason}.${formatSuggestion(suggestion)}`;
  return createUsageError('invalid_value', message, {
    facts: { input: label, choices, suggestion },
  });
}

/**
 * Creates the usage error for `argumentError`, or for a missing command if it is undefined. A close
 * match is reported as `suggestion` and never as `retry`, because it could run an unintended
 * command.
 */
export function createArgumentFailure(
  program: Program,
  route: Route,
  argumentError?: ArgumentError,
): Failure {
  const { entry, name } = route;
  const commandTitle = `${program.name} ${name}`.trim();
  const hint = `Run '${commandTitle} --help' to list its arguments and options.`;
  const createError = (code: string, message: string, suggestion?: string): Failure =>
    createUsageError(code, message + formatSuggestion(suggestion), { facts: { suggestion, hint } });

  if (argumentError?.type === 'missing-value') {
    return createError('missing_value', `${argumentError.token.rawName} needs a value.`);
  }
  if (argumentError?.type === 'repeated-option') {
    const option = `--${toKebabCase(argumentError.token.name ?? '')}`;
    return createError(
      'repeated_option',
      `${option} takes one value, but was given more than once.`,
    );
  }
  if (argumentError?.type === 'unknown-option') {
    const { rawName, isNegated } = argumentError.token;
    if (isNegated) return createError('invalid_value', `${rawName} takes no value.`);
    const knownFlags = Object.entries(route.options).map(
      ([option, field]) => `--${field.default === true ? 'no-' : ''}${toKebabCase(option)}`,
    );
    return createError(
      'unknown_option',
      `Unknown option ${rawName}.`,
      findClosestMatch(rawName, knownFlags),
    );
  }
  const operand = argumentError?.type === 'extra-operand' ? argumentError.token.text : undefined;
  if (!isGroup(entry)) {
    // The extra operand may be the value of a secret option whose name was omitted.
    const hasSecretOption = Object.values(route.options).some((field) => field.secret);
    return createError(
      'unexpected_argument',
      `Unexpected argument${hasSecretOption ? '' : ` '${operand}'`}.`,
    );
  }
  const commandNames = Object.keys(entry.commands);
  if (operand === undefined) {
    return createError(
      'missing_command',
      `${commandTitle} needs a command: ${commandNames.join(', ')}.`,
    );
  }
  if (commandNames.includes(operand))
    return createError('misplaced_option', `Options go after '${operand}'.`);
  return createError(
    'unknown_command',
    `Unknown command '${operand}'.`,
    findClosestMatch(operand, commandNames),
  );
}
