import { isAscii } from 'node:buffer';
import { type ByteSource, createMemorySource, readRange } from '../../engine/byte-source.ts';
import { TextPositionMap } from '../../engine/index/positions.ts';
import {
  describeInvalidUtf8,
  NUL_BYTE_DIAGNOSTIC,
} from '../../engine/scanner/json-syntax-error.ts';
import { findInvalidBytes } from '../../engine/utf8.ts';
import { type Diagnostic, Fault } from '../../errors.ts';
import type {
  DocumentReader,
  InMemoryParser,
  ParseOptions,
  ReadSettings,
  Transcript,
} from '../format.ts';
import { readBlocks } from '../json/parse.ts';
import { assertHeapAvailable } from './transcript/resource-limits.ts';

/** The reader of a format that is parsed in memory. */
export interface InMemoryReader extends DocumentReader {
  readonly source: string;
  readonly transcript: Transcript;
}

export function isInMemoryReader(reader: DocumentReader): reader is InMemoryReader {
  return 'transcript' in reader;
}

/** Returns the whole tree as compact JSON, or undefined if `reader` reads in blocks. */
export function getTranscriptJson(reader: DocumentReader): Uint8Array | undefined {
  return isInMemoryReader(reader) ? reader.transcript.json : undefined;
}

function decodeUtf8(bytes: Buffer): string {
  const nulOffset = bytes.indexOf(0);
  if (nulOffset >= 0) throw new Fault({ ...NUL_BYTE_DIAGNOSTIC, offset: nulOffset });
  const [offset] = findInvalidBytes(bytes);
  if (offset !== undefined) throw new Fault({ ...describeInvalidUtf8(bytes[offset]), offset });
  if (!isAscii(bytes)) assertHeapAvailable(bytes.length * 2, 0);
  return bytes.toString();
}

/** Adds format-independent causes that parsers do not report: an empty file, or U+00A0. */
function addCommonCause(diagnostic: Diagnostic, source: string): Diagnostic {
  if (diagnostic.kind === 'too_large') return diagnostic;
  if (!/\S/.test(source)) return { code: 'empty', message: 'The file is empty', offset: 0 };
  const precedingLines = source
    .slice(Math.max(0, diagnostic.offset - 200), diagnostic.offset)
    .split(/[\r\n]/);
  const [restOfLine] = source.slice(diagnostic.offset, diagnostic.offset + 200).split(/[\r\n]/);
  if (!`${precedingLines.slice(-2)}${restOfLine}`.includes('\u00a0')) return diagnostic;
  const hint =
    'This line or the previous one contains a no-break space (U+00A0): replace it with a space.';
  return { ...diagnostic, hint: diagnostic.hint ? `${hint} ${diagnostic.hint}` : hint };
}

export function parseInMemory(
  parse: InMemoryParser,
  text: ByteSource,
  size: number,
  settings: ReadSettings & ParseOptions,
): InMemoryReader {
  assertHeapAvailable(size, 0);
  const source = decodeUtf8(readRange(text, 0, size));
  const convertToByteOffset = (diagnostic: Diagnostic): Diagnostic => ({
    ...diagnostic,
    offset: Buffer.byteLength(source.slice(0, diagnostic.offset)),
  });
  let transcript: Transcript;
  try {
    transcript = parse(source, settings);
  } catch (error) {
    throw error instanceof Fault
      ? new Fault(
          convertToByteOffset(
            addCommonCause({ ...error.init, offset: error.init.offset ?? 0 }, source),
          ),
        )
      : error;
  }
  const jsonReader = readBlocks(createMemorySource(transcript.json), settings, transcript.index);
  while (jsonReader.readNextBlock() === 'continue');
  return {
    source,
    transcript,
    tree: jsonReader.tree,
    positions: transcript.positions,
    sourcePositions: new TextPositionMap(text),
    get warnings() {
      return transcript.warnings.map(convertToByteOffset);
    },
    violation: transcript.violation && convertToByteOffset(transcript.violation),
    scannedByteCount: size,
    readNextBlock: () => 'done',
  };
}
