import { getVariableName } from '../define/command-lookup.ts';
import type { Context, Example, Program } from '../define/definition-types.ts';
import { type TextResult, text } from '../define/handler-result.ts';
import {
  type CommandDescription,
  describeCommands,
  describeGlobalOptions,
  type InputDescription,
} from '../present/describe-command.ts';
import { type DefinitionRow, formatExample, formatInputRow } from '../present/format-help.ts';
import { type ManualRenderer, manRenderer, markdownRenderer } from './manual-renderers.ts';
import { findCommonOptions, getErrorStreamName, listExitStatuses } from './reference-tables.ts';

type Block = string | false | undefined;

function listExampleLines(program: Program, name: string, examples: readonly Example[]): string[] {
  return examples.flatMap(({ summary, args }) => [
    `# ${summary}`,
    formatExample(program, name, args),
  ]);
}

function renderCommand(
  program: Program,
  command: CommandDescription,
  isCommon: (option: InputDescription) => boolean,
  renderer: ManualRenderer,
): Block[] {
  const { name, summary, description, usage, positionals, options, examples = [] } = command;
  const inputs = [...positionals, ...options.filter((option) => !isCommon(option))].map(
    formatInputRow,
  );
  const common = options.filter(isCommon).map(({ spelling }) => `\`${spelling}\``);
  const lines = listExampleLines(program, name, examples);
  return [
    renderer.renderHeading(name || program.name, 2),
    renderer.renderParagraph([`${summary}.`, description].filter(Boolean).join(' ')),
    renderer.renderParagraph(`Usage: \`${usage}\``),
    inputs.length > 0 && renderer.renderDefinitions('Input', inputs),
    common.length > 0 && renderer.renderParagraph(`Common options: ${common.join(', ')}.`),
    lines.length > 0 && renderer.renderCode(lines),
  ];
}

function listEnvironmentVariables(program: Program): DefinitionRow[] {
  return [
    [getVariableName(program, 'MODE'), 'json or human: overrides mode detection'],
    [getVariableName(program, 'COMMAND_TIMEOUT'), 'The default of --timeout'],
    ...(program.pager
      ? [
          [
            `${getVariableName(program, 'PAGER')}, PAGER`,
            'The pager for a long result (default: less); empty for none',
          ] as const,
        ]
      : []),
    ['NO_COLOR, FORCE_COLOR', 'Disable or force color in person mode'],
    [
      'XDG_CACHE_HOME, XDG_STATE_HOME, XDG_CONFIG_HOME',
      'Base directories for cache, state and config files',
    ],
  ];
}

function renderManualBlocks(program: Program, renderer: ManualRenderer): Block[] {
  const { name, version, summary, description, usage = [], examples = [] } = program;
  const commands = describeCommands(program);
  const statuses = listExitStatuses(program, commands).map(
    (exitStatus): DefinitionRow => [
      `${exitStatus.status} ${exitStatus.kind}`,
      exitStatus.description,
    ],
  );
  const common = findCommonOptions(commands);
  const forms = [...usage, 'COMMAND [options]'].map((form) => `\`${name} ${form}\``);
  return [
    renderer.renderTitle(name, version, summary),
    renderer.renderHeading('Synopsis', 1),
    ...forms.map(renderer.renderParagraph),
    renderer.renderHeading('Description', 1),
    description && renderer.renderParagraph(description),
    renderer.renderParagraph(
      'A person at a terminal gets text and prompts. A program gets one JSON result, or one JSON ' +
        `error on ${getErrorStreamName(program)}. \`${name} contract\` prints the schemas of both.`,
    ),
    ...(examples.length > 0
      ? [
          renderer.renderHeading('Examples', 1),
          renderer.renderCode(listExampleLines(program, '', examples)),
        ]
      : []),
    renderer.renderHeading('Commands', 1),
    ...commands.flatMap((command) => renderCommand(program, command, common.has, renderer)),
    ...(common.all.length > 0
      ? [
          renderer.renderHeading('Common options', 1),
          renderer.renderDefinitions('Option', common.all.map(formatInputRow)),
        ]
      : []),
    renderer.renderHeading('Global options', 1),
    renderer.renderDefinitions('Option', describeGlobalOptions().map(formatInputRow)),
    renderer.renderHeading('Exit status', 1),
    renderer.renderDefinitions('Status', [['0', 'The command succeeded.'], ...statuses]),
    renderer.renderHeading('Environment', 1),
    renderer.renderDefinitions('Variable', listEnvironmentVariables(program)),
  ];
}

export function runManual(format: 'man' | 'markdown', { program }: Context): TextResult {
  const renderer = format === 'man' ? manRenderer : markdownRenderer;
  return text(
    `${renderManualBlocks(program, renderer)
      .filter((block): block is string => Boolean(block))
      .reduce(renderer.appendBlock)}\n`,
  );
}
