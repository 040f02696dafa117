import { bytes, choice, flag, type InputsOf, integer, string } from 'bifocal/kit';
import { INI_DIALECTS, QUOTING_STYLES, YAML_VERSIONS } from '../../formats/syntax-options.ts';

/** The inputs that several commands share. */

export const fileArgument = {
  file: string({ summary: 'The file; - or none for standard input', path: 'read', stdin: true }),
};

export const filesArgument = {
  files: string({
    summary: 'Files and directories; - or none for standard input',
    placeholder: 'FILE',
    many: true,
    path: 'read',
    stdin: true,
  }),
};

export const walkOptions = {
  include: string({
    summary: 'Read only the files that match this .gitignore pattern',
    placeholder: 'GLOB',
    many: true,
  }),
  exclude: string({
    summary: 'Skip the files and directories that match this .gitignore pattern',
    placeholder: 'GLOB',
    many: true,
  }),
};

export const readOptions = {
  kind: string({
    summary: 'The format (default: detected from the name or content)',
    short: 'k',
    placeholder: 'FORMAT',
    complete: async () => (await import('../../formats/registry.ts')).listFormatNames(),
  }),
  encoding: string({ summary: 'The encoding, if not UTF-8', placeholder: 'LABEL' }),
  skipInvalid: flag({ summary: 'Skip the lines of JSON Lines or logfmt that do not parse' }),
  headerRow: integer({
    summary: 'The line of a CSV or xlsx header; 0 for none',
    min: 0,
    placeholder: 'LINE',
  }),
  header: flag({ summary: 'Name the columns of CSV after its header', default: true }),
  separator: string({ summary: 'The CSV separator: ";", tab', placeholder: 'CHAR' }),
  quoting: choice({
    summary: 'How CSV and TSV cells are quoted (default: detected)',
    choices: QUOTING_STYLES,
  }),
  dialect: choice({ summary: 'The INI dialect (default: detected)', choices: INI_DIALECTS }),
  yamlVersion: choice({
    summary: 'The YAML version (default: its directive, or 1.2)',
    choices: YAML_VERSIONS,
  }),
  array: string({
    summary: 'Always read this XML element or repeatable INI key as an array',
    placeholder: 'NAME',
    many: true,
  }),
  sheet: string({ summary: 'Read only this sheet of an xlsx workbook', placeholder: 'NAME' }),
  maxSize: bytes({ summary: 'Reject a larger input (64KB, 1G)' }),
  cache: flag({ summary: 'Cache the index of a large file', default: true }),
};

export type ReadInputs = InputsOf<typeof readOptions>;

/** The inputs of a command that reads one file and bounds its output. */
export type FileInputs = ReadInputs & InputsOf<typeof fileArgument & typeof outputLimitOptions>;

export const targetOptions = {
  path: string({
    summary: 'A path or a selector: .a[0], ."odd key", /a/0, .a[].id',
    short: 'p',
    complete: async (...args) => (await import('./complete-path.ts')).completePath(...args),
  }),
  at: string({ summary: 'The node at this position in the file', placeholder: 'LINE[:COL]' }),
};

export const pageOptions = {
  limit: integer({ summary: 'List at most this many; 0 for all (default: 200, or 32 KB)', min: 0 }),
  offset: integer({ summary: 'Skip this many first', min: 0 }),
};

export const outputLimitOptions = {
  maxOutput: bytes({ summary: 'Fail if the result is larger' }),
};

/** The error kinds of any command that reads a file. */
export const READ_ERROR_KINDS = ['parse', 'io', 'too_large', 'conflict', 'needs_input'] as const;

export const editedFileArgument = {
  file: string({
    summary: 'The file; - or none to edit standard input and print it',
    path: 'write',
  }),
};

export const editTargetOptions = {
  path: string({
    summary: 'What to change: .a[0], /a/0, or a selector',
    short: 'p',
    complete: async (...args) => (await import('./complete-path.ts')).completePath(...args),
  }),
  at: targetOptions.at,
};

export const editOptions = {
  expect: string({ summary: 'Change it only if its value is still this', placeholder: 'JSON' }),
  ...readOptions,
};

export const EDIT_ERROR_KINDS = [...READ_ERROR_KINDS, 'not_found', 'failed'] as const;
