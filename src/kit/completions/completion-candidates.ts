import {
  type ParsedArguments,
  parseArguments,
  type Route,
  resolveRoute,
} from '../argv/parse-arguments.ts';
import { toArray } from '../argv/serialize-call.ts';
import { findCommandOrGroup } from '../define/command-lookup.ts';
import { isGroup } from '../define/define-command.ts';
import type {
  Command,
  Context,
  Field,
  Group,
  Inputs,
  Program,
} from '../define/definition-types.ts';
import { normalizeChoice } from '../define/prompt-definitions.ts';
import { describeInputs } from '../present/describe-command.ts';
import { formatInputRow } from '../present/format-help.ts';
import { resolvePath } from '../resolve-path.ts';
import { summarizeArgv } from '../run/command-line.ts';

export interface Candidate {
  /** The complete argument, including the prefix already typed. */
  word: string;
  summary?: string | undefined;
}

/** `'files'` delegates to the shell's file name completion. */
export type Completions = Candidate[] | 'files';

interface CursorPosition {
  precedingArgs: readonly string[];
  /** The part of the current argument that precedes the cursor. */
  prefix: string;
  followingArgs: readonly string[];
}

async function completeValue(
  field: Field,
  prefix: string,
  parsed: ParsedArguments,
  ctx: Context,
): Promise<Completions> {
  const { complete, choices = [] } = field;
  if (field.path && !complete) return 'files';
  const cwd = resolvePath(ctx.cwd, parsed.globals.cwd ?? '');
  const completionContext: Context = { ...ctx, cwd, resolve: (path) => resolvePath(cwd, path) };
  const inputs = parsed.providedInputs as Inputs;
  if (complete)
    return (await complete(prefix, inputs, completionContext)).map((word) => ({ word }));
  return (typeof choices === 'function' ? await choices(inputs, completionContext) : choices)
    .map(normalizeChoice)
    .map(({ name, value }) => ({ word: value, summary: name === value ? undefined : name }));
}

function listSubcommandCandidates(program: Program, { name, tokens }: Route): Candidate[] {
  const entry = name ? (findCommandOrGroup(program, name) as Command | Group) : program;
  if (!isGroup(entry) || tokens.some(({ kind }) => kind === 'operand')) return [];
  return Object.entries(entry.commands)
    .filter(([, subcommand]) => isGroup(subcommand) || !subcommand.hidden)
    .map(([word, { summary }]) => ({ word, summary }));
}

function findNextPositional(
  { entry }: Route,
  { providedInputs }: ParsedArguments,
): Field | undefined {
  const fields = Object.entries(isGroup(entry) ? {} : (entry.positionals ?? {}));
  return fields.find(
    ([name, field]) => field.many || toArray(providedInputs[name]).length === 0,
  )?.[1];
}

/** Returns the route of `argv` after the program's `rewrite`. */
async function resolveRewrittenRoute(program: Program, argv: readonly string[]): Promise<Route> {
  const summary = summarizeArgv(resolveRoute(program, argv), 'program');
  return resolveRoute(program, (await program.rewrite?.(argv, summary)) ?? argv);
}

async function completeArgument(
  { precedingArgs, prefix, followingArgs }: CursorPosition,
  ctx: Context,
): Promise<Completions> {
  const route = await resolveRewrittenRoute(ctx.program, precedingArgs);
  const lastToken = route.tokens.at(-1);
  const lastOption =
    lastToken?.kind === 'option' && lastToken.value === undefined
      ? route.options[lastToken.name ?? '']
      : undefined;
  const pendingOption = lastOption?.type === 'flag' ? undefined : lastOption;
  if (!pendingOption && prefix.startsWith('-') && !precedingArgs.includes('--')) {
    return describeInputs(route.options).map((input) => ({
      word: input.spelling,
      summary: formatInputRow(input)[1],
    }));
  }
  // A value can depend on a later argument, as a program does on its file.
  const fullRoute = await resolveRewrittenRoute(ctx.program, [
    ...precedingArgs,
    prefix,
    ...followingArgs,
  ]).catch(() => route);
  const parsed = parseArguments(fullRoute);
  const precedingArguments = parseArguments(route);
  // `rewrite` can turn an operand into the value of an option.
  const findRewrittenOption = (): Field | undefined =>
    Object.entries(fullRoute.options).find(
      ([name]) =>
        parsed.providedInputs[name] === prefix && !(name in precedingArguments.providedInputs),
    )?.[1];
  const field =
    pendingOption ?? findNextPositional(route, precedingArguments) ?? findRewrittenOption();
  return field ? completeValue(field, prefix, parsed, ctx) : [];
}

/** A candidate can add double quotes to `prefix`, if no candidate starts with it exactly. */
function filterByPrefix(candidates: readonly Candidate[], prefix: string): Candidate[] {
  const matches = candidates.filter(({ word }) => word.startsWith(prefix));
  if (matches.length > 0) return matches;
  const unquotedPrefix = prefix.replaceAll('"', '');
  return candidates.filter(({ word }) => word.replaceAll('"', '').startsWith(unquotedPrefix));
}

/** Returns the completions of the argument at the cursor. */
export async function getCompletions(position: CursorPosition, ctx: Context): Promise<Completions> {
  const { program } = ctx;
  const { precedingArgs, prefix } = position;
  const [, option, value] = /^(--[^=]+)=(.*)$/s.exec(prefix) ?? [];
  if (option !== undefined && value !== undefined) {
    const completions = await getCompletions(
      { ...position, precedingArgs: [...precedingArgs, option], prefix: value },
      ctx,
    );
    if (completions === 'files') return completions;
    return completions.map((candidate) => ({ ...candidate, word: `${option}=${candidate.word}` }));
  }
  const originalRoute = resolveRoute(program, precedingArgs);
  const lastToken = originalRoute.tokens.at(-1);
  const isOptionValue =
    lastToken?.kind === 'option' &&
    parseArguments(originalRoute).argumentError?.type === 'missing-value';
  const commands = isOptionValue
    ? []
    : filterByPrefix(listSubcommandCandidates(program, originalRoute), prefix);
  if (commands.length > 0) return commands;
  const completions = await completeArgument(position, ctx);
  return completions === 'files' ? completions : filterByPrefix(completions, prefix);
}
