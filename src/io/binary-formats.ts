/** Identifies a binary file by its signature, so that an error can name its format. */
import { type ByteSource, readChunks, readRange } from '../engine/byte-source.ts';
import { Fault } from '../errors.ts';

export interface BinaryFormat {
  /** The value of `detectedFormat` in an error. */
  name: string;
  /** A noun phrase with its article. */
  description: string;
  hint?: string;
}

const SAVE_HINT = 'Save it as .xlsx or CSV in a spreadsheet program.';
const DECOMPRESS_HINT = 'Decompress it into standard input. Only gzip and zstd are read directly.';
const EXTRACT_HINT = 'Extract the files from it first.';
const ZIP_SAMPLE_BYTES = 256 * 1024;

type Signature = [pattern: string, name: string, description: string, hint?: string];

/** Each pattern matches from the start of the file, decoded as Latin-1. The first match applies. */
const SIGNATURES: readonly Signature[] = [
  ['PAR1[\\x15\\x00]', 'parquet', 'a Parquet file'],
  ['PARE', 'encrypted_parquet', 'an encrypted Parquet file', 'Decrypt it first.'],
  ['SQLite format 3\\x00', 'sqlite', 'an SQLite database', 'Export a table with sqlite3 -json.'],
  ['.{8}DUCK.\\x00', 'duckdb', 'a DuckDB database', 'Export a table with duckdb -json.'],
  ['ARROW1\\x00|FEA1', 'arrow', 'an Arrow IPC file', 'Export it as Parquet.'],
  ['Obj\\x01', 'avro', 'an Avro container file', 'Export it as Parquet or JSON Lines.'],
  ['ORC[\\x00-\\x1f]', 'orc', 'an ORC file', 'Export it as Parquet.'],
  ['bplist\\d\\d', 'bplist', 'a binary property list', 'Convert it with plutil -convert xml1.'],
  ['\\x89HDF\\r\\n', 'hdf5', 'an HDF5 file'],
  ['\\x93NUMPY', 'npy', 'a NumPy array'],
  ['\\x80[\\x04\\x05]\\x95', 'pickle', 'a Python pickle'],
  ['\\xd9\\xd9\\xf7', 'cbor', 'CBOR data'],
  ['\\x1f\\x8b\\x08', 'gzip', 'gzip data inside another compressed stream', DECOMPRESS_HINT],
  ['\\x28\\xb5\\x2f\\xfd', 'zstd', 'zstd data inside another compressed stream', DECOMPRESS_HINT],
  ['BZh[1-9](?:1AY&SY|\\x17rE8P)', 'bzip2', 'compressed with bzip2', DECOMPRESS_HINT],
  ['\\xfd7zXZ\\x00', 'xz', 'compressed with xz', DECOMPRESS_HINT],
  ['\\x04\\x22\\x4d\\x18', 'lz4', 'compressed with LZ4', DECOMPRESS_HINT],
  ['\\xff\\x06\\x00\\x00sNaPpY', 'snappy', 'compressed with Snappy', DECOMPRESS_HINT],
  ['7z\\xbc\\xaf\\x27\\x1c', '7z', 'a 7-Zip archive', EXTRACT_HINT],
  ['Rar!\\x1a\\x07', 'rar', 'a RAR archive', EXTRACT_HINT],
  ['.{257}ustar(?:\\x0000| {2}\\x00)', 'tar', 'a tar archive', EXTRACT_HINT],
  ['PK(?:\\x03\\x04|\\x05\\x06)', 'zip', 'a ZIP archive', EXTRACT_HINT],
  ['\\xd0\\xcf\\x11\\xe0\\xa1\\xb1\\x1a\\xe1', 'cfb', 'a Microsoft compound file'],
  ['%PDF-\\d', 'pdf', 'a PDF document'],
  ['\\x89PNG\\r\\n', 'png', 'a PNG image'],
  ['\\xff\\xd8\\xff', 'jpeg', 'a JPEG image'],
  ['GIF8[79]a', 'gif', 'a GIF image'],
  ['RIFF.{4}WEBP', 'webp', 'a WebP image'],
  ['II\\x2a\\x00|MM\\x00\\x2a', 'tiff', 'a TIFF image'],
  ['\\x00.{3}ftyp', 'mp4', 'an MP4 container'],
  ['\\x7fELF', 'elf', 'an ELF executable'],
  ['[\\xce\\xcf]\\xfa\\xed\\xfe', 'macho', 'a Mach-O executable'],
  ['MZ.{62,1024}PE\\x00\\x00', 'pe', 'a Windows executable'],
  ['\\x00asm\\x01', 'wasm', 'a WebAssembly module'],
];

/** Each pattern occurs in the first or last entries of an archive. */
const ZIP_SIGNATURES: readonly Signature[] = [
  ['mimetypeapplication/vnd.oasis.opendocument.spreadsheet', 'ods', 'an ODS workbook', SAVE_HINT],
  ['word/document.xml', 'docx', 'a Word document'],
  ['ppt/presentation.xml', 'pptx', 'a PowerPoint presentation'],
  ['xl/workbook.bin', 'xlsb', 'a binary Excel workbook (.xlsb)', SAVE_HINT],
  ['xl/(?:workbook.xml|worksheets/)', 'xlsx', 'an xlsx workbook'],
];

/** Each pattern is the name of a stream in a compound file. */
const STREAM_SIGNATURES: readonly Signature[] = [
  [
    'EncryptedPackage',
    'encrypted_xlsx',
    'an encrypted Office workbook or document',
    'Open it with its password, and save a copy without one.',
  ],
  ['WordDocument', 'doc', 'a legacy Word document (.doc)'],
  ['Workbook', 'xls', 'a legacy Excel workbook (.xls)', SAVE_HINT],
  ['Book', 'xls', 'a legacy Excel workbook (.xls)', SAVE_HINT],
];

function findZipSignature(bytes: ByteSource, size: number): Signature | undefined {
  const text = [0, Math.max(0, size - ZIP_SAMPLE_BYTES)]
    .map((start) => readRange(bytes, start, start + ZIP_SAMPLE_BYTES).toString('latin1'))
    .join('');
  return ZIP_SIGNATURES.find(([pattern]) => new RegExp(pattern).test(text));
}

/** A directory entry starts with its name, and is aligned to 128 bytes anywhere in the file. */
function findStreamSignature(bytes: ByteSource): Signature | undefined {
  const names = STREAM_SIGNATURES.map(([name]) => Buffer.from(`${name}\0`, 'utf16le'));
  for (const chunk of readChunks(bytes, 0)) {
    const index = names.findIndex((name) => chunk.indexOf(name) % 128 === 0);
    if (index >= 0) return STREAM_SIGNATURES[index];
  }
  return undefined;
}

export function identifyBinaryFormat(bytes: ByteSource, size: number): BinaryFormat | undefined {
  const prefix = readRange(bytes, 0, 2048).toString('latin1');
  const container = SIGNATURES.find(([pattern]) => new RegExp(`^(?:${pattern})`, 's').test(prefix));
  if (!container) return undefined;
  let content: Signature | undefined;
  if (container[1] === 'zip') content = findZipSignature(bytes, size);
  if (container[1] === 'cfb') content = findStreamSignature(bytes);
  const [, name, description, hint] = content ?? container;
  return { name, description, hint };
}

export function createUnsupportedFormatFault({ name, description, hint }: BinaryFormat): Fault {
  const message = `The file is ${description}, which is not supported`;
  return new Fault({ code: 'binary', message, hint, facts: { detectedFormat: name } });
}

/** Creates the error for a supported format in a file that is declared as `declaredName`. */
export function createFormatMismatchFault(
  { name, description }: BinaryFormat,
  declaredName: string,
): Fault {
  return new Fault({
    code: 'binary',
    message: `The file is ${description}, not ${declaredName}`,
    hint: (formatOption) => `To read it, pass ${formatOption('kind', name)}.`,
    facts: { detectedFormat: name },
    correction: { kind: name },
  });
}
