import { command, string } from 'bifocal/kit';
import { transactionOptions } from '../edit/edit-inputs.ts';
import { EDIT_ERROR_KINDS, readOptions } from '../shared/common-inputs.ts';

export const applyCommand = command({
  summary: 'Give a file the value of another, and rewrite only what differs',
  description:
    'The source can have any format, so the output of any tool can be written back with comments ' +
    'and layout kept. Key order is ignored, and array items are aligned as in diff.',
  examples: [
    { summary: 'Take the values of another file', args: ['values.yaml', 'shop.json', '--dry-run'] },
  ],
  positionals: {
    file: string({ summary: 'The file to change', path: 'write', required: true }),
    source: string({
      summary: 'The file with the new value; - or none for standard input',
      path: 'read',
      stdin: true,
    }),
  },
  options: {
    ...transactionOptions,
    value: string({ summary: 'The new value as JSON, instead of a source', placeholder: 'JSON' }),
    sourceKind: string({
      summary: "The source's format (default: detected, or that of the file)",
      placeholder: 'FORMAT',
      complete: async () => (await import('../../formats/registry.ts')).listFormatNames(),
    }),
    ...readOptions,
  },
  output: async () => (await import('../edit/schema.ts')).filesResultSchema,
  destructive: true,
  long: true,
  approval: true,
  errors: EDIT_ERROR_KINDS,
  run: async (inputs, ctx) => (await import('./handler.ts')).runApplyCommand(inputs, ctx),
  present: async (result, view, inputs) =>
    (await import('../shared/render-edit.ts')).renderFilesResult(result, view, inputs.check),
});
