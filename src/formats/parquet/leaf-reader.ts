import type { OutputBuffer } from '../../engine/printer/output-buffer.ts';
import type { ColumnValue } from './logical-types.ts';
import type { DataPage, Leaf, PageDecoder } from './page-decoder.ts';
import { createCorruptParquetFault, translateDecoderError } from './parquet-errors.ts';
import { tryWriteAsciiString, writeValue } from './value-writer.ts';

/** The sentinel for null among dictionary indexes. */
const NULL_INDEX = -1;

const EMPTY_PAGE: DataPage = {
  entryCount: 0,
  definitionLevels: new Uint8Array(0),
  repetitionLevels: new Uint8Array(0),
  values: [],
  usesDictionary: false,
  strings: undefined,
};

/** Increments `counts` at each of `indexes`, and appends each new one to `seenIndexes`. */
function addIndexCounts(indexes: Uint32Array, counts: Int32Array, seenIndexes: number[]): void {
  for (let position = 0; position < indexes.length; position++) {
    const index = indexes[position];
    // An index outside `counts` is appended each time, and its lookup fails later.
    if (!(counts[index]++ > 0)) seenIndexes.push(index);
  }
}

/** Iterates over a column chunk. An entry is a pair of levels, and has a value unless it is null. */
export class LeafReader {
  private page = EMPTY_PAGE;
  private entryIndex = 0;
  private valueIndex = 0;
  /** Each value is converted on first use. */
  private dictionary: Array<ColumnValue | undefined> = [];
  private readonly maxLevel: number;
  private readonly convert: Leaf['type']['convert'];

  constructor(
    private readonly leaf: Leaf,
    private readonly decoder: PageDecoder,
  ) {
    this.maxLevel = leaf.maxDefinitionLevel;
    this.convert = leaf.type.convert;
  }

  /** The definition level of the next entry, which must exist. */
  getDefinitionLevel(): number {
    if (this.entryIndex === this.page.entryCount) this.requirePage(0);
    return this.maxLevel === 0 ? 0 : this.page.definitionLevels[this.entryIndex];
  }

  /** The repetition level of the next entry of a repeated column, or 0 after the last. */
  getRepetitionLevel(): number {
    if (this.entryIndex === this.page.entryCount && this.loadPage(0) === undefined) return 0;
    return this.page.repetitionLevels[this.entryIndex];
  }

  readValue(): ColumnValue {
    const isNull = this.getDefinitionLevel() !== this.maxLevel;
    this.entryIndex++;
    if (isNull) return null;
    const { values, usesDictionary, strings } = this.page;
    const value = values[this.valueIndex++];
    if (strings) return this.decodeString(strings, value as number);
    return usesDictionary ? this.getDictionaryValue(value as number) : this.convertValue(value);
  }

  /** Writes the next value as JSON. Most strings are copied without being decoded. */
  copyValue(output: OutputBuffer): void {
    const strings = this.getDefinitionLevel() === this.maxLevel && this.page.strings;
    const start = this.page.values[this.valueIndex] as number;
    if (strings && tryWriteAsciiString(output, strings, start, strings.readUInt32LE(start - 4)))
      this.skipEntry();
    else writeValue(output, this.readValue());
  }

  /** Reads `count` entries. Values are reported in order of first occurrence, possibly repeatedly. */
  countValues(count: number, addCount: (value: ColumnValue, count: number) => void): void {
    for (let remainingCount = count; remainingCount > 0; ) {
      if (this.entryIndex === this.page.entryCount) this.requirePage(0);
      const batchCount = Math.min(remainingCount, this.page.entryCount - this.entryIndex);
      remainingCount -= batchCount;
      if (this.page.usesDictionary) this.countDictionaryIndexes(batchCount, addCount);
      else for (let index = 0; index < batchCount; index++) addCount(this.readValue(), 1);
    }
  }

  skipEntry(): void {
    if (this.getDefinitionLevel() === this.maxLevel) this.valueIndex++;
    this.entryIndex++;
  }

  skipRows(rowCount: number): void {
    const isRepeated = this.leaf.maxRepetitionLevel > 0;
    for (let remainingCount = rowCount; remainingCount > 0; ) {
      if (!isRepeated && this.entryIndex === this.page.entryCount) {
        remainingCount -= this.requirePage(remainingCount);
        continue;
      }
      do this.skipEntry();
      while (isRepeated && this.getRepetitionLevel() > 0);
      remainingCount--;
    }
  }

  private countDictionaryIndexes(
    count: number,
    addCount: (value: ColumnValue, count: number) => void,
  ): void {
    const { maxLevel, entryIndex, valueIndex } = this;
    const { definitionLevels, values, entryCount } = this.page;
    const indexes = values as Uint32Array;
    let nullCount = 0;
    let leadingValueCount = count;
    for (let entry = indexes.length < entryCount ? count - 1 : -1; entry >= 0; entry--) {
      if (definitionLevels[entryIndex + entry] === maxLevel) continue;
      nullCount++;
      leadingValueCount = entry;
    }
    this.entryIndex += count;
    this.valueIndex += count - nullCount;
    const counts = new Int32Array(this.decoder.dictionary.length);
    const seenIndexes: number[] = [];
    const firstNullIndex = valueIndex + leadingValueCount;
    addIndexCounts(indexes.subarray(valueIndex, firstNullIndex), counts, seenIndexes);
    if (nullCount > 0) seenIndexes.push(NULL_INDEX);
    addIndexCounts(indexes.subarray(firstNullIndex, this.valueIndex), counts, seenIndexes);
    for (const index of seenIndexes) {
      if (index === NULL_INDEX) addCount(null, nullCount);
      else addCount(this.getDictionaryValue(index), counts[index]);
    }
  }

  private decodeString(strings: Buffer, start: number): ColumnValue {
    const end = start + strings.readUInt32LE(start - 4);
    const text = strings.toString('utf8', start, end);
    // Only the strict decoder distinguishes a replacement character from invalid UTF-8.
    return text.includes('\ufffd') ? this.convertValue(strings.subarray(start, end)) : text;
  }

  private getDictionaryValue(index: number): ColumnValue {
    return this.dictionary[index] ?? this.convertDictionaryValue(index);
  }

  private convertValue(value: unknown): ColumnValue {
    if (value === undefined) throw this.createMissingValueFault();
    return this.convert(value as never);
  }

  private convertDictionaryValue(index: number): ColumnValue {
    const { dictionary } = this.decoder;
    const value = this.convertValue(dictionary[index]);
    if (this.dictionary.length === 0) this.dictionary = new Array(dictionary.length);
    this.dictionary[index] = value;
    return value;
  }

  /** Returns the number of entries skipped, or undefined after the last page. */
  private loadPage(maxSkipCount: number): number | undefined {
    try {
      const page = this.decoder.readPage(maxSkipCount);
      if (typeof page !== 'object') return page;
      this.page = page;
      this.entryIndex = 0;
      this.valueIndex = 0;
      return 0;
    } catch (error) {
      throw translateDecoderError(error, `the column ${JSON.stringify(this.leaf.name)}`);
    }
  }

  private requirePage(maxSkipCount: number): number {
    const skippedCount = this.loadPage(maxSkipCount);
    if (skippedCount === undefined) throw this.createMissingValueFault();
    return skippedCount;
  }

  private createMissingValueFault(): Error {
    return createCorruptParquetFault(`the column ${JSON.stringify(this.leaf.name)} lacks a value`);
  }
}
