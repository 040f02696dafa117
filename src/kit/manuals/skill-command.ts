import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { getCommand } from '../define/command-lookup.ts';
import { isTool } from '../define/define-command.ts';
import type { Context, Program } from '../define/definition-types.ts';
import { type TextResult, text } from '../define/handler-result.ts';
import {
  type CommandDescription,
  describeCommands,
  type InputDescription,
} from '../present/describe-command.ts';
import { formatExample } from '../present/format-help.ts';
import { findCommonOptions, getErrorStreamName, listExitStatuses } from './reference-tables.ts';

/** The specification allows at most 64 lowercase letters, digits and non-consecutive hyphens. */
function getSkillName({ name }: Program): string {
  return (name.toLowerCase().match(/[a-z\d]+/g) ?? ['skill'])
    .join('-')
    .slice(0, 64)
    .replace(/-$/, '');
}

function renderFrontMatter(program: Program, description: string): string {
  // A JSON string is also a valid YAML string.
  return [
    '---',
    `name: ${JSON.stringify(getSkillName(program))}`,
    `description: ${JSON.stringify([...description].slice(0, 1024).join(''))}`,
    'metadata:',
    `  version: ${JSON.stringify(program.version)}`,
    '---',
  ].join('\n');
}

function formatOption({ spelling, placeholder, choices }: InputDescription): string {
  const value = choices && choices.length <= 10 ? choices.join('|') : placeholder;
  return value ? `\`${spelling} ${value}\`` : `\`${spelling}\``;
}

function renderCommandsSection(
  program: Program,
  commands: readonly CommandDescription[],
  shouldIncludeExamples: boolean,
): string[] {
  const common = findCommonOptions(commands, Math.max(3, commands.length * 0.7));
  const commonOptionsText = common.all.map(formatOption).join(' ');
  const items = commands.map(({ name, usage, summary, options, examples: [example] = [] }) => {
    const declaredOptions = { ...getCommand(program, name).options };
    const optionalOptions = options.filter(
      (option) => option.name in declaredOptions && !option.required,
    );
    return [
      `- \`${usage.replace(' [options]', '')}\`: ${summary}.`,
      ...optionalOptions.filter((option) => !common.has(option)).map(formatOption),
      ...(example && shouldIncludeExamples
        ? [`\n  Example: \`${formatExample(program, name, example.args)}\``]
        : []),
    ]
      .join(' ')
      .replace(' \n', '\n');
  });
  return [
    '## Commands',
    items.join('\n'),
    `${commonOptionsText && `Most take ${commonOptionsText}. `}All take \`--compact\` (one line), ` +
      `\`--cwd DIR\` and \`--timeout TIME\`. \`${program.name} COMMAND --help\` explains each option.`,
  ];
}

function renderErrorsSection(program: Program, commands: readonly CommandDescription[]): string[] {
  const canFailWith = (kind: string): boolean => commands.some(({ errors }) => kind in errors);
  const instructions = [
    '- `retry` is the next command line, ready to run (`retryArgv` is the same as an array).',
    '- `agent` is an instruction to you.',
    canFailWith('needs_input') &&
      '- `needs_input` has a top-level `prompt`. Run the `command` of one of its `choices`, or ' +
        'repeat the call with its `flag` and the answer.',
    canFailWith('needs_approval') &&
      '- `needs_approval` has the plan in `details`. Show it to the human, and run the `retry` only ' +
        'if they agree. Never add an approval flag yourself. `--dry-run` shows the plan beforehand.',
    canFailWith('needs_login') && '- After the `retry` of `needs_login`, run `details.afterwards`.',
    commands.some(({ long }) => long) &&
      `- A long command (${commands.flatMap(({ name, long }) => (long ? `\`${name}\`` : [])).join(', ')}) ` +
        "given `--async` returns immediately. Run the operation's `next` to wait for the result.",
  ];
  const rows = listExitStatuses(program, commands).map(
    ({ status, kind, description }) => `| ${status} | \`${kind}\` | ${description} |`,
  );
  return [
    '## Errors',
    `A call never waits for keyboard input. It prints one result, or \`{"error": {kind, code, message, ...}}\` ` +
      `on ${getErrorStreamName(program)}. In a terminal, add \`--json\` to be sure of JSON.`,
    instructions.filter(Boolean).join('\n'),
    ['| Status | `kind` | Meaning |', '|---|---|---|', ...rows].join('\n'),
  ];
}

/** Renders SKILL.md according to the agentskills.io specification. */
async function renderSkill(program: Program): Promise<string> {
  const guide = await program.guide?.();
  const { name, summary } = program;
  const commands = describeCommands(program).filter((command) =>
    isTool(getCommand(program, command.name)),
  );
  const description =
    guide?.description ?? `${summary}. Use it for that, or when the user mentions \`${name}\`.`;
  const blocks = [
    renderFrontMatter(program, description),
    `# ${name}`,
    guide?.skill?.trim() ?? [`${summary}.`, program.description].filter(Boolean).join(' '),
  ];
  if (!guide?.isSkillComplete) {
    // `guide.skill` is expected to contain its own examples.
    blocks.push(
      ...renderCommandsSection(program, commands, !guide?.skill),
      ...renderErrorsSection(program, commands),
    );
  }
  return `${blocks.join('\n\n')}\n`;
}

const SKILL_FILE_NAME = 'SKILL.md';

/**
 * Returns the skill's text, or writes it under `installPath` if that is set. The specification
 * requires the skill's directory to be named after the skill.
 */
export async function runSkill(
  installPath: string | undefined,
  ctx: Context,
): Promise<TextResult | { file: string; changed: boolean }> {
  const content = await renderSkill(ctx.program);
  if (installPath === undefined) {
    await ctx.approve({ plan: { file: null, replaces: false }, when: false });
    return text(content);
  }
  const [resolvedPath, name] = [ctx.resolve(installPath), getSkillName(ctx.program)];
  const baseDirectory =
    basename(resolvedPath) === SKILL_FILE_NAME ? dirname(resolvedPath) : resolvedPath;
  const skillDirectory =
    basename(baseDirectory) === name ? baseDirectory : join(baseDirectory, name);
  const file = join(skillDirectory, SKILL_FILE_NAME);
  const existingContent = existsSync(file) ? readFileSync(file, 'utf8') : undefined;
  const isChanged = existingContent !== content;
  const isReplacement = isChanged && existingContent !== undefined;
  await ctx.approve({
    plan: { file, replaces: isReplacement },
    message: 'This replaces a different skill, and any edits in it.',
    when: isReplacement,
  });
  if (isChanged) {
    mkdirSync(skillDirectory, { recursive: true });
    writeFileSync(file, content);
  }
  return { file, changed: isChanged };
}
