import type { ByteSource } from '../engine/byte-source.ts';
import type { Cursor } from '../engine/cursor/cursor.ts';
import type { Path } from '../engine/cursor/path.ts';
import type { Tree } from '../engine/cursor/tree.ts';
import type { Indexer, ScanStatus } from '../engine/index/indexer.ts';
import type { PositionMap } from '../engine/index/positions.ts';
import type { IndexData } from '../engine/index/sparse-index.ts';
import type { OutputBuffer } from '../engine/printer/output-buffer.ts';
import type { SyntaxExtension } from '../engine/scanner/scanner-state.ts';
import type { Diagnostic } from '../errors.ts';
import { Fault, type MessageTemplate } from '../errors.ts';
import type { TaskContext } from '../task-context.ts';
import type { DecodedValue } from '../value/value.ts';
import type { TagTable } from './plist/tag-table.ts';
import type { EditValue } from './shared/editing/source-value.ts';
import type { WriteCounts } from './shared/writing/write-counts.ts';
import type { SyntaxOptions } from './syntax-options.ts';

/** The result of parsing a file in memory: its JSON text, and a map to source positions. */
export interface Transcript {
  /** One compact, valid RFC 8259 value, in UTF-8. */
  json: Uint8Array;
  /**
   * The index of `json`. If absent, `json` is scanned to build it.
   * @internal
   */
  index?: IndexData;
  /** @internal */
  positions: PositionMap;
  /** Diagnostics that `check` reports without failing. Offsets are into the source string. */
  warnings: readonly Diagnostic[];
  /** The first syntax that is read although the specification forbids it. `check` fails on it. */
  violation?: Diagnostic | undefined;
  /** True if the root is an implicit array of the file's documents. */
  isStream?: boolean;
}

/**
 * Parses decoded text without its byte-order mark. Throws a `Fault` with an offset into `source`.
 */
export type InMemoryParser = (source: string, options?: ParseOptions) => Transcript;

export interface ParseOptions extends SyntaxOptions {
  /** The file's name as the caller gave it, from which a format may infer its dialect. */
  file?: string;
}

/** Must be serializable: it is sent to worker threads, and is part of the index cache key. */
export interface ReadSettings extends SyntaxOptions {
  /** The number of bytes that `readNextBlock` reads. */
  blockSize: number;
  /** Whether an invalid record is skipped or kept as a placeholder. By default it is an error. */
  invalid?: 'skip' | 'keep';
  /** JSON only: looks for duplicate keys while indexing. */
  checksKeys?: boolean | undefined;
  /** The 1-based line number of a table's header. Preceding lines are skipped. */
  headerRow?: number;
  /** False for a table without a header, whose columns are named `column_1` and so on. */
  header?: boolean;
  /** The cell separator: one character, or `tab`. By default it is detected. */
  separator?: string;
  /** logfmt: the keys whose values are read as numbers. */
  numericKeys?: readonly string[];
  /** Binary formats: the file's size, and whether `maxSize` replaces the decompression limit. */
  inputSize?: number;
  hasExplicitLimit?: boolean;
  /** xlsx: set by its `FileTranscoder`. */
  sheetLayouts?: readonly SheetLayout[];
}

/** Relates a sheet to its JSON text, in which each line corresponds to a row. */
export interface SheetLayout {
  /** The line of the JSON text that holds row 1. */
  firstLine: number;
  /** The 1-based column of a record's first member. */
  firstColumn: number;
  columns: readonly string[];
  /** The row number of a detected header that has non-empty rows above it. */
  headerRowAfterTitle: number | undefined;
}

/** Reads a file incrementally. `tree` is usable at any time, and contains the data read so far. */
export interface DocumentReader {
  readonly tree: Tree;
  /** Maps offsets in the tree's JSON text to source positions. */
  readonly positions: PositionMap;
  /** Maps byte offsets in the file, as in a `Fault` or a warning, to source positions. */
  readonly sourcePositions: PositionMap;
  readonly warnings: readonly Diagnostic[];
  /** See `Transcript.violation`. Its offset is in bytes. */
  readonly violation?: Diagnostic | undefined;
  readonly scannedByteCount: number;
  /** Throws a `Fault` if the block is invalid. */
  readNextBlock(): ScanStatus;
  /** Set if the source is itself JSON text, so that worker threads can index it in chunks. */
  readonly indexer?: Indexer;
}

/**
 * Creates a reader for UTF-8 `text` of any size, in bounded memory. With `cachedIndex`, nothing is
 * scanned.
 */
export type BlockReaderFactory = (
  text: ByteSource,
  settings: ReadSettings,
  cachedIndex?: IndexData,
) => DocumentReader;

/**
 * Yields the text that `readBlocks` reads, for a file that can only be decoded sequentially. It adds
 * what that reader needs to `settings`.
 */
export type FileTranscoder = (
  bytes: ByteSource,
  settings: ReadSettings,
  context: TaskContext,
) => AsyncIterable<Uint8Array>;

type ReaderModule =
  { read: InMemoryParser } | { readBlocks: BlockReaderFactory; transcodeFile?: FileTranscoder };

export interface WriterDefinition {
  load(): Promise<WriterFactory>;
  /** True if the writer requires `columns`. Column inference also detects unsupported values. */
  isTable?: boolean;
  /** True if the writer may throw an `unwritable` fault after it has produced output. */
  canRejectValues?: boolean;
}

/** Defines how a format is detected, read, written and edited. Each part is loaded on demand. */
export interface Format {
  /** The value of the `kind` option, and of `format` in results. */
  name: string;
  /** In lower case, without the dot. */
  extensions: readonly string[];
  /** Matches a lower-case base name. A match takes precedence over any format's `extensions`. */
  fileNames?: Pick<RegExp, 'test'>;
  /** The JSON syntax extensions that `check` accepts in this format. */
  allowedSyntaxExtensions?: readonly SyntaxExtension[];
  /** True if the specification allows only UTF-8, so that `check` rejects other encodings. */
  requiresUtf8?: boolean;
  /** True if the format has no numbers or booleans. */
  hasOnlyStrings?: boolean;
  /** True if the file is not text, so that it is not decoded and has no excerpts. */
  isBinary?: boolean;
  loadReader(): Promise<ReaderModule>;
  writer?: WriterDefinition;
  loadEditRules?(): Promise<EditRules>;
}

/** A custom format, for `registerFormat`. */
export interface FormatDefinition {
  /** The value of `kind`, and of `format` in results. */
  name: string;
  /** Case-insensitive, with or without the dot. */
  extensions?: readonly string[];
  /** Case-insensitive base names, or a pattern that is matched against the lower-case base name. */
  fileNames?: readonly string[] | RegExp;
  read: InMemoryParser;
}

/** A table column: its header name, and the path of its value within a row. */
export interface Column {
  name: string;
  path: Path;
}

/** Must be serializable: it is sent to worker threads. */
export interface WriteSettings {
  /** The depth of the node that is the root of the output. */
  baseDepth: number;
  /** The number of spaces per indentation level. */
  indent: number;
  /** Only for XML: the root element's namespace declarations, as attribute name and text. */
  namespaces?: ReadonlyMap<string, string> | undefined;
  /** Only for a property list: the types of the strings that are dates or data. */
  tags?: TagTable | undefined;
  /** Only for table formats. */
  columns?: readonly Column[];
  /** Disables the formula guard: cells are written unchanged. */
  verbatim?: boolean;
}

/** The indexes of an object's members that are shadowed by a later member with the same key. */
export type ShadowedIndexes = ReadonlySet<number> | undefined;

/**
 * Whether to write the node's children next. For a node whose own text is unbounded, it is a
 * generator that yields the output buffer's content whenever that is full, and returns the flag.
 */
export type EnterResult = boolean | Generator<Buffer, boolean>;

/** Serializes the nodes that a `WriterTraversal` visits. Methods must restore the cursor. */
export interface Writer {
  /**
   * All mutable state, in serializable form. It is identical after each child of a container, so a
   * writer in a worker thread can start from a copy and write any range of later children.
   */
  state: unknown;
  /** If true, `enter` is called for every member, and is not given `shadowedIndexes`. */
  readonly handlesDuplicateKeys?: boolean;
  /** Set if the writer itself counts the values that it omits or alters. */
  readonly counts?: WriteCounts;
  /** Writes a complete node, or the text before its children. May throw an `unwritable` fault. */
  enter(cursor: Cursor, shadowedIndexes: ShadowedIndexes): EnterResult;
  /** Writes the text after the node's children. */
  leave?(cursor: Cursor): void;
  /** Writes the end of the document. */
  end?(): void;
}

export type WriterFactory = (output: OutputBuffer, settings: WriteSettings) => Writer;

/** The node that a writer could not serialize. */
export type UnwritableNode = { path: Path; nodeStartOffset: number };

/** Creates the error of a writer or editor for a value that its format cannot represent. */
export function createUnwritableFault(message: string, hint?: MessageTemplate): Fault {
  return new Fault({ kind: 'failed', code: 'unwritable', message, hint });
}

/** Whether `error` is from `createUnwritableFault`, and has not been given its file yet. */
export function isUnwritableFault(error: unknown): error is Fault {
  return error instanceof Fault && error.code === 'unwritable' && !error.init.facts;
}

/** Returns an unwritable fault with the cursor's node as its `details`, unless it has a node. */
export function attachErrorLocation(error: unknown, cursor: Cursor): unknown {
  if (!isUnwritableFault(error) || error.init.details) return error;
  const node: UnwritableNode = { path: cursor.getPath(), nodeStartOffset: cursor.nodeStartOffset };
  return error.withDetails({ details: node });
}

/**
 * Replaces the range from `start` to `end` with `text`. Offsets are in bytes, or in UTF-16 code
 * units for a format that is parsed in memory. Only deletions may overlap each other.
 */
export interface Splice {
  start: number;
  end: number;
  text: string;
}

/**
 * A child to insert before the original child at `index`, or last if `index` is the child count.
 * `key` is set for an object.
 */
export interface Addition<Content = DecodedValue> {
  index: number;
  key: string | undefined;
  value: Content;
}

/**
 * All changes to the list of one container's children. A move, also among siblings, is a removal
 * and an addition whose value is the removed node's `SourceValue`.
 */
export interface ChildChanges<Content = EditValue> {
  /** In ascending order. */
  removedIndexes: readonly number[];
  /** The subset of `removedIndexes` that is written elsewhere, together with its comments. */
  movedIndexes: ReadonlySet<number>;
  /** In output order, so `index` never decreases. */
  additions: ReadonlyArray<Addition<Content>>;
}

/** A range of siblings that is omitted from the text parsed to verify an edit. */
export interface Elision {
  splice: Splice;
  /** The children that `splice.text` parses to. */
  placeholders: Array<[key: string, value: DecodedValue]>;
}

/**
 * Computes the splices for edits of one text. The caller applies them, parses the result, and
 * rejects it unless it equals the expected tree. Methods throw an `unwritable` fault for a change that the
 * format cannot represent. `NodeHandle` is the editor's own reference to a node.
 */
export type FormatEditor<NodeHandle = unknown> = Editor<NodeHandle> | SourceTextEditor<NodeHandle>;

/** An editor that is given only decoded values, so a moved node is formatted as a new one. */
export interface Editor<NodeHandle = unknown> extends BaseEditor<NodeHandle> {
  replace(node: NodeHandle, value: DecodedValue): Splice[];
  insert(container: NodeHandle, addition: Addition): Splice[];
  /** `indexes` must be in ascending order. */
  remove(container: NodeHandle, indexes: readonly number[]): Splice[];
}

/** An editor that writes each `SourceValue` with its literal, comments and child order. */
export interface SourceTextEditor<NodeHandle = unknown> extends BaseEditor<NodeHandle> {
  replace(node: NodeHandle, value: EditValue): Splice[];
  /** Called at most once for each container, after the changes to its descendants. */
  editChildren(container: NodeHandle, changes: ChildChanges): Splice[];
}

interface BaseEditor<NodeHandle> {
  /** Returns the node at `indexPath`. The handle is valid until the next call. */
  getNode(indexPath: readonly number[]): NodeHandle;
  /**
   * Changes only the key of the member `node`, whose value the same edit may also change. If this
   * method is absent, the member is removed and inserted.
   */
  rename?(node: NodeHandle, key: string): Splice[];
  /**
   * True if a consumer reads the text of `node` as another value, by its type or by an expansion,
   * so that setting the current string rewrites the literal.
   */
  isAmbiguousLiteral?(node: NodeHandle): boolean;
  /** Called last. Returns the splices that depend on the whole set of changes. */
  finish?(): Splice[];
  /** Set if the splices change more than was requested, so that the edit needs approval. */
  readonly warning?: string | undefined;
  /** Set by a format with a formula guard: the number of cells that `coerceValue` has guarded. */
  readonly guardedCellCount?: number;
  /**
   * Converts `value` to the value that is stored, in a format with fewer types than JSON. It is
   * never applied to a `SourceValue`.
   */
  coerceValue?(value: DecodedValue): DecodedValue;
  /** Normalizes trees that the format cannot distinguish, such as `[x]` and `x` in XML. */
  canonicalize?(root: DecodedValue): DecodedValue;
  /**
   * For a format that is read in blocks: omits from verification the cursor's node and its siblings
   * through `lastIndex`, none of which a splice modifies. If it returns an elision, it may have
   * moved `cursor` to any of those siblings.
   */
  elideSiblings?(cursor: Cursor, lastIndex: number): Elision | undefined;
}

export interface EditSettings {
  /** Only for a property list: the types that the result must have. */
  tags?: TagTable | undefined;
  /** The file's encoding, unless it is UTF-8. */
  encoding?: string | undefined;
  /** Disables the formula guard: cells are written unchanged. */
  verbatim?: boolean | undefined;
}

export type EditorFactory = (reader: DocumentReader, settings: EditSettings) => FormatEditor;

/** The exports of a format's `edit.ts`. */
export interface EditRules {
  createEditor: EditorFactory;
  /** True for XML semantics: a single node equals a list of one, and a string equals `#text`. */
  hasElements?: boolean;
  /** True if the cursor's node equals a list of one, as a block of HCL does. */
  isRepeatable?(reader: DocumentReader, cursor: Cursor): boolean;
}

export function createInsertion(offset: number, text: string): Splice {
  return { start: offset, end: offset, text };
}

export function createDeletion(start: number, end: number): Splice {
  return { start, end, text: '' };
}

/** The formats that `convert` writes. Not in the registry, because every run loads this list. */
export const OUTPUT_FORMATS = [
  'json',
  'jsonl',
  'yaml',
  'toml',
  'csv',
  'tsv',
  'xml',
  'plist',
  'markdown',
  'hcl',
] as const;
export type OutputFormatName = (typeof OUTPUT_FORMATS)[number];

/** JSON and JSON Lines need no writer: the engine prints them. */
export type WriterName = Exclude<OutputFormatName, 'json' | 'jsonl'>;
