import { choice, command, flag, integer } from 'bifocal/kit';
import { OUTPUT_FORMATS } from '../../formats/format.ts';
import {
  fileArgument,
  outputLimitOptions,
  READ_ERROR_KINDS,
  readOptions,
  targetOptions,
} from '../shared/common-inputs.ts';

export const getCommand = command({
  summary: 'Print a value as JSON, in full and with its literals unchanged',
  description:
    'The path can also follow the file, without --path. An existing file of that name takes precedence.',
  examples: [
    { summary: 'One value', args: ['shop.json', '.orders[0].customer'] },
    { summary: 'A part, as YAML', args: ['shop.json', '.address', '--to', 'yaml'] },
    { summary: 'A string for the shell', args: ['shop.json', '.name', '--raw'] },
    {
      summary: 'Some fields of some records',
      args: ['events.jsonl', '--path', '.[] | select(.status >= 500) | {time, route}', '--lines'],
    },
  ],
  positionals: fileArgument,
  options: {
    ...targetOptions,
    raw: flag({ summary: 'Print a string without quotes or escapes', short: 'r' }),
    lines: flag({ summary: 'Print one item or match a line' }),
    compactOutput: flag({ summary: 'Print the value on one line', short: 'c' }),
    to: choice({
      summary: 'The format to write (default: json)',
      short: 't',
      choices: OUTPUT_FORMATS,
    }),
    indent: integer({ summary: 'Spaces for each level', default: 2, min: 0, max: 16 }),
    ...outputLimitOptions,
    ...readOptions,
  },
  forms: ['json', 'text'],
  readOnly: true,
  cooperative: true,
  long: true,
  errors: [...READ_ERROR_KINDS, 'not_found', 'failed'],
  run: async (inputs, ctx) => (await import('./handler.ts')).runGet(inputs, ctx),
});
