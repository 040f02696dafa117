import { command } from 'bifocal/kit';
import { EDIT_ERROR_KINDS } from '../shared/common-inputs.ts';
import { editProgramOptions, editProgramPositionals } from './edit-inputs.ts';

export const editCommand = command({
  summary: 'Change files with a jq program, and rewrite only what differs',
  description:
    'The output for each record or document replaces it, with comments and layout kept. An input ' +
    'with no output is unchanged; to delete or sort records, use slurp. rename(path; name) renames ' +
    'a key. Several files are one transaction, which needs approval.',
  examples: [
    { summary: 'Compute a value', args: ['.replicas += 1', 'values.yaml'] },
    { summary: 'Rename a column', args: ['rename(.qty; "quantity")', 'stock.csv', '--dry-run'] },
  ],
  positionals: editProgramPositionals,
  options: editProgramOptions,
  output: async () => (await import('./schema.ts')).filesResultSchema,
  forms: ['json', 'text'],
  destructive: true,
  long: true,
  approval: true,
  errors: EDIT_ERROR_KINDS,
  run: async (inputs, ctx) => (await import('./handler.ts')).runEditCommand(inputs, ctx),
  present: async (result, view, inputs) =>
    (await import('../shared/render-edit.ts')).renderFilesResult(result, view, inputs.check),
});
