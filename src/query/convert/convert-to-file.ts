import { type BigIntStats, statSync } from 'node:fs';
import { type ApprovalGate, resolvePath } from 'bifocal/kit';
import { Fault } from '../../errors.ts';
import { AtomicFile } from '../../io/atomic-file.ts';
import { isSameFileVersion } from '../../io/file-version.ts';
import type { ResultMetadata, Source } from '../../source/source.ts';
import { prepareConversion } from './convert.ts';
import type { Conversion, ConvertOptions } from './convert-types.ts';

interface ConvertToFileOptions extends ConvertOptions {
  /** The output path. If it ends in `.gz`, the output is compressed. */
  output: string;
  /** The base directory of a relative `output`. */
  cwd?: string | undefined;
  /**
   * Called before anything is written; throws to cancel. `gate.when` is true if `output` exists.
   */
  approve?(gate: ApprovalGate): Promise<void>;
  /** Registers a function that removes the temporary file if the process exits early. */
  onExit?(cleanUp: () => void): unknown;
}

export interface ConvertResult extends ResultMetadata {
  path: string;
  to: string;
  output: string;
  bytes: number;
  /** True if `output` already existed. */
  replaced: boolean;
  /** Tables only. */
  rows?: number;
  columns?: number;
}

/** Returns undefined on any error, which is reported later when the file is opened. */
function statRegularFile(path: string): BigIntStats | undefined {
  try {
    const stat = statSync(path, { bigint: true });
    return stat.isFile() ? stat : undefined;
  } catch {
    return undefined;
  }
}

/** An approval applies only to the file version in `approvedStats`. */
function assertUnchanged(
  output: string,
  approvedStats?: BigIntStats,
  currentStats?: BigIntStats,
): void {
  if (!currentStats || (approvedStats && isSameFileVersion(approvedStats, currentStats))) return;
  throw new Fault({
    kind: 'conflict',
    code: 'changed',
    message: `${output}: Another process modified the output file during the conversion, so it was not replaced.`,
    facts: { output },
    correction: {},
  });
}

async function writeChunks(
  source: Source,
  conversion: Conversion,
  file: AtomicFile,
): Promise<number> {
  if (/\.zstd?$/i.test(file.file)) {
    const message = `${file.file}: Cannot write zstd. Use the extension .gz, or pipe the output to zstd.`;
    throw new Fault({ kind: 'usage', code: 'invalid_value', message });
  }
  const zlib = /\.gz$/i.test(file.file) ? await import('node:zlib') : undefined;
  let byteCount = 0;
  const writeChunk = (chunk: Uint8Array): void => {
    // A gzip file can have any number of members, so each chunk is compressed separately.
    const encoded = zlib ? zlib.gzipSync(chunk) : chunk;
    file.write(encoded);
    byteCount += encoded.length;
  };
  for await (const chunk of source.streamWithChangeDetection(conversion.generateChunks()))
    writeChunk(chunk);
  if (byteCount === 0) writeChunk(new Uint8Array());
  return byteCount;
}

/** Writes the conversion to `options.output` atomically. */
export async function convertToFile(
  source: Source,
  options: ConvertToFileOptions,
): Promise<ConvertResult> {
  const { to, output, cwd } = options;
  const conversion = await prepareConversion(source, options);
  let file: AtomicFile | undefined;
  try {
    const outputPath = resolvePath(cwd, output);
    const approvedStats = statRegularFile(outputPath);
    const plan = { ...source.metadata, path: conversion.path, to, output };
    const replaces = approvedStats && {
      bytes: Number(approvedStats.size),
      modified: approvedStats.mtime.toISOString(),
    };
    await options.approve?.({
      plan: { ...plan, replaces: replaces ?? null },
      when: approvedStats !== undefined,
      code: 'output_exists',
      message: `This replaces ${output}.`,
    });
    options.onExit?.(() => file?.discard());
    file = await AtomicFile.open(output, {
      cwd,
      signal: source.context.signal,
      input: source.input.file,
    });
    const bytes = await writeChunks(source, conversion, file);
    file.commit(() => assertUnchanged(output, approvedStats, statRegularFile(outputPath)));
    return { ...plan, bytes, replaced: approvedStats !== undefined, ...conversion.table };
  } finally {
    file?.discard();
    conversion.close();
  }
}
