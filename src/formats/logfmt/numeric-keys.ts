/** Infers which keys of logfmt have numeric values, by the rule for the columns of CSV. */
import type { ByteSource } from '../../engine/byte-source.ts';
import { iterateLines, readLineBlock } from './line-blocks.ts';
import { decodeKey, decodePairValue, LogfmtLine } from './logfmt-line.ts';

const SAMPLE_RECORD_COUNT = 10_000;

export const JSON_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?$/;

/**
 * A key is numeric if its non-empty values in the first 10,000 records exist and are all JSON
 * numbers. For a stream, the first chunk that contains a key determines its type.
 */
export class NumericKeyInferrer {
  private readonly isNumericByKey: Map<string, boolean>;
  private recordCount = 0;

  /** `textKeys` are never numeric. */
  constructor(textKeys: readonly string[] = []) {
    this.isNumericByKey = new Map(textKeys.map((key) => [key, false]));
  }

  /** Samples the next part of the input, and returns all numeric keys so far. */
  inferKeys(text: ByteSource): string[] {
    const decidedKeys = new Set(this.isNumericByKey.keys());
    const line = new LogfmtLine();
    for (let offset = 0; this.recordCount < SAMPLE_RECORD_COUNT; ) {
      const block = readLineBlock(text, offset);
      if (block.length === 0) break;
      offset += block.length;
      for (const [start, end] of iterateLines(block)) {
        if (line.scan(block, start, end) || line.pairCount === 0) continue;
        this.addRecord(block, line, decidedKeys);
        if (++this.recordCount === SAMPLE_RECORD_COUNT) break;
      }
    }
    return [...this.isNumericByKey].flatMap(([key, isNumeric]) => (isNumeric ? key : []));
  }

  private addRecord(block: Buffer, line: LogfmtLine, decidedKeys: ReadonlySet<string>): void {
    for (const pair of line.pairs.slice(0, line.pairCount)) {
      const key = decodeKey(block, pair);
      if (decidedKeys.has(key) || this.isNumericByKey.get(key) === false) continue;
      const value = decodePairValue(block, pair);
      if (value) this.isNumericByKey.set(key, JSON_NUMBER.test(value));
    }
  }
}
