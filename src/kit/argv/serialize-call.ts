import {
  getCommandFields,
  getCommandOptions,
  globalOptions,
  toKebabCase,
} from '../define/built-in-options.ts';
import { getCommand } from '../define/command-lookup.ts';
import type { Command, Field, Fields } from '../define/definition-types.ts';
import type { CommandLine } from '../define/runtime-types.ts';
import type { Call } from '../failure.ts';
import type { Invocation } from '../run/invocation.ts';
import type { InputRecord } from './parse-arguments.ts';

/** Quotes `word` for a POSIX shell if necessary. A leading `=` is quoted because zsh expands it. */
export function quoteShellWord(word: string): string {
  return /^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

export function toArray(value: unknown): unknown[] {
  return value === undefined ? [] : [value].flat();
}

/**
 * Returns the label of input `name` in messages and prompts: `--max-size`, or `FILE` for a
 * positional.
 */
export function getInputLabel(command: Command, name: string): string {
  const positional = command.positionals?.[name];
  if (!positional) return `--${toKebabCase(name)}`;
  return positional.placeholder ?? toKebabCase(name).toUpperCase();
}

/** Returns the placeholder for the value of input `name` in a retry: `<missing:max-size>`. */
export function formatPlaceholder(name: string): string {
  return `<missing:${toKebabCase(name)}>`;
}

/** Whether `value` is a placeholder, alone or after the `NAME=` of the adapter's `--answer`. */
export function isPlaceholder(value: unknown): boolean {
  return typeof value === 'string' && /^([^=]+=)?<missing:[^>]+>$/.test(value);
}

function serializeOption(name: string, field: Field, value: unknown): string[] {
  const flagName = toKebabCase(name);
  if (field.type === 'flag' && typeof value === 'string') return [`--${flagName}=${value}`];
  if (field.type === 'flag')
    return value === undefined ? [] : [`--${value ? '' : 'no-'}${flagName}`];
  const values = toArray(value).map(String);
  // An empty argument represents an empty checkbox selection.
  if (value !== undefined && values.length === 0 && field.ask) values.push('');
  return values.flatMap((text) =>
    /^-./s.test(text) ? [`--${flagName}=${text}`] : [`--${flagName}`, text],
  );
}

/** Returns `value`, or undefined if it is a secret. A placeholder for a secret is kept. */
function omitSecret(name: string, field: Field, value: unknown): unknown {
  return field.secret && value !== formatPlaceholder(name) ? undefined : value;
}

function serializeOptions(options: Fields, values: InputRecord): string[] {
  return Object.entries(options).flatMap(([name, field]) =>
    serializeOption(name, field, omitSecret(name, field, values[name])),
  );
}

/**
 * Returns the `operands` up to the first omitted positional. After it, an operand would be parsed at
 * the wrong index, so later values are returned as `namedOptions`.
 */
function serializePositionals(
  positionals: Fields,
  values: InputRecord,
): { operands: string[]; namedOptions: string[] } {
  const operands: string[] = [];
  const fields = Object.entries(positionals);
  const lastIndex = fields.findLastIndex(([name]) => values[name] !== undefined);
  for (const [index, [name, field]] of fields.slice(0, lastIndex + 1).entries()) {
    // A default cannot substitute for an input that is still to be prompted for.
    const value = omitSecret(name, field, values[name] ?? (field.ask ? undefined : field.default));
    if (value === undefined) {
      const laterFields = Object.fromEntries(fields.slice(index + 1));
      return { operands, namedOptions: serializeOptions(laterFields, values) };
    }
    for (const item of toArray(value)) operands.push(String(item));
  }
  return { operands, namedOptions: [] };
}

/**
 * Returns the inputs of `invocation` that `target` also defines. Approval flags are never passed to
 * another command.
 */
function getInheritedInputs(invocation: Invocation, target: Command): InputRecord {
  const inputs = { ...invocation.providedInputs, ...invocation.environmentInputs };
  if (target === invocation.command) return inputs;
  const sourceFields = getCommandFields(invocation.command);
  const targetFields = { ...target.positionals, ...target.options };
  return Object.fromEntries(
    Object.entries(inputs).filter(
      ([name, value]) =>
        !sourceFields[name]?.secret &&
        targetFields[name] &&
        (targetFields[name].many || toArray(value).length <= 1),
    ),
  );
}

/** Serializes `call`, relative to `invocation`, as a complete command line. Omits secret inputs. */
export function serializeCall(invocation: Invocation, call: Call): CommandLine {
  const name = call.command ?? invocation.name;
  const target =
    name === invocation.name ? invocation.command : getCommand(invocation.program, name);
  const fields = getCommandFields(target);
  const values = { ...getInheritedInputs(invocation, target) };
  const globals: InputRecord = { ...invocation.globals };
  for (const [input, value] of Object.entries(call.with ?? {})) {
    if (input in fields) values[input] = value;
    else if (input in globalOptions) globals[input] = value;
    else if (value !== undefined) throw new Error(`'${name}' has no input named '${input}'`);
  }
  for (const input of Object.keys(target.options ?? {})) delete globals[input];

  const { operands, namedOptions } = serializePositionals(target.positionals ?? {}, values);
  const options = [
    ...namedOptions,
    ...serializeOptions(getCommandOptions(target), values),
    ...serializeOptions(globalOptions, globals),
  ];
  const isOperandCommandName =
    name === '' && Object.hasOwn(invocation.program.commands, operands[0] ?? '');
  const args =
    isOperandCommandName || operands.some((word) => /^-./s.test(word))
      ? [...options, '--', ...operands]
      : [...operands, ...options];
  const { program } = invocation;
  const commandWords = name ? name.split(' ') : [];
  const argv = [program.name, ...commandWords, ...(program.formatArguments?.(args) ?? args)];
  return { line: argv.map(quoteShellWord).join(' '), argv };
}
