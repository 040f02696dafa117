import type { Cursor, CursorTree } from '../engine/cursor/cursor.ts';
import { decodeEscapedKey, findLastKey } from '../engine/cursor/key-lookup.ts';
import { Key } from '../engine/kernels/key.ts';
import {
  ARRAY,
  BOOLEAN,
  COUNT,
  END,
  INFO,
  KEY_END,
  KEY_ESCAPED,
  KEY_START,
  NULL,
  NUMBER,
  OBJECT,
  SLOT_SIZE,
  START,
  STRING,
  TYPE_MASK,
  UNQUOTED,
  VALUE_ESCAPED,
} from '../engine/kernels/tape.ts';
import { getNextSlot, TapeSnapshot } from '../engine/scanner/tape-snapshot.ts';
import { decodeNumberLiteral, type NumberLiteral } from './decimal.ts';
import { getNodeOrigin, type NodeOrigin, ROOT_OFFSET } from './node-origin.ts';

type DecodedScalar = null | boolean | string | number | NumberLiteral;
/** The value of a source node: a decoded scalar, or a reference. */
export type NodeValue = DecodedScalar | NodeReference;
type DecodedChildren = NodeValue[] | Map<string, NodeValue>;
/** By slot or offset: a container's decoded children, or until then its number of lookups. */
type LookupCache = Map<number, number | DecodedChildren>;

const LOWER_T = 0x74;
/** A lookup is linear, so a wider container is decoded once it has had several. */
const MAX_UNCACHED_CHILD_COUNT = 64;
const MAX_UNCACHED_LOOKUP_COUNT = 16;
const MAX_CACHED_CONTAINER_BYTES = 256 * 1024 * 1024;
const MAX_CACHED_KEY_COUNT = 1024;

const encodedKeys = new Map<string, Key>();
/** The sentinel snapshot of a node that is referenced by its offset. */
const NO_SNAPSHOT = new TapeSnapshot();
const keySearch = {
  tape: NO_SNAPSHOT.tape,
  bytes: NO_SNAPSHOT.bytes,
  view: NO_SNAPSHOT.view,
  slot: 0,
};

/** Makes `readNodeValue` return references for the scalars of `tree`, which keep their locations. */
export function keepScalarReferences(tree: CursorTree): void {
  getNodeOrigin(tree).keepsScalars = true;
}

/** Returns a reference that retains no window, and whose cursor has the node's ancestors. */
export function referenceNode(cursor: Cursor): NodeReference {
  const offset = cursor.depth === 0 && cursor.tree.isSequence ? ROOT_OFFSET : cursor.start;
  return new NodeReference(cursor.type, NO_SNAPSHOT, offset, getNodeOrigin(cursor.tree));
}

/** Returns the value of the cursor's node, which stays valid after the cursor moves. */
export function readNodeValue(cursor: Cursor, origin = getNodeOrigin(cursor.tree)): NodeValue {
  const { snapshot, slot, type } = cursor;
  if (cursor.isLarge) return referenceNode(cursor);
  const isReference = type >= ARRAY || origin.keepsScalars;
  return readSlotValue(isReference ? snapshot.toImmutable() : snapshot, slot, origin);
}

/** Like `readNodeValue`, but the value is valid only until the cursor loads another window. */
export function readTransientValue(cursor: Cursor, origin: NodeOrigin): NodeValue {
  return cursor.isLarge
    ? referenceNode(cursor)
    : readSlotValue(cursor.snapshot, cursor.slot, origin);
}

/** Returns the value in `slot`, which is valid for as long as the content of `snapshot`. */
export function readSlotValue(snapshot: TapeSnapshot, slot: number, origin: NodeOrigin): NodeValue {
  const type = snapshot.tape[slot | INFO] & TYPE_MASK;
  return type >= ARRAY || origin.keepsScalars
    ? new NodeReference(type, snapshot, slot, origin)
    : decodeScalar(snapshot, slot);
}

function decodeScalar(snapshot: TapeSnapshot, slot: number): DecodedScalar {
  const { tape, bytes } = snapshot;
  const from = tape[slot | START];
  const to = tape[slot | END];
  switch (tape[slot | INFO] & (TYPE_MASK | VALUE_ESCAPED | UNQUOTED)) {
    case STRING:
      return snapshot.decodeText(from + 1, to - 1);
    case NUMBER:
      return decodeNumberLiteral(bytes, from, to);
    case BOOLEAN:
      return bytes[from] === LOWER_T;
    case NULL:
      return null;
    case STRING | UNQUOTED:
      return snapshot.decodeText(from, to);
    default:
      return JSON.parse(bytes.toString('utf8', from, to));
  }
}

function decodeKey(snapshot: TapeSnapshot, slot: number): string {
  const { tape } = snapshot;
  if ((tape[slot | INFO] & KEY_ESCAPED) !== 0) return decodeEscapedKey(snapshot, slot);
  return snapshot.decodeText(tape[slot | KEY_START] + 1, tape[slot | KEY_END] - 1);
}

function encodeKey(text: string): Key {
  let key = encodedKeys.get(text);
  if (!key) {
    if (encodedKeys.size === MAX_CACHED_KEY_COUNT) encodedKeys.clear();
    key = new Key(text);
    encodedKeys.set(text, key);
  }
  return key;
}

/**
 * An immutable reference to a source node, whose tree must not be in the process of indexing. It is
 * a slot on a window's tape or, for a large node or from `referenceNode`, a byte offset.
 */
export class NodeReference {
  constructor(
    /** One of the type constants in `tape.ts`. */
    readonly type: number,
    readonly snapshot: TapeSnapshot,
    /** The slot or, without a snapshot, the offset. */
    readonly slot: number,
    readonly origin: NodeOrigin,
  ) {}

  /** True if `snapshot` and `slot` identify the node. */
  get isOnTape(): boolean {
    return this.snapshot !== NO_SNAPSHOT;
  }

  /** The child count, including duplicate keys. 0 for a scalar. */
  get length(): number {
    if (this.type < ARRAY) return 0;
    return this.isOnTape
      ? this.snapshot.tape[this.slot | COUNT]
      : this.withCursor((cursor) => cursor.length);
  }

  /** Returns the last member named `key`, or undefined if there is none. */
  getMember(key: Key | string): NodeValue | undefined {
    if (this.type !== OBJECT) return undefined;
    const { snapshot, slot } = this;
    if (!this.isOnTape || snapshot.tape[slot | COUNT] > MAX_UNCACHED_CHILD_COUNT) {
      const members = this.getCachedChildren() as Map<string, NodeValue> | undefined;
      if (members) return members.get(typeof key === 'string' ? key : key.text);
    }
    const encodedKey = typeof key === 'string' ? encodeKey(key) : key;
    if (!this.isOnTape) return this.readChild((cursor) => cursor.gotoMember(encodedKey));
    keySearch.tape = snapshot.tape;
    keySearch.bytes = snapshot.bytes;
    keySearch.view = snapshot.view;
    const index = findLastKey(keySearch, slot + SLOT_SIZE, snapshot.tape[slot | COUNT], encodedKey);
    return index < 0 ? undefined : readSlotValue(snapshot, keySearch.slot, this.origin);
  }

  /** Returns the child at `index`, or undefined if `index` is out of range. */
  getItem(index: number): NodeValue | undefined {
    if (this.type === ARRAY && (!this.isOnTape || index > MAX_UNCACHED_CHILD_COUNT)) {
      const items = this.getCachedChildren() as NodeValue[] | undefined;
      if (items) return items[index];
    }
    if (!this.isOnTape) return this.readChild((cursor) => cursor.gotoChild(index));
    if (!(index >= 0 && index < this.length)) return undefined;
    let slot = this.slot + SLOT_SIZE;
    for (let skipCount = index; skipCount > 0; skipCount--)
      slot = getNextSlot(this.snapshot.tape, slot);
    return readSlotValue(this.snapshot, slot, this.origin);
  }

  /** Visits the children in source order, including duplicate keys. An item's key is its index. */
  forEachChild(visit: (value: NodeValue, key: string | number) => void): void {
    const { snapshot, origin } = this;
    const isObject = this.type === OBJECT;
    if (this.isOnTape) {
      for (
        let index = 0, { length } = this, slot = this.slot + SLOT_SIZE;
        index < length;
        index++
      ) {
        visit(readSlotValue(snapshot, slot, origin), isObject ? decodeKey(snapshot, slot) : index);
        slot = getNextSlot(snapshot.tape, slot);
      }
      return;
    }
    this.withCursor((cursor) => {
      if (!cursor.gotoFirstChild()) return;
      do visit(readNodeValue(cursor, origin), isObject ? cursor.getKey() : cursor.index);
      while (cursor.gotoNextSibling());
    });
  }

  /**
   * Returns the values of the children from index `start` to `end`, including duplicate keys. Those
   * of a large node are read on demand.
   */
  getChildren(start = 0, end = this.length): Iterable<NodeValue> {
    if (!this.isOnTape) return this.iterateChildren(start, end);
    const children: NodeValue[] = [];
    const { snapshot, origin } = this;
    for (let index = 0, slot = this.slot + SLOT_SIZE; index < end; index++) {
      if (index >= start) children.push(readSlotValue(snapshot, slot, origin));
      slot = getNextSlot(snapshot.tape, slot);
    }
    return children;
  }

  /** Returns the scalar, or a new container of the children's values. */
  decodeShallow(): DecodedScalar | DecodedChildren {
    if (this.type < ARRAY) {
      if (this.isOnTape) return decodeScalar(this.snapshot, this.slot);
      return this.withCursor((cursor) =>
        cursor.isLarge ? cursor.getString() : decodeScalar(cursor.snapshot, cursor.slot),
      );
    }
    if (this.type === ARRAY) {
      const items: NodeValue[] = [];
      this.forEachChild((item) => items.push(item));
      return items;
    }
    const members = new Map<string, NodeValue>();
    this.forEachChild((member, key) => members.set(key as string, member));
    return members;
  }

  /** Returns a reference to the same node that does not depend on the rest of its window. */
  detach(): NodeReference {
    if (!this.isOnTape) return this;
    return new NodeReference(this.type, this.snapshot.extractNode(this.slot), 0, this.origin);
  }

  /** Returns a reference to the same node whose cursor has the node's ancestors. */
  toOffsetReference(): NodeReference {
    if (!this.isOnTape) return this;
    const { snapshot, slot } = this;
    return new NodeReference(
      this.type,
      NO_SNAPSHOT,
      snapshot.origin + snapshot.tape[slot | START],
      this.origin,
    );
  }

  /** Calls `readNode` with a cursor on the node. The cursor is valid only during the call. */
  withCursor<Result>(readNode: (cursor: Cursor) => Result): Result {
    const cursor = this.acquireCursor();
    const result = readNode(cursor);
    this.releaseCursor(cursor);
    return result;
  }

  /**
   * Returns a cursor on the node, for the caller's exclusive use until `releaseCursor`. If
   * `isOnTape`, the node is that cursor's root.
   */
  acquireCursor(): Cursor {
    const { origin, snapshot, slot } = this;
    return this.isOnTape
      ? origin.acquireSlotCursor(snapshot, slot)
      : origin.acquireOffsetCursor(slot);
  }

  /** Returns `cursor` to the pool. A cursor that is never released is only garbage-collected. */
  releaseCursor(cursor: Cursor): void {
    (this.isOnTape ? this.origin.slotCursors : this.origin.offsetCursors).push(cursor);
  }

  private *iterateChildren(start: number, end: number): Generator<NodeValue> {
    const cursor = this.acquireCursor();
    try {
      let hasChild = cursor.gotoChild(start);
      for (; hasChild && cursor.index < end; hasChild = cursor.gotoNextSibling())
        yield readNodeValue(cursor, this.origin);
    } finally {
      this.releaseCursor(cursor);
    }
  }

  private readChild(gotoChild: (cursor: Cursor) => boolean): NodeValue | undefined {
    return this.withCursor((cursor) =>
      gotoChild(cursor) ? readNodeValue(cursor, this.origin) : undefined,
    );
  }

  /** Counts a lookup, and returns the decoded children if there have been enough of them. */
  private getCachedChildren(): DecodedChildren | undefined {
    const owner = this.isOnTape ? this.snapshot : this.origin;
    owner.cache ??= new Map();
    const cache = owner.cache as LookupCache;
    const entry = cache.get(this.slot) ?? 0;
    if (typeof entry !== 'number') return entry;
    const shouldDecode =
      entry === MAX_UNCACHED_LOOKUP_COUNT &&
      this.withCursor((cursor) => cursor.end - cursor.start <= MAX_CACHED_CONTAINER_BYTES);
    const children = shouldDecode ? (this.decodeShallow() as DecodedChildren) : undefined;
    cache.set(this.slot, children ?? entry + 1);
    return children;
  }
}
