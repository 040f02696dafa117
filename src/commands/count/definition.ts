import { command, string } from 'bifocal/kit';
import {
  fileArgument,
  outputLimitOptions,
  pageOptions,
  READ_ERROR_KINDS,
  readOptions,
  targetOptions,
} from '../shared/common-inputs.ts';

export const countCommand = command({
  summary: "Count a selector's matches or a container's items, in all or by a field",
  description:
    'A field that no record has is an error, not a count of 0, and so is a string ordered against a number.',
  examples: [
    {
      summary: 'How many requests failed?',
      args: ['events.jsonl', '--path', '.[] | select(.status >= 500)'],
    },
    { summary: 'How many of each level?', args: ['events.jsonl', '--by', '.level'] },
  ],
  positionals: fileArgument,
  options: {
    ...targetOptions,
    by: string({
      summary: 'Group by this, in each match or item',
      placeholder: 'PATH',
      complete: async (...args) =>
        (await import('../shared/complete-path.ts')).completeGroupKey(...args),
    }),
    ...pageOptions,
    ...outputLimitOptions,
    ...readOptions,
  },
  output: async () => (await import('./schema.ts')).countResultSchema,
  readOnly: true,
  cooperative: true,
  long: true,
  errors: [...READ_ERROR_KINDS, 'not_found'],
  run: async (inputs, ctx) => (await import('./handler.ts')).runCount(inputs, ctx),
  present: async (result, view) => (await import('./render.ts')).renderCountResult(result, view),
});
