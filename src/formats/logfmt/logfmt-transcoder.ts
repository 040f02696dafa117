/** Converts each line of logfmt to one line of JSON, so that both have the same line numbers. */
import { isUtf8 } from 'node:buffer';
import { type ByteSource, readRange } from '../../engine/byte-source.ts';
import { CLOSE_BRACE, COLON, COMMA, LF, OPEN_BRACE, QUOTE } from '../../engine/kernels/ascii.ts';
import { OutputBuffer } from '../../engine/printer/output-buffer.ts';
import { Fault } from '../../errors.ts';
import type { ReadSettings } from '../format.ts';
import type { BlockTranscoder } from '../shared/transcoding/transcoding-reader.ts';
import { iterateLines, readLineBlock } from './line-blocks.ts';
import {
  decodeKey,
  decodePairValue,
  findEncodingError,
  LogfmtLine,
  type Pair,
} from './logfmt-line.ts';
import { JSON_NUMBER } from './numeric-keys.ts';

/** Not JSON, so that the indexer skips the line and records its number. */
const INVALID_LINE = '?';

function writePlainString(output: OutputBuffer, block: Buffer, start: number, end: number): void {
  output.reserve(end - start + 2);
  const { bytes } = output;
  let { length } = output;
  bytes[length++] = QUOTE;
  for (let offset = start; offset < end; offset++) bytes[length++] = block[offset];
  bytes[length++] = QUOTE;
  output.length = length;
}

function createTypeFault(key: string, value: string, offset: number): Fault {
  return new Fault({
    code: 'column_type',
    message: `The key ${JSON.stringify(key)} is numeric in the first records, but this value is ${JSON.stringify(value.slice(0, 80))}`,
    hint: (formatOption) => `To read its values as text, pass ${formatOption('text', key)}.`,
    offset,
    facts: { column: key },
    correction: { text: [key] },
  });
}

export class LogfmtTranscoder {
  private readonly line = new LogfmtLine();
  private readonly output = new OutputBuffer();
  private readonly numericKeysByLength: Buffer[][] = [];
  private blockOffset = 0;

  constructor(
    private readonly text: ByteSource,
    private readonly settings: ReadSettings,
  ) {
    for (const key of (settings.numericKeys ?? []).map((name) => Buffer.from(name))) {
      this.numericKeysByLength[key.length] ??= [];
      this.numericKeysByLength[key.length].push(key);
    }
  }

  readonly transcodeBlock: BlockTranscoder = (start, end) => {
    const { text, line, output } = this;
    const { isGrowing } = text;
    const block = end === undefined ? readLineBlock(text, start) : readRange(text, start, end);
    if (block.length === 0) return isGrowing ? 'needsInput' : 'done';
    const isValidUtf8 = isUtf8(block);
    let lineCount = 0;
    this.blockOffset = start;
    output.length = 0;
    for (const [from, to] of iterateLines(block)) {
      const encodingError = isValidUtf8 ? undefined : findEncodingError(block, from, to);
      const error = encodingError ?? line.scan(block, from, to);
      if (!error) this.writeRecord(block);
      else if (this.settings.invalid) output.writeText(INVALID_LINE);
      else {
        const correction = encodingError ? undefined : { skipInvalid: true };
        throw new Fault({ ...error, offset: start + error.offset, correction });
      }
      output.writeByte(LF);
      lineCount++;
    }
    return { json: Buffer.from(output.flush()), lineCount, end: start + block.length };
  };

  private writeRecord(block: Buffer): void {
    const { output } = this;
    const { pairs, pairCount } = this.line;
    for (let index = 0; index < pairCount; index++) {
      const pair = pairs[index];
      output.writeByte(index === 0 ? OPEN_BRACE : COMMA);
      if (pair.isPlain) writePlainString(output, block, pair.keyStart, pair.keyEnd);
      else output.writeText(JSON.stringify(decodeKey(block, pair)));
      output.writeByte(COLON);
      if (this.hasNumericKey(block, pair)) this.writeNumber(block, pair);
      else if (pair.isPlain && pair.valueStart >= 0)
        writePlainString(output, block, pair.valueStart, pair.valueEnd);
      else output.writeText(JSON.stringify(decodePairValue(block, pair)));
    }
    if (pairCount > 0) output.writeByte(CLOSE_BRACE);
  }

  private hasNumericKey(block: Buffer, { keyStart, keyEnd }: Pair): boolean {
    const candidates = this.numericKeysByLength[keyEnd - keyStart];
    if (candidates === undefined) return false;
    for (const key of candidates) {
      let index = 0;
      while (index < key.length && key[index] === block[keyStart + index]) index++;
      if (index === key.length) return true;
    }
    return false;
  }

  private writeNumber(block: Buffer, pair: Pair): void {
    const value = decodePairValue(block, pair);
    if (value && !JSON_NUMBER.test(value))
      throw createTypeFault(decodeKey(block, pair), value, this.blockOffset + pair.valueStart);
    this.output.writeText(value || 'null');
  }
}
