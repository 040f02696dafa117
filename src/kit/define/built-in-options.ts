import { duration, flag, string } from './define-field.ts';
import type { Command, Field, Fields, InputsOf } from './definition-types.ts';

/** The options of every command. A command option with the same name overrides the global one. */
export const globalOptions = {
  json: flag({ summary: 'Use program mode: print JSON and never prompt' }),
  machine: flag({ summary: 'The same as --json', hidden: true }),
  interactive: flag({ summary: 'Use person mode, overriding detection' }),
  compact: flag({ summary: 'Print JSON on one line' }),
  verbose: flag({ summary: 'Add the detail fields' }),
  progress: flag({ summary: 'Print progress to standard error as JSON lines' }),
  cwd: string({ summary: 'Run in this directory', placeholder: 'DIR', path: 'read' }),
  timeout: duration({ summary: 'Timeout of the entire run (2.5, 90s, 2m; 0 for none)' }),
  help: flag({ summary: 'Show help', short: 'h' }),
  version: flag({ summary: 'Show the version' }),
};

export type GlobalOptionValues = Partial<InputsOf<typeof globalOptions>>;

export function toCamelCase(name: string): string {
  return name.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
}

export function toKebabCase(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

export function getApprovalFlags({ approval }: Command): readonly string[] {
  return approval === true ? ['approve'] : approval || [];
}

/** Returns the options that `long` and `approval` add to `command`. */
export function getImpliedOptions(command: Command): Fields {
  const options: Record<string, Field> = {};
  if (command.long)
    options.async = flag({ summary: 'Start a background operation and return immediately' });
  if (!command.approval) return options;
  options.dryRun = flag({ summary: 'Print the plan and change nothing' });
  // If every gate has a custom flag, `--approve` still parses, and the gate's error names its flag.
  options.approve = flag({ hidden: true });
  for (const name of getApprovalFlags(command)) {
    options[toCamelCase(name)] = flag({ summary: 'Confirm that a person has approved the plan' });
  }
  options.planDigest = string({
    summary: 'Approve only the plan that has this digest',
    placeholder: 'DIGEST',
    many: true,
  });
  return options;
}

/** Returns the declared and implied options of `command`. */
export function getCommandOptions(command: Command): Fields {
  return { ...command.options, ...getImpliedOptions(command) };
}

/** Returns all positionals and options of `command`, excluding the global options. */
export function getCommandFields(command: Command): Fields {
  return { ...command.positionals, ...getCommandOptions(command) };
}
