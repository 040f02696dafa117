import { isGroup } from './define-command.ts';
import type { Command, Commands, Group, Program } from './definition-types.ts';

/**
 * Finds the command or group with a `name` such as `'ticket show'`. The empty name is the default
 * command, or else the program.
 */
export function findCommandOrGroup(program: Program, name: string): Command | Group | undefined {
  if (name === '') return program.command ?? program;
  let entry: Command | Group | undefined = program;
  for (const word of name.split(' ')) {
    if (!isGroup(entry) || !Object.hasOwn(entry.commands, word)) return undefined;
    entry = entry.commands[word] as Command | Group;
  }
  return entry;
}

export function getCommand(program: Program, name: string): Command {
  const entry = findCommandOrGroup(program, name);
  if (!entry || isGroup(entry)) throw new Error(`${program.name} has no command '${name}'`);
  return entry;
}

/** Returns every command with its full name. */
export function listCommands(program: Program): [name: string, command: Command][] {
  const flattenCommands = (commands: Commands, prefix: string): [string, Command][] =>
    Object.entries(commands).flatMap(([word, entry]): [string, Command][] =>
      isGroup(entry)
        ? flattenCommands(entry.commands, `${prefix}${word} `)
        : [[prefix + word, entry]],
    );
  const namedCommands = flattenCommands(program.commands, '');
  return program.command ? [['', program.command], ...namedCommands] : namedCommands;
}

/** Returns the environment variable name `<NAME>_<SUFFIX>`. */
export function getVariableName(program: Program, suffix: string): string {
  return `${program.name.toUpperCase().replace(/[^A-Z0-9]/g, '_')}_${suffix}`;
}
