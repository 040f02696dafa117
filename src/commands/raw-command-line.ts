/** Inspects and changes the operands of a command line before it is parsed. */
import { fstatSync, statSync } from 'node:fs';
import { type ArgvSummary, resolvePath } from 'bifocal/kit';

/** A jq path, but not `./file`, `../file` or `.directory/file`. */
const JQ_PATH = /^\$?\.(?![\w.-]*[\\/])/;

export interface RawCommandLine extends ArgvSummary {
  argv: readonly string[];
}

/** Returns the type of the file system entry `name`, relative to `--cwd`, if it exists. */
export function getEntryType(
  name: string,
  { argv, options }: RawCommandLine,
): 'file' | 'directory' | undefined {
  const cwdIndex = options.findLast((option) => option.name === '--cwd')?.index;
  const cwd =
    cwdIndex === undefined ? '' : argv[cwdIndex].slice('--cwd='.length) || argv[cwdIndex + 1];
  try {
    return statSync(resolvePath(cwd, name)).isDirectory() ? 'directory' : 'file';
  } catch {
    return undefined;
  }
}

/** An existing file takes precedence over a path. `.` and `..` are never files. */
export function isPathOperand(word: string, line: RawCommandLine): boolean {
  return JQ_PATH.test(word) && (/^\.\.?$/.test(word) || !getEntryType(word, line));
}

function isStdinRedirected(): boolean {
  return !fstatSync(0).isCharacterDevice();
}

export function hasOption({ options }: RawCommandLine, ...names: string[]): boolean {
  return options.some(({ name }) => names.includes(name));
}

/** Returns `argv` with each operand that has an index in `optionNames` as that option's value. */
export function convertOperands(
  { argv, operandIndexes }: RawCommandLine,
  optionNames: Readonly<Record<number, string>>,
): readonly string[] {
  return argv.map((word, index) => {
    const operandIndex = operandIndexes.indexOf(index);
    const name = operandIndex >= 0 && optionNames[operandIndex];
    return name ? `--${name}=${word}` : word;
  });
}

/**
 * Returns the index of the operand that is a path, or -1. A single operand is a path only if
 * standard input is redirected, because it is otherwise a missing file.
 */
export function findPathOperand(line: RawCommandLine): number {
  const { argv, operands } = line;
  if (argv.includes('--') || hasOption(line, '--path', '-p', '--at')) return -1;
  const index = operands.findIndex((word) => isPathOperand(word, line));
  return index >= 0 && (operands.length > 1 || isStdinRedirected()) ? index : -1;
}
