import { command } from 'bifocal/kit';
import {
  EDIT_ERROR_KINDS,
  editedFileArgument,
  editOptions,
  editTargetOptions,
} from '../shared/common-inputs.ts';

export const deleteCommand = command({
  summary: 'Delete a key or an item, and no other byte of the file',
  examples: [
    { summary: 'Delete the last item', args: ['shop.json', '--path', '.orders[-1]'] },
    { summary: 'See the diff first', args: ['shop.json', '--path', '.name', '--dry-run'] },
  ],
  positionals: editedFileArgument,
  options: { ...editTargetOptions, ...editOptions },
  output: async () => (await import('../shared/result-schemas.ts')).editResultSchema,
  forms: ['json', 'text'],
  destructive: true,
  long: true,
  approval: true,
  cooperative: true,
  errors: EDIT_ERROR_KINDS,
  run: async (inputs, ctx) => (await import('../shared/run-edit.ts')).runDelete(inputs, ctx),
  present: async (result, view) =>
    (await import('../shared/render-edit.ts')).renderEditResult(result, view),
});
