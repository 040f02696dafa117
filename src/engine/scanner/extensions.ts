/** Common extensions of RFC 8259 syntax. The hot loop stops at each of them. */
import { CLOSE_BRACE, CLOSE_BRACKET, CR, LF, SLASH, SPACE, STAR } from '../kernels/ascii.ts';
import {
  AFTER_VALUE,
  ARRAY,
  EXPECT_KEY,
  EXPECT_VALUE,
  STRING,
  TOP_LEVEL_VALUES,
  UNQUOTED,
} from '../kernels/tape.ts';
import { findLineStarts } from '../utf8.ts';
import type { ScannerState, SyntaxExtension } from './scanner-state.ts';

const NON_FINITE = /^(?:NaN|-?Infinity)/;

/**
 * Consumes the syntax extension at the scanner's offset. Returns false if there is no complete one.
 */
export function scanExtension(scanner: ScannerState): boolean {
  const byte = scanner.bytes[scanner.offset];
  if (byte === CR) return scanLoneCarriageReturn(scanner);
  if (byte === SLASH) return scanComment(scanner);
  if (scanner.isAtClosingBracket) return scanTrailingComma(scanner);
  if (scanner.state === AFTER_VALUE) return scanConcatenatedValue(scanner);
  return scanner.state === EXPECT_VALUE && scanNonFiniteNumber(scanner);
}

function recordExtension(scanner: ScannerState, extension: SyntaxExtension): void {
  scanner.extensionOffsets[extension] ??= scanner.origin + scanner.offset;
}

function scanLoneCarriageReturn(scanner: ScannerState): boolean {
  if (scanner.offset + 1 === scanner.splitOffset) return false;
  scanner.bytes[scanner.offset] = LF;
  return true;
}

/**
 * Returns the offset after the comment at the scanner's offset. If there is no complete comment,
 * returns the bitwise complement of the offset at which scanning failed.
 */
export function findCommentEnd(scanner: ScannerState): number {
  const { bytes, offset } = scanner;
  const isBlockComment = bytes[offset + 1] === STAR;
  if (scanner.isLineDelimited || (!isBlockComment && bytes[offset + 1] !== SLASH)) return ~offset;
  let end = offset + 2;
  for (; bytes[end] !== 0; end++) {
    if (isBlockComment && bytes[end] === STAR && bytes[end + 1] === SLASH) return end + 2;
    if (!isBlockComment && (bytes[end] === LF || bytes[end] === CR)) return end;
  }
  return !isBlockComment && scanner.isAtInputEnd && end === scanner.limit ? end : ~end;
}

function scanComment(scanner: ScannerState): boolean {
  const end = findCommentEnd(scanner);
  if (end < 0) return false;
  recordExtension(scanner, 'comment');
  for (const lineStart of findLineStarts(scanner.bytes, scanner.offset, end)) {
    scanner.line++;
    scanner.lineStart = lineStart;
  }
  scanner.nonCompactByteCount += end - scanner.offset;
  scanner.offset = end;
  return true;
}

function scanTrailingComma(scanner: ScannerState): boolean {
  if (scanner.state !== (scanner.containerType === ARRAY ? EXPECT_VALUE : EXPECT_KEY)) return false;
  recordExtension(scanner, 'trailing_comma');
  scanner.nonCompactByteCount++;
  scanner.state = AFTER_VALUE;
  return true;
}

function scanConcatenatedValue(scanner: ScannerState): boolean {
  if (scanner.containerType !== TOP_LEVEL_VALUES) return false;
  const previousByte =
    scanner.offset > 0 ? scanner.bytes[scanner.offset - 1] : readByteBeforeWindow(scanner);
  if (previousByte > SPACE && previousByte !== CLOSE_BRACE && previousByte !== CLOSE_BRACKET)
    return false;
  recordExtension(scanner, 'several_values');
  scanner.state = EXPECT_VALUE;
  return true;
}

function readByteBeforeWindow(scanner: ScannerState): number {
  const byte = new Uint8Array(1);
  scanner.source.read(byte, scanner.origin - 1);
  return byte[0];
}

function scanNonFiniteNumber(scanner: ScannerState): boolean {
  const { offset } = scanner;
  const literal = NON_FINITE.exec(
    scanner.bytes.toString('latin1', offset, offset + '-Infinity'.length),
  )?.[0];
  if (literal === undefined) return false;
  recordExtension(scanner, 'non_finite');
  if (scanner.isRecording) scanner.recordScalar(STRING | UNQUOTED, offset + literal.length);
  scanner.count++;
  scanner.nonCompactByteCount += literal.length;
  scanner.offset += literal.length;
  scanner.state = AFTER_VALUE;
  return true;
}
