import { Fault } from '../errors.ts';
import type { FormatName } from '../formats/registry.ts';
import type { StreamInput } from '../io/input.ts';
import type { ConvertResult } from '../query/convert/convert-to-file.ts';
import type { ConvertOptions } from '../query/convert/convert-types.ts';
import type { CountOptions, CountResult, GroupedCountResult } from '../query/count/count.ts';
import type { Diff, DiffOptions } from '../query/diff/diff-query.ts';
import type { FindOptions, FindResult } from '../query/find/find.ts';
import type { GetOptions } from '../query/get.ts';
import type { OutlineOptions, OutlineResult } from '../query/outline.ts';
import type { Target } from '../query/resolve-target.ts';
import type { ShapeOptions, ShapeResult, ShapeTextOptions } from '../query/shape/shape.ts';
import type { WhereOptions, WhereResult } from '../query/where.ts';
import { openSource } from '../source/open.ts';
import type { OpenOptions } from '../source/read-options.ts';
import type { Source } from '../source/source.ts';
import { type Change, createEditOperation } from './edit-change.ts';
import { toLibraryError, withLibraryErrors } from './library-error.ts';
import { type QueryOptions, QueryResults } from './query-results.ts';

export interface SaveOptions extends ConvertOptions {
  output: string;
  /** Allows replacing an existing file. Without it, that is a `needs_approval` error. */
  approve?: boolean | undefined;
}

function normalizeOptions<Options extends Target>(options: string | Options): Options | Target {
  return typeof options === 'string' ? { path: options } : options;
}

async function concatenateChunks(chunks: AsyncIterable<Uint8Array>): Promise<Buffer> {
  const copies: Buffer[] = [];
  for await (const chunk of chunks) copies.push(Buffer.from(chunk));
  return Buffer.concat(copies);
}

/** An open file. Each method returns what the command of that name does, or throws a `Failure`. */
export class Document {
  readonly #source: Source;

  /** @internal */
  constructor(source: Source) {
    this.#source = source;
  }

  get file(): string {
    return this.#source.file;
  }

  get format(): FormatName {
    return this.#source.format.name as FormatName;
  }

  /** Returns a value as `JSON.parse` does, which rounds large numbers. `json` is lossless. */
  async get(target: string | Target = {}): Promise<unknown> {
    const { path, at } = normalizeOptions(target);
    return JSON.parse(await this.json({ path, at }));
  }

  /** Returns a value as JSON text, with its key order and number literals unchanged. */
  async json(options: string | GetOptions = {}): Promise<string> {
    return (await concatenateChunks(this.stream(options))).toString().replace(/\n$/, '');
  }

  /** Yields the output of the `get` command in chunks, for a value of any size. */
  async *stream(options: string | GetOptions = {}): AsyncGenerator<Uint8Array> {
    const { printTarget } = await import('../query/get.ts');
    try {
      for await (const chunk of printTarget(this.#source, normalizeOptions(options)))
        yield Buffer.from(chunk);
    } catch (error) {
      throw toLibraryError(error);
    }
  }

  /** Runs a jq program on the document's records. `Result` is not checked at run time. */
  query<Result = unknown>(program: string, options: QueryOptions = {}): QueryResults<Result> {
    const source = this.#source;
    return new QueryResults(async function* () {
      yield* (await import('./result-batches.ts')).readResultBatches(program, source, options);
    });
  }

  async outline(options: string | OutlineOptions = {}): Promise<OutlineResult> {
    const { getOutline } = await import('../query/outline.ts');
    return withLibraryErrors(() => getOutline(this.#source, normalizeOptions(options)));
  }

  async where(options: string | WhereOptions = {}): Promise<WhereResult> {
    const { getLocation } = await import('../query/where.ts');
    return withLibraryErrors(() => getLocation(this.#source, normalizeOptions(options)));
  }

  async find(options: string | (FindOptions & { pattern: string })): Promise<FindResult> {
    const { findMatches } = await import('../query/find/find.ts');
    const { pattern, ...findOptions } =
      typeof options === 'string' ? { pattern: options } : options;
    return withLibraryErrors(() => findMatches(this.#source, pattern, findOptions));
  }

  count(options: CountOptions & { by: string }): Promise<GroupedCountResult>;
  count(options?: string | CountOptions): Promise<CountResult>;
  async count(options: string | CountOptions = {}): Promise<CountResult> {
    const { countNodes } = await import('../query/count/count.ts');
    return withLibraryErrors(() => countNodes(this.#source, normalizeOptions(options)));
  }

  async shape(options: string | ShapeOptions = {}): Promise<ShapeResult> {
    const { inferShape } = await import('../query/shape/shape.ts');
    return withLibraryErrors(() => inferShape(this.#source, normalizeOptions(options)));
  }

  /** Returns the shape as the text of a JSON Schema or of a TypeScript type. */
  async types(options: ShapeTextOptions): Promise<string> {
    const { generateShapeText } = await import('../query/shape/shape.ts');
    return withLibraryErrors(() => generateShapeText(this.#source, options));
  }

  /** Returns the changes from this document to `other`. */
  async diff(other: Document, options: DiffOptions = {}): Promise<Diff> {
    const { diff } = await import('../query/diff/diff-query.ts');
    return withLibraryErrors(() => diff(this.#source, other.#source, options));
  }

  /** Returns the document as text in another format. */
  async convert(options: ConvertOptions): Promise<string> {
    const { convertSource } = await import('../query/convert/convert.ts');
    const bytes = await this.#withConversionSource(options, (source, target) =>
      concatenateChunks(convertSource(source, { ...options, ...target })),
    );
    return bytes.toString();
  }

  /** Converts to a file, atomically and in bounded memory. */
  async convertToFile({ approve, ...options }: SaveOptions): Promise<ConvertResult> {
    const { convertToFile } = await import('../query/convert/convert-to-file.ts');
    const result = await this.#withConversionSource(options, (source, target) =>
      convertToFile(source, {
        ...options,
        ...target,
        async approve({ when, message = '', plan }) {
          if (!when || approve) return;
          throw new Fault({
            kind: 'needs_approval',
            code: 'needs_approval',
            message,
            details: plan,
          });
        },
      }),
    );
    return { ...result, format: this.format };
  }

  /** Calls `convert` on this document or, with `options.typed`, on a typed copy of it. */
  #withConversionSource<Result>(
    options: ConvertOptions,
    convert: (source: Source, target?: Target) => Promise<Result>,
  ): Promise<Result> {
    return withLibraryErrors(async () => {
      if (!options.typed) return convert(this.#source);
      const { openTypedTable } = await import('../query/program/typed-table.ts');
      const { source, target } = await openTypedTable(this.#source, options);
      return convert(source, target).finally(() => source.close());
    });
  }

  /** Returns the document's bytes with `change` applied. Unlike `edit`, writes no file. */
  async edited(change: Change): Promise<Buffer> {
    const { getEditedBytes } = await import('../edit/edit-file.ts');
    return withLibraryErrors(async () =>
      concatenateChunks(await getEditedBytes(this.#source, await createEditOperation(change))),
    );
  }

  close(): void {
    this.#source.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}

/** A file path, or content: bytes, a stream of bytes, or `{text}`. */
export type Openable = string | Uint8Array | AsyncIterable<Uint8Array> | { text: string };

function toOrigin(input: Openable): string | StreamInput {
  if (typeof input === 'string') return input;
  if (input instanceof Uint8Array) return { name: '-', chunks: [input] };
  return { name: '-', chunks: 'text' in input ? [Buffer.from(input.text)] : input };
}

/** Opens, validates and indexes a document, or throws a `Failure`. The caller must close it. */
export async function open(input: Openable, options: OpenOptions = {}): Promise<Document> {
  return new Document(await withLibraryErrors(() => openSource(toOrigin(input), options)));
}
