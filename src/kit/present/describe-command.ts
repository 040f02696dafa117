import { getStaticChoices } from '../argv/field-values.ts';
import { getInputLabel } from '../argv/serialize-call.ts';
import { getCommandOptions, globalOptions, toKebabCase } from '../define/built-in-options.ts';
import { listCommands } from '../define/command-lookup.ts';
import type {
  Command,
  CommandMetadata,
  Field,
  Fields,
  FieldType,
  OutputFormat,
  Program,
} from '../define/definition-types.ts';
import type { FailureKind } from '../failure.ts';

export interface InputDescription
  extends Pick<
    Field,
    'summary' | 'short' | 'default' | 'env' | 'ask' | 'secret' | 'path' | 'min' | 'max'
  > {
  name: string;
  type: FieldType;
  /** `--max-size`, or `FILE` for a positional. */
  spelling: string;
  /** The name of an option's value in help. */
  placeholder?: string;
  required: boolean;
  many: boolean;
  choices?: string[];
}

export interface CommandDescription
  extends Pick<CommandMetadata, 'summary' | 'description' | 'examples' | 'detail'> {
  name: string;
  usage: string;
  positionals: InputDescription[];
  options: InputDescription[];
  forms: readonly OutputFormat[];
  readOnly: boolean;
  destructive: boolean;
  terminal: boolean;
  long: boolean;
  /** The exit status of each error kind that the command can report. */
  errors: Partial<Record<FailureKind, number>>;
}

export function describeGlobalOptions(): InputDescription[] {
  return describeInputs(globalOptions);
}

const DEFAULT_PLACEHOLDERS = { string: 'TEXT', integer: 'N', bytes: 'SIZE', duration: 'TIME' };

function getPlaceholder(name: string, { placeholder, path, type }: Field): string | undefined {
  if (type === 'flag') return undefined;
  if (placeholder || path) return placeholder ?? 'FILE';
  return type === 'choice' ? toKebabCase(name).toUpperCase() : DEFAULT_PLACEHOLDERS[type];
}

export function describeInputs(fields: Fields, command?: Command): InputDescription[] {
  return Object.entries(fields)
    .filter(([, field]) => !field.hidden)
    .map(([name, field]) => {
      const { type, summary, short, env, ask, secret, path, min, max } = field;
      const option = `--${field.default === true ? 'no-' : ''}${toKebabCase(name)}`;
      return {
        name,
        type,
        spelling: command ? getInputLabel(command, name) : option,
        placeholder: command ? undefined : getPlaceholder(name, field),
        required: field.required ?? false,
        many: field.many ?? false,
        default: secret ? undefined : field.default,
        choices: getStaticChoices(field),
        ...{ summary, short, env, ask, secret, path, min, max },
      };
    });
}

/** Returns the error kinds that `command` declares, and those that the kit can add. */
export function getErrorKinds(command: Command): FailureKind[] {
  const kinds = new Set<FailureKind>(command.errors);
  const fields = Object.values({ ...command.positionals, ...command.options });
  if (fields.some((field) => field.ask)) kinds.add('needs_input');
  if (command.approval) kinds.add('needs_approval');
  // Any path, including `--cwd`, may not exist.
  kinds.add('io');
  if (command.needsLogin) kinds.add('needs_login');
  return [...kinds.add('usage').add('timeout').add('internal').add('interrupted')];
}

export function getOutputFormats({ forms }: Command): readonly OutputFormat[] {
  return forms ?? ['json'];
}

/** Returns the description of `command` from which help, manuals and the contract are generated. */
export function describeCommand(
  program: Program,
  name: string,
  command: Command,
): CommandDescription {
  const { summary, description, examples, detail } = command;
  const positionals = describeInputs(command.positionals ?? {}, command);
  const options = describeInputs(getCommandOptions(command));
  const operands = positionals.map(({ spelling, many, required }) => {
    const word = many ? `${spelling}...` : spelling;
    return required ? word : `[${word}]`;
  });
  const requiredOptions = options
    .filter((option) => option.required)
    .flatMap((option) => [option.spelling, option.placeholder]);
  const { statuses } = program.convention;
  return {
    name,
    summary,
    description,
    usage: [program.name, name, ...operands, ...requiredOptions, '[options]']
      .filter(Boolean)
      .join(' '),
    positionals,
    options,
    examples,
    detail,
    forms: getOutputFormats(command),
    readOnly: command.readOnly ?? false,
    destructive: command.destructive ?? false,
    terminal: command.terminal ?? false,
    long: command.long ?? false,
    errors: Object.fromEntries(getErrorKinds(command).map((kind) => [kind, statuses[kind]])),
  };
}

/** Describes every command that is not hidden. */
export function describeCommands(program: Program): CommandDescription[] {
  return listCommands(program)
    .filter(([, command]) => !command.hidden)
    .map(([name, command]) => describeCommand(program, name, command));
}
