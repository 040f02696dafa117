/**
 * Reads everything that YAML 1.2 or libyaml allows. Syntax that only libyaml allows is recorded as
 * the transcript's `violation`.
 */
import { DOT, MINUS } from '../../engine/kernels/ascii.ts';
import type { ParseOptions } from '../format.ts';
import { type Node, TranscriptBuilder } from '../shared/transcript/transcript-builder.ts';
import { BlockParser } from './block-parser.ts';
import { Directives } from './directives.ts';
import { NodeComposer } from './node-composer.ts';
import { PERCENT } from './yaml-characters.ts';
import { DOCUMENT_BOUNDARY, SAME_LINE, YamlScanner } from './yaml-scanner.ts';
import { YamlStream, type YamlTranscript } from './yaml-stream.ts';

const MARKER_LENGTH = 3;

export function read(source: string, options?: ParseOptions): YamlTranscript {
  const stream = parseYaml(new TranscriptBuilder(source), 0, source.length, options);
  return { ...stream.createTranscript(stream.root), isStream: stream.documents.length > 1 };
}

/** Parses the YAML from `start`, which starts a line, to `end` in `builder.source`. */
export function parseYaml(
  builder: TranscriptBuilder,
  start: number,
  end: number,
  { yamlVersion }: ParseOptions = {},
): YamlStream {
  const stream = new YamlStream(builder, start, end, yamlVersion);
  const scanner = new YamlScanner(builder.source.slice(0, end));
  scanner.previousEnd = start;
  scanner.startLine(start);
  parseDocuments(stream, scanner);
  stream.violation = scanner.violation;
  stream.root = createRoot(stream);
  return stream;
}

function parseDocuments(stream: YamlStream, scanner: YamlScanner): void {
  const directives = new Directives(scanner);
  const composer = new NodeComposer(stream, scanner, directives);
  const parser = new BlockParser(stream.builder, scanner, composer);
  const { length } = scanner.source;
  for (let start = scanner.previousEnd; ; ) {
    const hasDirectives = directives.readDirectives();
    const hasMarker = isAtMarker(scanner, MINUS);
    if (hasMarker) scanner.advance(scanner.offset + MARKER_LENGTH);
    else if (hasDirectives) throw scanner.createError('Expected --- after the directives');
    else if (scanner.offset === length) return;
    else if (skipEndMarker(scanner)) continue;
    else if (scanner.indent === DOCUMENT_BOUNDARY) throw scanner.createValueError();
    const version = stream.requestedVersion ?? directives.version;
    composer.isLegacy = version === '1.1';
    composer.hasStatedVersion = version !== undefined;
    composer.anchors.documentStart = scanner.previousEnd;
    const contentStart = hasMarker ? scanner.previousEnd : start;
    const root = parser.parseDocumentRoot();
    if (scanner.indent !== DOCUMENT_BOUNDARY) throw scanner.createTrailingTokenError();
    const end = scanner.offset;
    stream.documents.push({ root, start, end, contentStart, version: directives.version });
    if (scanner.codes[end] === PERCENT)
      scanner.reportViolation('A directive must be preceded by the document end marker ...', end);
    start = skipEndMarker(scanner) ? scanner.previousEnd : end;
  }
}

function isAtMarker({ indent, codes, offset }: YamlScanner, character: number): boolean {
  return indent === DOCUMENT_BOUNDARY && codes[offset] === character;
}

function skipEndMarker(scanner: YamlScanner): boolean {
  if (!isAtMarker(scanner, DOT)) return false;
  scanner.advance(scanner.offset + MARKER_LENGTH);
  if (scanner.indent === SAME_LINE) throw scanner.createTrailingTokenError();
  return true;
}

function createRoot({ builder, documents, start, end }: YamlStream): Node {
  if (documents.length === 0) return builder.literal(null, start, start);
  if (documents.length === 1) return documents[0].root;
  const array = builder.array(start, end);
  for (const { root } of documents) builder.push(array, root);
  return array;
}
