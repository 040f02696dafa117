/** Applies paging and output limits to a query's result. */
import { type Call, type Context, Failure } from 'bifocal/kit';
import { readChunks } from '../../engine/byte-source.ts';
import { Spool } from '../../io/spool.ts';
import type { PageInfo, PageOptions } from '../../query/page.ts';
import type { Source } from '../../source/source.ts';
import type { FileInputs } from './common-inputs.ts';
import { openInput } from './open-input.ts';

export interface NextPage {
  next?: string;
  nextArgv?: string[];
}

/** Reserved for the fields around a listing, including `next`. */
const ENVELOPE_BYTES = 2500;

export interface OutputLimitInputs {
  file?: string | undefined;
  path?: string | undefined;
  maxOutput?: number | undefined;
}

/** Adds the command for the next page to a truncated listing. */
export function withNextPage<Listing extends PageInfo>(
  listing: Listing,
  listedCount: number,
  { offset = 0 }: PageOptions,
  ctx: Context,
): Listing & NextPage {
  if (!listing.truncated) return listing;
  const { line, argv } = ctx.spell({ with: { offset: offset + listedCount } });
  return { ...listing, next: line, nextArgv: argv };
}

function getOutputLimit({ maxOutput }: OutputLimitInputs, { outputLimit }: Context): number {
  return Math.min(maxOutput ?? Number.POSITIVE_INFINITY, outputLimit ?? Number.POSITIVE_INFINITY);
}

/** Adds `maxBytes`, so that a listing fits the host's output limit regardless of `--limit`. */
export function withOutputLimit<Inputs>(
  inputs: Inputs,
  { outputLimit }: Context,
): Inputs & PageOptions {
  return { ...inputs, maxBytes: outputLimit && outputLimit - ENVELOPE_BYTES };
}

/** Returns a retry that outlines the same nodes, because an outline has bounded size. */
export function createOutlineRetry({ file, path }: OutputLimitInputs): Call {
  const nodePath = path?.replace(/\|?\s*\{.*\}\s*$/s, '').trim() || undefined;
  const unset = { maxOutput: undefined, limit: undefined, offset: undefined };
  return { command: 'outline', with: { ...unset, file, path: nodePath } };
}

export function createOutputTooLargeFailure(
  size: number,
  limit: number,
  retry: Call | undefined,
): Failure {
  return new Failure({
    kind: 'too_large',
    code: 'output_too_large',
    message: `The result exceeds the limit of ${limit.toLocaleString('en')} bytes.`,
    facts: { size, limit },
    agent: 'Request less: use a deeper path or a lower limit.',
    retry,
  });
}

/** Returns `result`, or throws if it exceeds `--max-output` or the host's output limit. */
export function enforceOutputLimit<Result>(
  result: Result,
  inputs: OutputLimitInputs,
  ctx: Context,
  retry?: Call,
): Result {
  const limit = getOutputLimit(inputs, ctx);
  const size = Number.isFinite(limit) ? Buffer.byteLength(JSON.stringify(result)) : 0;
  if (size > limit) throw createOutputTooLargeFailure(size, limit, retry);
  return result;
}

/**
 * Like `enforceOutputLimit`, for streamed text. Under a limit the text is generated twice, first to
 * measure it, so that the error precedes any output. `size` is then the byte count at which the
 * limit was exceeded.
 */
export async function enforceTextLimit(
  generateChunks: (limit: number) => AsyncIterable<Uint8Array>,
  inputs: OutputLimitInputs,
  ctx: Context,
): Promise<AsyncIterable<Uint8Array>> {
  const limit = getOutputLimit(inputs, ctx);
  let size = 0;
  for await (const chunk of Number.isFinite(limit) ? generateChunks(limit) : []) {
    size += chunk.length;
    if (size > limit) throw createOutputTooLargeFailure(size, limit, createOutlineRetry(inputs));
  }
  return generateChunks(limit);
}

/**
 * Like `enforceTextLimit`, for text that can be generated only once. Under a limit it is spooled
 * until it is complete.
 */
export async function* spoolWithinLimit(
  chunks: AsyncIterable<string>,
  inputs: OutputLimitInputs,
  ctx: Context,
  retry?: Call,
): AsyncGenerator<string | Uint8Array> {
  const limit = getOutputLimit(inputs, ctx);
  if (!Number.isFinite(limit)) return yield* chunks;
  const spool = new Spool();
  try {
    for await (const chunk of chunks) {
      spool.append(Buffer.from(chunk));
      if (spool.size > limit) throw createOutputTooLargeFailure(spool.size, limit, retry);
    }
    yield* readChunks(spool, 0, spool.size);
  } finally {
    spool.close();
  }
}

/** Opens the command's file, runs `query` on it, and enforces the output limit. */
export async function runFileQuery<Result>(
  inputs: FileInputs & OutputLimitInputs,
  ctx: Context,
  query: (source: Source) => Promise<Result>,
): Promise<Result> {
  const source = await openInput(inputs.file, inputs, ctx);
  return enforceOutputLimit(await query(source), inputs, ctx, createOutlineRetry(inputs));
}
