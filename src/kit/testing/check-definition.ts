import { validateValue } from '../argv/field-values.ts';
import { toArray } from '../argv/serialize-call.ts';
import { getImpliedOptions, globalOptions } from '../define/built-in-options.ts';
import type { Command, Program } from '../define/definition-types.ts';

function* checkPositionals({ positionals = {}, options = {} }: Command): Iterable<string> {
  const entries = Object.entries(positionals);
  for (const [index, [name, field]] of entries.entries()) {
    const next = entries[index + 1]?.[1];
    if (name in options) yield `'${name}' is both a positional and an option`;
    if (field.many && next) yield `'${name}' is variadic, so it must be the last positional`;
    if (next?.required && !field.required)
      yield `'${name}' is optional before a required positional`;
    if (field.secret) yield `'${name}' is secret, so a retry cannot omit it: use an option`;
  }
}

function* checkOptions(command: Command): Iterable<string> {
  const reserved = ['json', 'machine', 'help', ...Object.keys(getImpliedOptions(command))];
  const shortNames = new Set([globalOptions.help.short]);
  for (const [name, { short }] of Object.entries(command.options ?? {})) {
    if (!/^[a-z][a-zA-Z\d]*$/.test(name)) yield `the option '${name}' is not in camelCase`;
    if (reserved.includes(name)) yield `the option '${name}' is reserved by the kit`;
    if (short === undefined) continue;
    if (!/^[a-zA-Z]$/.test(short)) yield `the short name of '${name}' is not one letter`;
    if (shortNames.has(short)) yield `-${short} is defined twice`;
    shortNames.add(short);
  }
}

/** Yields the errors in the definition of `command` that can be detected without running it. */
export function* checkDefinition(program: Program, command: Command): Iterable<string> {
  if (!command.summary.trim()) yield 'it has no summary';
  if (command.readOnly && command.destructive) yield 'it is both readOnly and destructive';
  if (command.terminal && command.long) yield 'it needs a terminal, so it cannot be detached';
  if (command.needsLogin && !program.login) yield 'it needs a login, and the program has none';
  yield* checkPositionals(command);
  yield* checkOptions(command);
  for (const [name, field] of Object.entries({ ...command.positionals, ...command.options })) {
    for (const value of toArray(field.default)) {
      const reason = validateValue(field, value);
      if (reason) yield `the default of '${name}' is invalid: ${reason}`;
    }
  }
}
