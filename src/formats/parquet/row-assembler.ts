/** Assembles the values of rows from the entries of their leaf columns. */
import { CLOSE_BRACE, OPEN_BRACE } from '../../engine/kernels/ascii.ts';
import type { OutputBuffer } from '../../engine/printer/output-buffer.ts';
import type { Value } from '../../value/value.ts';
import { stringifyValue } from '../../value/value-json.ts';
import { assertHeapNotExhausted } from '../shared/transcript/resource-limits.ts';
import { LeafReader } from './leaf-reader.ts';
import type { Leaf, PageDecoder } from './page-decoder.ts';
import type { Field, Member } from './parquet-schema.ts';
import { writeValue } from './value-writer.ts';

const ITEMS_PER_HEAP_CHECK = 1 << 18;

type FieldReader = () => Value;

/** The part of a `ParquetFile` that locates pages. */
interface RowGroups {
  readonly groupStarts: readonly number[];
  findRowGroup(row: number): number;
  openChunk(groupIndex: number, leaf: Leaf): PageDecoder;
}

function convertEntriesToMap(entries: Value): Value {
  const map = new Map<string, Value>();
  for (const entry of entries as Array<Map<string, Value>>) {
    const [key, value = null] = entry.values();
    map.set(typeof key === 'string' ? key : stringifyValue(key), value);
  }
  return map;
}

/** `openLeaf` appends the reader of a leaf to `leaves`, and returns it. */
function compileField(
  field: Field,
  leaves: LeafReader[],
  openLeaf: (leaf: Leaf) => LeafReader,
): FieldReader {
  const compileChild = (child: Field): FieldReader => compileField(child, leaves, openLeaf);
  if (field.type === 'leaf') {
    const reader = openLeaf(field.leaf);
    return () => reader.readValue();
  }
  if (field.type === 'map') {
    const readEntries = compileChild(field.entries);
    return () => convertEntriesToMap(readEntries());
  }
  if (field.type === 'struct') {
    const { members } = field;
    const readers = members.map((member) => compileChild(member.field));
    return () => readMembers(members, readers);
  }
  const firstIndex = leaves.length;
  const readContent = compileChild(field.type === 'list' ? field.item : field.content);
  const ownLeaves = leaves.slice(firstIndex);
  const [first] = ownLeaves;
  /** A null or empty value has one entry in each of its leaves. */
  const skipIfAbsent = (): boolean => {
    if (first.getDefinitionLevel() >= field.definitionLevel) return false;
    for (const leaf of ownLeaves) leaf.skipEntry();
    return true;
  };
  if (field.type === 'optional') return () => (skipIfAbsent() ? null : readContent());
  return () => {
    const items: Value[] = [];
    if (skipIfAbsent()) return items;
    do {
      if (items.push(readContent()) % ITEMS_PER_HEAP_CHECK === 0)
        assertHeapNotExhausted(0, 'A list');
    } while (first.getRepetitionLevel() >= field.repetitionLevel);
    return items;
  };
}

function readMembers(members: readonly Member[], readers: FieldReader[]): Map<string, Value> {
  const object = new Map<string, Value>();
  for (let index = 0; index < readers.length; index++)
    object.set(members[index].name, readers[index]());
  return object;
}

/** Reads `columns` of any rows. It is fastest in ascending order. */
export class RowAssembler {
  private readers: FieldReader[] = [];
  /** For each column, its only leaf if it is primitive. */
  private primitiveReaders: Array<LeafReader | undefined> = [];
  private leaves: LeafReader[] = [];
  /** The row at which `leaves` are positioned, or -1 if they are in no defined state. */
  private nextRow = -1;
  private groupEnd = 0;
  private readonly memberPrefixes: Buffer[];

  constructor(
    private readonly file: RowGroups,
    readonly columns: readonly Member[],
  ) {
    this.memberPrefixes = columns.map(({ name }, index) =>
      Buffer.from(`${index > 0 ? ',' : ''}${JSON.stringify(name)}:`),
    );
  }

  readRecord(row: number): Map<string, Value> {
    this.beginRow(row);
    const record = readMembers(this.columns, this.readers);
    this.nextRow = row + 1;
    return record;
  }

  /**
   * Counts the values in `[row, end)`, which is within one row group, in order of first occurrence.
   * Returns undefined unless `columns` is one primitive column.
   */
  countValues(row: number, end: number): Map<Value, number> | undefined {
    if (this.columns.length !== 1 || this.columns[0].field.type !== 'leaf') return undefined;
    const counts = new Map<Value, number>();
    this.beginRow(row);
    this.leaves[0].countValues(end - row, (value, count) =>
      counts.set(value, (counts.get(value) ?? 0) + count),
    );
    this.nextRow = end;
    return counts;
  }

  writeRecord(output: OutputBuffer, row: number): void {
    this.beginRow(row);
    const { readers, primitiveReaders, memberPrefixes } = this;
    output.writeByte(OPEN_BRACE);
    for (let index = 0; index < readers.length; index++) {
      output.writeBytes(memberPrefixes[index]);
      const primitiveReader = primitiveReaders[index];
      if (primitiveReader) primitiveReader.copyValue(output);
      else writeValue(output, readers[index]());
    }
    output.writeByte(CLOSE_BRACE);
    this.nextRow = row + 1;
  }

  /** Leaves `nextRow` at -1, so that after an error the row group is opened again. */
  private beginRow(row: number): void {
    let position = this.nextRow;
    this.nextRow = -1;
    if (position < 0 || row < position || row >= this.groupEnd) position = this.openRowGroup(row);
    if (row > position) for (const leaf of this.leaves) leaf.skipRows(row - position);
  }

  /** Opens the row group that contains `row`, and returns its first row. */
  private openRowGroup(row: number): number {
    const { file } = this;
    const groupIndex = file.findRowGroup(row);
    const leaves: LeafReader[] = [];
    const openLeaf = (leaf: Leaf): LeafReader => {
      const reader = new LeafReader(leaf, file.openChunk(groupIndex, leaf));
      leaves.push(reader);
      return reader;
    };
    this.readers = this.columns.map(({ field }, index) => {
      const read = compileField(field, leaves, openLeaf);
      this.primitiveReaders[index] = field.type === 'leaf' ? leaves.at(-1) : undefined;
      return read;
    });
    this.leaves = leaves;
    this.groupEnd = file.groupStarts[groupIndex + 1];
    return file.groupStarts[groupIndex];
  }
}
