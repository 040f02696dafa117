import type { Route } from '../argv/parse-arguments.ts';
import { quoteShellWord } from '../argv/serialize-call.ts';
import { globalOptions } from '../define/built-in-options.ts';
import { listCommands } from '../define/command-lookup.ts';
import { isGroup } from '../define/define-command.ts';
import type { Program } from '../define/definition-types.ts';
import type { View } from '../define/runtime-types.ts';
import { findCommonOptions } from '../manuals/reference-tables.ts';
import {
  type CommandDescription,
  describeCommand,
  describeCommands,
  describeInputs,
  type InputDescription,
} from './describe-command.ts';

export { createView } from './create-view.ts';

interface Help extends Partial<CommandDescription> {
  program: string;
  version: string;
  usage: string;
  commands?: { name: string; summary: string }[];
  globalOptions: InputDescription[];
}

export type DefinitionRow = readonly [term: string, description: string];

export function getHelpData(program: Program, { name, entry, options }: Route): Help {
  const subcommands = listCommands(program)
    .filter(
      ([entryName, { hidden }]) =>
        !hidden && entryName && (!name || entryName.startsWith(`${name} `)),
    )
    .map(([entryName, { summary }]) => ({ name: entryName, summary }));
  const title = `${program.name} ${name}`.trim();
  const entryDescription = isGroup(entry)
    ? {
        name,
        summary: entry.summary,
        description: name ? undefined : program.description,
        usage: `${title} COMMAND [options]`,
        examples: name ? undefined : program.examples,
      }
    : describeCommand(program, name, entry);
  const activeGlobals = Object.entries(globalOptions).filter(
    ([entryName, field]) => options[entryName] === field,
  );
  return {
    program: program.name,
    version: program.version,
    ...entryDescription,
    commands: subcommands.length ? subcommands : undefined,
    globalOptions: describeInputs(Object.fromEntries(activeGlobals)),
  };
}

function wrapText(text: string, width: number): string[] {
  return text.split('\n').flatMap((paragraph) => {
    const lines: string[] = [];
    for (const word of paragraph.split(' ')) {
      const lastLine = lines.at(-1);
      if (lastLine === undefined || lastLine.length + word.length >= width) lines.push(word);
      else lines[lines.length - 1] = `${lastLine} ${word}`;
    }
    return lines;
  });
}

export function formatInputRow(input: InputDescription): DefinitionRow {
  const notes = [
    input.choices?.join(', '),
    input.default !== undefined && input.type !== 'flag' && `default: ${input.default}`,
    input.many && input.placeholder && 'repeatable',
    input.env && `or set ${input.env}`,
  ].filter(Boolean);
  const term = [input.short && `-${input.short},`, input.spelling, input.placeholder];
  // A flag that defaults to true is listed as `--no-name`, but its summary describes `--name`.
  const summary =
    input.default === true
      ? input.summary?.replace(/^./, (first) => `Do not ${first.toLowerCase()}`)
      : input.summary;
  const description = [summary ?? input.ask, notes.length && `(${notes.join('; ')})`];
  return [term.filter(Boolean).join(' '), description.filter(Boolean).join(' ')];
}

export function formatExample(program: Program, name: string, args: readonly string[]): string {
  return [program.name, name, ...args.map(quoteShellWord)].filter(Boolean).join(' ');
}

function formatDefinitions(rows: readonly DefinitionRow[], { paint, width }: View): string[] {
  const indentWidth = Math.max(0, ...rows.map(([term]) => term.length)) + 4;
  return rows.map(([term, description]) => {
    const lines = wrapText(description, Math.max(30, Math.min(width, 100) - indentWidth));
    const padding = ' '.repeat(indentWidth - term.length - 2);
    return `  ${paint.cyan(term)}${padding}${lines.join(`\n${' '.repeat(indentWidth)}`)}`.trimEnd();
  });
}

export function formatHelp(program: Program, route: Route, view: View): string {
  const help = getHelpData(program, route);
  const formatSection = (title: string, lines: readonly string[]): string =>
    lines.length ? [view.paint.bold(title), ...lines].join('\n') : '';
  const formatInputSection = (title: string, inputs: InputDescription[] = []): string =>
    formatSection(title, formatDefinitions(inputs.map(formatInputRow), view));
  const usageLines = route.name
    ? []
    : (program.usage ?? []).map((form) => `${program.name} ${form}`);
  const commands = (help.commands ?? []).map(({ name, summary }): DefinitionRow => [name, summary]);
  const examples = (help.examples ?? []).flatMap(({ summary, args }) => [
    view.paint.dim(`  # ${summary}`),
    `  ${formatExample(program, route.name, args)}`,
  ]);
  const descriptions = describeCommands(program);
  const { has: isShared } = findCommonOptions(descriptions);
  const options =
    descriptions.find(({ name }) => name === route.name)?.options ?? help.options ?? [];
  const sections = [
    help.summary,
    !route.name && formatSection('Examples', examples),
    formatSection(
      'Usage',
      [...usageLines, help.usage].map((form) => `  ${form}`),
    ),
    help.description && wrapText(help.description, Math.min(view.width, 100)).join('\n'),
    formatSection('Commands', formatDefinitions(commands, view)),
    formatInputSection('Arguments', help.positionals),
    formatInputSection(
      'Options',
      options.filter((option) => !isShared(option)),
    ),
    route.name && formatSection('Examples', examples),
    formatInputSection('Shared options', options.filter(isShared)),
    formatInputSection('Global options', help.globalOptions),
  ];
  return `${sections.filter(Boolean).join('\n\n')}\n`;
}
