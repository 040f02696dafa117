import { command, flag, integer, string } from 'bifocal/kit';
import {
  filesArgument,
  outputLimitOptions,
  pageOptions,
  READ_ERROR_KINDS,
  readOptions,
  targetOptions,
  walkOptions,
} from '../shared/common-inputs.ts';

export const checkCommand = command({
  summary: 'Check that files are valid and, with --schema, that they match a JSON Schema',
  description:
    'An invalid file is reported in the result, with status 1. JSON must conform to RFC 8259. ' +
    'A repeated key is a warning.',
  examples: [
    { summary: 'Some files', args: ['shop.json', 'values.yaml'] },
    { summary: 'A directory, listing only problems', args: ['.', '--quiet'] },
  ],
  positionals: filesArgument,
  options: {
    schema: string({
      summary: 'A JSON Schema, in JSON or YAML; FILE#/pointer for a part',
      placeholder: 'FILE',
      path: 'read',
    }),
    path: string({
      summary: 'The nodes that the schema describes: .items[]',
      short: 'p',
      complete: targetOptions.path.complete,
    }),
    limit: integer({
      summary:
        'List at most this many files, and violations a file; 0 for all (default: 200, or 32 KB)',
      min: 0,
    }),
    offset: pageOptions.offset,
    quiet: flag({ summary: 'List only the files with an error or a warning', short: 'q' }),
    ...walkOptions,
    ...outputLimitOptions,
    ...readOptions,
  },
  output: async () => (await import('./schema.ts')).checkResultSchema,
  readOnly: true,
  cooperative: true,
  long: true,
  errors: READ_ERROR_KINDS,
  run: async (inputs, ctx) => (await import('./handler.ts')).runCheck(inputs, ctx),
  present: async (result, view) => (await import('./render.ts')).renderCheckResult(result, view),
});
