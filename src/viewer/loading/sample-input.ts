/** Detects the format and the parse cost of an input from its first bytes. */
import { type ByteSource, readRange } from '../../engine/byte-source.ts';
import type { Format } from '../../formats/format.ts';
import {
  detectCompression,
  detectFormat,
  getDeclaredFormat,
  mayBeBinary,
} from '../../source/detect-format.ts';
import type { SourceOptions } from '../../source/read-options.ts';

export const SAMPLE_BYTES = 64 * 1024;
/** The typical compression ratio of gzip and zstd on structured text. */
const COMPRESSION_RATIO = 8;
/** From this size, a non-streaming parse takes hundreds of milliseconds. */
const MIN_BYTES_FOR_LONG_PARSE = 4 * 1024 * 1024;

function isJsonObjectLine(line: string): boolean {
  try {
    return line.startsWith('{') && Boolean(JSON.parse(line));
  } catch {
    return false;
  }
}

/** Whether `text` has JSON objects on their own lines, and is not one multi-line value. */
export function isLog(text: ByteSource): boolean {
  const lines = readRange(text, 0, SAMPLE_BYTES).toString().trim().split(/\s*\n/);
  const isMultilineValue = /^\s*(?:\/[/*]|[[{]\s*$|[[{].*[[{,:]$)/.test(lines[0]);
  return lines.length > 1 && !isMultilineValue && lines.some(isJsonObjectLine);
}

export async function resolveFormat(
  name: string,
  text: ByteSource,
  options: SourceOptions,
): Promise<Format> {
  const prefix = new TextDecoder().decode(readRange(text, 0, 4096));
  return getDeclaredFormat(name, options.kind) ?? detectFormat(name, prefix, options);
}

/**
 * Whether the format is parsed in one blocking call and the input is at least
 * `MIN_BYTES_FOR_LONG_PARSE`.
 */
export async function isLongParse(
  name: string,
  { bytes: text, size }: { bytes: ByteSource; size: number },
  options: SourceOptions,
): Promise<boolean> {
  const sample = readRange(text, 0, 4096);
  if (mayBeBinary(sample) && !getDeclaredFormat(name, options.kind)) return false;
  const ratio = detectCompression(sample) ? COMPRESSION_RATIO : 1;
  if (size * ratio < MIN_BYTES_FOR_LONG_PARSE) return false;
  return 'read' in (await (await resolveFormat(name, text, options)).loadReader());
}
