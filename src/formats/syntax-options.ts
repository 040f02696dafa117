/** The options that select a variant of a format's syntax. */

export const QUOTING_STYLES = ['standard', 'backslash', 'none'] as const;
export const INI_DIALECTS = [
  'git',
  'systemd',
  'desktop',
  'python',
  'npm',
  'mysql',
  'php',
  'samba',
  'editorconfig',
  'generic',
] as const;
export const YAML_VERSIONS = ['1.1', '1.2'] as const;

export interface SyntaxOptions {
  /** CSV and TSV: whether a quote in a quoted cell is doubled or escaped, or quotes are literal. */
  quoting?: (typeof QUOTING_STYLES)[number] | undefined;
  /** INI: the program that reads the file. Defaults to detection from its name and sections. */
  dialect?: (typeof INI_DIALECTS)[number] | undefined;
  /** YAML: defaults to the file's `%YAML` directive, or else 1.2. */
  yamlVersion?: (typeof YAML_VERSIONS)[number] | undefined;
  /** xlsx: the name of the sheet whose records are the root. By default all sheets are read. */
  sheet?: string | undefined;
  /** XML: the names of elements that are read as arrays even if they occur once. */
  array?: readonly string[] | undefined;
}
