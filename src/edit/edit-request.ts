/** Edit requests, and the validation that does not read the file. */
import {
  type ErrorCodesByKind,
  Fault,
  type FaultDetails,
  type MessageTemplate,
} from '../errors.ts';
import { assertStrictJson } from '../formats/shared/input-validation.ts';
import type { Target } from '../query/resolve-target.ts';
import type { DecodedValue } from '../value/value.ts';
import { decodeValue, parseJsonTree } from '../value/value-json.ts';

export interface DeleteRequest extends Target {
  /** JSON text. The edit is rejected unless every match equals it. */
  expect?: string | undefined;
}

/** Exactly one of `value`, `string` and `patch` is required. */
export interface SetRequest extends DeleteRequest {
  /** JSON text. */
  value?: string | undefined;
  string?: string | undefined;
  /** The text of a JSON Patch (RFC 6902), which contains its own paths. */
  patch?: string | undefined;
  /** Creates the missing keys of the path. */
  create?: boolean | undefined;
  /** Appends the value to the array at the path. */
  append?: boolean | undefined;
  /** In CSV, writes text unchanged even if a spreadsheet would evaluate it as a formula. */
  verbatim?: boolean | undefined;
}

export function createUsageError(
  code: ErrorCodesByKind['usage'],
  message: MessageTemplate,
  overrides?: Partial<FaultDetails>,
): Fault {
  return new Fault({ kind: 'usage', code, message, ...overrides });
}

/** Parses `json`, the value of `option`, as strict JSON. */
export function parseJsonOption(
  option: string,
  json: string,
  overrides?: Partial<FaultDetails>,
  textOption?: string,
): DecodedValue {
  try {
    const tree = parseJsonTree(json);
    assertStrictJson(tree.index.extensionOffsets);
    return decodeValue(tree.createCursor());
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    const reason = error.init.code === 'empty' ? 'The text is empty' : error.message;
    const message: MessageTemplate = (formatOption) => {
      const hint = textOption ? ` For text, use ${formatOption(textOption)}.` : '';
      return `${formatOption(option)} is not JSON. ${reason}.${hint}`;
    };
    throw createUsageError('bad_json', message, overrides);
  }
}

export function assertTarget({ path, at }: Target): void {
  if (path === undefined && at === undefined)
    throw createUsageError(
      'no_target',
      (formatOption) =>
        `Specify the target node with ${formatOption('path')} or ${formatOption('at')}.`,
    );
  if (path?.trim() === '')
    throw createUsageError(
      'bad_path',
      (formatOption) => `${formatOption('path')} is empty. Use "." for the root.`,
    );
}

export function parseNewValue({ value, string }: SetRequest): DecodedValue {
  if (value !== undefined && string !== undefined) {
    throw createUsageError(
      'conflicting_options',
      (formatOption) => `Specify ${formatOption('value')} or ${formatOption('string')}, not both.`,
    );
  }
  if (string !== undefined) return string;
  if (value === undefined)
    throw createUsageError(
      'no_value',
      (formatOption) =>
        `Specify ${formatOption('value')}, ${formatOption('string')} or ${formatOption('patch')}.`,
    );
  // A value that starts with a quote or bracket is probably malformed JSON, not plain text.
  const isText = !/^\s*["'[{]/.test(value);
  const correction = isText ? { value: undefined, string: value } : undefined;
  return parseJsonOption('value', value, { correction }, 'string');
}
