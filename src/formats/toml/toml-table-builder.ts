import { Fault } from '../../errors.ts';
import type { Node, TranscriptBuilder } from '../shared/transcript/transcript-builder.ts';

/** One segment of a dotted key. */
export interface KeyPart {
  name: string;
  start: number;
  end: number;
}

// User flags that record how a table was defined, which determines what may extend it. A value,
// including an inline table, has no flag and cannot be extended.
/** The `a` of `[a.b]`. */
const IMPLICIT = 1;
const HEADER = 2;
const DOTTED = 3;
const ARRAY_OF_TABLES = 4;

/** Builds tables, and enforces that each key and table is defined only once. */
export class TomlTableBuilder {
  /** The table of the most recent header. */
  currentTable: Node;
  /** The array of tables that contains `currentTable`, or 0. */
  private currentArray: Node = 0;

  constructor(
    readonly builder: TranscriptBuilder,
    private readonly root: Node,
  ) {
    this.currentTable = root;
  }

  /** Handles the pair `a.b = value` in the table `parent`. */
  assignValue(parent: Node, key: KeyPart[], value: Node): void {
    const { builder } = this;
    let table = parent;
    for (let index = 0; index < key.length - 1; index++) {
      table = this.getOrCreateTable(table, key[index]);
      if (builder.getUserFlags(table) === HEADER) throw createDuplicateKeyError(key[index]);
      builder.setUserFlags(table, DOTTED);
    }
    const lastPart = key[key.length - 1];
    if (builder.findMember(table, lastPart.name)) throw createDuplicateKeyError(lastPart);
    builder.set(table, lastPart.name, value, lastPart.start, lastPart.end);
  }

  /** Handles the header `[a.b]` at offset `start`. */
  openTable(key: KeyPart[], start: number): void {
    const { builder } = this;
    const lastPart = key[key.length - 1];
    const table = this.getOrCreateTable(this.resolveParent(key), lastPart);
    if (builder.getUserFlags(table) !== IMPLICIT) throw createDuplicateKeyError(lastPart);
    // A table's span starts at its own header, even if a subtable's header came first.
    builder.setKeyRange(builder.setValueRange(table, start, start), lastPart.start, lastPart.end);
    this.currentTable = builder.setUserFlags(table, HEADER);
    this.currentArray = 0;
  }

  /** Handles the header `[[a.b]]` at offset `start`. */
  appendTable(key: KeyPart[], start: number): void {
    const { builder } = this;
    const lastPart = key[key.length - 1];
    const parent = this.resolveParent(key);
    this.currentArray =
      builder.findMember(parent, lastPart.name) ||
      builder.set(
        parent,
        lastPart.name,
        builder.setUserFlags(builder.array(start), ARRAY_OF_TABLES),
        lastPart.start,
        lastPart.end,
      );
    if (builder.getUserFlags(this.currentArray) !== ARRAY_OF_TABLES)
      throw createDuplicateKeyError(lastPart);
    const item = builder.setKeyRange(builder.object(start), lastPart.start, lastPart.end);
    this.currentTable = builder.push(this.currentArray, builder.setUserFlags(item, HEADER));
  }

  /** Extends the span of the current section to `end`. */
  extendSection(end: number): void {
    this.builder.setValueEnd(this.currentTable, end);
    if (this.currentArray) this.builder.setValueEnd(this.currentArray, end);
  }

  private resolveParent(key: KeyPart[]): Node {
    let table = this.root;
    for (let index = 0; index < key.length - 1; index++)
      table = this.getOrCreateTable(table, key[index]);
    return table;
  }

  /**
   * Returns the table `part` in `parent`, created if missing, or the last of an array of tables.
   */
  private getOrCreateTable(parent: Node, part: KeyPart): Node {
    const { builder } = this;
    const { name, start, end } = part;
    const existing = builder.findMember(parent, name);
    if (!existing)
      return builder.set(
        parent,
        name,
        builder.setUserFlags(builder.object(start, end), IMPLICIT),
        start,
        end,
      );
    if (builder.getUserFlags(existing) === 0) throw createDuplicateKeyError(part);
    return builder.getUserFlags(existing) === ARRAY_OF_TABLES
      ? builder.getLastChild(existing)
      : existing;
  }
}

function createDuplicateKeyError({ name, start }: KeyPart): Fault {
  return new Fault({
    code: 'duplicate_key',
    message: `${JSON.stringify(name.slice(0, 80))} is already defined`,
    hint: 'Define each key and [table] once. Use [[table]] for an array of tables.',
    offset: start,
  });
}
