import { choice, command, integer } from 'bifocal/kit';
import {
  fileArgument,
  outputLimitOptions,
  pageOptions,
  READ_ERROR_KINDS,
  readOptions,
  targetOptions,
} from '../shared/common-inputs.ts';

export const shapeCommand = command({
  summary: 'List the fields of every record, with types, counts, ranges and examples',
  description:
    'It reads every record, so rare fields and inconsistent types are listed. Every path it prints works in --path.',
  examples: [
    { summary: 'The fields of these records', args: ['events.jsonl'] },
    {
      summary: 'Types for a part',
      args: ['shop.json', '--path', '.orders[]', '--to', 'typescript'],
    },
  ],
  positionals: fileArgument,
  options: {
    ...targetOptions,
    depth: integer({ summary: 'Read only this many levels', short: 'd', min: 0, max: 100 }),
    to: choice({
      summary: 'Print it as a schema or as types',
      choices: ['json-schema', 'typescript'],
    }),
    ...pageOptions,
    ...outputLimitOptions,
    ...readOptions,
  },
  output: async () => (await import('./schema.ts')).shapeResultSchema,
  forms: ['json', 'text'],
  readOnly: true,
  cooperative: true,
  long: true,
  errors: [...READ_ERROR_KINDS, 'not_found'],
  run: async (inputs, ctx) => (await import('./handler.ts')).runShape(inputs, ctx),
  present: async (result, view) => (await import('./render.ts')).renderShapeResult(result, view),
});
