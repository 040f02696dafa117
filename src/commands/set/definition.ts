import { command, flag, string } from 'bifocal/kit';
import {
  EDIT_ERROR_KINDS,
  editedFileArgument,
  editOptions,
  editTargetOptions,
} from '../shared/common-inputs.ts';

export const setCommand = command({
  summary: 'Change or add a value, and no other byte of the file',
  description:
    'The path and the value can also follow the file: set FILE PATH VALUE. That value is JSON if it ' +
    'is a number, true, false or null, or starts with a quote or a bracket. Otherwise it is text.',
  examples: [
    { summary: 'Change a number', args: ['values.yaml', '.replicas', '3'] },
    {
      summary: 'Change a string',
      args: ['shop.json', '--path', '.name', '--string', 'Corner Shop'],
    },
    {
      summary: 'See the diff of a new key',
      args: ['shop.json', '--path', '.hours.open', '--value', '9', '--create', '--dry-run'],
    },
  ],
  positionals: editedFileArgument,
  options: {
    ...editTargetOptions,
    value: string({ summary: 'The new value, as JSON', placeholder: 'JSON' }),
    string: string({ summary: 'The new value, as text', placeholder: 'TEXT' }),
    create: flag({ summary: 'Add the keys of the path that are missing' }),
    append: flag({ summary: 'Add the value to the end of the array at the path' }),
    patch: string({
      summary: 'Apply a JSON Patch (RFC 6902), atomically',
      placeholder: 'FILE',
      path: 'read',
    }),
    verbatim: flag({ summary: 'In CSV, do not escape text that a spreadsheet would evaluate' }),
    ...editOptions,
  },
  output: async () => (await import('../shared/result-schemas.ts')).editResultSchema,
  forms: ['json', 'text'],
  destructive: true,
  long: true,
  approval: true,
  cooperative: true,
  errors: EDIT_ERROR_KINDS,
  run: async (inputs, ctx) => (await import('../shared/run-edit.ts')).runSet(inputs, ctx),
  present: async (result, view) =>
    (await import('../shared/render-edit.ts')).renderEditResult(result, view),
});
