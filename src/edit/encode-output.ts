/** Encodes edited text with the encoding, byte order mark and compression of the input. */
import { type ByteSource, readChunks } from '../engine/byte-source.ts';
import { createUnwritableFault } from '../formats/format.ts';
import { createFileSource } from '../io/file-byte-source.ts';
import type { Input } from '../io/input.ts';

const CHUNK_BYTES = 1024 * 1024;
const MULTIBYTE_ENCODINGS = /^(?:gbk|gb18030|big5|euc-jp|iso-2022-jp|shift_jis|euc-kr)$/;

type SizedText = ByteSource & { size: number };
type TextEncoderFunction = (text: string) => Uint8Array;

function encodeAscii(text: string): Uint8Array {
  if (/\P{ASCII}/u.test(text)) throw new TypeError('The text is not ASCII');
  return Buffer.from(text);
}

async function createEncoder(encoding: string): Promise<TextEncoderFunction> {
  if (encoding === 'utf-16le') return (text) => Buffer.from(text, 'utf16le');
  if (encoding === 'utf-16be') return (text) => Buffer.from(text, 'utf16le').swap16();
  if (encoding === 'us-ascii') return encodeAscii;
  return MULTIBYTE_ENCODINGS.test(encoding)
    ? (await import('@exodus/bytes/multi-byte.js')).createMultibyteEncoder(encoding)
    : (await import('@exodus/bytes/single-byte.js')).createSinglebyteEncoder(encoding);
}

async function* encodeChunks(
  text: SizedText,
  { encoding, hasByteOrderMark }: Input,
): AsyncGenerator<Uint8Array> {
  const chunks = readChunks(text, 0, text.size, CHUNK_BYTES);
  if (!encoding) {
    if (hasByteOrderMark) yield Buffer.from('\ufeff');
    return yield* chunks;
  }
  const encodeText = await createEncoder(encoding);
  if (hasByteOrderMark) yield encodeText('\ufeff');
  const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  for (const chunk of chunks) {
    const decodedText = decoder.decode(chunk, { stream: true });
    try {
      yield encodeText(decodedText);
    } catch {
      throw createUnwritableFault(`The text has a character that ${encoding} cannot hold`);
    }
  }
}

/**
 * In East Asian encodings some characters have two byte sequences, and the encoder emits only one.
 */
async function assertRoundTrip(input: Input): Promise<void> {
  const { file, compression, encoding = '' } = input;
  if (!MULTIBYTE_ENCODINGS.test(encoding) || !file) return;
  const bytes = createFileSource({ fd: file.fd, start: 0, size: Number(file.stat.size) });
  let offset = 0;
  for await (const chunk of encodeChunks(
    { read: (buffer, position) => input.bytes.read(buffer, position), size: input.size },
    input,
  )) {
    const [originalChunk] = readChunks(bytes, offset, offset + chunk.length, chunk.length);
    offset += chunk.length;
    if (!compression && originalChunk?.equals(chunk)) continue;
    throw createUnwritableFault(
      `Re-encoding the file as ${encoding} could change bytes outside the edit`,
      'Convert the file to UTF-8 first.',
    );
  }
}

async function* gzipChunks(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const { createGzip } = await import('node:zlib');
  const { Readable, pipeline } = await import('node:stream');
  async function* copyChunks(): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) yield Buffer.from(chunk);
  }
  // An error destroys the last stream, which propagates it to the consumer.
  yield* pipeline(Readable.from(copyChunks()), createGzip(), () => {});
}

/** Each chunk is valid until the next iteration. */
export async function* encodeOutput(text: SizedText, input: Input): AsyncGenerator<Uint8Array> {
  yield* input.compression === 'gzip'
    ? gzipChunks(encodeChunks(text, input))
    : encodeChunks(text, input);
}

/** Throws an `unwritable` fault unless `encodeOutput` can encode `text` and preserve the unedited bytes. */
export async function assertEncodable(text: SizedText, input: Input): Promise<void> {
  if (!input.encoding) return;
  await assertRoundTrip(input);
  for await (const _ of encodeChunks(text, input));
}
