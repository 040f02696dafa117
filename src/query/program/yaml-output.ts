/** Writes each result as a YAML document, with the text and comments of its YAML source nodes. */
import type { Cursor } from '../../engine/cursor/cursor.ts';
import { ARRAY } from '../../engine/kernels/tape.ts';
import { OutputBuffer } from '../../engine/printer/output-buffer.ts';
import { Fault } from '../../errors.ts';
import type { InMemoryReader } from '../../formats/shared/in-memory-reader.ts';
import { LARGE_CONTAINER, WriterTraversal } from '../../formats/shared/writing/writer-traversal.ts';
import { formatYamlTree } from '../../formats/yaml/copy-nodes.ts';
import type { CopyTree, ForeignNode } from '../../formats/yaml/copy-tree.ts';
import { read as parseYaml } from '../../formats/yaml/parse.ts';
import { createWriter } from '../../formats/yaml/stringify.ts';
import type { YamlStream, YamlTranscript } from '../../formats/yaml/yaml-stream.ts';
import { unwrapValue } from '../../language/runtime/coercion.ts';
import { areEqual, compareText } from '../../value/compare-values.ts';
import { NodeReference } from '../../value/node-reference.ts';
import { getValueType, type Value } from '../../value/value.ts';
import { createValueCursor, parseJsonTree, stringifyValue } from '../../value/value-json.ts';
import { findInput } from './program-input.ts';
import type { OutputOptions } from './program-options.ts';
import type { ChunkSink, ProgramOutput } from './program-output.ts';

/** Deeper containers are written as JSON, because copying is recursive. */
const MAX_COPY_DEPTH = 200;
/** The directive or `---` with which a copied document starts, after any comments. */
const DOCUMENT_START = /^(?:[ \t]*(?:#.*)?\n)*(%|---(?!\S))/;

function findSourceNode(value: Value): ForeignNode | undefined {
  const input = value instanceof NodeReference ? findInput(value) : undefined;
  if (input?.source.format.name !== 'yaml') return undefined;
  const { yaml, positions } = (input.source.reader as InMemoryReader).transcript as YamlTranscript;
  const offset = input.withNodeCursor(value as NodeReference, (cursor) => cursor.nodeStartOffset);
  return yaml && { stream: yaml, node: positions.getNode(offset) };
}

/** Returns the stream of the first YAML source node in `value`. */
function findStream(value: Value, depth = 0): YamlStream | undefined {
  if (!(Array.isArray(value) || value instanceof Map)) return findSourceNode(value)?.stream;
  for (const child of depth < MAX_COPY_DEPTH ? value.values() : []) {
    const stream = findStream(child, depth + 1);
    if (stream) return stream;
  }
  return undefined;
}

function createCopyTree(value: Value, stream: YamlStream, depth = 0): CopyTree {
  const source = findSourceNode(value);
  if (source) return source.stream === stream ? source.node : source;
  if (getValueType(value) < ARRAY || depth >= MAX_COPY_DEPTH) return stringifyValue(value);
  const children = unwrapValue(value) as Value[] | Map<string, Value>;
  const convertChild = (child: Value): CopyTree => createCopyTree(child, stream, depth + 1);
  if (Array.isArray(children)) return children.map(convertChild);
  return new Map([...children].map(([key, member]) => [key, convertChild(member)]));
}

/** Whether `text` parses to `value`. It may not: a collection key is parsed as its source text. */
function parsesToValue(text: string, value: Value, { requestedVersion }: YamlStream): boolean {
  try {
    const json = Buffer.from(parseYaml(text, { yamlVersion: requestedVersion }).json).toString();
    return json === stringifyValue(value) || areEqual(parseJsonTree(json).createCursor(), value);
  } catch (error) {
    if (error instanceof Fault) return false;
    throw error;
  }
}

function sortKeys(value: Value): Value {
  if (getValueType(value) < ARRAY) return value;
  const children = unwrapValue(value) as Value[] | Map<string, Value>;
  if (Array.isArray(children)) return children.map(sortKeys);
  const keys = [...children.keys()].sort(compareText);
  return new Map(keys.map((key) => [key, sortKeys(children.get(key) as Value)]));
}

export class YamlOutput implements ProgramOutput {
  readonly copiedFormat = 'yaml';
  private readonly buffer = new OutputBuffer();
  private readonly indent: number;
  private previousType: number | undefined;
  /** Whether a `%YAML 1.1` directive has been written, which also applies to later documents. */
  private isYaml11 = false;

  constructor(
    private readonly options: OutputOptions,
    private readonly write: ChunkSink,
  ) {
    this.indent = Math.max(2, options.indent ?? 2);
  }

  emit(result: Value): void {
    const { buffer } = this;
    const value = this.options.sortKeys ? sortKeys(result) : result;
    const text = this.copySourceText(value);
    buffer.writeText(this.startDocument(text ?? ''));
    this.previousType = getValueType(value);
    if (text === undefined) {
      this.writePlain(value, buffer, this.write);
      buffer.writeText('\n');
    }
    if (buffer.isFull) this.flush();
  }

  /** Returns `text` with the markers that separate it from the previous document. */
  private startDocument(text: string): string {
    const [prefix = '', token] = DOCUMENT_START.exec(text) ?? [];
    const wasYaml11 = this.isYaml11;
    this.isYaml11 = token === '%' && /^%YAML[ \t]+1\.1/m.test(text);
    if (this.previousType === undefined) return text;
    const marker = token ? '' : '---\n';
    if (wasYaml11 && !this.isYaml11 && !(token === '%' && /^%YAML/m.test(text)))
      return `...\n%YAML 1.2\n${marker}${text}`;
    // Comments before the marker could be part of a preceding block scalar.
    const needsEnd = token === '%' || (prefix.includes('#') && this.previousType < ARRAY);
    return `${needsEnd ? '...\n' : ''}${marker}${text}`;
  }

  private copySourceText(value: Value): string | undefined {
    const stream = findStream(value);
    if (!stream) return undefined;
    const tree = createCopyTree(value, stream);
    for (const findsOriginals of [true, false]) {
      const options = {
        findsOriginals,
        expandsMerges: !!this.options.sortKeys,
        indent: this.indent,
      };
      const text = formatYamlTree(stream, tree, options)
        ?.replace(/\r\n?/g, '\n')
        .replace(/^\n+/, '');
      if (text && parsesToValue(text, value, stream)) return text;
    }
    return undefined;
  }

  flush(): void {
    if (this.buffer.length > 0) this.write(this.buffer.flush());
  }

  private writePlain(value: Value, buffer: OutputBuffer, write: ChunkSink): void {
    const writeNode = (cursor: Cursor): void => {
      const writer = createWriter(buffer, { baseDepth: cursor.depth, indent: this.indent });
      for (const chunk of new WriterTraversal(writer, buffer).writeSiblings(
        cursor,
        cursor.index + 1,
      ))
        if (chunk !== LARGE_CONTAINER) write(chunk);
    };
    if (value instanceof NodeReference && !value.isOnTape) value.withCursor(writeNode);
    else writeNode(createValueCursor(value));
  }
}
