/** Converts system errors to faults, and attributes a fault to a file. */
import { getSystemErrorMap } from 'node:util';
import { Fault } from '../errors.ts';

type SystemError = NodeJS.ErrnoException & { errno: number };

export function isSystemError(error: unknown): error is SystemError {
  const { errno, syscall } = Object(error) as NodeJS.ErrnoException;
  return errno !== undefined && syscall !== undefined;
}

/** Creates an `io` fault whose message is `summary` followed by the system's description. */
export function createSystemFault(error: SystemError, summary: string, hint?: string): Fault {
  const cause = getSystemErrorMap().get(error.errno)?.[1] ?? error.code;
  const facts = { errno: error.code };
  return new Fault({ kind: 'io', code: 'io', message: `${summary}: ${cause}`, hint, facts });
}

/** Converts a system error from reading or spooling an input. Returns any other error unchanged. */
export function toReadFault(error: unknown): unknown {
  if (!isSystemError(error)) return error;
  if (error.syscall !== 'write' && error.syscall !== 'mkdtemp') {
    return createSystemFault(error, 'Cannot read the file');
  }
  const hint = 'Set TMPDIR to a writable directory with free space.';
  return createSystemFault(error, 'Cannot spool the input to the temporary directory', hint);
}

/** Returns `fault` with the fields that every error about a file has, unless it already has them. */
export function attachFile(fault: Fault, file: string, format: string | null = null): Fault {
  if (fault.init.file !== undefined) return fault;
  const hasLocationFields = fault.kind === 'parse' || fault.kind === 'io';
  const emptyLocation = { line: null, col: null, hint: null, source_line: null, report: null };
  const facts = { file, format, ...(hasLocationFields && emptyLocation), ...fault.init.facts };
  return fault.withDetails({ file, facts });
}

export function createBusyFault(): Fault {
  return new Fault({
    kind: 'conflict',
    code: 'busy',
    message: 'Another process holds the write lock',
    hint: 'Retry after that process has finished.',
    correction: {},
  });
}

export function createWriteConflictFault(): Fault {
  const message = 'The file changed after it was read, so it was not modified';
  return new Fault({ kind: 'conflict', code: 'changed', message, correction: {} });
}
