/** Converts nodes to their own format by copying their source text. */

import { OBJECT } from '../../engine/kernels/tape.ts';
import {
  createUnwritableFault,
  type WriterName,
  type WriteSettings,
} from '../../formats/format.ts';
import type { SourceNode } from '../../formats/shared/editing/source-node.ts';
import type { EditObject } from '../../formats/shared/editing/source-value.ts';
import type { InMemoryReader } from '../../formats/shared/in-memory-reader.ts';
import type { SourceMap } from '../../formats/shared/transcript/source-map.ts';
import type { ElementCopier, SelectedNode } from '../../formats/xml/copy-elements.ts';
import type { XmlTranscript } from '../../formats/xml/element-annotations.ts';
import type { Source } from '../../source/source.ts';
import { forEachMatch, type Selection } from '../selection.ts';
import type { Conversion } from './convert-types.ts';

const MIN_CHUNK_LENGTH = 64 * 1024;

type ChunkGenerator = Conversion['generateChunks'];
/** Returns a function that yields the output text, or undefined if `selection` has no source text. */
type TextCopier = (
  source: Source,
  selection: Selection,
  indent: number,
) => Promise<(() => Iterable<string>) | undefined>;

async function createElementCopier(source: Source, indent: number): Promise<ElementCopier> {
  const { ElementCopier } = await import('../../formats/xml/copy-elements.ts');
  const transcript = (source.reader as InMemoryReader).transcript as XmlTranscript;
  return new ElementCopier(transcript, ' '.repeat(indent));
}

/**
 * Returns the prefix declarations that are in scope at the converted nodes of an XML `source`, for
 * a `selection` that cannot be copied. Throws if they bind one prefix to two namespaces.
 */
export async function collectNamespaces(
  source: Source,
  selection: Selection,
): Promise<Map<string, string>> {
  const copier = await createElementCopier(source, 0);
  const { forEachConvertedNode } = await import('./converted-nodes.ts');
  const namespaces = new Map<string, string>();
  const getUri = (declaration: string): string =>
    declaration.slice(declaration.search(/["']/) + 1, -1);
  await forEachConvertedNode(source, selection, (cursor) => {
    for (const [name, text] of copier.getInheritedNamespaces(cursor)) {
      if (name === 'xmlns') continue;
      if (getUri(namespaces.get(name) ?? text) !== getUri(text)) {
        throw createUnwritableFault(
          `${source.file}: The selected nodes have different values of ${name}, so one root element cannot declare it.`,
          'Select whole elements, which keep their own declarations.',
        );
      }
      namespaces.set(name, text);
    }
  });
  return namespaces;
}

const prepareXmlCopy: TextCopier = async (source, selection, indent) => {
  if (selection.plan.projection) return undefined;
  const copier = await createElementCopier(source, indent);
  if (selection.isSingle) return copier.prepareDocument(selection.cursor);
  const nodes: SelectedNode[] = [];
  let hasOnlyElements = true;
  await forEachMatch(source, selection, (cursor) => {
    const node = copier.selectNode(cursor);
    if (node) nodes.push(node);
    hasOnlyElements = node !== undefined;
    return hasOnlyElements;
  });
  return hasOnlyElements ? () => copier.writeSelection(nodes) : undefined;
};

const prepareTomlCopy: TextCopier = async (source, { isSingle, cursor, plan }) => {
  if (!isSingle || (cursor.type !== OBJECT && !plan.projection)) return undefined;
  const { source: text, positions } = source.reader as InMemoryReader;
  if (cursor.depth === 0 && !plan.projection)
    return () => [text, text === '' || text.endsWith('\n') ? '' : '\n'];
  const { TableCopier } = await import('../../formats/toml/copy-table.ts');
  const { SourceNode } = await import('../../formats/shared/editing/source-node.ts');
  const root = new SourceNode(source.createCursor(), positions as SourceMap);
  const copier = new TableCopier(text, root);
  const getCurrentNode = (): SourceNode =>
    cursor.getIndexPath().reduce((node, index) => node.getChild(index), root);
  if (!plan.projection) {
    const table = getCurrentNode();
    return () => copier.copyTable(table);
  }
  const { gotoProjectedNode } = await import('./converted-nodes.ts');
  const { depth } = cursor;
  const members: Array<[string, SourceNode]> = [];
  for (const { name, value } of plan.projection.fields) {
    if (gotoProjectedNode(cursor, value)) members.push([name, getCurrentNode()]);
    cursor.gotoDepth(depth);
  }
  if (members.length < plan.projection.fields.length) return undefined;
  return () => copier.copyMembers(members);
};

const prepareHclCopy: TextCopier = async (source, { isSingle, cursor, plan }) => {
  if (!isSingle || (cursor.type !== OBJECT && !plan.projection)) return undefined;
  const reader = source.reader as InMemoryReader;
  if (cursor.depth === 0 && !plan.projection)
    return () => [reader.source, /[^\n]$/.test(reader.source.slice(-1)) ? '\n' : ''];
  const { copyBody } = await import('../../formats/hcl/copy-body.ts');
  const { SourceValue } = await import('../../formats/shared/editing/source-value.ts');
  const { gotoProjectedNode } = await import('./converted-nodes.ts');
  const { depth } = cursor;
  const members: EditObject = new Map();
  for (const { name, value } of plan.projection?.fields ?? []) {
    const isFound = gotoProjectedNode(cursor, value);
    if (isFound) members.set(name, new SourceValue(cursor, false));
    cursor.gotoDepth(depth);
    if (!isFound) return undefined;
  }
  const text = copyBody(reader, plan.projection ? members : new SourceValue(cursor, false));
  return text === undefined ? undefined : () => [text];
};

const prepareYamlSourceCopy: TextCopier = async (source, selection) =>
  (await import('./yaml-conversion.ts')).prepareYamlCopy(source, selection);

const preparePlistCopy: TextCopier = async ({ reader }, { isSingle, cursor, plan }) => {
  if (!isSingle || plan.projection) return undefined;
  const { copyDocument } = await import('../../formats/plist/copy-source.ts');
  const span = (reader.positions as SourceMap).getSpan(cursor.nodeStartOffset);
  const text = copyDocument((reader as InMemoryReader).source, cursor.depth > 0 ? span : undefined);
  return () => [text];
};

const TEXT_COPIERS: Readonly<Record<string, TextCopier | undefined>> = {
  xml: prepareXmlCopy,
  plist: preparePlistCopy,
  toml: prepareTomlCopy,
  hcl: prepareHclCopy,
  yaml: prepareYamlSourceCopy,
};

/** Joins `parts` into UTF-8 chunks with LF line ends, without leading blank lines. */
function* encodeParts(parts: Iterable<string>): Generator<Uint8Array> {
  const encodeChunk = (text: string): Buffer => Buffer.from(text.replace(/\r\n?/g, '\n'));
  let text = '';
  let isAtStart = true;
  for (const part of parts) {
    text += isAtStart ? part.replace(/^\n+/, '') : part;
    isAtStart &&= text === '';
    if (text.length < MIN_CHUNK_LENGTH) continue;
    yield encodeChunk(text);
    text = '';
  }
  yield encodeChunk(text);
}

async function* yieldBetweenChunks(
  source: Source,
  chunks: Iterable<Uint8Array>,
): AsyncGenerator<Uint8Array> {
  let byteCount = 0;
  for (const chunk of chunks) {
    byteCount += chunk.length;
    yield chunk;
    await source.context.yieldIfDue('Writing', byteCount);
  }
}

/** Returns undefined if the format `to` has no copier, or `selection` has no source text. */
export async function prepareDocumentCopy(
  source: Source,
  selection: Selection,
  to: WriterName,
  indent: number,
): Promise<ChunkGenerator | undefined> {
  const generateParts = await TEXT_COPIERS[to]?.(source, selection, indent);
  // The line ends of an HCL heredoc are part of its value.
  if (generateParts && to === 'hcl')
    return () =>
      yieldBetweenChunks(
        source,
        Array.from(generateParts(), (part) => Buffer.from(part)),
      );
  return generateParts && (() => yieldBetweenChunks(source, encodeParts(generateParts())));
}

/** `source` must be CSV or TSV, and `columns` all of its columns. */
export async function prepareTableCopy(
  source: Source,
  columns: NonNullable<WriteSettings['columns']>,
): Promise<ChunkGenerator> {
  const { copyRows } = await import('../../formats/csv/copy-rows.ts');
  const names = columns.map(({ name }) => name);
  const separator = source.format.name === 'tsv' ? '\t' : ',';
  return () => yieldBetweenChunks(source, copyRows(source.reader, names, separator));
}
