/** Converts the ways in which an existing program reports an error to a `Failure`. */

import { stripVTControlCharacters } from 'node:util';
import { createUsageError, Failure } from '../failure.ts';

/**
 * The kit's usage code for each message of commander and yargs. Unless a program overrides it, they
 * print the message and call `process.exit(1)`, so no error object is available.
 */
const USAGE_MESSAGES: readonly [code: string, pattern: RegExp][] = [
  ['unknown_option', /^(unknown option '|Unknown arguments?: )/],
  ['unknown_command', /^(unknown command '|Unknown commands?: )/],
  ['missing_input', /^(missing required argument|required option '|Not enough non-option)/i],
  ['missing_value', /^(option '.*' argument missing|Not enough arguments following)/],
  ['unexpected_argument', /^too many (non-option )?arguments/i],
  ['invalid_value', /^((option|command-argument value) '.* is invalid|Invalid values:)/],
  ['conflicting_options', /^(option|environment variable) '.*' cannot be used with /],
];

const MAX_MESSAGE_LINE_COUNT = 5;

function findUsageError(lines: readonly string[], hint: string): Failure | undefined {
  for (const [index, line] of lines.entries()) {
    const message = line.replace(/^error: /, '');
    const [code] = USAGE_MESSAGES.find(([, pattern]) => pattern.test(message)) ?? [];
    if (!code) continue;
    const [, suggestion] =
      /^\(Did you mean (?:one of )?([^,?]+)/.exec(lines[index + 1] ?? '') ?? [];
    return createUsageError(code, message, { facts: { suggestion, hint } });
  }
  // Commander prints only its help if no subcommand is named.
  if (!lines[0]?.startsWith('Usage: ') || !lines.includes('Commands:')) return undefined;
  return createUsageError('missing_command', 'A command is required.', { facts: { hint } });
}

/**
 * Creates the error of a program that wrote `stderrText`, passed `result` to `setResult`, and exited
 * with a nonzero `exitCode`.
 */
export function createExitFailure(
  programName: string,
  exitCode: number,
  stderrText: string,
  result: unknown,
): Failure {
  const lines = stripVTControlCharacters(stderrText).split(/\r?\n/).filter(Boolean);
  const usageError = findUsageError(lines, `Run '${programName} --help' to list the arguments.`);
  if (usageError) return usageError;
  const message = lines
    .slice(-MAX_MESSAGE_LINE_COUNT)
    .join('\n')
    .replace(/^error: /i, '');
  return new Failure({
    kind: 'failed',
    code: 'nonzero_exit',
    message: message || `${programName} exited with status ${exitCode}.`,
    details: { exitCode, result },
  });
}

/** Returns the exit code in `error` if commander threw it because of `exitOverride`. */
export function getCommanderExitCode(error: unknown): number | undefined {
  const { code, exitCode } = Object(error) as { code?: unknown; exitCode?: number };
  const isCommanderError =
    String(code).startsWith('commander.') ||
    (error instanceof Error && error.name === 'CommanderError');
  return isCommanderError ? exitCode : undefined;
}
