import { type Program, program } from 'bifocal/kit';
import manifest from '../../package.json' with { type: 'json' };
import { applyCommand } from './apply/definition.ts';
import { checkCommand } from './check/definition.ts';
import { convertCommand } from './convert/definition.ts';
import { countCommand } from './count/definition.ts';
import { deleteCommand } from './delete/definition.ts';
import { diffCommand } from './diff/definition.ts';
import { editCommand } from './edit/definition.ts';
import { findCommand } from './find/definition.ts';
import { getCommand } from './get/definition.ts';
import { mergeCommand } from './merge/definition.ts';
import { outlineCommand } from './outline/definition.ts';
import { queryCommand } from './query/definition.ts';
import { rewriteArguments } from './rewrite-arguments.ts';
import { setCommand } from './set/definition.ts';
import { shapeCommand } from './shape/definition.ts';
import { listSiblingKeys, toCliError } from './shared/cli-failure.ts';
import { addPluginOption, pluginServerOptions } from './shared/plugin-option.ts';
import { viewCommand } from './view/definition.ts';
import { whereCommand } from './where/definition.ts';

export const bifocal: Program = program({
  name: 'bifocal',
  version: manifest.version,
  summary: 'Look into and edit JSON, YAML, TOML, CSV, XML and more, of any size',
  usage: ['[FILE...]', 'PATH [FILE]'],
  examples: [
    { summary: 'Browse a file', args: ['shop.json'] },
    { summary: 'Print a value', args: ['.address.city', 'shop.json'] },
    { summary: 'Run a jq program', args: ['query', 'select(.status >= 500)', 'events.jsonl'] },
    {
      summary: 'Change a value, and keep the comments',
      args: ['set', 'values.yaml', '.replicas', '3'],
    },
    { summary: 'Search every file of a directory', args: ['find', 'timeout', '.'] },
    { summary: 'Convert to another format', args: ['convert', 'shop.json', 'shop.yaml'] },
  ],
  guide: async () => (await import('./skill-text.ts')).guide,
  translateError: toCliError,
  presentError: listSiblingKeys,
  rewrite: rewriteArguments,
  pager: true,
  checks: {
    cache: async (ctx) => (await import('./doctor-checks.ts')).checkCacheDirectory(ctx),
    temporary: async () => (await import('./doctor-checks.ts')).checkTemporaryDirectory(),
  },
  serverOptions: pluginServerOptions,
  commands: addPluginOption({
    outline: outlineCommand,
    get: getCommand,
    query: queryCommand,
    where: whereCommand,
    find: findCommand,
    shape: shapeCommand,
    count: countCommand,
    diff: diffCommand,
    check: checkCommand,
    convert: convertCommand,
    set: setCommand,
    delete: deleteCommand,
    merge: mergeCommand,
    edit: editCommand,
    apply: applyCommand,
    view: viewCommand,
  }),
});
