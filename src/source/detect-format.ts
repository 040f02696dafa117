import { isUtf8 } from 'node:buffer';
import { Fault } from '../errors.ts';
import type { Format } from '../formats/format.ts';
import { findFormatByFileName, findFormatByName, listFormatNames } from '../formats/registry.ts';
import type { Input, StreamCompression } from '../io/input.ts';
import type { SourceOptions } from './read-options.ts';

const NUMBER = String.raw`-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?`;
const SCALAR = String.raw`"(?:[^"\\\n]|\\.)*"|${NUMBER}|true|false|null|NaN|-?Infinity`;
const TRUNCATED_STRING = String.raw`"(?:[^"\\\n]|\\.)*\\?$`;
/** An INI or TOML section header, or a log line's timestamp, followed by other text. */
const BRACKETED_LABEL = String.raw`\[+ *(?:${SCALAR})(?:\]+\s*(?:[^\s[\]{,/]|\[[A-Za-z]+\])|\.["A-Za-z_])`;

/**
 * `[` starts JSON only if a value follows. These are strings so that they are compiled on demand.
 */
const JSON_PREFIX_PATTERNS = [
  String.raw`^\s*(?:\{|/[/*]|(?:${SCALAR})(?:\s+(?:${SCALAR}))*\s*$|${TRUNCATED_STRING})`,
  String.raw`^\s*(?!${BRACKETED_LABEL})(?:\[\s*)+(?:[\]{"/]|$|(?:${SCALAR})\s*(?:[,\]/]|$))`,
];

const YAML_KEY = /^("[^"]*"|'[^']*'|[^\s#"'[=,;][^=,;\t]*?) *:(?:\s|$)/;
const YAML_INDICATOR = /^(?:%[A-Z]|(?:---|\.\.\.|[-?])(?:\s|$))/;
/** The start of a log line: a time, a date followed by more text, or a level. */
const LOG_KEY = /\d:\d\d|^\d{4}[-/]\d\d[-/]\d\d.|^(?:TRACE|INFO|WARN(?:ING)?|ERROR|FATAL)\b/;

/**
 * Whether every unindented line continues a mapping or sequence. The last line may be truncated.
 */
function isYaml(sample: string): boolean {
  const lines = sample.split(/\r\n?|\n/).filter((line) => /^\s*[^\s#]/.test(line));
  if (lines.length === 0) return false;
  if (/^(?:%YAML|---(?:\s*$| [#!&|>[{]))/.test(lines[0])) return true;
  const isTruncated = sample.length > 1000 && !/[\r\n]$/.test(sample);
  const unindentedLines = lines
    .slice(1, isTruncated ? -1 : undefined)
    .filter((line) => !/^[\s\]}]/.test(line));
  return [lines[0].trimStart(), ...unindentedLines].every((line) => {
    const key = YAML_KEY.exec(line)?.[1];
    return YAML_INDICATOR.test(line) || (key !== undefined && !LOG_KEY.test(key));
  });
}

const LOGFMT_PAIR = String.raw`[\w.@#/-]+=(?:"(?:[^"\\]|\\.)*"|[^\s"]*)`;

/** Whether `line` starts with a pair, and has more pairs than bare keys, and at least two. */
function isLogfmtLine(line: string): boolean {
  const tokens = line.replace(new RegExp(`(?<=^| )${LOGFMT_PAIR}`, 'g'), '=').split(/ +/);
  const pairCount = tokens.filter((token) => token === '=').length;
  return (
    tokens[0] === '=' &&
    pairCount >= 2 &&
    pairCount * 2 > tokens.length &&
    tokens.every((token) => /^(?:=|[\w.-]+)$/.test(token))
  );
}

/** The last line may be truncated. */
function isLogfmt(sample: string): boolean {
  const lines = sample
    .split(/[\r\n]/)
    .map((line) => line.trim())
    .filter(Boolean);
  const isTruncated = sample.length > 1000 && lines.length > 1;
  return lines.length > 0 && lines.slice(0, isTruncated ? -1 : undefined).every(isLogfmtLine);
}

export function detectCompression(sample: Buffer): StreamCompression | undefined {
  // The second zstd signature is that of a skippable frame, with which pzstd starts a file.
  const signature = sample.toString('hex', 0, 4);
  if (signature.startsWith('1f8b')) return 'gzip';
  return /^(?:28b52ffd|5.2a4d18)/.test(signature) ? 'zstd' : undefined;
}

/** Returns false if the file that starts with `sample` is certainly uncompressed text. */
export function mayBeBinary(sample: Buffer): boolean {
  // The sample may end inside a character.
  let end = sample.length;
  while (end > sample.length - 4 && sample[end - 1] >= 0x80) end--;
  while (sample[end] >= 0x80 && sample[end] < 0xc0 && end > 0) end--;
  return (
    sample.includes(0) ||
    !isUtf8(sample.subarray(0, end)) ||
    detectCompression(sample) !== undefined ||
    sample.toString('latin1', 0, 5) === '%PDF-'
  );
}

/**
 * Returns the binary format of `input`, or `declaredFormat` if it has no known signature. Throws if
 * that format is unsupported, or is not the declared one.
 */
export async function detectBinaryFormat(
  { bytes, size }: Input,
  declaredFormat: Format | undefined,
): Promise<Format | undefined> {
  const signatures = await import('../io/binary-formats.ts');
  const detected = signatures.identifyBinaryFormat(bytes, size);
  // Only the reader can distinguish an archive from a corrupt workbook.
  if (!detected || (detected.name === 'zip' && declaredFormat?.name === 'xlsx'))
    return declaredFormat;
  const format = findFormatByName(detected.name);
  if (!format?.isBinary) throw signatures.createUnsupportedFormatFault(detected);
  if (!declaredFormat || declaredFormat === format) return format;
  throw signatures.createFormatMismatchFault(detected, declaredFormat.name);
}

export function detectFormatName(file: string, sample: string): string | undefined {
  // A log that starts as logfmt often has a stack trace later, so only `kind` selects logfmt.
  if (/\.log(?:\.\d+)?(?:\.gz|\.zstd?)?$/i.test(file))
    return /^\s*\{ *"/.test(sample) ? 'jsonl' : 'text';
  const isJson = JSON_PREFIX_PATTERNS.some((pattern) => new RegExp(pattern).test(sample));
  if (isJson || sample.trim() === '') return 'json';
  if (/^(?:\s|<\?[^>]*>|<!--(?:[^-]|-[^-])*-->)*<(?:!DOCTYPE\s+)?plist[\s>]/.test(sample))
    return 'plist';
  if (/^\s*<(?:[?!]|[A-Za-z_][\w.:-]*(?:[\s/>]|$))/.test(sample)) return 'xml';
  if (isLogfmt(sample)) return 'logfmt';
  return isYaml(sample) ? 'yaml' : undefined;
}

function requireFormat(kind: string): Format {
  const format = findFormatByName(kind);
  if (format) return format;
  const message = `Unknown format ${JSON.stringify(kind)}`;
  const hint = `The formats are ${listFormatNames().join(', ')}.`;
  throw new Fault({ kind: 'usage', code: 'unknown_kind', message, hint });
}

/** Returns the format given by `kind` or by the file name, if any. */
export function getDeclaredFormat(file: string, kind: string | undefined): Format | undefined {
  const formatFromName = findFormatByFileName(file);
  if (kind === undefined) return formatFromName;
  const format = requireFormat(kind);
  return format.name === 'json' && formatFromName?.name === 'jsonc' ? formatFromName : format;
}

/** Detects the format from `sample`, the start of the content. Falls back to `promptForKind`. */
export async function detectFormat(
  file: string,
  sample: string,
  { promptForKind }: SourceOptions,
): Promise<Format> {
  const kind = detectFormatName(file, sample);
  if (kind) return requireFormat(kind);
  if (promptForKind) return requireFormat(await promptForKind(file, listFormatNames()));
  throw new Fault({
    kind: 'needs_input',
    code: 'unknown_format',
    message: 'Cannot detect the format from the file name or content',
    hint: (formatOption) =>
      `Set ${formatOption('kind')} to one of: ${listFormatNames().join(', ')}.`,
  });
}
