import type { Cursor } from '../../engine/cursor/cursor.ts';
import type { DecodedValue } from '../../value/value.ts';
import { stringifyScalar } from '../../value/value-json.ts';
import type { DocumentReader } from '../format.ts';
import {
  type Addition,
  type ChildChanges,
  createDeletion,
  createInsertion,
  createUnwritableFault,
  type EditorFactory,
  type Elision,
  type SourceTextEditor,
  type Splice,
} from '../format.ts';
import type { Range } from '../shared/editing/bracketed-lists.ts';
import { formatBracketed } from '../shared/editing/bracketed-lists.ts';
import { type EditValue, SourceValue } from '../shared/editing/source-value.ts';
import { mergeInsertions } from '../shared/editing/splice-lists.ts';
import { TextLayout } from '../shared/editing/text-layout.ts';
import { JsonEditRules, type JsonSourceNode, type LiteralStyle } from './json-edit-rules.ts';

const JSON_LITERAL_STYLE: LiteralStyle = {
  formatScalar: stringifyScalar,
  formatKey: (key) => JSON.stringify(key),
};

/** Edits JSON, JSONC and JSON Lines. A sequence is a root array without brackets or commas. */
class JsonEditor implements SourceTextEditor<Cursor> {
  private readonly cursor: Cursor;
  /** A separate cursor for children, so that moving to a sibling does not restart at the parent. */
  private readonly childCursor: Cursor;
  private readonly layout: TextLayout;
  private readonly rules: JsonEditRules;

  constructor(private readonly reader: DocumentReader) {
    const { tree } = reader;
    this.cursor = tree.createCursor();
    this.childCursor = tree.createCursor();
    this.layout = TextLayout.createFromBytes(tree.source);
    const sourceCursor = tree.createCursor();
    this.rules = new JsonEditRules(this.layout, tree.isLineDelimited, {
      isSequence: tree.isSequence,
      findNode: (indexPath) => {
        sourceCursor.seek(indexPath);
        return this.getSourceNode(sourceCursor);
      },
    });
  }

  getNode(indexPath: readonly number[]): Cursor {
    this.cursor.seek(indexPath);
    return this.cursor;
  }

  replace(node: Cursor, newValue: EditValue): Splice[] {
    if (!this.isSequence(node))
      return this.rules.replace(this.getSourceNode(node), newValue, JSON_LITERAL_STYLE);
    const value = newValue instanceof SourceValue ? newValue.expand() : newValue;
    if (!Array.isArray(value))
      throw createUnwritableFault(
        'The file is a sequence of values, so the root value must be an array',
      );
    const text = value.map((item) => this.formatRecord(item) + this.layout.lineBreak).join('');
    return [{ start: 0, end: this.reader.tree.index.size, text }];
  }

  rename(node: Cursor, key: string): Splice[] {
    return this.rules.rename(this.getSourceNode(node), key, JSON_LITERAL_STYLE);
  }

  editChildren(container: Cursor, changes: ChildChanges): Splice[] {
    const sourceNode = this.getSourceNode(container);
    if (!this.isSequence(container))
      return this.rules.editChildren(sourceNode, changes, JSON_LITERAL_STYLE);
    return [
      ...this.removeRecords(sourceNode, changes.removedIndexes),
      ...mergeInsertions(
        changes.additions.flatMap((addition) => this.insertRecord(sourceNode, addition)),
      ),
    ];
  }

  private insertRecord(sourceNode: JsonSourceNode, addition: Addition<EditValue>): Splice[] {
    const { lineBreak } = this.layout;
    const { index } = addition;
    const text = this.formatRecord(addition.value);
    if (index > 0)
      return [createInsertion(sourceNode.getChildRange(index - 1).end, lineBreak + text)];
    return [
      createInsertion(
        sourceNode.length > 0 ? sourceNode.getChildRange(0).start : 0,
        text + lineBreak,
      ),
    ];
  }

  private removeRecords(sourceNode: JsonSourceNode, indexes: readonly number[]): Splice[] {
    const { layout } = this;
    return indexes.map(sourceNode.getChildRange).map(({ start, end }) => {
      const trailingSpaceEnd = layout.skipSpacesForward(end);
      const isOnOwnLines =
        layout.isAtLineStart(start) &&
        /^[\r\n]?$/.test(layout.slice(trailingSpaceEnd, trailingSpaceEnd + 1));
      return isOnOwnLines
        ? layout.deleteLines(start, end)
        : createDeletion(start, trailingSpaceEnd);
    });
  }

  /** The range starts and ends at token boundaries, so the surrounding text parses identically. */
  elideSiblings(cursor: Cursor, lastIndex: number): Elision {
    const { index: firstIndex, nodeStartOffset: start } = cursor;
    cursor.gotoSibling(lastIndex);
    const key = `\0${firstIndex}`;
    // Two top-level values parse as an array, but a single value does not.
    const needsTwoPlaceholders =
      lastIndex > firstIndex && cursor.depth === 1 && this.reader.tree.isSequence;
    const keyPrefix = cursor.hasKey ? `${JSON.stringify(key)}:` : '';
    const text = needsTwoPlaceholders ? '[]\n[]' : `${keyPrefix}[]`;
    const placeholder: [string, DecodedValue] = [key, []];
    return {
      splice: { start, end: cursor.end, text },
      placeholders: needsTwoPlaceholders ? [placeholder, placeholder] : [placeholder],
    };
  }

  private isSequence(node: Cursor): boolean {
    return node.depth === 0 && this.reader.tree.isSequence;
  }

  private formatRecord(value: EditValue): string {
    const { rules } = this;
    return formatBracketed(
      value,
      rules.getBracketStyle(JSON_LITERAL_STYLE),
      rules.getMultilineStyle(this.layout.lineBreak),
    );
  }

  private getSourceNode(node: Cursor): JsonSourceNode {
    const { childCursor } = this;
    const { nodeStartOffset, start, end, length } = node;
    const indexPath = node.getIndexPath();
    const getChildRange = (index: number): Range => {
      childCursor.seek([...indexPath, index]);
      return { start: childCursor.nodeStartOffset, end: childCursor.end };
    };
    return { nodeStartOffset, start, end, length, getChildRange };
  }
}

export const createEditor: EditorFactory = (reader) => new JsonEditor(reader);
