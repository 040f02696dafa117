/** Values to write that contain nodes of the edited file, whose source text an editor copies. */

import type { Cursor } from '../../../engine/cursor/cursor.ts';
import { NodeReference } from '../../../value/node-reference.ts';
import { type DecodedValue, hasChildren, type ScalarValue } from '../../../value/value.ts';
import { decodeValue } from '../../../value/value-json.ts';

export type EditValue = ScalarValue | SourceValue | EditCollection;
export type EditCollection = EditValue[] | EditObject;
export type EditObject = Map<string, EditValue>;

/** A node of the text before the edit. `Editor.getNode(indexPath)` returns its handle. */
export class SourceValue extends NodeReference {
  readonly indexPath: readonly number[];
  /** Undefined for an array item and for the root. */
  readonly key: string | undefined;

  /** `isMoved` is true if the same edit deletes the original text, and false for a copy. */
  constructor(
    cursor: Cursor,
    readonly isMoved: boolean,
  ) {
    super(cursor);
    this.indexPath = cursor.getIndexPath();
    this.key = cursor.hasKey ? cursor.getKey() : undefined;
  }

  /** Returns a container as a collection of `SourceValue`s, and a scalar as its decoded value. */
  expand(): ScalarValue | EditCollection {
    return this.withCursor((cursor) => {
      if (!cursor.gotoFirstChild()) return decodeValue(cursor);
      const children: SourceValue[] = [];
      do children.push(new SourceValue(cursor, this.isMoved));
      while (cursor.gotoNextSibling());
      cursor.gotoParent();
      if (children[0].key === undefined) return children;
      return new Map(children.map((child) => [child.key ?? '', child]));
    });
  }
}

/** Returns false for a `SourceValue` of any type. */
export function isEditCollection(value: EditValue): value is EditCollection {
  return value instanceof Map || Array.isArray(value);
}

/** Returns false for a `SourceValue` of any type. */
export function isNonEmptyCollection(value: EditValue): value is EditCollection {
  return isEditCollection(value) && hasChildren(value as DecodedValue);
}

export function isDecoded(value: EditValue): value is DecodedValue {
  if (!isEditCollection(value)) return !(value instanceof SourceValue);
  return [...value.values()].every(isDecoded);
}

/** Replaces each `SourceValue` in `value` with its decoded value. */
export function decodeEditValue(value: EditValue): DecodedValue {
  if (value instanceof SourceValue) return value.withCursor(decodeValue);
  if (Array.isArray(value)) return value.map(decodeEditValue);
  if (!(value instanceof Map)) return value;
  return new Map([...value].map(([key, member]) => [key, decodeEditValue(member)]));
}
