import { choice, command, flag, string } from 'bifocal/kit';
import { READ_ERROR_KINDS, readOptions, targetOptions } from '../shared/common-inputs.ts';

export const viewCommand = command({
  summary: 'Browse files in the terminal',
  description: 'F1 lists the keys. Several files are tabs, and a directory is browsed.',
  examples: [
    { summary: 'Start at one node', args: ['shop.json', '--path', '.orders[0]'] },
    { summary: 'Two files in tabs', args: ['events.jsonl', 'values.yaml'] },
  ],
  positionals: {
    files: string({
      summary: 'Files or directories; - or none for standard input',
      placeholder: 'FILE',
      many: true,
      path: 'read',
    }),
  },
  options: {
    ...targetOptions,
    lineMode: flag({ summary: 'Start in line mode, which is formatted as JSON' }),
    wrap: flag({ summary: 'Wrap long strings' }),
    lineNumbers: flag({ summary: "Show each row's line in the file", default: true }),
    mouse: flag({ summary: 'Enable mouse clicks and scrolling', default: true }),
    theme: choice({
      summary: 'Colours for this background; auto asks the terminal',
      choices: ['auto', 'dark', 'light'],
      default: 'auto',
      env: 'BIFOCAL_THEME',
    }),
    ascii: flag({ summary: 'Draw with ASCII characters only' }),
    ...readOptions,
  },
  terminal: true,
  errors: READ_ERROR_KINDS,
  run: async (inputs, ctx) => (await import('./handler.ts')).runView(inputs, ctx),
});
