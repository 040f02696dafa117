/** Formats new YAML in the style of the existing file. */

import { ARRAY } from '../../engine/kernels/tape.ts';
import { NumberLiteral } from '../../value/decimal.ts';
import type { ScalarValue } from '../../value/value.ts';
import { stringifyScalar } from '../../value/value-json.ts';
import { formatBracketed } from '../shared/editing/bracketed-lists.ts';
import {
  type EditCollection,
  type EditValue,
  isEditCollection,
  isNonEmptyCollection,
  SourceValue,
} from '../shared/editing/source-value.ts';
import type { YamlSourceReader } from './edit-yaml-source.ts';
import { formatDoubleQuoted, isBlockScalarSafe, isPlain, isPrintableLine } from './literals.ts';

/**
 * Strings that YAML 1.1 resolves to another type. If the old value is unquoted and matches a
 * pattern, a new value that matches the same pattern is unquoted too.
 */
const YAML_1_1_TYPE_PATTERNS = [
  /^(?:yes|no|on|off)$/i,
  /^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d:\d\d[\d.Z:+-]*)?$/,
];
/** Matches a key whose value starts on the next line, and the start of that line. */
const NESTED_ENTRY = /^( *)[^\s#-][^\r\n]*:[ \t]*\r?\n( *)(- |[^\s#])/gm;

/**
 * A formatted scalar: `head` is on the key's line, and `body` is a block scalar's unindented lines.
 */
interface ScalarLines {
  head: string;
  body: string[];
}

/** Rewrites `1e-4`, which YAML 1.1 parses as a string, as `1.0e-4`, which it parses as a number. */
export function normalizeExponent(value: ScalarValue): ScalarValue {
  const parts =
    value instanceof NumberLiteral && /^(-?\d+)(\.\d+)?(e)([+-]?)(\d+)$/i.exec(value.json);
  if (!parts) return value;
  const [, integerPart, fraction = '.0', letter, sign, exponent] = parts;
  return new NumberLiteral(`${integerPart}${fraction}${letter}${sign || '+'}${exponent}`);
}

export function indentLines(lines: readonly string[], width: number): string[] {
  const indentation = ' '.repeat(width);
  return lines.map((line) => line && indentation + line);
}

export class YamlStyle {
  readonly indentWidth: number;
  /** The indentation of a sequence's dashes relative to its key. */
  private readonly sequenceIndentWidth: number;
  private readonly defaultQuote: string;
  private readonly padding: string;

  constructor(
    sample: string,
    private readonly sourceReader: YamlSourceReader,
    private readonly lineBreak: string,
  ) {
    const indents = [...sample.matchAll(NESTED_ENTRY)].map(
      ([, outerIndent, innerIndent, firstToken]) => ({
        isSequence: firstToken === '- ',
        width: innerIndent.length - outerIndent.length,
      }),
    );
    this.indentWidth =
      indents.find(({ isSequence, width }) => !isSequence && width > 0)?.width ?? 2;
    this.sequenceIndentWidth =
      indents.find(({ isSequence, width }) => isSequence && width >= 0)?.width ?? this.indentWidth;
    this.defaultQuote = /[:-] (["'])/.exec(sample)?.[1] ?? '"';
    this.padding = /[:-] \{ \w/.test(sample) ? ' ' : '';
  }

  /** `styleSample` is the source text of a scalar whose quoting style to copy. */
  formatString(text: string, styleSample: string, isInFlow: boolean): string {
    const quote = /^["']/.exec(styleSample)?.[0];
    const isSameImplicitType =
      !isInFlow &&
      text !== styleSample &&
      YAML_1_1_TYPE_PATTERNS.some((pattern) => pattern.test(styleSample) && pattern.test(text));
    if (!quote && (isSameImplicitType || isPlain(text, isInFlow))) return text;
    const isSingleQuoted = (quote ?? this.defaultQuote) === "'" && isPrintableLine(text);
    return isSingleQuoted ? `'${text.replaceAll("'", "''")}'` : formatDoubleQuoted(text);
  }

  /** Continuation lines are relative to the enclosing entry. See `indentContinuationLines`. */
  formatFlow(value: EditValue, styleSample = '', isInFlow = true): string {
    if (typeof value === 'string') return this.formatString(value, styleSample, isInFlow);
    const { sourceReader, lineBreak } = this;
    return formatBracketed(value, {
      formatScalar: (scalar) =>
        typeof scalar === 'string' ? this.formatString(scalar, '', true) : stringifyScalar(scalar),
      formatKeyPrefix: (key, member) => `${this.formatKey(key, member, '', true)}: `,
      formatSource: (sourceValue) =>
        [
          ...sourceReader.readProperties(sourceValue),
          sourceReader.hasLiteral(sourceValue, true)
            ? sourceReader.readFlowLines(sourceValue).join(lineBreak)
            : this.formatFlow(sourceValue.expand()),
        ].join(' '),
      findComments: (sourceValue) => sourceReader.findComments(sourceValue),
      lineBreak: `${lineBreak} `,
      spaceAfterComma: ' ',
      padding: this.padding,
    });
  }

  /** Indents the later lines of the result of `formatFlow` for an entry at `column`. */
  indentContinuationLines(text: string, column: number): string {
    const [firstLine, ...lines] = text.split(this.lineBreak);
    return [firstLine, ...indentLines(lines, column)].join(this.lineBreak);
  }

  formatKey(key: string, value: EditValue, styleSample: string, isInFlow: boolean): string {
    const literal =
      value instanceof SourceValue
        ? this.sourceReader.findKeyLiteral(value, key, isInFlow)
        : undefined;
    return literal ?? this.formatString(key, styleSample, isInFlow);
  }

  /**
   * Returns the entry for `value` after `label`, which is `-` or a key and its colon. `anchor` is
   * used if `value` has none.
   */
  formatSourceEntry(
    label: string,
    value: SourceValue,
    anchor?: string,
  ): { leadingComments: string[]; lines: string[] } {
    const isItem = label === '-';
    if (!this.sourceReader.hasLiteral(value, false))
      return {
        leadingComments: [],
        lines: this.formatEntry(isItem ? undefined : label.slice(0, -1), value.expand(), '', false),
      };
    const { properties, head, comment, body, isCollection, indentWidth, leadingComments } =
      this.sourceReader.readBlock(value);
    if (anchor && !properties.some((property) => property[0] === '&')) properties.unshift(anchor);
    const firstLine = [label, ...properties, head].filter(Boolean).join(' ') + comment;
    if (!isCollection) return { leadingComments, lines: [firstLine, ...body] };
    if (isItem && firstLine === label && /^[^\s#]/.test(body[0]))
      return { leadingComments, lines: [`- ${body[0]}`, ...indentLines(body.slice(1), 2)] };
    const defaultWidth = value.type === ARRAY ? this.sequenceIndentWidth : this.indentWidth;
    return {
      leadingComments,
      lines: [firstLine, ...indentLines(body, isItem ? 2 : (indentWidth ?? defaultWidth))],
    };
  }

  /** Formats a value without children. `canUseBlock` is whether a block scalar is allowed. */
  formatLeaf(value: EditValue, styleSample: string, canUseBlock: boolean): ScalarLines {
    const wasBlock = /^[|>]/.test(styleSample);
    const isBlock =
      canUseBlock &&
      typeof value === 'string' &&
      !/^["']/.test(styleSample) &&
      isBlockScalarSafe(wasBlock && !value.includes('\n') ? `${value}\n` : value);
    if (!isBlock) return { head: this.formatFlow(value, styleSample, false), body: [] };
    const body = value.replace(/\n$/, '').split('\n');
    const indicator = styleSample[0] === '>' && body.length === 1 ? '>' : '|';
    return { head: value.endsWith('\n') ? indicator : `${indicator}-`, body };
  }

  /** Returns the indentation of the lines of `value` relative to its key. */
  getIndentWidth(value: EditValue): number {
    return Array.isArray(value) ? this.sequenceIndentWidth : this.indentWidth;
  }

  /** Formats a mapping entry with the already formatted `key`, or a sequence item without one. */
  formatEntry(
    key: string | undefined,
    value: EditValue,
    styleSample: string,
    canUseBlock: boolean,
  ): string[] {
    const label = key === undefined ? '-' : `${key}:`;
    if (value instanceof SourceValue) {
      const { leadingComments, lines } = this.formatSourceEntry(label, value);
      return [...leadingComments, ...lines];
    }
    if (!isNonEmptyCollection(value)) {
      const { head, body } = this.formatLeaf(
        value,
        styleSample,
        canUseBlock && !isEditCollection(value),
      );
      return [`${label} ${head}`, ...indentLines(body, this.indentWidth)];
    }
    const lines = this.formatBlock(value, canUseBlock);
    if (key !== undefined) return [label, ...indentLines(lines, this.getIndentWidth(value))];
    if (lines[0].startsWith('#')) return [label, ...indentLines(lines, 2)];
    return [`- ${lines[0]}`, ...indentLines(lines.slice(1), 2)];
  }

  formatBlock(value: EditCollection, canUseBlock: boolean): string[] {
    if (Array.isArray(value))
      return value.flatMap((item) => this.formatEntry(undefined, item, '', canUseBlock));
    return [...value].flatMap(([key, member]) =>
      this.formatEntry(this.formatKey(key, member, '', false), member, '', canUseBlock),
    );
  }

  formatDocument(value: EditValue): string[] {
    if (value instanceof SourceValue) {
      if (!this.sourceReader.hasLiteral(value, false)) return this.formatDocument(value.expand());
      const { properties, head, comment, body, isCollection, leadingComments } =
        this.sourceReader.readBlock(value);
      const firstLine =
        [...properties, isCollection ? '' : head || 'null'].filter(Boolean).join(' ') + comment;
      return [...leadingComments, ...(firstLine ? [firstLine.trim()] : []), ...body];
    }
    return isNonEmptyCollection(value)
      ? this.formatBlock(value, false)
      : [this.formatFlow(value, '', false)];
  }
}
