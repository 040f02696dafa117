import { choice, flag, type InputsOf, integer, string } from 'bifocal/kit';
import { OUTPUT_FORMATS } from '../../formats/format.ts';
import {
  filesArgument,
  outputLimitOptions,
  readOptions,
  walkOptions,
} from '../shared/common-inputs.ts';

function validateBinding(binding: string): string | undefined {
  return /^[^=]+=/.test(binding) ? undefined : 'expected a name and a value, as NAME=VALUE';
}

const bindingSettings = { many: true, validate: validateBinding } as const;

export const textColumnOption = string({
  summary: 'Read this CSV column as text, even if it is numeric',
  placeholder: 'COLUMN',
  many: true,
  complete: async (_prefix, inputs, ctx) =>
    (await import('./complete-column.ts')).completeColumn(inputs, ctx),
});

export const queryPositionals = {
  program: string({
    summary: 'A jq program',
    placeholder: 'PROGRAM',
    required: true,
    complete: async (...args) =>
      (await import('../shared/complete-path.ts')).completeProgram(...args),
  }),
  ...filesArgument,
};

/** The options of every command that runs a program. */
export const programOptions = {
  arg: string({
    summary: 'Set $NAME to a string: NAME=VALUE',
    placeholder: 'NAME VALUE',
    ...bindingSettings,
  }),
  argjson: string({
    summary: 'Set $NAME to a JSON value: NAME=JSON',
    placeholder: 'NAME JSON',
    ...bindingSettings,
  }),
  slurpfile: string({
    summary: 'Set $NAME to the array of the inputs in a file of any format: NAME=FILE',
    placeholder: 'NAME FILE',
    ...bindingSettings,
  }),
  rawfile: string({
    summary: 'Set $NAME to the text of a file: NAME=FILE',
    placeholder: 'NAME FILE',
    ...bindingSettings,
  }),
  args: string({ summary: 'The strings of $ARGS.positional', placeholder: 'TEXT...', many: true }),
  jsonargs: string({
    summary: 'The JSON values of $ARGS.positional',
    placeholder: 'JSON...',
    many: true,
  }),
  fromFile: flag({ summary: 'PROGRAM is the name of a file that contains it', short: 'f' }),
  libraryPath: string({
    summary: 'Search this directory for modules',
    short: 'L',
    placeholder: 'DIR',
    many: true,
    path: 'read',
  }),
  text: textColumnOption,
  strict: flag({ summary: 'Fail if the program reads a key that no input has' }),
};

export const queryOptions = {
  slurp: flag({ summary: 'Run once, on the array of all inputs', short: 's' }),
  nullInput: flag({ summary: 'Run once, on null; read with input and inputs', short: 'n' }),
  rawInput: flag({ summary: 'Read each line as a string', short: 'R' }),
  rawOutput: flag({ summary: 'Print a string without quotes or escapes', short: 'r' }),
  joinOutput: flag({ summary: 'Print raw strings, with no newline after a result', short: 'j' }),
  compactOutput: flag({ summary: 'Print each result on one line', short: 'c' }),
  asciiOutput: flag({ summary: 'Escape non-ASCII characters', short: 'a' }),
  monochromeOutput: flag({ summary: 'Do not use color', short: 'M' }),
  sortKeys: flag({ summary: 'Sort the keys of objects', short: 'S' }),
  indent: integer({ summary: 'Spaces for each level', min: 0, max: 16 }),
  tab: flag({ summary: 'Indent with tabs' }),
  to: choice({
    summary: 'The format to write (default: json)',
    short: 't',
    choices: [...OUTPUT_FORMATS, 'table'],
  }),
  verbatim: flag({ summary: 'Do not escape cells that a spreadsheet would evaluate as formulas' }),
  exitStatus: flag({ summary: 'Exit 1 if the last result is false, null or absent', short: 'e' }),
  ...programOptions,
  explain: flag({ summary: 'Print the plan instead of running the program' }),
  ...walkOptions,
  ...outputLimitOptions,
  ...readOptions,
};

export type QueryInputs = InputsOf<typeof queryPositionals & typeof queryOptions>;

export type ProgramCommandInputs = InputsOf<
  typeof queryPositionals & typeof programOptions & typeof walkOptions & typeof readOptions
>;
