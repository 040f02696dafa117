/** Translates the parts of jq's command-line syntax that are not one option with one value. */
import type { ArgvSummary, Fields } from 'bifocal/kit';
import { queryOptions } from './query-inputs.ts';

const TWO_WORD_OPTIONS = new Set(['--arg', '--argjson', '--slurpfile', '--rawfile']);
const GLOBAL_VALUE_OPTIONS = new Set(['--cwd', '--timeout', '--plan-digest']);

/** Whether the option `word` consumes the next argument. */
function takesNextWord(word: string): boolean {
  const fields: Fields = queryOptions;
  if (word.startsWith('--')) {
    const name = word.slice(2).replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
    return (
      GLOBAL_VALUE_OPTIONS.has(word) ||
      (Object.hasOwn(fields, name) && fields[name].type !== 'flag')
    );
  }
  const shortNames = Object.values(fields).flatMap(({ type, short }) =>
    type === 'flag' ? [] : [short],
  );
  const index = [...word].findIndex((letter) => shortNames.includes(letter));
  return index === word.length - 1;
}

/**
 * Replaces the alias `q`, turns `--arg NAME VALUE` into `--arg=NAME=VALUE`, and turns each operand
 * after `--args` into `--args=VALUE`. Returns undefined for another command.
 */
export function translateJqArguments(
  argv: readonly string[],
  { command, operands }: ArgvSummary,
): readonly string[] | undefined {
  const name = command ?? (operands[0] === 'q' ? 'query' : undefined);
  if (name !== 'query' && name !== 'edit') return undefined;
  const options: string[] = [];
  const commandOperands: string[] = [];
  const positionals: Array<{ option: string; value: string }> = [];
  let positionalOption: string | undefined;
  let isLiteral = false;
  for (let index = 0; index < argv.length; index++) {
    const word = argv[index];
    if (isLiteral || !/^-[^\d.]/.test(word)) {
      // The first two operands are the command and the program.
      if (positionalOption === undefined || commandOperands.length < 2) commandOperands.push(word);
      else positionals.push({ option: positionalOption, value: word });
    } else if (word === '--') isLiteral = true;
    else if (word === '--args' || word === '--jsonargs') positionalOption = word;
    else if (
      TWO_WORD_OPTIONS.has(word) &&
      index + 2 < argv.length &&
      !argv[index + 1].includes('=')
    )
      options.push(`${word}=${argv[++index]}=${argv[++index]}`);
    else if (!takesNextWord(word)) options.push(word);
    // The kit reports the missing value.
    else if (index + 1 === argv.length) return [name, word];
    else options.push(word, argv[++index]);
  }
  // One option keeps the order of mixed strings and JSON values.
  const hasJson = positionals.some(({ option }) => option === '--jsonargs');
  for (const { option, value } of positionals) {
    if (!hasJson) options.push(`--args=${value}`);
    else options.push(`--jsonargs=${option === '--args' ? JSON.stringify(value) : value}`);
  }
  // A retry puts an operand that starts with a dash last, where it would be read as a positional.
  if (positionals.length > 0) commandOperands[1] = commandOperands[1].replace(/^-/, ' -');
  return [name, ...options, '--', ...commandOperands.slice(1)];
}
