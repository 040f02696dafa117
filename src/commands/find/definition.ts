import { command, flag, string } from 'bifocal/kit';
import {
  filesArgument,
  outputLimitOptions,
  pageOptions,
  READ_ERROR_KINDS,
  readOptions,
  targetOptions,
  walkOptions,
} from '../shared/common-inputs.ts';

export const findCommand = command({
  summary: 'List the nodes whose key or value matches a regular expression',
  description:
    'Each node is tested as the row "key": value. Case is ignored unless the pattern has a capital. ' +
    'No match is status 0. If one of several files cannot be read, complete is false and the status is 1.',
  examples: [
    { summary: 'Anywhere in a key or a value', args: ['error', 'events.jsonl'] },
    { summary: 'One key, in every file of a directory', args: ['^name$', '.', '--keys'] },
  ],
  positionals: {
    pattern: string({
      summary: 'A JavaScript regular expression',
      placeholder: 'REGEX',
      required: true,
    }),
    ...filesArgument,
  },
  options: {
    fixed: flag({ summary: 'The pattern is plain text', short: 'F' }),
    keys: flag({ summary: 'Test only keys, without their quotes' }),
    values: flag({ summary: 'Test only values, strings without their quotes' }),
    ignoreCase: flag({ summary: 'Ignore case, even if the pattern has a capital', short: 'i' }),
    caseSensitive: flag({ summary: 'Match case, even if the pattern has no capital', short: 's' }),
    ...targetOptions,
    ...walkOptions,
    ...pageOptions,
    ...outputLimitOptions,
    ...readOptions,
  },
  output: async () => (await import('./schema.ts')).findResultSchema,
  readOnly: true,
  cooperative: true,
  long: true,
  errors: [...READ_ERROR_KINDS, 'not_found'],
  run: async (inputs, ctx) => (await import('./handler.ts')).runFind(inputs, ctx),
  present: async (result, view, inputs) =>
    (await import('./render.ts')).renderFindResult(result, view, inputs),
});
