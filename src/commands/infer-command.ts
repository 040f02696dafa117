/** Selects the command for a command line that names none. */
import { translateLegacyFlag } from './legacy-flags.ts';
import {
  convertOperands,
  findPathOperand,
  getEntryType,
  hasOption,
  type RawCommandLine,
} from './raw-command-line.ts';

/** The options that request printed output, which `view` does not have. */
const OUTPUT_OPTIONS = '-c --compact --compact-output -r --raw -t --to --lines --indent'.split(' ');

/** Translates `help [COMMAND]` and `version`. The kit reports any other word as an unknown command. */
function translateCommandWord({ argv }: RawCommandLine): readonly string[] {
  const [word, topic, ...rest] = argv;
  if (word === 'version') return argv.with(0, '--version');
  if (word !== 'help') return argv;
  if (topic === undefined || topic === 'help') return ['--help', ...rest];
  return [topic === 'q' ? 'query' : topic, ...rest, '--help'];
}

export function inferCommand(line: RawCommandLine): readonly string[] {
  const { argv, operands, mode } = line;
  const [word = ''] = argv;
  const entryType = /^[a-z]+$/i.test(word) ? getEntryType(word, line) : 'file';
  // A directory named `help` or `version` is common, and must not disable those commands.
  if (!entryType || (entryType === 'directory' && /^(help|version)$/.test(word)))
    return translateCommandWord(line);
  const legacyArguments = translateLegacyFlag(argv, line);
  if (legacyArguments) return legacyArguments;
  const pathIndex = findPathOperand(line);
  // `get` reads one file. With several, `.` is a directory to browse.
  if (pathIndex === 0 && operands.length > 2 && operands[0] !== '.') return ['query', ...argv];
  const isDirectoryTab =
    pathIndex > 0 && mode === 'person' && getEntryType(operands[pathIndex], line) === 'directory';
  if (pathIndex >= 0 && operands.length <= 2 && !isDirectoryTab)
    return ['get', ...convertOperands(line, { [pathIndex]: 'path' })];
  return [mode === 'person' && !hasOption(line, ...OUTPUT_OPTIONS) ? 'view' : 'get', ...argv];
}
