import { isAscii } from 'node:buffer';
import { getBOMEncoding, normalizeEncoding, TextDecoder } from '@exodus/bytes/encoding.js';
import { createSinglebyteDecoder } from '@exodus/bytes/single-byte.js';
import { type ByteSource, readChunks, readRange } from '../engine/byte-source.ts';
import { Fault } from '../errors.ts';
import { deriveInput, type Input, type InputOptions, spoolChunks } from './input.ts';

const UTF8_BOM_BYTES = 3;
const ISO_SUBSETS = new Map([
  ['windows-1252', 'iso-8859-1'],
  ['windows-1254', 'iso-8859-9'],
]);

function resolveEncoding(label: string): string {
  const encoding = normalizeEncoding(label);
  if (encoding && encoding !== 'replacement') return encoding;
  throw new Fault({
    kind: 'usage',
    code: 'unknown_encoding',
    message: `Unknown encoding ${JSON.stringify(label)}`,
    hint: 'Use a WHATWG label, such as windows-1252, utf-16le or shift_jis.',
  });
}

/**
 * XML uses IANA's names, some of which WHATWG maps to a Windows superset. An edit must not write
 * the additional characters. An unknown encoding is usable only while the text is ASCII.
 */
function resolveDeclaredEncoding(label: string): string {
  const encoding = normalizeEncoding(label);
  if (!encoding || encoding === 'replacement' || /ascii|^ansi_/i.test(label)) return 'us-ascii';
  if (label.includes(encoding.slice(-4))) return encoding;
  return ISO_SUBSETS.get(encoding) ?? encoding;
}

/** Returns a function that decodes consecutive chunks, and flushes if `chunk` is undefined. */
function createDecoder(encoding: string, fatal: boolean): (chunk?: Buffer) => string {
  if (encoding === 'us-ascii') {
    return (chunk = Buffer.alloc(0)) => {
      if (fatal && !isAscii(chunk)) throw new TypeError('The chunk is not ASCII');
      return chunk.toString('latin1').replace(/\P{ASCII}/gu, '\ufffd');
    };
  }
  if ([...ISO_SUBSETS.values()].includes(encoding)) {
    const decodeBytes = createSinglebyteDecoder(encoding);
    return (chunk) => (chunk ? decodeBytes(chunk) : '');
  }
  const decoder = new TextDecoder(encoding, { fatal });
  return (chunk) => decoder.decode(chunk, { stream: chunk !== undefined });
}

function skipByteOrderMark(input: Input): Input {
  const { range, size } = input;
  const bytes: ByteSource = {
    read: (buffer, position) => input.bytes.read(buffer, position + UTF8_BOM_BYTES),
    get isGrowing() {
      return input.bytes.isGrowing;
    },
  };
  return {
    ...input,
    bytes,
    size: size - UTF8_BOM_BYTES,
    range: range && {
      ...range,
      start: range.start + UTF8_BOM_BYTES,
      size: range.size - UTF8_BOM_BYTES,
    },
    hasByteOrderMark: true,
  };
}

/** Returns the 1-based line of the first byte sequence that is invalid in `encoding`. */
function findUndecodableLine(bytes: ByteSource, encoding: string): number {
  const decodeText = createDecoder(encoding, false);
  let line = 1;
  for (const chunk of readChunks(bytes, 0)) {
    const [before, after] = decodeText(chunk).split('\ufffd', 2);
    line += before.split('\n').length - 1;
    if (after !== undefined) break;
  }
  return line;
}

function* transcodeToUtf8(bytes: ByteSource, encoding: string): Generator<Buffer> {
  const decodeText = createDecoder(encoding, true);
  const decodeChunk = (chunk?: Buffer): Buffer => {
    try {
      return Buffer.from(decodeText(chunk));
    } catch {
      throw new Fault({
        kind: 'parse',
        code: 'encoding',
        message: `The file is not valid ${encoding}`,
        hint: (formatOption) => `Specify the file's encoding with ${formatOption('encoding')}.`,
        facts: { line: findUndecodableLine(bytes, encoding) },
      });
    }
  };
  for (const chunk of readChunks(bytes, 0)) yield decodeChunk(chunk);
  yield decodeChunk();
}

/**
 * Returns `input` as UTF-8 without a byte-order mark. As in WHATWG decoding, a byte-order mark
 * overrides `label`. `isDeclared` is true if `label` comes from an XML declaration.
 */
export async function decodeInput(
  input: Input,
  label: string,
  options: InputOptions,
  isDeclared = false,
): Promise<Input> {
  const labelEncoding = isDeclared ? resolveDeclaredEncoding(label) : resolveEncoding(label);
  const bomEncoding = getBOMEncoding(readRange(input.bytes, 0, UTF8_BOM_BYTES));
  const encoding = bomEncoding ?? labelEncoding;
  if (encoding === 'utf-8') return bomEncoding ? skipByteOrderMark(input) : input;
  const utf8 = await spoolChunks(transcodeToUtf8(input.bytes, encoding), options);
  return deriveInput(input, utf8, { encoding, hasByteOrderMark: bomEncoding !== null });
}
