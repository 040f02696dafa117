/** Loads a JSON Schema and the local files that it references. Makes no network request. */

import { basename, dirname, posix } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { resolvePath } from 'bifocal/kit';
import { Fault } from '../../errors.ts';
import { assertHeapAvailable } from '../../formats/shared/transcript/resource-limits.ts';
import type { WalkOptions } from '../../io/directory-walk.ts';
import { openSource } from '../../source/open.ts';
import { decodeValue, parseJsonTree } from '../../value/value-json.ts';
import { estimateCompactSize } from '../entry.ts';
import { SchemaCompiler } from './json-schema/schema-compiler.ts';
import { DEFAULT_DRAFT, SchemaError } from './json-schema/schema-drafts.ts';
import type { SchemaNode } from './json-schema/schema-evaluation.ts';
import {
  type SchemaDocument,
  SchemaRegistry,
  type SchemaResource,
} from './json-schema/schema-registry.ts';

type FileAccessOptions = Pick<WalkOptions, 'cwd' | 'canRead'>;

export interface CompiledSchema {
  root: SchemaNode;
  /** True if the schema describes an array, and so a whole record file instead of each record. */
  isForArrays: boolean;
  /** The schema of one item. Defined only if `items` is the sole constraint on an array. */
  itemSchema: SchemaNode | undefined;
}

const MAX_SCHEMA_BYTES = 64 * 1024 * 1024;
/** An estimate for the decoded and indexed schema. */
const HEAP_BYTES_PER_SCHEMA_BYTE = 20;
const MAX_REASON_LENGTH = 500;
const NON_ASSERTION_KEYWORD =
  /^(?:\$(?:schema|id|comment|defs)|id|definitions|title|description|examples)$/;
const ARRAY_KEYWORDS = ['items', 'prefixItems', 'contains', 'minItems', 'maxItems', 'uniqueItems'];

async function readDocument(
  file: string,
  { cwd, canRead }: FileAccessOptions,
): Promise<SchemaDocument> {
  const path = resolvePath(cwd, file);
  if (canRead?.(path) === false)
    throw new SchemaError(`${file} is outside the allowed directories`);
  const source = await openSource(file, { cwd, maxSize: MAX_SCHEMA_BYTES });
  const root = await source
    .withChangeDetection(() => {
      const cursor = source.createCursor();
      const heapBytes = estimateCompactSize(cursor) * HEAP_BYTES_PER_SCHEMA_BYTE;
      assertHeapAvailable(heapBytes, 0, 'The schema');
      return decodeValue(cursor);
    })
    .finally(() => source.close());
  return { root, name: basename(path), url: pathToFileURL(path).href };
}

async function readMetaSchema(url: string): Promise<SchemaDocument | undefined> {
  if (!/^https?:\/\/json-schema\.org\//.test(url)) return undefined;
  const json = (await import('./json-schema/meta-schemas.ts')).findMetaSchema(url);
  if (json === undefined) return undefined;
  return { root: decodeValue(parseJsonTree(json).createCursor()), name: url, url };
}

/**
 * Maps the `$ref` target `uri` to a local path. A relative `$ref` resolves against `$id`, so a URL
 * on the host of one of `bases` maps to the same relative path from that resource's file.
 */
function resolveRefPath(uri: string, bases: readonly SchemaResource[]): string {
  const { protocol, host, pathname } = new URL(uri);
  const isLocalBase = ({ uri: baseUri, document }: SchemaResource): boolean =>
    new URL(baseUri).host === host && document.url.startsWith('file:');
  const base = /^https?:$/.test(protocol) ? bases.find(isLocalBase) : undefined;
  if (!base && (protocol !== 'file:' || host !== ''))
    throw new SchemaError(`$ref ${uri} is remote, and nothing is fetched; reference a local copy`);
  try {
    if (!base) return fileURLToPath(uri);
    const relativePath = posix.relative(posix.dirname(`${new URL(base.uri).pathname}_`), pathname);
    return resolvePath(dirname(fileURLToPath(base.document.url)), decodeURIComponent(relativePath));
  } catch (error) {
    throw new SchemaError(`$ref ${uri} is not a file path: ${(error as Error).message}`);
  }
}

function isArraySchema(node: SchemaNode, visited = new Set<SchemaNode>()): boolean {
  const { value } = node.location;
  if (!(value instanceof Map) || visited.has(node)) return false;
  visited.add(node);
  const type = value.get('type');
  if (type !== undefined) return Array.isArray(type) ? type.includes('array') : type === 'array';
  return (
    ARRAY_KEYWORDS.some((keyword) => value.has(keyword)) ||
    node.branches.some((branch) => isArraySchema(branch, visited))
  );
}

function hasOnlyItemConstraints({ location: { value }, dynamicAnchors }: SchemaNode): boolean {
  if (!(value instanceof Map) || dynamicAnchors || !(value.get('items') instanceof Map))
    return false;
  return [...value].every(
    ([keyword, argument]) =>
      keyword === 'items' ||
      (keyword === 'type' ? argument === 'array' : NON_ASSERTION_KEYWORD.test(keyword)),
  );
}

async function compileSchema(
  file: string,
  fragment: string,
  accessOptions: FileAccessOptions,
): Promise<CompiledSchema> {
  const registry = new SchemaRegistry(
    async (uri, referrer): Promise<SchemaDocument> =>
      (await readMetaSchema(uri)) ??
      readDocument(resolveRefPath(uri, [rootResource, referrer]), accessOptions),
  );
  const document = { ...(await readDocument(file, accessOptions)), isEntry: true };
  const rootResource = registry.addDocument(document, document.url, DEFAULT_DRAFT).resource;
  const [location] = await registry.resolveReference(`#${fragment}`, rootResource);
  const compiler = new SchemaCompiler(registry);
  const root = await compiler.compile(location);
  return {
    root,
    isForArrays: isArraySchema(root),
    itemSchema: hasOnlyItemConstraints(root)
      ? compiler.getSubschema(location, ['items'])
      : undefined,
  };
}

/**
 * Compiles `name`: a file in any format, with an optional JSON Pointer (`api.yaml#/$defs/order`).
 */
export async function loadSchema(
  name: string,
  accessOptions: FileAccessOptions = {},
): Promise<CompiledSchema> {
  const [file, fragment = ''] = name.split(/#(?=\/)/);
  try {
    if (/^https?:\/\//.test(file))
      throw new SchemaError('the URL is remote, and nothing is fetched; pass a local file path');
    return await compileSchema(file, fragment, accessOptions);
  } catch (error) {
    // The correction of a read error would change the options of the checked files, not of the schema.
    if (error instanceof Fault) throw error.withDetails({ correction: undefined });
    if (!(error instanceof SchemaError)) throw error;
    const message = `Cannot load schema ${name}: ${error.message.slice(0, MAX_REASON_LENGTH)}.`;
    throw new Fault({ kind: 'usage', code: 'bad_schema', message, facts: { schema: name } });
  }
}
