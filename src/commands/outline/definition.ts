import { command, integer } from 'bifocal/kit';
import {
  fileArgument,
  outputLimitOptions,
  pageOptions,
  READ_ERROR_KINDS,
  readOptions,
  targetOptions,
} from '../shared/common-inputs.ts';

export const outlineCommand = command({
  summary: 'List a node and what is under it, with paths, lines and sizes',
  description: 'Start here with an unfamiliar file. Every path it prints works in --path.',
  examples: [
    { summary: 'The top level', args: ['shop.json'] },
    { summary: 'Two levels of one part', args: ['shop.json', '--path', '.orders', '--depth', '2'] },
  ],
  positionals: fileArgument,
  options: {
    ...targetOptions,
    depth: integer({
      summary: 'How many levels to list (default: 1, or 0 for a selector)',
      short: 'd',
      min: 0,
    }),
    ...pageOptions,
    ...outputLimitOptions,
    ...readOptions,
  },
  output: async () => (await import('../shared/result-schemas.ts')).outlineSchema,
  readOnly: true,
  cooperative: true,
  long: true,
  errors: [...READ_ERROR_KINDS, 'not_found'],
  run: async (inputs, ctx) => (await import('./handler.ts')).runOutline(inputs, ctx),
  present: async (result, view) =>
    (await import('../shared/render-listing.ts')).renderListing(result, result.entries, view),
});
