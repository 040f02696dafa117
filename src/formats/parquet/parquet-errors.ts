import { Fault } from '../../errors.ts';

export function createCorruptParquetFault(cause: string): Fault {
  return new Fault({
    code: 'corrupt',
    message: `The Parquet file is corrupt: ${cause}`,
    hint: 'The file may be truncated, or still being written.',
    offset: 0,
  });
}

export function createUnsupportedParquetFault(feature: string): Fault {
  const message = `The Parquet file uses ${feature}, which is not supported`;
  return new Fault({ code: 'unsupported', message, offset: 0 });
}

/** The decoders report invalid data as any kind of error. `subject` names what they were reading. */
export function translateDecoderError(error: unknown, subject: string): unknown {
  if (error instanceof Fault) return error.withDetails({ offset: 0 });
  const { syscall, message } = error as NodeJS.ErrnoException;
  return syscall ? error : createCorruptParquetFault(`cannot decode ${subject} (${message})`);
}
