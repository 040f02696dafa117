/** Translates the accepted abbreviations of a command line to the syntax of the definitions. */
import type { ArgvSummary } from 'bifocal/kit';
import { translateJqArguments } from './query/jq-arguments.ts';
import { convertOperands, findPathOperand, hasOption } from './raw-command-line.ts';

/** A name with an extension, which is unlikely to be a jq program. */
const FILE_NAME = /^(?:\.{0,2}\/|\w)[\w./-]*\.\w+$/;
const PATH_COMMANDS = new Set(['get', 'outline', 'where', 'shape', 'count', 'delete']);
const OPERAND_COMMANDS = new Set(['set', 'convert', 'find']);

export async function rewriteArguments(
  argv: readonly string[],
  summary: ArgvSummary,
): Promise<readonly string[]> {
  const line = { ...summary, argv };
  const { command = '', operands } = line;
  if (hasOption(line, '-V')) return ['--version', ...(hasOption(line, '--json') ? ['--json'] : [])];
  const jqArguments = translateJqArguments(argv, summary);
  if (jqArguments) {
    if (FILE_NAME.test(operands[command ? 0 : 1] ?? ''))
      (await import('./extra-operands.ts')).rejectFileBeforeProgram(line);
    return jqArguments;
  }
  if (hasOption(line, '--help', '-h', '--version')) return argv;
  if (!command) return (await import('./infer-command.ts')).inferCommand(line);
  if (PATH_COMMANDS.has(command)) {
    const index = findPathOperand(line);
    if (index >= 0) return convertOperands(line, { [index]: 'path' });
    if (operands.length !== 2) return argv;
  } else if (!OPERAND_COMMANDS.has(command)) return argv;
  return (await import('./extra-operands.ts')).translateExtraOperands(line);
}
