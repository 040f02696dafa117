/** Interprets the operands that a command's definition has no positional for. */
import { Failure, quoteShellWord } from 'bifocal/kit';
import { OUTPUT_FORMATS } from '../formats/format.ts';
import {
  convertOperands,
  findPathOperand,
  getEntryType,
  hasOption,
  isPathOperand,
  type RawCommandLine,
} from './raw-command-line.ts';

/** Option names by operand index. */
type OperandOptions = Record<number, string>;

function createOperandFailure(message: string, correctedArgv: readonly string[]): Failure {
  const hint = ['bifocal', ...correctedArgv].map(quoteShellWord).join(' ');
  return new Failure({ kind: 'usage', code: 'unexpected_argument', message, facts: { hint } });
}

/** Rejects `find FILE word`, which follows the argument order of the other commands. */
function rejectFileBeforePattern(line: RawCommandLine): void {
  const { argv, operands, operandIndexes } = line;
  if (operands.length !== 2) return;
  const [file, word] = operands;
  if (/[./\\]|^-$/.test(word) || getEntryType(word, line) || !getEntryType(file, line)) return;
  throw createOperandFailure(
    `There is no file '${word}'. The pattern comes before the file.`,
    argv.with(operandIndexes[0], word).with(operandIndexes[1], file),
  );
}

/** Rejects `query FILE PROGRAM` and `edit FILE PROGRAM`. The alias `q` is the first operand. */
export function rejectFileBeforeProgram(line: RawCommandLine): void {
  const { argv, command, operandIndexes } = line;
  const indexes = operandIndexes.slice(command ? 0 : 1);
  if (indexes.length !== 2 || hasOption(line, '--from-file', '-f')) return;
  const [file, program] = indexes.map((index) => argv[index]);
  if (!getEntryType(file, line) || (program !== '.' && getEntryType(program, line))) return;
  throw createOperandFailure(
    `'${file}' is a file. The program comes before the file.`,
    argv.with(indexes[0], program).with(indexes[1], file),
  );
}

/** Text that starts like a string or a container is JSON, so that a syntax error is reported. */
function getValueOption(word: string): 'value' | 'string' {
  return /^(?:\s*["[{].*|true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?)$/s.test(word)
    ? 'value'
    : 'string';
}

/** Assigns `[FILE] PATH VALUE`, or jq's order `PATH VALUE FILE`. Options can supply either part. */
function assignSetOperands(line: RawCommandLine): OperandOptions {
  const { operands } = line;
  const pathIndex = findPathOperand(line);
  if (hasOption(line, '--value', '--string', '--patch')) return assignPathOperand(line, pathIndex);
  const assignValue = (index: number): OperandOptions => ({
    [index]: getValueOption(operands[index]),
  });
  if (hasOption(line, '--path', '-p', '--at')) return operands.length === 2 ? assignValue(1) : {};
  const isPathFirst = operands.length > 1 && isPathOperand(operands[0], line);
  // In `set PATH FILE` the value is missing.
  if (operands.length === 2 && isPathFirst && !getEntryType(operands[1], line))
    return { 0: 'path', ...assignValue(1) };
  if (operands.length !== 3) return assignPathOperand(line, pathIndex);
  if (isPathFirst && !isPathOperand(operands[1], line))
    return { 0: 'path', ...assignValue(getEntryType(operands[2], line) === 'file' ? 1 : 2) };
  return { 1: 'path', ...assignValue(2) };
}

/** Assigns `FILE [PATH] OUTPUT`. An output that is the name of a format selects that format. */
function assignConvertOperands(line: RawCommandLine): OperandOptions {
  const { operands } = line;
  const pathIndex = findPathOperand(line);
  if (hasOption(line, '--output', '-o')) return assignPathOperand(line, pathIndex);
  const [, outputIndex] = [...operands.keys()].filter((index) => index !== pathIndex);
  if (outputIndex === undefined) return { [pathIndex]: 'path' };
  const output = operands[outputIndex];
  const isFormatName =
    OUTPUT_FORMATS.some((name) => name === output) && !hasOption(line, '--to', '-t');
  return { [pathIndex]: 'path', [outputIndex]: isFormatName ? 'to' : 'output' };
}

/** `pathIndex` is the result of `findPathOperand`. `get` also accepts a path with no leading dot. */
function assignPathOperand(line: RawCommandLine, pathIndex: number): OperandOptions {
  const { command, operands } = line;
  if (pathIndex >= 0) return { [pathIndex]: 'path' };
  if (operands.length !== 2 || hasOption(line, '--path', '-p', '--at')) return {};
  if (command === 'get' && operands[1] !== '-' && !getEntryType(operands[1], line))
    return { 1: 'path' };
  const index = operands.findLastIndex((word) => /^\.[^./\\]+$/.test(word));
  if (index < 0 || !getEntryType(operands[index], line)) return {};
  throw createOperandFailure(
    `${command} reads one file, and '${operands[index]}' is the name of a second. To use it as a path, pass it to --path.`,
    convertOperands(line, { [index]: 'path' }),
  );
}

function assignOperands(line: RawCommandLine): OperandOptions {
  if (line.command === 'set') return assignSetOperands(line);
  if (line.command === 'convert') return assignConvertOperands(line);
  return assignPathOperand(line, -1);
}

export function translateExtraOperands(line: RawCommandLine): readonly string[] {
  if (line.command === 'find') rejectFileBeforePattern(line);
  if (line.command === 'find' || line.argv.includes('--')) return line.argv;
  return convertOperands(line, assignOperands(line));
}
