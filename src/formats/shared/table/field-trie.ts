import type { Cursor } from '../../../engine/cursor/cursor.ts';
import type { Path } from '../../../engine/cursor/path.ts';
import { hashBytes, Key } from '../../../engine/kernels/key.ts';
import { createUnwritableFault } from '../../format.ts';

/** A node in the trie of all paths within a row. The root represents the row itself. */
export class FieldNode {
  readonly key: Key | undefined;
  /** The approximate length of the column name, including the ancestors' names. */
  readonly nameLength: number;
  isCounted = false;
  /** The id of the last row that contained this field. */
  lastRowId = -1;
  /** The index of this field among the cells of the last row in which it was a cell. */
  cellIndex = 0;
  /** The first child and next sibling when last seen: a prediction, since most rows are similar. */
  expectedFirstChild: FieldNode | undefined = undefined;
  expectedNextSibling: FieldNode | undefined = undefined;
  /** The children: object members by key hash, and array items by index. */
  private members: Map<number, FieldNode[]> | undefined = undefined;
  private items: FieldNode[] | undefined = undefined;

  constructor(
    readonly parent?: FieldNode,
    readonly segment?: string | number,
  ) {
    this.key = typeof segment === 'string' ? new Key(segment) : undefined;
    this.nameLength = parent ? parent.nameLength + String(segment).length + 1 : 0;
  }

  get path(): Path {
    const path: Array<string | number> = [];
    for (let field: FieldNode = this; field.parent; field = field.parent) {
      path.push(field.segment as string | number);
    }
    return path.reverse();
  }

  /** Returns the child that corresponds to the cursor's node, or undefined if there is none. */
  findChild(cursor: Cursor): FieldNode | undefined {
    if (!cursor.hasKey) return this.items?.[cursor.index];
    return this.members?.get(cursor.hashKey())?.find(({ key }) => cursor.matchesKey(key as Key));
  }

  getOrCreateChild(segment: string | number): FieldNode {
    const created = new FieldNode(this, segment);
    if (!created.key) {
      this.items ??= [];
      this.items[segment as number] ??= created;
      return this.items[segment as number];
    }
    const hash = hashBytes(created.key.bytes, 0, created.key.bytes.length);
    this.members ??= new Map();
    const bucket = this.members.get(hash) ?? [];
    const existing = bucket.find((field) => field.segment === segment);
    if (!existing) this.members.set(hash, [...bucket, created]);
    return existing ?? created;
  }

  getOrCreateDescendant(path: Path): FieldNode {
    return path.reduce((field: FieldNode, segment) => field.getOrCreateChild(segment), this);
  }
}

const MAX_FIELD_COUNT = 100_000;
/** Each column name repeats its ancestors' keys, so a small input can have a very large header. */
const MAX_HEADER_LENGTH = 8 * 1024 * 1024;

/** Counts the distinct fields that are cells, and throws if a table exceeds the limits. */
export class FieldCounter {
  private fieldCount = 0;
  private headerLength = 0;

  add(field: FieldNode): void {
    if (field.isCounted) return;
    field.isCounted = true;
    this.headerLength += field.nameLength;
    if (++this.fieldCount <= MAX_FIELD_COUNT && this.headerLength <= MAX_HEADER_LENGTH) return;
    throw createUnwritableFault(
      'A table cannot have more than 100,000 different fields, or 8 MB of their names',
      (formatOption) =>
        `Select the rows and their fields, as in ${formatOption('path', '.items[] | {id, name}')}.`,
    );
  }
}
