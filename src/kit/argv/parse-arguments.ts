import {
  type GlobalOptionValues,
  getCommandOptions,
  globalOptions,
} from '../define/built-in-options.ts';
import { findCommandOrGroup, listCommands } from '../define/command-lookup.ts';
import { isGroup } from '../define/define-command.ts';
import type { Command, Field, Fields, Group, Program } from '../define/definition-types.ts';
import { parseFieldValue, type Scalar } from './field-values.ts';
import {
  type Operand,
  type OptionToken,
  type Token,
  tokenizeArguments,
} from './tokenize-arguments.ts';

export interface Route {
  /** The full command name. Empty if argv names no command. */
  name: string;
  entry: Command | Group;
  /** The options of `entry`, followed by the global options that they do not override. */
  options: Fields;
  /** All tokens except those of the command name. */
  tokens: Token[];
}

function addGlobalOptions(commandOptions: Fields): Fields {
  return { ...commandOptions, ...globalOptions, ...commandOptions };
}

/** Returns the positionals after the first, which a retry can pass as `--name value`. */
function getNamedPositionals(entry: Command | Group): Fields {
  return Object.fromEntries(
    Object.entries((isGroup(entry) ? undefined : entry.positionals) ?? {}).slice(1),
  );
}

/** Finds the command or group that `argv` names. Only global options may precede the name. */
export function resolveRoute(program: Program, argv: readonly string[]): Route {
  let name = '';
  let nameWordCount = 0;
  for (const token of tokenizeArguments(argv, globalOptions)) {
    if (token.kind === 'option' && token.name) continue;
    if (token.kind === 'option' || token.isLiteral || !/^\S+$/.test(token.text)) break;
    const extendedName = name ? `${name} ${token.text}` : token.text;
    if (!findCommandOrGroup(program, extendedName)) break;
    name = extendedName;
    nameWordCount++;
  }
  const entry = findCommandOrGroup(program, name) as Command | Group;
  const options = addGlobalOptions(
    isGroup(entry) ? mergeAllOptions(program) : getCommandOptions(entry),
  );
  const tokens = tokenizeArguments(argv, { ...getNamedPositionals(entry), ...options }).filter(
    (token) => token.kind === 'option' || nameWordCount-- <= 0,
  );
  return { name, entry, options, tokens };
}

/**
 * Merges the options of all commands, to distinguish option values from operands if no command is
 * named.
 */
function mergeAllOptions(program: Program): Fields {
  const optionSets = listCommands(program).map(([, command]) => command.options);
  return Object.assign({}, ...optionSets, globalOptions);
}

export type InputRecord = Record<string, unknown>;

export type ArgumentError =
  | { type: 'unknown-option' | 'missing-value' | 'repeated-option'; token: OptionToken }
  | { type: 'extra-operand'; token: Operand };

export interface ParsedArguments {
  /** The inputs set by argv. They are validated later, together with inputs from other sources. */
  providedInputs: InputRecord;
  globals: GlobalOptionValues;
  /** The first error. Parsing continues after it, because `--json` and `--help` still apply. */
  argumentError?: ArgumentError;
}

function assignInput(target: InputRecord, name: string, field: Field, value: Scalar): void {
  if (!field.many) target[name] = value;
  else if (target[name]) (target[name] as Scalar[]).push(value);
  else target[name] = [value];
}

export function parseArguments({ entry, options, tokens }: Route): ParsedArguments {
  const parsed: ParsedArguments = { providedInputs: {}, globals: {} };
  const positionals = Object.entries(isGroup(entry) ? {} : ((entry as Command).positionals ?? {}));
  const fields = { ...getNamedPositionals(entry), ...options };
  const namedInputs = new Set(tokens.map((token) => token.kind === 'option' && token.name));
  for (const token of tokens) {
    if (token.kind === 'operand') {
      while (positionals[0] && !options[positionals[0][0]] && namedInputs.has(positionals[0][0]))
        positionals.shift();
      const [name, field] = positionals[0] ?? [];
      if (name && field)
        assignInput(parsed.providedInputs, name, field, parseFieldValue(field, token.text));
      else parsed.argumentError ??= { type: 'extra-operand', token };
      if (!field?.many) positionals.shift();
      continue;
    }
    const field = token.name === undefined ? undefined : fields[token.name];
    if (!token.name || !field || (token.isNegated && token.value !== undefined)) {
      parsed.argumentError ??= { type: 'unknown-option', token };
    } else if (token.value === undefined && field.type !== 'flag') {
      parsed.argumentError ??= { type: 'missing-value', token };
    } else {
      const isGlobal = field === globalOptions[token.name as keyof GlobalOptionValues];
      const value =
        token.value === undefined ? !token.isNegated : parseFieldValue(field, token.value);
      const target: InputRecord = isGlobal ? parsed.globals : parsed.providedInputs;
      // A flag may be repeated or negated later, so that a shell alias can be overridden.
      if (field.type !== 'flag' && !field.many && Object.hasOwn(target, token.name))
        parsed.argumentError ??= { type: 'repeated-option', token };
      assignInput(target, token.name, field, value);
    }
  }
  return parsed;
}
