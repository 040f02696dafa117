/** Formats new TOML in the style of the existing file. */

import { OBJECT } from '../../engine/kernels/tape.ts';
import { getValueType, type ScalarValue } from '../../value/value.ts';
import { stringifyScalar } from '../../value/value-json.ts';
import { createUnwritableFault } from '../format.ts';
import { type AttachedComments, NO_COMMENTS } from '../shared/editing/attached-comments.ts';
import {
  type BracketStyle,
  formatBracketed,
  joinLines,
  type MultilineStyle,
} from '../shared/editing/bracketed-lists.ts';
import {
  type EditObject,
  type EditValue,
  isNonEmptyCollection,
  SourceValue,
} from '../shared/editing/source-value.ts';
import type { TomlSourceReader } from './edit-toml-source.ts';
import { formatBasicString, formatKey, isLiteralStringSafe } from './literals.ts';
import { isDateTime } from './toml-lexer.ts';

export function formatDottedKey(keys: readonly string[]): string {
  return keys.map(formatKey).join('.');
}

/**
 * Returns `json`, or throws if it is an integer outside the signed 64-bit range, for which other
 * parsers must reject the whole file.
 */
function validateIntegerRange(json: string): string {
  if (!/^-?\d+$/.test(json) || BigInt.asIntN(64, BigInt(json)) === BigInt(json)) return json;
  throw createUnwritableFault(
    `Integer ${json.slice(0, 80)} is out of range: a TOML integer has at most 64 bits`,
    'Write it as a string.',
  );
}

export class TomlStyle {
  /** The `=`, including surrounding spaces. */
  readonly assignmentOperator: string;
  private readonly defaultQuote: string;
  /** The comments of nodes that were written in an inline table, which cannot contain one. */
  readonly displacedComments: string[] = [];

  constructor(
    sample: string,
    private readonly lineBreak: string,
    private readonly sourceReader: TomlSourceReader,
  ) {
    this.assignmentOperator =
      /^[ \t]*[\w.-]+=/m.test(sample) && !/^[ \t]*[\w.-]+ +=/m.test(sample) ? '=' : ' = ';
    this.defaultQuote = /= ?(["'])/.exec(sample)?.[1] ?? '"';
  }

  isTable(value: EditValue): boolean {
    return getValueType(value) === OBJECT;
  }

  /** Whether `value` is written under a `[header]` or `[[header]]` where that is possible. */
  isSectionLike(value: EditValue): boolean {
    if (value instanceof SourceValue) return this.sourceReader.isSectionLike(value);
    if (!Array.isArray(value)) return value instanceof Map;
    return (
      value.length > 0 && value.every((item) => this.isTable(item) && this.isSectionLike(item))
    );
  }

  findComments(value: EditValue): AttachedComments {
    return value instanceof SourceValue ? this.sourceReader.findComments(value) : NO_COMMENTS;
  }

  /** Adds the comments of `value` to `displacedComments`. */
  displaceComments(value: EditValue): AttachedComments {
    const { leading, trailing } = this.findComments(value);
    this.displacedComments.push(...leading, ...(trailing ? [trailing.trim()] : []));
    return NO_COMMENTS;
  }

  /**
   * `styleSample` is the source text of a value whose quoting style to copy. `multilineLayout`
   * applies only to arrays.
   */
  formatValue(value: EditValue, styleSample = '', multilineLayout?: MultilineStyle): string {
    const { sourceReader } = this;
    const style: BracketStyle = {
      formatScalar: (scalar) => this.formatScalar(scalar, styleSample),
      formatKeyPrefix: (key, member) => this.formatMemberKey(key, member) + this.assignmentOperator,
      formatSource: (source) =>
        sourceReader.findLiteral(source, multilineLayout?.newline) ??
        formatBracketed(source.expand(), style),
      findComments: (source) => this.displaceComments(source),
      lineBreak: this.lineBreak,
      spaceAfterComma: ' ',
      padding: ' ',
    };
    if (!multilineLayout || !Array.isArray(value) || value.length === 0)
      return formatBracketed(value, style);
    const newline = multilineLayout.newline + multilineLayout.indentUnit;
    const items = value.map((item) => ({
      text: formatBracketed(item, style),
      comments: this.findComments(item),
    }));
    return `[${joinLines(items, newline, true)}${multilineLayout.newline}]`;
  }

  formatPair(keys: readonly string[], value: EditValue): string {
    const segments = keys.map((key, index) =>
      index < keys.length - 1 ? formatKey(key) : this.formatMemberKey(key, value),
    );
    return segments.join('.') + this.assignmentOperator + this.formatValue(value);
  }

  /** Same as `formatPair`, with the comments of `value`, for a pair on its own line. */
  formatPairLines(keys: readonly string[], value: EditValue): string[] {
    const { leading, trailing } = this.findComments(value);
    const pair = this.formatPair(keys, value);
    return [...leading, ...this.displacedComments.splice(0), pair + trailing];
  }

  /** Returns the key/value lines of `table`, followed by the sections of its subtables. */
  formatTableBody(keys: readonly string[], table: EditValue): string[] {
    const pairs: string[][] = [];
    const sections: string[][] = [];
    for (const [key, value] of (table instanceof SourceValue
      ? table.expand()
      : table) as EditObject) {
      if (
        this.isSectionLike(value) &&
        (value instanceof SourceValue || isNonEmptyCollection(value))
      )
        sections.push(this.formatSections([...keys, key], value));
      else pairs.push(this.formatPairLines([key], value));
    }
    return [...pairs, ...sections].flat();
  }

  /**
   * Returns the lines of the sections for a table or an array of tables, each section preceded by a
   * blank line.
   */
  formatSections(keys: readonly string[], value: EditValue, isItem = false): string[] {
    const header = formatDottedKey(keys);
    if (value instanceof SourceValue && this.isSectionLike(value))
      return this.sourceReader.readSections(value, header, isItem);
    if (Array.isArray(value)) return value.flatMap((item) => this.formatSections(keys, item, true));
    const { leading, trailing } = this.findComments(value);
    const body = this.formatTableBody(keys, value);
    if (!isItem && body[0] === '') return body;
    return ['', ...leading, (isItem ? `[[${header}]]` : `[${header}]`) + trailing, ...body];
  }

  private formatMemberKey(key: string, value: EditValue): string {
    return (
      (value instanceof SourceValue && this.sourceReader.findKeyLiteral(value, key)) ||
      formatKey(key)
    );
  }

  private formatScalar(value: ScalarValue, styleSample: string): string {
    if (value === null) throw createUnwritableFault('TOML has no null', 'Delete the key instead.');
    if (typeof value !== 'string') return validateIntegerRange(stringifyScalar(value));
    if (isDateTime(styleSample) && isDateTime(value)) return value;
    if (/^[+-]?(?:inf|nan)$/.test(styleSample) && /^(?:-?Infinity|NaN)$/.test(value)) {
      return value.replace('Infinity', 'inf').toLowerCase();
    }
    const quote = /^(?:"""|'''|"|')/.exec(styleSample)?.[0] ?? this.defaultQuote;
    const lines = quote.length === 3 ? value.split('\n') : [value];
    const isLiteral = quote[0] === "'" && lines.every(isLiteralStringSafe);
    const content = isLiteral ? lines : lines.map((line) => formatBasicString(line).slice(1, -1));
    const delimiter = (isLiteral ? "'" : '"').repeat(quote.length);
    return (
      delimiter +
      (lines.length > 1 ? this.lineBreak : '') +
      content.join(this.lineBreak) +
      delimiter
    );
  }
}
