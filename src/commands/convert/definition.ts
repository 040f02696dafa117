import { choice, command, flag, integer, string } from 'bifocal/kit';
import { OUTPUT_FORMATS } from '../../formats/format.ts';
import { textColumnOption } from '../query/query-inputs.ts';
import {
  fileArgument,
  outputLimitOptions,
  READ_ERROR_KINDS,
  readOptions,
  targetOptions,
} from '../shared/common-inputs.ts';

export const convertCommand = command({
  summary: 'Write a file, or a part of it, in another format',
  description:
    'Prints the text, or writes it to a second file. Key order and number literals are kept, and ' +
    'a value that the format cannot represent is an error that names its path.',
  examples: [
    { summary: 'CSV as JSON Lines', args: ['stock.csv', '--to', 'jsonl'] },
    {
      summary: 'Some fields of one array, as a table',
      args: ['shop.json', '--to', 'markdown', '--path', '.orders', '--columns', 'id,total'],
    },
    {
      summary: 'Into a file, whose name gives the format',
      args: ['events.jsonl', 'events.csv'],
    },
  ],
  positionals: fileArgument,
  options: {
    to: choice({
      summary: "The format to write (default: from the output's name)",
      short: 't',
      choices: OUTPUT_FORMATS,
    }),
    output: string({
      summary: 'Write to this file atomically; replacing one needs approval',
      short: 'o',
      placeholder: 'FILE',
      path: 'write',
      validate: (name) => (name === '' ? 'expected a non-empty file path' : undefined),
    }),
    ...targetOptions,
    columns: string({
      summary: "A table's columns, in order: id,user.name",
      placeholder: 'NAMES',
      many: true,
    }),
    verbatim: flag({
      summary: 'Do not escape cells that a spreadsheet would evaluate as formulas',
    }),
    typed: flag({
      summary: 'Write the numeric columns of CSV or TSV as numbers, as query reads them',
    }),
    text: textColumnOption,
    indent: integer({ summary: 'Spaces for each level', default: 2, min: 0, max: 16 }),
    ...outputLimitOptions,
    ...readOptions,
  },
  output: async () => (await import('./schema.ts')).convertResultSchema,
  forms: ['text', 'json'],
  destructive: true,
  approval: true,
  cooperative: true,
  long: true,
  errors: [...READ_ERROR_KINDS, 'not_found', 'failed'],
  run: async (inputs, ctx) => (await import('./handler.ts')).runConvert(inputs, ctx),
  present: async (result, view) => (await import('./render.ts')).renderConvertResult(result, view),
});
