/** Describes the errors that the row kernels report. */
import {
  BACKSLASH_QUOTE,
  MAX_ROW_CELL_COUNT,
  TOO_MANY_CELLS,
  UNCLOSED_QUOTE,
  UNEXPECTED_QUOTE,
} from '../../../engine/kernels/row-layout.ts';
import { type Diagnostic, Fault } from '../../../errors.ts';

export const MAX_ROW_BYTES = 64 * 1024 * 1024;

/** TSV quote detection runs on every open and in every thread, so it reads a bounded prefix. */
export const MAX_DETECTION_BYTES = 16 * 1024 * 1024;

const QUOTING_HINT =
  'A quoted cell must end with a quote, and each quote inside it must be doubled.';
const UNCLOSED_MESSAGE = 'The quote that opens here is not closed';

/** `status` is a result of `scanRows`. */
export function describeRowError(status: number, offset: number): Diagnostic {
  if (status === TOO_MANY_CELLS) {
    const message = 'A row has more than a million cells';
    const limit = MAX_ROW_CELL_COUNT;
    return { kind: 'too_large', code: 'too_wide', message, offset, size: limit + 1, limit };
  }
  if (status === BACKSLASH_QUOTE) {
    return {
      code: 'unterminated',
      message:
        'A quote in this cell is preceded by a backslash, which is not an escape character in this format',
      hint: (formatOption) =>
        `If the file escapes quotes with a backslash, pass ${formatOption('quoting', 'backslash')}.`,
      correction: { quoting: 'backslash' },
      offset,
    };
  }
  const message =
    status === UNEXPECTED_QUOTE ? `${UNCLOSED_MESSAGE} at the end of its cell` : UNCLOSED_MESSAGE;
  return { code: 'unterminated', message, hint: QUOTING_HINT, offset };
}

export function createAmbiguousQuotingFault(offset: number): Fault {
  return new Fault({
    kind: 'needs_input',
    code: 'ambiguous_quoting',
    message:
      'A pair of quotes encloses lines that are also complete rows, so the quotes may be literal',
    hint: (formatOption) =>
      `Pass ${formatOption('quoting', 'none')} to read each line as a row, or ${formatOption('quoting', 'standard')} to read those lines as one cell.`,
    correction: { quoting: 'none' },
    offset,
  });
}

/** `quoteOffset` is the offset of an unclosed quote relative to `offset`, or -1. */
export function describeRowTooLong(offset: number, size: number, quoteOffset: number): Diagnostic {
  if (quoteOffset >= 0) {
    const message = `${UNCLOSED_MESSAGE} within 64 MB, the maximum row size`;
    return { ...describeRowError(UNCLOSED_QUOTE, offset + quoteOffset), message };
  }
  const message = 'A line is longer than 64 MB';
  return { kind: 'too_large', code: 'too_long', message, offset, size, limit: MAX_ROW_BYTES };
}
