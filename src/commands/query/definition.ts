import { command } from 'bifocal/kit';
import { READ_ERROR_KINDS } from '../shared/common-inputs.ts';
import { queryOptions, queryPositionals } from './query-inputs.ts';

export const queryCommand = command({
  summary: 'Run a jq program on files of any format',
  description:
    'Each record of JSON Lines, CSV or text, and each YAML document, is one input; slurp collects ' +
    'them into an array. Numeric CSV columns are numbers. All of jq 1.8 works, and location, mean, ' +
    'median, percentile(p), count_by(f) and top(n; f).',
  examples: [
    { summary: 'Filter records', args: ['select(.status >= 500) | {time, route}', 'events.jsonl'] },
    { summary: 'A sum over a column', args: ['-s', 'map(.qty) | add', 'stock.csv'] },
    {
      summary: 'Groups, as a table',
      args: ['-s', 'count_by(.route)', 'events.jsonl', '--to', 'table'],
    },
  ],
  positionals: queryPositionals,
  options: queryOptions,
  forms: ['text'],
  readOnly: true,
  cooperative: true,
  long: true,
  errors: [...READ_ERROR_KINDS, 'not_found', 'failed'],
  run: async (inputs, ctx) => (await import('./handler.ts')).runQueryCommand(inputs, ctx),
});
