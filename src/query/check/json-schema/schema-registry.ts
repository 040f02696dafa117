/** Indexes schema documents by their identifiers and anchors, and resolves references to them. */
import { dirname } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { resolvePath } from 'bifocal/kit';
import { parsePointer } from '../../../engine/cursor/parse-path.ts';
import type { DecodedObject, DecodedValue } from '../../../value/value.ts';
import { stringifyValue } from '../../../value/value-json.ts';
import { type Draft, findDraft, RECURSIVE_ANCHOR, SchemaError } from './schema-drafts.ts';

export interface SchemaDocument {
  root: DecodedValue;
  /** The file name, or the URI of a meta-schema. */
  name: string;
  /** True for the first file, whose name a `schemaPath` omits. */
  isEntry?: boolean;
  /** The `file:` URL, or the URI of a meta-schema. */
  url: string;
}

/** A document's root, or a subschema that has an identifier. */
export interface SchemaResource {
  uri: string;
  draft: Draft;
  document: SchemaDocument;
  anchors: Map<string, SchemaLocation>;
  dynamicAnchors: Map<string, SchemaLocation>;
}

export interface SchemaLocation {
  value: DecodedValue;
  resource: SchemaResource;
  /** The JSON Pointer from the document's root. */
  pointer: string;
}

/** Reads the document at `uri`, which a schema in `referrer` references. */
export type DocumentLoader = (uri: string, referrer: SchemaResource) => Promise<SchemaDocument>;

/** The keywords whose value is an object of named subschemas. */
const SCHEMA_MAP_KEYWORD =
  /^(?:\$defs|definitions|properties|patternProperties|dependencies|dependentSchemas)$/;
/** The keywords whose value is a subschema or an array of subschemas. */
const SUBSCHEMA_KEYWORD =
  /^(?:(?:all|any|one)Of|not|if|then|else|items|(?:prefix|additional|unevaluated)Items|contains|(?:additional|unevaluated)Properties|propertyNames|contentSchema)$/;
const INSTANCE_DATA_KEYWORD = /^(?:const|enum|default|examples?)$/;

function appendToPointer(pointer: string, token: string | number): string {
  return `${pointer}/${String(token).replaceAll('~', '~0').replaceAll('/', '~1')}`;
}

export function formatSchemaPath({ resource, pointer }: SchemaLocation): string {
  const { isEntry, name } = resource.document;
  return `${isEntry ? '' : name}#${pointer}`;
}

/** A `%` that starts no valid escape is literal. */
function decodeUri(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function splitFragment(reference: string): [address: string, fragment: string] {
  const index = `${reference}#`.indexOf('#');
  return [reference.slice(0, index), decodeUri(reference.slice(index + 1))];
}

/**
 * Resolves `address`, which has no fragment. Between files, `..` follows the kernel's rules instead
 * of the lexical ones of URLs. A base such as a URN has no relative form, so the file's URL is used.
 */
function resolveAddress(address: string, { uri, document }: SchemaResource): string | undefined {
  if (address === '') return uri;
  const base = URL.canParse(address, uri) ? uri : document.url;
  if (!URL.canParse(address, base)) return undefined;
  const { href } = new URL(address, base);
  if (!href.startsWith('file:///') || !address.includes('..') || URL.canParse(address)) return href;
  const directory = dirname(`${fileURLToPath(base)}_`);
  return pathToFileURL(resolvePath(directory, decodeUri(address))).href;
}

function createResource(uri: string, draft: Draft, document: SchemaDocument): SchemaResource {
  return { uri, draft, document, anchors: new Map(), dynamicAnchors: new Map() };
}

function setIfAbsent<Key, Value>(map: Map<Key, Value>, key: Key, value: Value): void {
  if (!map.has(key)) map.set(key, value);
}

export class SchemaRegistry {
  private readonly resourceRoots = new Map<string, SchemaLocation>();
  private readonly locations = new Map<DecodedObject, SchemaLocation>();

  constructor(private readonly loadDocument: DocumentLoader) {}

  /** Returns the root of `document`, which was requested as `uri`. */
  addDocument(document: SchemaDocument, uri: string, defaultDraft: Draft): SchemaLocation {
    const resource = createResource(uri, defaultDraft, document);
    const root = this.indexTree({ value: document.root, resource, pointer: '' });
    this.resourceRoots.set(uri, root);
    return root;
  }

  /** Returns the member or item `token` of `parent`, or undefined if there is none. */
  getChild(parent: SchemaLocation, token: string | number): SchemaLocation | undefined {
    const { value: container, resource } = parent;
    let value: DecodedValue | undefined;
    if (container instanceof Map) value = container.get(String(token));
    else if (Array.isArray(container) && /^\d+$/.test(String(token)))
      value = container[Number(token)];
    if (value === undefined) return undefined;
    const indexed = value instanceof Map ? this.locations.get(value) : undefined;
    return indexed ?? { value, resource, pointer: appendToPointer(parent.pointer, token) };
  }

  /** Returns the target of `reference`, and its decoded fragment. Loads its document if needed. */
  async resolveReference(
    reference: string,
    referrer: SchemaResource,
  ): Promise<[target: SchemaLocation, fragment: string]> {
    const [address, fragment] = splitFragment(reference);
    const uri = resolveAddress(address, referrer);
    if (uri === undefined) throw new SchemaError(`$ref ${reference} is not a valid URI reference`);
    const root =
      this.resourceRoots.get(uri) ??
      this.addDocument(await this.loadDocument(uri, referrer), uri, referrer.draft);
    const target = /^(?:\/|$)/.test(fragment)
      ? parsePointer(fragment).reduce<SchemaLocation | undefined>(
          (parent, { key }) => parent && this.getChild(parent, key?.text ?? ''),
          root,
        )
      : root.resource.anchors.get(fragment);
    if (!target) throw new SchemaError(`${root.resource.document.name} has no #${fragment}`);
    return [target, fragment];
  }

  /**
   * Unknown keywords are indexed too, because OpenAPI and similar documents keep schemas there.
   * They come last, so that their identifiers never replace those of known subschemas.
   */
  private indexTree(root: SchemaLocation): SchemaLocation {
    const knownSchemas = [root];
    const unknownValues: SchemaLocation[] = [];
    const enqueue = (queue: SchemaLocation[], parent: SchemaLocation, token: string): void => {
      const child = this.getChild(parent, token) as SchemaLocation;
      const { value } = child;
      const isList =
        Array.isArray(value) || (value instanceof Map && SCHEMA_MAP_KEYWORD.test(token));
      if (!isList) queue.push(child);
      else for (const key of value.keys()) queue.push(this.getChild(child, key) as SchemaLocation);
    };
    for (const queue of [knownSchemas, unknownValues]) {
      for (const candidate of queue) {
        if (!(candidate.value instanceof Map)) continue;
        const location = this.indexSchema(candidate.value, candidate, queue === knownSchemas);
        for (const [keyword, value] of candidate.value) {
          if (typeof value !== 'object' || INSTANCE_DATA_KEYWORD.test(keyword)) continue;
          const isKnown = SCHEMA_MAP_KEYWORD.test(keyword) || SUBSCHEMA_KEYWORD.test(keyword);
          enqueue(isKnown ? queue : unknownValues, location, keyword);
        }
      }
    }
    return (root.value instanceof Map && this.locations.get(root.value)) || root;
  }

  /** Registers the identifier and anchors of `schema`, and returns its final location. */
  private indexSchema(
    schema: DecodedObject,
    { resource: parent, pointer }: SchemaLocation,
    isKnownSchema: boolean,
  ): SchemaLocation {
    const isRoot = pointer === '';
    const metaSchemaUri = schema.get('$schema');
    const declaredDraft = findDraft(metaSchemaUri);
    if (metaSchemaUri !== undefined && !declaredDraft && isKnownSchema) {
      throw new SchemaError(
        `$schema is ${stringifyValue(metaSchemaUri)} in ${parent.document.name}, but only drafts 4, 6, 7, 2019-09 and 2020-12 are supported`,
      );
    }
    const draft = declaredDraft ?? parent.draft;
    const hasIgnoredSiblings = draft <= 7 && schema.has('$ref') && !isRoot;
    const id = hasIgnoredSiblings ? undefined : schema.get(draft === 4 ? 'id' : '$id');
    const [address, idFragment] = splitFragment(typeof id === 'string' ? id : '');
    const uri = isRoot || address ? resolveAddress(address, parent) : undefined;
    const resource =
      uri || isRoot ? createResource(uri ?? parent.uri, draft, parent.document) : parent;
    const location = { value: schema, resource, pointer };
    this.locations.set(schema, location);
    if (uri) setIfAbsent(this.resourceRoots, uri, location);

    const dynamicAnchor = draft === 2020 ? schema.get('$dynamicAnchor') : undefined;
    for (const name of [idFragment, schema.get('$anchor'), dynamicAnchor])
      if (name && typeof name === 'string') setIfAbsent(resource.anchors, name, location);
    if (dynamicAnchor && typeof dynamicAnchor === 'string')
      setIfAbsent(resource.dynamicAnchors, dynamicAnchor, location);
    if (draft === 2019 && resource !== parent && schema.get('$recursiveAnchor') === true)
      resource.dynamicAnchors.set(RECURSIVE_ANCHOR, location);
    return location;
  }
}
