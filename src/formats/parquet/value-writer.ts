/** Writes assembled values as JSON. For short ASCII text, a loop is faster than Node's encoder. */
import {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
  SPACE,
} from '../../engine/kernels/ascii.ts';
import type { OutputBuffer } from '../../engine/printer/output-buffer.ts';
import { formatNumber, NumberLiteral } from '../../value/decimal.ts';
import type { Value } from '../../value/value.ts';
import { assertRecordSize } from '../shared/compression/decompression-limit.ts';

function isPlainAscii(code: number): boolean {
  return code >= SPACE && code < 0x80 && code !== QUOTE && code !== BACKSLASH;
}

/** Writes `length` bytes from `start` in quotes. Returns false if one is not ASCII or needs an escape. */
export function tryWriteAsciiString(
  output: OutputBuffer,
  source: Uint8Array,
  start: number,
  length: number,
): boolean {
  output.reserve(length + 2);
  const { bytes } = output;
  let offset = output.length;
  bytes[offset++] = QUOTE;
  for (let index = start; index < start + length; index++) {
    if (!isPlainAscii(source[index])) return false;
    bytes[offset++] = source[index];
  }
  bytes[offset++] = QUOTE;
  output.length = offset;
  return true;
}

/** Returns false, and writes nothing, if a character is not ASCII or needs an escape. */
function tryWriteAscii(output: OutputBuffer, text: string): boolean {
  output.reserve(text.length);
  const { bytes, length } = output;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (!isPlainAscii(code)) return false;
    bytes[length + index] = code;
  }
  output.length += text.length;
  return true;
}

function writeString(output: OutputBuffer, text: string): void {
  assertRecordSize(output.length + text.length);
  output.writeByte(QUOTE);
  if (!tryWriteAscii(output, text)) output.writeText(JSON.stringify(text).slice(1, -1));
  output.writeByte(QUOTE);
}

/** `value` contains no source node. */
export function writeValue(output: OutputBuffer, value: Value): void {
  if (typeof value === 'string') writeString(output, value);
  else if (typeof value === 'number') tryWriteAscii(output, formatNumber(value));
  else if (value instanceof NumberLiteral) tryWriteAscii(output, value.json);
  else if (Array.isArray(value)) {
    output.writeByte(OPEN_BRACKET);
    for (let index = 0; index < value.length; index++) {
      if (index > 0) output.writeByte(COMMA);
      writeValue(output, value[index]);
    }
    output.writeByte(CLOSE_BRACKET);
  } else if (value instanceof Map) {
    output.writeByte(OPEN_BRACE);
    const start = output.length;
    for (const [key, member] of value) {
      if (output.length > start) output.writeByte(COMMA);
      writeString(output, key);
      output.writeByte(COLON);
      writeValue(output, member);
    }
    output.writeByte(CLOSE_BRACE);
  } else tryWriteAscii(output, String(value));
}
