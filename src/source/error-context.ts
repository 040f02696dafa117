/** Adds the file name, position and suggested options to an error from reading a file. */
import { isAscii } from 'node:buffer';
import { readRange } from '../engine/byte-source.ts';
import { TextPositionMap } from '../engine/index/positions.ts';
import { Fault, type FaultDetails } from '../errors.ts';
import type { DocumentReader } from '../formats/format.ts';
import { attachFile, toReadFault } from '../io/file-error.ts';
import type { Input } from '../io/input.ts';
import { createExcerpt, isConfidential } from './excerpt.ts';

/** The number of bytes before an invalid byte that are examined for valid UTF-8. */
const UTF8_SAMPLE_BYTES = 1024 * 1024;

/** What is known about a file at the time of an error. */
export interface ErrorContext {
  file: string;
  format?: { name: string; isBinary?: boolean } | undefined;
  input?: Input | undefined;
  reader?: DocumentReader | undefined;
}

export function createChangedFault(): Fault {
  return new Fault({
    kind: 'conflict',
    code: 'changed',
    message: 'The file changed while it was being read',
    hint: 'Retry after the writing process has finished.',
    correction: {},
  });
}

export function hasChanged({ input, reader }: ErrorContext): boolean {
  return input?.hasChanged?.(reader?.tree.isLineDelimited ?? false) ?? false;
}

/** Returns a fault or system error as a fault about the file, and any other error unchanged. */
export function addFileContext(error: unknown, context: ErrorContext): unknown {
  const fault = toReadFault(error);
  if (!(fault instanceof Fault) || fault.init.file !== undefined) return fault;
  return attachFile(addLocation(fault, context), context.file, context.format?.name);
}

function addLocation(fault: Fault, context: ErrorContext): Fault {
  const { offset, facts, correction } = fault.init;
  if (offset === undefined) return fault;
  if (fault.code === 'changed' || hasChanged(context)) return createChangedFault();
  return fault.withDetails({
    facts: { ...getLocationFacts(offset, context), ...facts },
    correction: correction ?? suggestCorrection(fault, offset, context),
  });
}

/** Returns the line, column and code frame of byte `offset`. */
function getLocationFacts(
  offset: number,
  { file, format, input, reader }: ErrorContext,
): Record<string, unknown> {
  if (!input || format?.isBinary) return {};
  const positions = reader?.sourcePositions ?? new TextPositionMap(input.bytes);
  const position = positions.getPosition(offset);
  const { line, report } = createExcerpt(
    file,
    input.bytes,
    offset,
    position,
    isConfidential(format, input),
  );
  return { ...position, source_line: line, report };
}

/** Valid non-ASCII UTF-8 before an invalid byte indicates corruption, not another encoding. */
function hasUtf8Prefix({ bytes, hasByteOrderMark }: Input, offset: number): boolean {
  const start = Math.max(0, offset - UTF8_SAMPLE_BYTES);
  return hasByteOrderMark || !isAscii(readRange(bytes, start, offset));
}

function suggestCorrection(
  { code }: Fault,
  offset: number,
  { format, input, reader }: ErrorContext,
): FaultDetails['correction'] {
  if (code === 'encoding' && input && !hasUtf8Prefix(input, offset)) {
    // Java reads a .properties file that is not UTF-8 as ISO-8859-1.
    return { encoding: format?.name === 'properties' ? 'latin1' : 'windows-1252' };
  }
  if (format?.name === 'jsonl') {
    // Invalid lines are already skipped.
    if (reader?.tree.index.invalidLines.length) return undefined;
    // A first line that is only a bracket indicates indented JSON, of which every line is invalid.
    const firstLine = input && offset < 8 ? readRange(input.bytes, 0, offset).toString() : '';
    return /^\s*[[{]\s*$/.test(firstLine) ? { kind: 'jsonc' } : { skipInvalid: true };
  }
  // A second top-level value on line 2 indicates JSON Lines.
  const secondOffset = reader?.tree.index.extensionOffsets.several_values;
  const isJsonLines =
    secondOffset !== undefined && reader?.positions.getPosition(secondOffset).line === 2;
  return isJsonLines ? { kind: 'jsonl', skipInvalid: true } : undefined;
}
