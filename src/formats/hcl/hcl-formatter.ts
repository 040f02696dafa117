/** Formats values as attributes, blocks and expressions, in the layout of `terraform fmt`. */

import { stringifyScalar } from '../../value/value-json.ts';
import { createUnwritableFault } from '../format.ts';
import { type AttachedComments, NO_COMMENTS } from '../shared/editing/attached-comments.ts';
import { joinLines } from '../shared/editing/bracketed-lists.ts';
import {
  type EditObject,
  type EditValue,
  isEditCollection,
  isNonEmptyCollection,
  SourceValue,
} from '../shared/editing/source-value.ts';
import {
  type AlignedEntry,
  getAlignedColumn,
  getPadding,
  groupAlignedRuns,
} from './entry-alignment.ts';
import { isIdentifier } from './hcl-lexer.ts';
import { endsWithHeredoc, formatObjectKey, formatQuoted, formatString } from './literals.ts';
import type { LabelCounter } from './terraform-blocks.ts';

/** A tuple of scalars that is longer than this has one item on each line. */
const MAX_INLINE_TUPLE_LENGTH = 72;

/** The `text` of a block includes its header. */
export interface FormattedEntry extends AlignedEntry {
  comments: AttachedComments;
}

/** How a node of the tree is written. `labels` and `repeated` span several statements. */
export type NodeForm = 'value' | 'block' | 'labels' | 'repeated';

/** Reads the text of the nodes that are moved or copied. */
export interface SourceReader {
  getForm(value: SourceValue): NodeForm;
  /** Returns the text of a value, or of a block from its opening brace. The root has none. */
  readText(value: SourceValue, indentation: string): string | undefined;
  /** Returns the text of a block's header, if its type and labels are `header`. */
  findHeaderText(value: SourceValue, header: readonly string[]): string | undefined;
  findComments(value: SourceValue): AttachedComments;
}

export interface FormatterSettings {
  lineBreak: string;
  indentUnit: string;
  countLabels: LabelCounter;
  /** Whether an array of one object may become one block, which is read as the object. */
  unwrapsSingleBlock: boolean;
  sourceReader?: SourceReader;
}

/** The position of a statement. */
export interface Scope {
  enclosingTypes: readonly string[];
  indentation: string;
}

export interface ValueContext {
  /** The indentation of the line on which the value starts. */
  indentation: string;
  allowsHeredoc?: boolean;
  /** True if collections are written on one line. */
  isInline?: boolean;
  replacedText?: string;
}

export function formatAttributeName(name: string): string {
  if (isIdentifier(name)) return name;
  throw createUnwritableFault(
    `${JSON.stringify(name.slice(0, 80))} is not a valid HCL attribute name or block type`,
    'A name starts with a letter or _, and contains only letters, digits, _ and -. The keys of a nested object can be any string.',
  );
}

export function expandSource(value: EditValue): EditValue {
  return value instanceof SourceValue ? value.expand() : value;
}

export class HclFormatter {
  constructor(readonly settings: FormatterSettings) {}

  findComments(value: EditValue): AttachedComments {
    return (
      (value instanceof SourceValue && this.settings.sourceReader?.findComments(value)) ||
      NO_COMMENTS
    );
  }

  formatValue(value: EditValue, context: ValueContext): string {
    const { lineBreak, indentUnit, sourceReader } = this.settings;
    const { indentation, allowsHeredoc = false } = context;
    if (value instanceof SourceValue) {
      const text = this.getForm(value) === 'value' && sourceReader?.readText(value, indentation);
      if (text && (allowsHeredoc || !endsWithHeredoc(text))) return text;
      return this.formatValue(value.expand(), context);
    }
    if (typeof value === 'string')
      return formatString(value, { ...context, lineBreak, indentUnit, allowsHeredoc });
    if (!isEditCollection(value)) return stringifyScalar(value);
    return Array.isArray(value)
      ? this.formatTuple(value, context)
      : this.formatObject(value, context);
  }

  /** `key` is source text. The entry has its own lines. */
  formatPair(key: string, value: EditValue, indentation: string): FormattedEntry {
    const comments = this.findComments(value);
    const text = this.formatValue(value, { indentation, allowsHeredoc: !comments.trailing });
    return { key, text, comments };
  }

  /** Formats a member of a body. A node of the source keeps its form. */
  formatStatements(name: string, value: EditValue, scope: Scope): FormattedEntry[] {
    const key = formatAttributeName(name);
    const form = this.getForm(value);
    let labelCount = form && form !== 'value' ? 0 : undefined;
    if (!form && isEditCollection(value))
      labelCount = this.settings.countLabels(scope.enclosingTypes, name);
    return labelCount !== undefined && this.isBlockShaped(value, labelCount)
      ? this.formatBlocks([name], value, labelCount, scope)
      : [this.formatPair(key, value, scope.indentation)];
  }

  /** Whether `value` can be the content of one block. */
  isBody(value: EditValue): boolean {
    const form = this.getForm(value) ?? 'value';
    if (form !== 'value') return form === 'block';
    const content = expandSource(value);
    return content instanceof Map && [...content.keys()].every(isIdentifier);
  }

  /** Whether `value` is a body or a list of bodies, nested in `labelCount` levels of objects. */
  isBlockShaped(value: EditValue, labelCount: number): boolean {
    if ((this.getForm(value) ?? 'value') !== 'value') return true;
    const content = expandSource(value);
    if (content instanceof Map) {
      if (labelCount === 0) return this.isBody(content);
      const children = [...content.values()];
      return content.size > 0 && children.every((item) => this.isBlockShaped(item, labelCount - 1));
    }
    return (
      Array.isArray(content) &&
      labelCount === 0 &&
      content.length >= (this.settings.unwrapsSingleBlock ? 1 : 2) &&
      content.every((item) => expandSource(item) instanceof Map && this.isBlockShaped(item, 0))
    );
  }

  /** `value` must be block-shaped. `labelCount` more labels follow those in `header`. */
  formatBlocks(
    header: readonly string[],
    value: EditValue,
    labelCount: number,
    scope: Scope,
  ): FormattedEntry[] {
    const form = this.getForm(value);
    const content = form === 'block' ? value : expandSource(value);
    if (Array.isArray(content))
      return content.flatMap((item) =>
        form === 'repeated' && header.length === 1
          ? this.formatStatements(header[0], item, scope)
          : this.formatBlocks(header, item, 0, scope),
      );
    if (content instanceof Map && (form === 'labels' || labelCount > 0))
      return [...content].flatMap(([label, child]) =>
        this.formatBlocks([...header, label], child, Math.max(0, labelCount - 1), scope),
      );
    const [type, ...labels] = header;
    const headerText =
      (value instanceof SourceValue && this.settings.sourceReader?.findHeaderText(value, header)) ||
      `${[formatAttributeName(type), ...labels.map(formatQuoted)].join(' ')} `;
    const text = headerText + this.formatBlockBody(type, value, scope);
    return [{ key: undefined, text, comments: this.findComments(value) }];
  }

  formatBody(body: EditObject, scope: Scope): FormattedEntry[] {
    return [...body].flatMap(([name, value]) => this.formatStatements(name, value, scope));
  }

  /** Starts each line with a line break, and puts blank lines around blocks. */
  joinEntries(entries: readonly FormattedEntry[], indentation: string): string {
    const { lineBreak } = this.settings;
    const newline = lineBreak + indentation;
    let joined = '';
    let previous: FormattedEntry | undefined;
    for (const run of groupAlignedRuns(entries, ({ comments }) => comments.leading.length === 0)) {
      const column = getAlignedColumn(run);
      for (const entry of run) {
        const { key, text, comments } = entry;
        if (previous && (key === undefined || previous.key === undefined)) joined += lineBreak;
        const line = key === undefined ? text : `${key}${getPadding(key, column)}= ${text}`;
        joined += joinLines([{ text: line, comments }], newline, false);
        previous = entry;
      }
    }
    return joined;
  }

  /** Formats the braces and content of a block. */
  formatBlockBody(type: string, value: EditValue, scope: Scope): string {
    const { sourceReader, indentUnit } = this.settings;
    const isSourceBlock = value instanceof SourceValue && this.getForm(value) === 'block';
    const text = isSourceBlock && sourceReader?.readText(value, scope.indentation);
    if (text) return text;
    const entries = this.formatBody(expandSource(value) as EditObject, {
      enclosingTypes: [...scope.enclosingTypes, type],
      indentation: scope.indentation + indentUnit,
    });
    return this.encloseInBraces(entries, scope.indentation);
  }

  private getForm(value: EditValue): NodeForm | undefined {
    return value instanceof SourceValue ? this.settings.sourceReader?.getForm(value) : undefined;
  }

  private encloseInBraces(entries: readonly FormattedEntry[], indentation: string): string {
    const { lineBreak, indentUnit } = this.settings;
    if (entries.length === 0) return '{}';
    return `{${this.joinEntries(entries, indentation + indentUnit)}${lineBreak}${indentation}}`;
  }

  /** Whether `value` has attached comments, which prevent single-line formatting. */
  hasComments(value: EditValue): boolean {
    const { leading, trailing } = this.findComments(value);
    return leading.length > 0 || trailing !== '';
  }

  private formatObject(object: EditObject, { indentation, isInline }: ValueContext): string {
    if (
      isInline &&
      object.size > 0 &&
      ![...object.values()].some((child) => this.hasComments(child))
    ) {
      const members = [...object].map(
        ([key, child]) =>
          `${formatObjectKey(key)} = ${this.formatValue(child, { indentation, isInline })}`,
      );
      return `{ ${members.join(', ')} }`;
    }
    const innerIndentation = indentation + this.settings.indentUnit;
    return this.encloseInBraces(
      [...object].map(([key, child]) =>
        this.formatPair(formatObjectKey(key), child, innerIndentation),
      ),
      indentation,
    );
  }

  private formatTuple(tuple: EditValue[], context: ValueContext): string {
    const { lineBreak, indentUnit } = this.settings;
    const { indentation, isInline = false, replacedText = '' } = context;
    if (tuple.length === 0) return '[]';
    const allowsOneLine =
      (isInline || !tuple.some(isNonEmptyCollection)) &&
      !/^\[\s*\n/.test(replacedText) &&
      !tuple.some((item) => this.hasComments(item));
    const itemContext = {
      indentation: isInline && allowsOneLine ? indentation : indentation + indentUnit,
      isInline,
    };
    const texts = tuple.map((item) => this.formatValue(item, itemContext));
    const line = allowsOneLine ? texts.join(', ') : undefined;
    if (line && (isInline || (line.length <= MAX_INLINE_TUPLE_LENGTH && !line.includes('\n'))))
      return `[${line}]`;
    const items = texts.map((text, index) => ({ text, comments: this.findComments(tuple[index]) }));
    return `[${joinLines(items, lineBreak + indentation + indentUnit, true)}${lineBreak}${indentation}]`;
  }
}
