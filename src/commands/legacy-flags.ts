import { type ArgvSummary, Failure } from 'bifocal/kit';
import { MAX_DEPTH } from '../engine/kernels/tape.ts';

interface LegacyFlag {
  command: string;
  takesValue?: boolean;
  /** Returns the arguments that replace the flag, after the command's name. */
  getArguments?(value: string, optionNames: ReadonlySet<string>): string[];
}

/** The flags of aless, each of which selects a command. */
const LEGACY_FLAGS: Readonly<Record<string, LegacyFlag>> = {
  '--paths': {
    command: 'outline',
    getArguments: (_, optionNames) =>
      optionNames.has('--depth') || optionNames.has('-d') ? [] : [`--depth=${MAX_DEPTH}`],
  },
  '--where': { command: 'where' },
  '--check': { command: 'check' },
  '--find': {
    command: 'find',
    takesValue: true,
    getArguments: (pattern) => [translateJlessPattern(pattern)],
  },
  '--render': {
    command: 'convert',
    takesValue: true,
    getArguments: (format) => [`--to=${format}`],
  },
};

/** In jless, brackets and braces are literal unless they are escaped. */
function translateJlessPattern(pattern: string): string {
  const swapped = pattern.replace(/\\?[[\]{}]|\\./gs, (part) => {
    if (!/[[\]{}]$/.test(part)) return part;
    return part.length === 1 ? `\\${part}` : part[1];
  });
  // A leading dash would be parsed as an option.
  return swapped.replace(/^-/, '\\x2d');
}

/** Replaces a flag of aless with its command. Returns undefined if `argv` has no such flag. */
export function translateLegacyFlag(
  argv: readonly string[],
  { options }: ArgvSummary,
): readonly string[] | undefined {
  const optionNames = new Set(options.map((option) => option.name));
  const [flag, other] = options.filter(({ name }) => Object.hasOwn(LEGACY_FLAGS, name));
  if (!flag) return undefined;
  // In aless, --json is a separate operation.
  const conflictingName = other?.name ?? (optionNames.has('--json') ? '--json' : undefined);
  if (conflictingName) {
    const message = `Specify only one of ${flag.name} and ${conflictingName}.`;
    throw new Failure({ kind: 'usage', code: 'conflicting_options', message });
  }

  const { command, takesValue, getArguments } = LEGACY_FLAGS[flag.name];
  const word = argv[flag.index];
  const hasSeparateValue = takesValue && word === flag.name;
  const value = hasSeparateValue ? argv[flag.index + 1] : word.slice(flag.name.length + 1);
  if (value === undefined) {
    const message = `${flag.name} needs a value.`;
    throw new Failure({ kind: 'usage', code: 'missing_value', message });
  }
  const rest = argv.toSpliced(flag.index, hasSeparateValue ? 2 : 1);
  return [command, ...(getArguments?.(value, optionNames) ?? []), ...rest];
}
