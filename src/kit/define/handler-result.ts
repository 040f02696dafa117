import type { RawJson } from '../raw-json.ts';
import type { Awaitable } from './runtime-types.ts';

const RESULT_BRAND = Symbol.for('bifocal.Result');

export type Sequence<Item> = Iterable<Item> | AsyncIterable<Item>;

/** Each chunk is consumed before the next is requested, so a producer may reuse its buffer. */
export type Chunks = string | Sequence<string | Uint8Array>;

/** The output of a producer that cannot pause, such as an interpreter. */
export interface SyncOutput {
  /** Blocks until the reader has accepted `chunk`. If it throws, let the exception propagate. */
  write(chunk: string | Uint8Array): void;
  /** Undefined if the host has no standard error, as under MCP. */
  writeStderr?: ((text: string) => void) | undefined;
}

export type TextProducer = (output: SyncOutput) => Awaitable<void>;

export interface TextResult {
  readonly [RESULT_BRAND]: 'text';
  readonly chunks: Chunks | TextProducer;
  /** True if the text is one JSON document. */
  readonly json: boolean;
  readonly styled: boolean;
}

export interface StreamResult<Item = unknown> {
  readonly [RESULT_BRAND]: 'stream';
  readonly items: Sequence<Item>;
}

export interface TextSettings {
  /** True if the text is already colored and escaped, and is written to a terminal unchanged. */
  styled?: boolean;
}

/** Creates a text result. `chunks` is written verbatim, so it must include any final newline. */
export function text(chunks: Chunks | TextProducer, settings: TextSettings = {}): TextResult {
  return { [RESULT_BRAND]: 'text', chunks, json: false, styled: settings.styled ?? false };
}

/** Like `text`, for one JSON document that the handler has already serialized. */
export function jsonText(chunks: Chunks, settings?: TextSettings): TextResult {
  return { ...text(chunks, settings), json: true };
}

/** Creates a result whose `items` are printed incrementally, as JSON Lines in program mode. */
export function stream<Item>(items: Sequence<Item>): StreamResult<Item> {
  return { [RESULT_BRAND]: 'stream', items };
}

export function isTextResult(result: unknown): result is TextResult {
  return (result as TextResult | null | undefined)?.[RESULT_BRAND] === 'text';
}

export function isStreamResult(result: unknown): result is StreamResult {
  return (result as StreamResult | null | undefined)?.[RESULT_BRAND] === 'stream';
}

interface SchemaIssue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

/** The part of Standard Schema (standardschema.dev) that the kit uses. */
export interface Schema<Output = unknown> {
  readonly '~standard': {
    readonly vendor: string;
    readonly validate: (value: unknown) => Awaitable<{ readonly issues?: readonly SchemaIssue[] }>;
    /** Standard JSON Schema. */
    readonly jsonSchema?: { output(options: { target: string }): Record<string, unknown> };
    readonly types?: { readonly output: Output } | undefined;
  };
}

/** A schema, or a function that loads it, so that a normal run loads no schema library. */
export type SchemaSource<Output = unknown> = Schema<Output> | (() => Promise<Schema<Output>>);

/** A value that serializes to the same JSON as a `T`. */
export type Printable<T> = unknown extends T
  ? unknown
  :
      | RawJson
      | PrintableCollection<T>
      | (T extends object ? { readonly [Key in keyof T]: Printable<T[Key]> } : T);

/** The `Set` that serializes to an array `T`, or the `Map` that serializes to a record `T`. */
type PrintableCollection<T> = T extends readonly (infer Item)[]
  ? ReadonlySet<Printable<Item>>
  : T extends object
    ? string extends keyof T
      ? ReadonlyMap<string, Printable<T[keyof T]>>
      : never
    : never;

export async function loadSchema(source: SchemaSource): Promise<Schema> {
  // In some libraries a schema is itself a function, so `typeof` cannot distinguish the two.
  return '~standard' in source ? source : source();
}
