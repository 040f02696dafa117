/** The one translation of a `Fault` to the `Failure` that callers receive. */
import { Failure, isFailure as isKitFailure } from 'bifocal/kit';
import {
  type ErrorCode,
  type ErrorKind,
  Fault,
  formatLibraryOption,
  type OptionFormatter,
  renderMessage,
} from '../errors.ts';

/** A `Failure` thrown by this library, whose `kind` and `code` are closed unions. */
export interface LibraryFailure extends Failure {
  readonly kind: ErrorKind;
  readonly code: ErrorCode;
}

export function isFailure(value: unknown): value is LibraryFailure {
  return isKitFailure(value);
}

/** Returns the reported form of `fault`, with option names in the syntax of `formatOption`. */
export function toFailure(
  { kind, code, init }: Fault,
  formatOption: OptionFormatter = formatLibraryOption,
  agent?: string,
): LibraryFailure {
  const { file, facts, size, limit, details, correction, correctedOperation: command } = init;
  const text = renderMessage(init.message, formatOption);
  const hint = init.hint === undefined ? null : renderMessage(init.hint, formatOption);
  const location = [file, facts?.line, facts?.col].filter(Boolean).join(':');
  return new Failure({
    kind,
    code,
    message: file === undefined ? text : `${location}: ${text.replace(/\.$/, '')}.`,
    facts: {
      ...facts,
      ...(limit !== undefined && { size, limit }),
      ...((file !== undefined || hint !== null) && { hint }),
    },
    details,
    retry: correction && { ...(command && { command }), with: correction },
    agent,
  }) as LibraryFailure;
}

/** Translates a `Fault`, and returns any other error unchanged. */
export function toLibraryError(error: unknown): unknown {
  return error instanceof Fault ? toFailure(error) : error;
}

/** Returns the result of `operation`, and translates the fault that it throws. */
export async function withLibraryErrors<Result>(operation: () => Promise<Result>): Promise<Result> {
  try {
    return await operation();
  } catch (error) {
    throw toLibraryError(error);
  }
}
