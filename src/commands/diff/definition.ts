import { choice, command, flag, string } from 'bifocal/kit';
import {
  outputLimitOptions,
  pageOptions,
  READ_ERROR_KINDS,
  readOptions,
  targetOptions,
} from '../shared/common-inputs.ts';

export const diffCommand = command({
  summary: 'List what differs between two files, of the same format or not',
  description:
    'Values are compared, so layout, comments and the order of keys make no difference. Items of ' +
    'arrays are aligned, by a field such as id or name where they have one.',
  examples: [
    { summary: 'Across formats', args: ['values.yaml', 'values-live.json'] },
    {
      summary: 'One array, aligned by a field',
      args: ['values.yaml', 'values-live.json', '--path', '.env', '--key', 'name'],
    },
    {
      summary: 'A patch for set --patch',
      args: ['values.yaml', 'values-live.json', '--to', 'patch'],
    },
  ],
  positionals: {
    before: string({
      summary: 'The first file; - for standard input',
      placeholder: 'A',
      required: true,
      path: 'read',
    }),
    after: string({ summary: 'The second file', placeholder: 'B', required: true, path: 'read' }),
  },
  options: {
    path: targetOptions.path,
    key: string({
      summary: 'Match array items by this field, in any order: id, .metadata.name',
      placeholder: 'PATH',
      many: true,
    }),
    to: choice({
      summary: 'Print a JSON Patch (RFC 6902) or a unified diff',
      choices: ['patch', 'unified'],
    }),
    exitCode: flag({ summary: 'Exit with status 1 if the files differ' }),
    ...pageOptions,
    ...outputLimitOptions,
    ...readOptions,
  },
  output: async () => (await import('./schema.ts')).diffResultSchema,
  forms: ['json', 'text'],
  readOnly: true,
  cooperative: true,
  long: true,
  errors: [...READ_ERROR_KINDS, 'not_found'],
  run: async (inputs, ctx) => (await import('./handler.ts')).runDiff(inputs, ctx),
  present: async (result, view) => (await import('./render.ts')).renderDiffResult(result, view),
});
