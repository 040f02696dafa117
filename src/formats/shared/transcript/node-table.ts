import { growInt32Array, HASH_SEED, IntHashTable, mixHash } from './int-hash-table.ts';
import { JsonPool, KeyPool } from './json-pool.ts';
import {
  assertHeapNotExhausted,
  createValueLimitError,
  MAX_VALUE_COUNT,
} from './resource-limits.ts';

/** A node handle: the index of the node's first cell in the `NodeTable`. Never 0. */
export type Node = number;

// The cells of a node.
/** The node's kind, combined with its flags. */
export const KIND = 0;
/** For an object's member, its id in the `KeyPool`. */
export const KEY = 1;
/** The next sibling, or 0. */
export const NEXT = 2;
/** A container's first child, a scalar's start in the pool, or an alias's target. */
export const FIRST = 3;
/** A container's last child, or a scalar's end in the pool. */
export const LAST = 4;
export const KEY_START = 5;
export const KEY_END = 6;
export const VALUE_START = 7;
export const VALUE_END = 8;
export const CELLS_PER_NODE = 9;

export const SCALAR = 0;
export const OBJECT = 1;
export const ARRAY = 2;
export const ALIAS = 3;
export const KIND_MASK = 3;
/** Set on the target of an alias. */
export const ALIAS_TARGET = 4;
/** Set on an alias that represents a merged member. */
export const MERGED = 8;
export const REMOVED = 16;
/** Set on an object whose members are in the hash table of `MemberLookup`. */
export const HASHED = 32;
/** Bits from this position up are parser-defined. See `TranscriptBuilder.setUserFlags`. */
export const USER_FLAGS_SHIFT = 8;

/** The number of cells between heap checks. A parser's own objects are on the heap. */
const HEAP_CHECK_INTERVAL = CELLS_PER_NODE << 16;
/** Includes the first row, which is unused so that 0 means no node. */
const MAX_CELL_COUNT = (MAX_VALUE_COUNT + 1) * CELLS_PER_NODE;

/** A tree stored as linked rows of one typed array, so that nodes cause no garbage collection. */
export class NodeTable {
  cells: Int32Array;
  /** The number of cells in use. */
  length = CELLS_PER_NODE;
  readonly pool: JsonPool;
  readonly keys: KeyPool;
  readonly tags = new Map<Node, string>();
  /** The `length` at which the heap usage and the capacity of `cells` are next checked. */
  private nextCheckLength = 0;

  /** Both capacities are overestimates: pages that are never written use no physical memory. */
  constructor(sourceLength: number) {
    this.cells = new Int32Array(Math.min(sourceLength * 2, 2 ** 26) + 16 * CELLS_PER_NODE);
    this.pool = new JsonPool(Math.ceil(sourceLength * 1.25) + 256);
    this.keys = new KeyPool(this.pool);
  }

  add(kind: number, first: number, last: number, start: number, end: number): Node {
    const node = this.length;
    this.length += CELLS_PER_NODE;
    if (this.length > this.nextCheckLength) this.ensureCapacity(start);
    const { cells } = this;
    cells[node + KIND] = kind;
    cells[node + FIRST] = first;
    cells[node + LAST] = last;
    cells[node + KEY_START] = -1;
    cells[node + KEY_END] = -1;
    cells[node + VALUE_START] = start;
    cells[node + VALUE_END] = end;
    return node;
  }

  private ensureCapacity(offset: number): void {
    if (this.length > MAX_CELL_COUNT) throw createValueLimitError(offset);
    if (this.length > HEAP_CHECK_INTERVAL) assertHeapNotExhausted(offset);
    if (this.length > this.cells.length) this.cells = growInt32Array(this.cells, this.length);
    // Short intervals at first: V8 deoptimizes at a call site that has no type feedback.
    const interval = Math.min(this.length, HEAP_CHECK_INTERVAL);
    this.nextCheckLength = Math.min(this.cells.length, this.length + interval, MAX_CELL_COUNT);
  }

  getKind(node: Node): number {
    return this.cells[node + KIND] & KIND_MASK;
  }

  /** Returns the target if `node` is an alias, otherwise `node`. A target is never an alias. */
  resolveAlias(node: Node): Node {
    return (this.cells[node + KIND] & KIND_MASK) === ALIAS ? this.cells[node + FIRST] : node;
  }

  /** Returns the source offset of the node's key, or of its value if it has no key. */
  getStartOffset(node: Node): number {
    const keyStart = this.cells[node + KEY_START];
    return keyStart >= 0 ? keyStart : this.cells[node + VALUE_START];
  }
}

export const ANY_KIND = -1;
/** An object with at most this many members is searched linearly. */
const MAX_LINEAR_SEARCH_COUNT = 24;

/** Finds an object's member by key. A large object is hashed on its first lookup. */
export class MemberLookup {
  private readonly hashTable = new IntHashTable();

  constructor(private readonly nodes: NodeTable) {}

  /** Returns the first member of `object` that has `keyId` and `kind`, or 0. */
  find(object: Node, keyId: number, kind: number): Node {
    const { cells } = this.nodes;
    if (cells[object + KIND] & HASHED) return this.findInHashTable(object, keyId, kind);
    let visitedCount = 0;
    for (let member = cells[object + FIRST]; member; member = cells[member + NEXT]) {
      if (this.isMatch(member, keyId, kind)) return member;
      if (++visitedCount <= MAX_LINEAR_SEARCH_COUNT) continue;
      this.indexObject(object);
      return this.findInHashTable(object, keyId, kind);
    }
    return 0;
  }

  /** Adds `member` to the hash table. `object` must have the `HASHED` flag. */
  addMember(object: Node, member: Node): void {
    const { cells } = this.nodes;
    const keyId = cells[member + KEY];
    if (this.findInHashTable(object, keyId, cells[member + KIND] & KIND_MASK)) return;
    this.hashTable.add(hashMember(object, keyId), member);
  }

  private indexObject(object: Node): void {
    const { cells } = this.nodes;
    cells[object + KIND] |= HASHED;
    for (let member = cells[object + FIRST]; member; member = cells[member + NEXT]) {
      this.addMember(object, member);
    }
  }

  private findInHashTable(object: Node, keyId: number, kind: number): Node {
    const { hashTable } = this;
    const hash = hashMember(object, keyId);
    for (let slot = hashTable.findFirst(hash); slot >= 0; slot = hashTable.findNext(slot, hash)) {
      if (this.isMatch(hashTable.getValue(slot), keyId, kind)) return hashTable.getValue(slot);
    }
    return 0;
  }

  private isMatch(member: Node, keyId: number, kind: number): boolean {
    const { cells } = this.nodes;
    if (cells[member + KEY] !== keyId) return false;
    return kind === ANY_KIND || (cells[member + KIND] & KIND_MASK) === kind;
  }
}

/** `mixHash` is bijective, so for one `keyId` no two objects have the same hash. */
function hashMember(object: Node, keyId: number): number {
  return mixHash(mixHash(mixHash(HASH_SEED, keyId), object), 0);
}
