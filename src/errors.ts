/**
 * The one error class of the layers below the commands and the library. Those layers contain no
 * command-line syntax: `library/library-error.ts` translates a `Fault` for each interface.
 */

/**
 * The error codes of formats added with `registerFormat`, as keys. Declare them by augmentation:
 * `declare module 'bifocal' { interface CustomErrorCodes { no_name: true } }`.
 */
// biome-ignore lint/suspicious/noEmptyInterface: programs augment it
export interface CustomErrorCodes {}

export type ParseErrorCode =
  | keyof CustomErrorCodes
  | 'bad_escape'
  | 'bad_number'
  | 'binary'
  | 'circular_alias'
  | 'code_fence'
  | 'column_type'
  | 'comment'
  | 'corrupt'
  | 'duplicate_key'
  | 'empty'
  | 'encoding'
  | 'gzip'
  | 'invalid_escape'
  | 'invalid_merge'
  | 'invalid_number'
  | 'invalid_value'
  | 'mismatched_tag'
  | 'non_finite'
  | 'ragged_row'
  | 'several_values'
  | 'skipped_title'
  | 'not_utf8'
  | 'trailing_comma'
  | 'unexpected'
  | 'unknown_alias'
  | 'unknown_entity'
  | 'unterminated'
  | 'circular_entity'
  | 'external_entity'
  | 'unsupported'
  | 'zstd';

/** The codes of each error kind. */
export interface ErrorCodesByKind {
  parse: ParseErrorCode;
  usage:
    | 'bad_header_row'
    | 'bad_json'
    | 'bad_patch'
    | 'bad_pattern'
    | 'bad_schema'
    | 'bad_separator'
    | 'invalid_value'
    | 'missing_schema'
    | 'mixed_types'
    | 'no_target'
    | 'no_value'
    | 'not_a_file'
    | 'syntax_error'
    | 'single_element'
    | 'value_too_large'
    | 'wrong_type'
    | 'bad_path'
    | 'bad_position'
    | 'conflicting_options'
    | 'element_has_attributes'
    | 'unknown_encoding'
    | 'unknown_kind';
  needs_input:
    | 'ambiguous_header'
    | 'ambiguous_integer'
    | 'ambiguous_quoting'
    | 'ambiguous_rows'
    | 'ambiguous_separator'
    | 'unknown_format';
  needs_approval: 'needs_approval';
  timeout: 'TIMEOUT';
  not_found: 'no_column' | 'no_sheet' | 'not_found';
  io: 'io' | 'no_files';
  too_large:
    | 'address_space'
    | 'expansion'
    | 'memory'
    | 'too_deep'
    | 'too_large'
    | 'too_long'
    | 'pattern_too_deep'
    | 'too_many_groups'
    | 'too_many_matches'
    | 'too_many_values'
    | 'too_wide';
  conflict: 'busy' | 'changed' | 'interrupted_edit' | 'unexpected_value';
  failed: 'refused' | 'runtime_error' | 'schema' | 'unwritable';
}

export type ErrorKind = keyof ErrorCodesByKind;
export type ErrorCode = ErrorCodesByKind[ErrorKind];

export type OptionValue = string | number | boolean | readonly string[];

/** Formats an option, with a value if one is given, in the syntax of the caller's interface. */
export type OptionFormatter = (name: string, value?: OptionValue) => string;

/** Message text, or a function that returns it if the text names an option. */
export type MessageTemplate = string | ((formatOption: OptionFormatter) => string);

export interface FaultDetails {
  message: MessageTemplate;
  hint?: MessageTemplate | undefined;
  /** The error position: a byte offset for a scanner, a UTF-16 index for a string parser. */
  offset?: number | undefined;
  /** For `too_large`: the actual size. */
  size?: number | undefined;
  /** For `too_large`: the maximum size. */
  limit?: number | undefined;
  /** The file that the message is about. Set by `addFileContext`, and printed before the message. */
  file?: string | undefined;
  /** Fields of the reported error. */
  facts?: Readonly<Record<string, unknown>> | undefined;
  details?: Readonly<Record<string, unknown>> | undefined;
  /** Options with which the same call is expected to succeed. Empty if the error is transient. */
  correction?: Readonly<Record<string, OptionValue | undefined>> | undefined;
  /** The operation that takes `correction`, if it is not the one that failed. */
  correctedOperation?: 'query' | undefined;
}

/** A kind and one of its codes. The kind defaults to `parse`. */
export type ErrorIdentity =
  | { kind?: undefined; code: ParseErrorCode }
  | { [Kind in ErrorKind]: { kind: Kind; code: ErrorCodesByKind[Kind] } }[ErrorKind];

export type FaultInit = ErrorIdentity & FaultDetails;

/** A fault or warning at a known position. */
export type Diagnostic = FaultInit & { offset: number };

/** Formats an option as a property of the library's options object. */
export const formatLibraryOption: OptionFormatter = (name, value) =>
  value === undefined ? `\`${name}\`` : `\`${name}: ${JSON.stringify(value)}\``;

export function renderMessage(
  template: MessageTemplate,
  formatOption: OptionFormatter = formatLibraryOption,
): string {
  return typeof template === 'string' ? template : template(formatOption);
}

/** An error in the input or the request, as opposed to a bug. */
export class Fault extends Error {
  override readonly name = 'Fault';
  readonly kind: ErrorKind;
  readonly code: ErrorCode;

  constructor(readonly init: FaultInit) {
    super(renderMessage(init.message));
    this.kind = init.kind ?? 'parse';
    this.code = init.code;
  }

  /** Returns a copy in which `details` replaces the corresponding fields. */
  withDetails(details: Partial<FaultDetails>): Fault {
    return new Fault({ ...this.init, ...details });
  }
}
