/** Converts requested changes to those that a format's editor is given. */

import type { Cursor } from '../engine/cursor/cursor.ts';
import { createUnwritableFault, type FormatEditor } from '../formats/format.ts';
import {
  decodeEditValue,
  type EditValue,
  isDecoded,
  SourceValue,
} from '../formats/shared/editing/source-value.ts';
import { areEqual } from '../value/compare-values.ts';
import { formatNumber, NumberLiteral } from '../value/decimal.ts';
import { NodeReference, referenceNode } from '../value/node-reference.ts';
import type { Value } from '../value/value.ts';
import { decodeValue, stringifyValue } from '../value/value-json.ts';
import { splitRenameChange } from './change-builders.ts';
import {
  buildChangeTree,
  type Change,
  type ChangeTree,
  findSubtree,
  isMovedNode,
} from './change-tree.ts';

export class ChangeAdapter {
  /** The comma-separated index paths of the nodes that are moved. */
  readonly movedPaths = new Set<string>();
  private requestedTree: ChangeTree | undefined;

  constructor(
    private readonly editor: FormatEditor,
    private readonly cursor: Cursor,
    private readonly changes: readonly Change[],
  ) {}

  /** Omits each change that has no effect, and converts values to the format's types. */
  adaptChanges(): Change<EditValue>[] {
    return this.changes.flatMap((change) => this.adaptChange(change));
  }

  private adaptChange(change: Change): Change<EditValue>[] {
    const { cursor, editor } = this;
    if (change.op === 'remove') return [change];
    if (change.op === 'insert') {
      const value = this.adaptValue(change.addition.value);
      return [{ ...change, addition: { ...change.addition, value } }];
    }
    cursor.seek(change.indexPath);
    if (change.op === 'rename') {
      if (cursor.getKey() === change.key) return [];
      if (editor.rename) return [change];
      const subtree = findSubtree(this.getRequestedTree(), change.indexPath);
      if (subtree?.replacement || subtree?.children || subtree?.additions)
        throw createUnwritableFault(
          'In this format, one edit cannot both rename and change a member',
        );
      return splitRenameChange(cursor, change.key).flatMap((part) => this.adaptChange(part));
    }
    const isCurrentValue = (requested: Value): boolean =>
      areEqual(cursor, requested) &&
      stringifyValue(decodeValue(cursor)) === stringifyValue(requested);
    if (
      typeof change.value === 'string' &&
      editor.isAmbiguousLiteral?.(editor.getNode(change.indexPath))
    )
      return [change as Change<EditValue>];
    cursor.seek(change.indexPath);
    // An equal node of the file may still differ in its literal or tag.
    if (!(change.value instanceof NodeReference) && isCurrentValue(change.value)) return [];
    const value = this.adaptValue(this.referenceUnchangedCells(change.value));
    const isUnchanged =
      value instanceof SourceValue
        ? value.indexPath.join() === change.indexPath.join()
        : value !== change.value && isCurrentValue(value);
    return isUnchanged ? [] : [{ ...change, value }];
  }

  /**
   * Replaces each scalar of `value` that the cursor's node has at the same path with a reference,
   * which exempts it from the formula guard.
   */
  private referenceUnchangedCells(value: Value): Value {
    const { cursor } = this;
    if (this.editor.guardedCellCount === undefined || value instanceof NodeReference) return value;
    if (!(value instanceof Map) && !Array.isArray(value))
      return areEqual(cursor, value) ? referenceNode(cursor) : value;
    const result = value instanceof Map ? new Map(value) : [...value];
    if (!cursor.gotoFirstChild()) return result;
    do {
      if (Array.isArray(result)) {
        if (cursor.index < result.length)
          result[cursor.index] = this.referenceUnchangedCells(result[cursor.index]);
      } else if (cursor.hasKey && result.has(cursor.getKey())) {
        result.set(
          cursor.getKey(),
          this.referenceUnchangedCells(result.get(cursor.getKey()) ?? null),
        );
      }
    } while (cursor.gotoNextSibling());
    cursor.gotoParent();
    return result;
  }

  private adaptValue(value: Value): EditValue {
    const resolved = this.resolveReferences(value);
    return this.coerceValue('editChildren' in this.editor ? resolved : decodeEditValue(resolved));
  }

  private coerceValue(value: EditValue): EditValue {
    if (!this.editor.coerceValue) return value;
    if (isDecoded(value)) return this.editor.coerceValue(value);
    if (Array.isArray(value)) return value.map((item) => this.coerceValue(item));
    if (!(value instanceof Map)) return value;
    return new Map([...value].map(([key, member]) => [key, this.coerceValue(member)]));
  }

  /** Converts a reference to the edited file to a `SourceValue`, and decodes any other. */
  private resolveReferences(value: Value): EditValue {
    if (Array.isArray(value)) return value.map((item) => this.resolveReferences(item));
    if (value instanceof Map)
      return new Map([...value].map(([key, member]) => [key, this.resolveReferences(member)]));
    if (typeof value === 'number') return new NumberLiteral(formatNumber(value));
    if (!(value instanceof NodeReference)) return value;
    return value.withCursor((cursor) =>
      cursor.tree === this.cursor.tree
        ? new SourceValue(cursor, this.registerMove(cursor.getIndexPath()))
        : decodeValue(cursor),
    );
  }

  /** Returns true for the first reference to a node whose original text the changes delete. */
  private registerMove(indexPath: readonly number[]): boolean {
    const pathKey = indexPath.join();
    if (!isMovedNode(this.getRequestedTree(), indexPath) || this.movedPaths.has(pathKey))
      return false;
    this.movedPaths.add(pathKey);
    return true;
  }

  private getRequestedTree(): ChangeTree {
    this.requestedTree ??= buildChangeTree(this.changes).root;
    return this.requestedTree;
  }
}
