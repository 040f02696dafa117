/** Writes a listing of any length in bounded memory. A short listing is an ordinary result. */
import {
  type Call,
  type Context,
  compactJson,
  formatJsonDocument,
  isRawJson,
  jsonText,
  type StreamResult,
  stream,
  type TextResult,
} from 'bifocal/kit';
import type { ItemBatch, PageInfo, PageOptions } from '../../query/page.ts';
import {
  enforceOutputLimit,
  type NextPage,
  type OutputLimitInputs,
  spoolWithinLimit,
  withNextPage,
} from './output-limit.ts';

/** In person mode, `present` is called with each part of a long listing. */
export interface ListingPart {
  /** More parts follow, and this one has only the header fields and its items. */
  isPartial?: true;
  /** The number of items in the preceding parts. */
  precedingCount?: number;
}

export type ListingOutput<Result> =
  (Result & NextPage & ListingPart) | StreamResult<Result & NextPage & ListingPart> | TextResult;

export interface ListingRequest<Result> {
  /** The field of `Result` that has the items. A result without it is not a listing. */
  itemsKey: string;
  inputs: OutputLimitInputs & PageOptions;
  /** The retry of the error for a result that exceeds the output limit. */
  retry?: Call | undefined;
  /** Runs the query. It must pass `onBatch` to its `Page`. */
  query(onBatch: PageOptions['onBatch']): Promise<Result>;
}

type QueryEvent<Result> = { batch: ItemBatch } | { result: Result };

/**
 * Yields the batches of `query` and then its result. The query is suspended while a batch is being
 * consumed, and is cancelled if the consumer stops.
 */
async function* generateEvents<Result>(
  query: ListingRequest<Result>['query'],
): AsyncGenerator<QueryEvent<Result>> {
  let emitEvent: (event: QueryEvent<Result>) => void;
  let emitError: (error: unknown) => void;
  let suspendedQuery: { resume(): void; cancel(error: Error): void } | undefined;
  const waitForEvent = (): Promise<QueryEvent<Result>> =>
    new Promise((resolve, reject) => {
      [emitEvent, emitError] = [resolve, reject];
    });
  const onBatch = (batch: ItemBatch): Promise<void> =>
    new Promise((resume, cancel) => {
      suspendedQuery = { resume, cancel };
      emitEvent({ batch });
    });
  let pendingEvent = waitForEvent();
  query(onBatch).then(
    (result) => emitEvent({ result }),
    (error) => emitError(error),
  );
  try {
    for (;;) {
      const event = await pendingEvent;
      yield event;
      if ('result' in event) return;
      pendingEvent = waitForEvent();
      suspendedQuery?.resume();
    }
  } finally {
    suspendedQuery?.cancel(new Error('The consumer of the listing has stopped'));
  }
}

function getItems(result: object, itemsKey: string): unknown[] | undefined {
  return (result as Record<string, unknown[] | undefined>)[itemsKey];
}

function completeResult<Result extends object>(
  result: Result,
  precedingCount: number,
  { itemsKey, inputs }: ListingRequest<Result>,
  ctx: Context,
): Result & NextPage {
  const items = getItems(result, itemsKey);
  if (!items) return result;
  return withNextPage(result as Result & PageInfo, precedingCount + items.length, inputs, ctx);
}

async function* generateParts<Result extends object>(
  firstBatch: ItemBatch,
  events: AsyncGenerator<QueryEvent<Result>>,
  request: ListingRequest<Result>,
  ctx: Context,
): AsyncGenerator<Result & NextPage & ListingPart> {
  let precedingCount = 0;
  const createPart = ({ header, items }: ItemBatch): Result & ListingPart => {
    const part = { ...header, [request.itemsKey]: items, isPartial: true, precedingCount };
    precedingCount += items.length;
    return part as Result & ListingPart;
  };
  try {
    yield createPart(firstBatch);
    for await (const event of events) {
      yield 'batch' in event
        ? createPart(event.batch)
        : { ...completeResult(event.result, precedingCount, request, ctx), precedingCount };
    }
  } finally {
    await events.return(undefined);
  }
}

function containsRawJson(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return isRawJson(value) || Object.values(value).some(containsRawJson);
}

/** `JSON.stringify` is several times faster, but would round a `RawJson` number. */
function serializeItem(item: unknown): string {
  return containsRawJson(item) ? compactJson(item) : JSON.stringify(item);
}

/**
 * Serializes `parts` as one document, in the kit's layout. The fields that are not in `header`
 * follow the items.
 */
async function* serializeParts(
  header: object,
  parts: AsyncIterable<ListingPart>,
  itemsKey: string,
  isCompact: boolean,
): AsyncGenerator<string> {
  const [itemIndent, bracketIndent] = isCompact ? ['', ''] : ['\n    ', '\n  '];
  const opening = formatJsonDocument({ ...header, [itemsKey]: [] }, isCompact);
  let prefix = opening.slice(0, opening.lastIndexOf(']'));
  for await (const { isPartial, precedingCount: _, ...fields } of parts) {
    let text = '';
    for (const item of getItems(fields, itemsKey) ?? []) {
      text += prefix + itemIndent + serializeItem(item);
      prefix = ',';
    }
    if (!isPartial) {
      const trailer = Object.entries(fields).filter(
        ([key]) => key !== itemsKey && !Object.hasOwn(header, key),
      );
      const closing = formatJsonDocument(
        { [itemsKey]: [], ...Object.fromEntries(trailer) },
        isCompact,
      );
      text += bracketIndent + closing.slice(closing.indexOf(']'));
    }
    yield text;
  }
}

/**
 * Runs a query that returns a listing, adds the command for the next page, and enforces the output
 * limit. A listing longer than one batch is written while the query runs, so an error can follow
 * an unterminated document.
 */
export async function runListing<Result extends object>(
  request: ListingRequest<Result>,
  ctx: Context,
): Promise<ListingOutput<Result>> {
  const { itemsKey, inputs, retry, query } = request;
  const finish = (result: Result): Result & NextPage =>
    enforceOutputLimit(completeResult(result, 0, request, ctx), inputs, ctx, retry);
  // A host's limit bounds the page. In person mode `maxOutput` applies to JSON that is not written.
  const needsWholeResult =
    ctx.outputLimit !== undefined || (ctx.mode === 'person' && inputs.maxOutput !== undefined);
  if (needsWholeResult) return finish(await query(undefined));
  const events = generateEvents(query);
  const firstEvent = (await events.next()).value as QueryEvent<Result>;
  if ('result' in firstEvent) return finish(firstEvent.result);
  const parts = generateParts(firstEvent.batch, events, request, ctx);
  if (ctx.mode === 'person') return stream(parts);
  const chunks = serializeParts(firstEvent.batch.header, parts, itemsKey, ctx.compact);
  return jsonText(spoolWithinLimit(chunks, inputs, ctx, retry));
}
