import { command, integer, string } from 'bifocal/kit';
import { READ_ERROR_KINDS, readOptions } from '../shared/common-inputs.ts';

// A merge must not skip lines, and its inputs are temporary files.
const { skipInvalid: _skipInvalid, cache: _cache, ...parseOptions } = readOptions;

export const mergeCommand = command({
  summary: 'Merge two versions of a file by its structure, as a git merge driver',
  description:
    'Writes the result to OURS. Changes to different nodes merge, with their comments and ' +
    'formatting. A conflict gets markers and status 1. To use it in git, run: git config ' +
    'merge.bifocal.driver "bifocal merge %O %A %B --name=%P --marker-size=%L", and add a line ' +
    'such as "*.yaml merge=bifocal" to .gitattributes.',
  examples: [
    {
      summary: 'Add the changes between two upstream versions to your copy',
      args: ['upstream-1.yaml', 'values.yaml', 'upstream-2.yaml'],
    },
  ],
  positionals: {
    base: string({ summary: 'The common ancestor', required: true, path: 'read' }),
    ours: string({
      summary: 'Our version, which receives the result',
      required: true,
      path: 'write',
    }),
    theirs: string({ summary: 'Their version', required: true, path: 'read' }),
  },
  options: {
    name: string({
      summary: "The file's real name, which determines its format (git's %P)",
      placeholder: 'NAME',
    }),
    markerSize: integer({
      summary: "The length of conflict markers (git's %L)",
      min: 1,
      max: 1000,
      default: 7,
    }),
    oursLabel: string({
      summary: "The label after <<<<<<< (git's %X)",
      placeholder: 'TEXT',
      default: 'ours',
    }),
    theirsLabel: string({
      summary: "The label after >>>>>>> (git's %Y)",
      placeholder: 'TEXT',
      default: 'theirs',
    }),
    ...parseOptions,
  },
  output: async () => (await import('./schema.ts')).mergeResultSchema,
  destructive: true,
  long: true,
  errors: READ_ERROR_KINDS,
  run: async (inputs, ctx) => (await import('./handler.ts')).runMerge(inputs, ctx),
  present: async (result, view) => (await import('./render.ts')).renderMergeResult(result, view),
});
