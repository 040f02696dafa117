import { flag, type InputsOf, string } from 'bifocal/kit';
import { programOptions, queryPositionals } from '../query/query-inputs.ts';
import { readOptions, walkOptions } from '../shared/common-inputs.ts';

/** The options that `edit` and `apply` share. */
export const transactionOptions = {
  check: flag({ summary: 'Change nothing, and exit 1 if anything would change' }),
  verbatim: flag({ summary: 'In CSV, do not escape text that a spreadsheet would evaluate' }),
};

export const editProgramPositionals = {
  program: queryPositionals.program,
  files: string({
    summary: 'Files and directories; - or none to edit standard input and print it',
    placeholder: 'FILE',
    many: true,
    path: 'write',
  }),
};

export const editProgramOptions = {
  ...transactionOptions,
  slurp: flag({ summary: 'Run once for each file, on the array of its records', short: 's' }),
  ...programOptions,
  ...walkOptions,
  ...readOptions,
};

export type EditProgramInputs = InputsOf<
  typeof editProgramPositionals & typeof editProgramOptions
> & { dryRun?: boolean };
