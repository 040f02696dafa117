/** An overlay on a source tree that records sequential operations as one set of changes. */

import type { Cursor } from '../engine/cursor/cursor.ts';
import { followStep, type PathStep } from '../engine/cursor/parse-path.ts';
import { ARRAY, OBJECT } from '../engine/kernels/tape.ts';
import { NodeReference, referenceNode } from '../value/node-reference.ts';
import { getValueType, type Value } from '../value/value.ts';
import type { Change } from './change-tree.ts';
import { RunList } from './run-list.ts';

/** After this many linear key searches in one object, its keys are indexed. */
const MAX_KEY_SEARCH_COUNT = 4;

/** Returns undefined if `isShared` is true for the cursor's node or one of its children. */
function referenceChildren(
  cursor: Cursor,
  isShared: OverlayContext['isShared'],
): Value[] | Map<string, Value> | undefined {
  const { depth, type } = cursor;
  const entries: Array<[string, Value]> = [];
  let hasSharedText = isShared(cursor);
  for (let hasChild = cursor.gotoFirstChild(); hasChild; hasChild = cursor.gotoNextSibling()) {
    hasSharedText ||= isShared(cursor);
    entries.push([cursor.hasKey ? cursor.getKey() : '', referenceNode(cursor)]);
  }
  cursor.gotoDepth(depth);
  if (hasSharedText) return undefined;
  return type === OBJECT ? new Map(entries) : entries.map(([, item]) => item);
}

/** What all nodes of one overlay share. */
export interface OverlayContext {
  /** Is on the root at first, and is moved by every call. */
  cursor: Cursor;
  /** For each container that `getValue` has rebuilt: the node that it is a changed version of. */
  originals: WeakMap<object, NodeReference>;
  /** Whether other paths reference the text of the cursor's node. */
  isShared(cursor: Cursor): boolean;
}

/** Original nodes have an `indexPath`. Inserted nodes and replaced nodes have a `value`. */
export class OverlayNode {
  /** True if the node has a descendant that was inserted, removed, renamed or replaced. */
  private hasChangedDescendant = false;
  private readonly type: number;
  private readonly originalLength: number;
  /** The original children that have been visited, by original index. */
  private originalChildren: Map<number, OverlayNode> | undefined;
  private items: RunList<OverlayNode> | undefined;
  /** Overrides the original members. The value of a removed key is undefined. */
  private members: Map<string, OverlayNode | undefined> | undefined;
  private indexByKey: Map<string, number> | undefined;
  private keySearchCount = 0;
  private isRemoved = false;
  private isExpanded = false;
  private newKey: string | undefined;

  private constructor(
    private readonly context: OverlayContext,
    private readonly parent: OverlayNode | undefined,
    readonly indexPath: readonly number[] | undefined,
    private readonly value?: Value,
  ) {
    this.type = value === undefined ? context.cursor.type : getValueType(value);
    this.originalLength = value === undefined ? context.cursor.length : 0;
  }

  static createRoot(context: OverlayContext, replacement?: Value): OverlayNode {
    return new OverlayNode(context, undefined, [], replacement);
  }

  /**
   * Creates the children of a new, moved or copied container. Returns false if a YAML alias shares
   * their text, which an overlay does not model.
   */
  tryExpand(): boolean {
    const { value, context } = this;
    if (value === undefined || this.isExpanded || this.type < ARRAY) return true;
    const container =
      value instanceof NodeReference
        ? value.withCursor((cursor) => referenceChildren(cursor, context.isShared))
        : (value as Value[] | Map<string, Value>);
    if (!container) return false;
    this.isExpanded = true;
    if (container instanceof Map) {
      this.members = new Map(
        [...container].map(([key, member]) => [key, this.createChild(member)]),
      );
      return true;
    }
    const items = new RunList<OverlayNode>(0);
    for (const item of container) items.spliceItems(items.length, 0, this.createChild(item));
    this.items = items;
    return true;
  }

  get isOriginal(): boolean {
    return this.value === undefined;
  }

  get isObject(): boolean {
    return this.type === OBJECT;
  }

  get isArray(): boolean {
    return this.type === ARRAY;
  }

  /** The current item count of an array. */
  get length(): number {
    return this.items?.length ?? this.originalLength;
  }

  findChild(step: PathStep): OverlayNode | undefined {
    if (this.isArray) {
      if (step.index === undefined || step.index >= this.length) return undefined;
      const item = this.items?.getItem(step.index) ?? step.index;
      return typeof item === 'number' ? this.getOriginalChild(item) : item.inserted;
    }
    if (!this.isObject || !step.key) return undefined;
    if (this.value !== undefined || this.members?.has(step.key.text))
      return this.members?.get(step.key.text);
    const index = this.findMemberIndex(step, step.key.text);
    return index === undefined ? undefined : this.getOriginalChild(index);
  }

  /** A changed container is rebuilt, and is recorded in `originals` if it has source text. */
  getValue(): Value {
    const { originals } = this.context;
    const base = this.value === undefined ? referenceNode(this.seekOriginal()) : this.value;
    if (!this.hasChangedDescendant) return base;
    const container = this.isArray ? this.buildItems() : this.buildMembers();
    const original = base instanceof NodeReference ? base : originals.get(base as object);
    if (original) originals.set(container, original);
    return container;
  }

  insertItem(index: number, value: Value): void {
    this.getItems().spliceItems(index, 0, this.createChild(value));
  }

  /** Replaces `child`, the node at `step`, or adds a member if `child` is undefined. */
  setChild(step: PathStep, child: OverlayNode | undefined, value: Value): void {
    this.markChanged();
    const replacement = this.createChild(value, child?.indexPath);
    replacement.newKey = child?.newKey;
    if (child?.indexPath) this.originalChildren?.set(child.indexPath.at(-1) ?? 0, replacement);
    if (this.isObject) this.setMember(step, replacement);
    else if (!child?.indexPath) this.getItems().spliceItems(step.index ?? 0, 1, replacement);
  }

  removeChild(step: PathStep, child: OverlayNode): void {
    child.isRemoved = true;
    if (this.isObject) this.setMember(step, undefined);
    else this.getItems().spliceItems(step.index ?? 0, 1);
  }

  /** The object must not have the key of `newStep`. */
  renameMember(step: PathStep, child: OverlayNode, newStep: PathStep): void {
    child.newKey = newStep.key?.text;
    this.setMember(step, undefined);
    this.setMember(newStep, child);
  }

  /** Appends the changes to this original node and its descendants to `changes`. */
  collectChanges(changes: Change[] = []): Change[] {
    const { indexPath = [], newKey } = this;
    if (this.isRemoved) {
      changes.push({ op: 'remove', indexPath });
      return changes;
    }
    if (newKey !== undefined) changes.push({ op: 'rename', indexPath, key: newKey });
    if (this.value !== undefined) {
      changes.push({ op: 'replace', indexPath, value: this.getValue() });
      return changes;
    }
    const addChild = (index: number, key: string | undefined, child: OverlayNode): void => {
      const value = child.getValue();
      changes.push({ op: 'insert', indexPath, addition: { index, key, value } });
    };
    let nextIndex = 0;
    for (const segment of this.items?.listSegments() ?? []) {
      if ('inserted' in segment) addChild(nextIndex, undefined, segment.inserted);
      else nextIndex = segment.firstIndex + segment.count;
    }
    for (const [key, member] of this.members ?? [])
      if (member && !member.indexPath) addChild(this.originalLength, key, member);
    for (const child of this.originalChildren?.values() ?? []) child.collectChanges(changes);
    return changes;
  }

  seekOriginal(): Cursor {
    const { cursor } = this.context;
    cursor.seek(this.indexPath ?? []);
    return cursor;
  }

  private buildItems(): Value[] {
    const segments = this.items?.listSegments() ?? [{ firstIndex: 0, count: this.originalLength }];
    return segments.flatMap((segment) =>
      'inserted' in segment
        ? [segment.inserted.getValue()]
        : Array.from({ length: segment.count }, (_, offset) =>
            this.getOriginalChild(segment.firstIndex + offset).getValue(),
          ),
    );
  }

  private buildMembers(): Map<string, Value> {
    const members = new Map<string, Value>();
    for (let index = 0; index < this.originalLength; index++) {
      const child = this.getOriginalChild(index);
      const key = child.newKey ?? child.seekOriginal().getKey();
      if (!this.members?.has(key) || this.members.get(key) === child)
        members.set(key, child.getValue());
    }
    for (const [key, member] of this.members ?? [])
      if (member && !members.has(key)) members.set(key, member.getValue());
    return members;
  }

  private createChild(value: Value, indexPath?: readonly number[]): OverlayNode {
    return new OverlayNode(this.context, this, indexPath, value);
  }

  private getOriginalChild(index: number): OverlayNode {
    this.originalChildren ??= new Map();
    let child = this.originalChildren.get(index);
    if (!child) {
      const indexPath = [...(this.indexPath ?? []), index];
      this.context.cursor.seek(indexPath);
      child = new OverlayNode(this.context, this, indexPath);
      this.originalChildren.set(index, child);
    }
    return child;
  }

  private findMemberIndex(step: PathStep, key: string): number | undefined {
    if (this.indexByKey) return this.indexByKey.get(key);
    const cursor = this.seekOriginal();
    if (++this.keySearchCount <= MAX_KEY_SEARCH_COUNT)
      return followStep(cursor, step) ? cursor.index : undefined;
    this.indexByKey = new Map();
    for (let hasMember = cursor.gotoFirstChild(); hasMember; hasMember = cursor.gotoNextSibling())
      this.indexByKey.set(cursor.getKey(), cursor.index);
    return this.indexByKey.get(key);
  }

  private setMember({ key }: PathStep, member: OverlayNode | undefined): void {
    this.markChanged();
    this.members ??= new Map();
    const name = key?.text ?? '';
    // A key that is removed and added again becomes the last member.
    if (!this.members.get(name)) this.members.delete(name);
    this.members.set(name, member);
  }

  private getItems(): RunList<OverlayNode> {
    this.markChanged();
    this.items ??= new RunList(this.originalLength);
    return this.items;
  }

  private markChanged(): void {
    for (
      let node: OverlayNode | undefined = this;
      node && !node.hasChangedDescendant;
      node = node.parent
    )
      node.hasChangedDescendant = true;
  }
}
