/** The edit rules that JSON and JSON5 share. */

import type { ScalarValue } from '../../value/value.ts';
import type { ChildChanges, Splice } from '../format.ts';
import {
  type AttachedComments,
  attachComments,
  NO_COMMENTS,
} from '../shared/editing/attached-comments.ts';
import {
  type BracketStyle,
  CommaList,
  formatBracketed,
  getComments,
  type MultilineStyle,
  type Range,
} from '../shared/editing/bracketed-lists.ts';
import { type EditValue, SourceValue } from '../shared/editing/source-value.ts';
import type { TextLayout } from '../shared/editing/text-layout.ts';

const COMMENT_PATTERN = /\/\/.*|\/\*[\s\S]*?\*\//g;

const KEY_LITERAL = /^(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^\s:/]+)/s;

/** A node's source range. `nodeStartOffset` is the offset of its key, if any, or of its value. */
export interface JsonSourceNode extends Range {
  nodeStartOffset: number;
  length: number;
  getChildRange(index: number): Range;
}

export interface LiteralStyle {
  formatScalar(value: ScalarValue): string;
  formatKey(key: string): string;
}

/** Locates the nodes that `SourceValue`s reference. */
export interface JsonNodeLocator {
  findNode(indexPath: readonly number[]): JsonSourceNode;
  /** True if the root is an array without brackets or commas. */
  isSequence: boolean;
}

export class JsonEditRules {
  /** Undefined if values are written on one line. */
  private readonly indentUnit: string | undefined;
  private readonly colon: string;

  constructor(
    private readonly layout: TextLayout,
    isLineDelimited: boolean,
    private readonly locator: JsonNodeLocator,
  ) {
    this.indentUnit = isLineDelimited ? undefined : layout.indentUnit;
    this.colon =
      /["'\w]( ?: ?)["'[{\dtfn-]/.exec(stripStringsAndComments(layout.sample))?.[1] ?? ': ';
  }

  replace(node: JsonSourceNode, value: EditValue, literalStyle: LiteralStyle): Splice[] {
    const { layout } = this;
    const { nodeStartOffset, start, end, length } = node;
    const isMultiline = layout.isAtLineStart(
      length > 0 ? node.getChildRange(0).start : nodeStartOffset,
    );
    const style = this.getBracketStyle(literalStyle);
    const multiline =
      isMultiline || value instanceof SourceValue
        ? this.getMultilineStyle(layout.getIndentedNewline(nodeStartOffset))
        : undefined;
    return [
      ...attachComments(layout, { start: nodeStartOffset, end }, getComments(value, style)),
      { start, end, text: formatBracketed(value, style, multiline) },
    ];
  }

  rename(node: JsonSourceNode, key: string, { formatKey }: LiteralStyle): Splice[] {
    const start = node.nodeStartOffset;
    const [literal = ''] = KEY_LITERAL.exec(this.layout.slice(start, node.start)) ?? [];
    return [{ start, end: start + literal.length, text: formatKey(key) }];
  }

  editChildren(
    container: JsonSourceNode,
    changes: ChildChanges,
    literalStyle: LiteralStyle,
  ): Splice[] {
    const style = this.getBracketStyle(literalStyle);
    const insertions = changes.additions.map(({ index, key, value }) => ({
      index,
      comments: getComments(value, style),
      formatItem: (newline: string | undefined): string =>
        (key === undefined ? '' : style.formatKeyPrefix(key, value)) +
        formatBracketed(value, style, this.getMultilineStyle(newline)),
    }));
    const isAtLineStart =
      container.length === 0 && this.layout.isAtLineStart(container.nodeStartOffset);
    return this.createCommaList(container).editItems(
      { ...changes, insertions },
      { ...style, indentUnit: isAtLineStart ? this.indentUnit : undefined },
    );
  }

  getBracketStyle({ formatScalar, formatKey }: LiteralStyle): BracketStyle {
    const { colon, layout } = this;
    const style: BracketStyle = {
      formatScalar,
      formatKeyPrefix: (key, value) => (this.findKeyLiteral(key, value) ?? formatKey(key)) + colon,
      formatSource: (value, newline) => {
        if (value.indexPath.length === 0 && this.locator.isSequence)
          return formatBracketed(value.expand(), style);
        const { start, end } = this.locator.findNode(value.indexPath);
        return layout.readReindented(start, end, newline);
      },
      findComments: (value) => this.findComments(value),
      lineBreak: layout.lineBreak,
      spaceAfterComma: colon === ':' ? '' : ' ',
      padding: '',
    };
    return style;
  }

  getMultilineStyle(newline: string | undefined): MultilineStyle | undefined {
    return newline && this.indentUnit ? { newline, indentUnit: this.indentUnit } : undefined;
  }

  private findKeyLiteral(key: string, value: EditValue): string | undefined {
    if (!(value instanceof SourceValue) || value.key !== key) return undefined;
    const { nodeStartOffset, start } = this.locator.findNode(value.indexPath);
    return KEY_LITERAL.exec(this.layout.readText(nodeStartOffset, start))?.[0];
  }

  private findComments({ indexPath }: SourceValue): AttachedComments {
    if (indexPath.length <= (this.locator.isSequence ? 1 : 0)) return NO_COMMENTS;
    const container = this.locator.findNode(indexPath.slice(0, -1));
    return this.createCommaList(container).findComments(indexPath[indexPath.length - 1]);
  }

  private createCommaList(container: JsonSourceNode): CommaList {
    const { length, getChildRange } = container;
    return new CommaList(this.layout, {
      range: container,
      length,
      getItemRange: getChildRange,
      commentPattern: COMMENT_PATTERN,
    });
  }
}

/** Replaces strings and comments with `""`, so that only structural colons remain. */
function stripStringsAndComments(sample: string): string {
  const stringOrComment = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\/\/.*|\/\*[\s\S]*?\*\//g;
  return sample.slice(0, 4096).replace(stringOrComment, '""');
}
