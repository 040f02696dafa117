import { command } from 'bifocal/kit';
import {
  fileArgument,
  outputLimitOptions,
  pageOptions,
  READ_ERROR_KINDS,
  readOptions,
  targetOptions,
} from '../shared/common-inputs.ts';

export const whereCommand = command({
  summary: 'Print the line of a path, or the path at a line',
  examples: [
    { summary: 'Which line sets this?', args: ['shop.json', '--path', '.name'] },
    { summary: 'What is on this line?', args: ['shop.json', '--at', '5'] },
    { summary: 'The line of each match', args: ['shop.json', '--path', '.orders[].status'] },
  ],
  positionals: fileArgument,
  options: { ...targetOptions, ...pageOptions, ...outputLimitOptions, ...readOptions },
  output: async () => (await import('./schema.ts')).whereResultSchema,
  readOnly: true,
  cooperative: true,
  long: true,
  errors: [...READ_ERROR_KINDS, 'not_found'],
  run: async (inputs, ctx) => (await import('./handler.ts')).runWhere(inputs, ctx),
  present: async (result, view) =>
    (await import('../shared/render-listing.ts')).renderListing(
      result,
      'entries' in result ? result.entries : [result],
      view,
    ),
});
