/** Sorts records in bounded memory: sorted runs are spooled, then merged. */
import { findPartitionPoint } from '../../engine/binary-search.ts';
import { readRange } from '../../engine/byte-source.ts';
import { OutputBuffer } from '../../engine/printer/output-buffer.ts';
import { Spool } from '../../io/spool.ts';
import { JsonOutput, type ProgramOutput } from '../../query/program/program-output.ts';
import { compareValues } from '../../value/compare-values.ts';
import { parseNumberLiteral } from '../../value/decimal.ts';
import type { Value } from '../../value/value.ts';
import { decodeValue, parseJsonTree, stringifyValue } from '../../value/value-json.ts';
import type { TaskChannel } from './task-channel.ts';

const MAX_RUN_BYTES = 12 * 1024 * 1024;
const MAX_RUN_ENTRY_COUNT = 100_000;
const READ_AHEAD_BYTES = 64 * 1024;

// An entry is a header with these fields, the key as JSON, and the record as a line of JSON.
const INDEX_OFFSET = 0;
const KEY_END_OFFSET = 6;
const LENGTH_OFFSET = 12;
const FIELD_BYTES = 6;
const HEADER = new Uint8Array(18);

interface SortItem {
  key: Value;
  /** The record's index in the input. */
  index: number;
}

function parseKey(json: string): Value {
  if (/^[-\d]/.test(json)) return parseNumberLiteral(json);
  return /^[[{]/.test(json) ? decodeValue(parseJsonTree(json).createCursor()) : JSON.parse(json);
}

/** Reads the entries of one run in order. */
class RunReader implements SortItem {
  key: Value = null;
  index = 0;
  record: Buffer = Buffer.alloc(0);
  private unreadBytes: Buffer = Buffer.alloc(0);
  private readonly buffer = Buffer.allocUnsafe(READ_AHEAD_BYTES);

  constructor(
    private readonly spool: Spool,
    private offset: number,
    private readonly endOffset: number,
  ) {}

  /** Returns false after the last entry. */
  readNext(): boolean {
    if (this.offset === this.endOffset) return false;
    const length = this.peekBytes(HEADER.length).readUIntLE(LENGTH_OFFSET, FIELD_BYTES);
    const bytes = this.peekBytes(length);
    const keyEnd = bytes.readUIntLE(KEY_END_OFFSET, FIELD_BYTES);
    this.index = bytes.readUIntLE(INDEX_OFFSET, FIELD_BYTES);
    this.key = parseKey(bytes.toString('utf8', HEADER.length, keyEnd));
    this.record = bytes.subarray(keyEnd, length);
    this.unreadBytes = bytes.subarray(length);
    this.offset += length;
    return true;
  }

  /** Returns at least `minLength` bytes from the current offset. */
  private peekBytes(minLength: number): Buffer {
    const { spool, buffer, offset } = this;
    if (this.unreadBytes.length >= minLength) return this.unreadBytes;
    this.unreadBytes =
      minLength > buffer.length
        ? readRange(spool, offset, offset + minLength)
        : buffer.subarray(0, spool.read(buffer, offset));
    return this.unreadBytes;
  }
}

/**
 * Receives pairs of a key and a record, and writes the records in the order of `sort_by`, or in the
 * reverse order.
 */
export class SortingOutput implements ProgramOutput {
  private readonly spool = new Spool();
  private readonly runBytes = new OutputBuffer();
  private readonly outputBytes = new OutputBuffer();
  private readonly printer = new JsonOutput({ indent: 0, hasNewline: true }, (chunk) =>
    this.runBytes.writeBytes(chunk),
  );
  private readonly readers: RunReader[] = [];
  private items: Array<SortItem & { start: number; end: number }> = [];
  private recordCount = 0;

  constructor(
    private readonly channel: TaskChannel,
    private readonly isDescending: boolean,
  ) {}

  emit(pair: Value): void {
    const [key, record] = pair as Value[];
    const { runBytes, printer } = this;
    const start = runBytes.length;
    const index = this.recordCount++;
    const keyJson = stringifyValue(key);
    runBytes.writeBytes(HEADER);
    runBytes.writeText(keyJson);
    runBytes.bytes.writeUIntLE(runBytes.length - start, start + KEY_END_OFFSET, FIELD_BYTES);
    printer.emit(record);
    printer.flush();
    const end = runBytes.length;
    runBytes.bytes.writeUIntLE(index, start + INDEX_OFFSET, FIELD_BYTES);
    runBytes.bytes.writeUIntLE(end - start, start + LENGTH_OFFSET, FIELD_BYTES);
    // `key` may reference its source, which must not be retained.
    this.items.push({ key: parseKey(keyJson), index, start, end });
    if (end >= MAX_RUN_BYTES || this.items.length >= MAX_RUN_ENTRY_COUNT) this.spoolRun();
  }

  flush(): void {}

  async finish(): Promise<void> {
    this.spoolRun();
    const { channel, outputBytes, compareItems } = this;
    // The reader of the next record is the last item.
    const readers = this.readers
      .filter((reader) => reader.readNext())
      .sort((first, second) => compareItems(second, first));
    let indexes: number[] = [];
    while (readers.length > 0) {
      const reader = readers.pop() as RunReader;
      outputBytes.writeBytes(reader.record);
      indexes.push(reader.index);
      if (reader.readNext()) {
        const isAfter = (index: number): boolean => compareItems(readers[index], reader) > 0;
        readers.splice(findPartitionPoint(0, readers.length, isAfter), 0, reader);
      }
      if (!outputBytes.isFull && readers.length > 0) continue;
      channel.sendMessage({ type: 'sourceIndexes', indexes });
      channel.writeOutput(outputBytes.flush());
      indexes = [];
    }
  }

  close(): void {
    this.spool.close();
  }

  private readonly compareItems = (first: SortItem, second: SortItem): number =>
    (compareValues(first.key, second.key) || first.index - second.index) *
    (this.isDescending ? -1 : 1);

  private spoolRun(): void {
    const { spool, outputBytes } = this;
    const bytes = this.runBytes.flush();
    const runStart = spool.size;
    for (const { start, end } of this.items.sort(this.compareItems)) {
      outputBytes.writeBytes(bytes.subarray(start, end));
      if (outputBytes.isFull) spool.append(outputBytes.flush());
    }
    spool.append(outputBytes.flush());
    this.readers.push(new RunReader(spool, runStart, spool.size));
    this.items = [];
  }
}
