/** Model-based testing: compares a random edit with the same edit of a JavaScript value. */
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import JSON5 from 'json5';
import { parse as parseToml } from 'smol-toml';
import { expect } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { formatPath, type Path } from '../../src/engine/cursor/path.ts';
import { stringifyNode } from '../../src/engine/printer/printer.ts';
import { SourceMap } from '../../src/formats/shared/transcript/source-map.ts';
import { resolveSingleNode } from '../../src/query/resolve-target.ts';
import type { Source } from '../../src/source/source.ts';
import { applyEdit, openText, parseText, type TestEditRequest } from './in-memory-edit.ts';

const TEXTS = [
  '',
  'plain',
  'two words',
  'no',
  '12',
  'a: b',
  '# x',
  'a #b',
  "it's",
  'say "hi"',
  'é😀',
  '- x',
  '{a}',
  'a,b',
  '<&>',
  'C:\\dir',
  '$HOME',
  'one\ntwo',
  'one\ntwo\n',
  ' edge ',
];
const keyArbitrary = fc.constantFrom('fresh', 'other-key', 'k2');
export const textArbitrary = fc.constantFrom(...TEXTS);
const lineArbitrary = textArbitrary.filter(
  (candidate) => !candidate.includes('\n') && candidate.trim() === candidate,
);

function createNestedArbitrary(leaf: fc.Arbitrary<unknown>): fc.Arbitrary<unknown> {
  const wrapInContainer = (inner: fc.Arbitrary<unknown>): fc.Arbitrary<unknown> =>
    fc.oneof(
      leaf,
      fc.array(inner, { maxLength: 2 }),
      fc.dictionary(keyArbitrary, inner, { maxKeys: 2, noNullPrototype: true }),
    );
  return fc.oneof(leaf, wrapInContainer(wrapInContainer(leaf)));
}

const scalarArbitrary = fc.oneof(textArbitrary, fc.integer({ min: -9, max: 999 }), fc.boolean());
export const jsonValueArbitrary = createNestedArbitrary(
  fc.oneof(scalarArbitrary, fc.constant(null)),
);
export const tomlValueArbitrary = createNestedArbitrary(scalarArbitrary);
const VALUE_ARBITRARIES: Record<string, fc.Arbitrary<unknown>> = {
  toml: tomlValueArbitrary,
  xml: textArbitrary,
  ini: lineArbitrary,
  env: textArbitrary,
  properties: textArbitrary,
};

interface RandomEdit {
  nodeIndex: number;
  op: 'set' | 'add' | 'delete';
  value: unknown;
}

export function sampleEdits(format: string, count: number, seed: number): RandomEdit[] {
  const op = fc.constantFrom('set' as const, 'add' as const, 'delete' as const);
  const nodeIndex = fc.noBias(fc.nat());
  return fc.sample(
    fc.record({ nodeIndex, op, value: VALUE_ARBITRARIES[format] ?? jsonValueArbitrary }),
    {
      numRuns: count,
      seed,
    },
  );
}

export function isContainer(value: unknown): value is Record<string, any> {
  return typeof value === 'object' && value !== null;
}

export function collectPaths(value: unknown, path: Path = [], paths: Path[] = []): Path[] {
  paths.push(path);
  if (!isContainer(value)) return paths;
  for (const name of Object.keys(value)) {
    collectPaths(value[name], [...path, Array.isArray(value) ? Number(name) : name], paths);
  }
  return paths;
}

/**
 * Applies the edit to `model.root` and returns the equivalent request, or undefined if no node is
 * eligible.
 */
export function applyToModel(
  model: { root: unknown },
  format: string,
  { nodeIndex, op, value }: RandomEdit,
): TestEditRequest | undefined {
  const getValueAtPath = (path: Path): any =>
    path.reduce((inner: any, step) => inner[step], model.root);
  const isFlat = format in VALUE_ARBITRARIES && format !== 'toml';
  const isEligible = (path: Path): boolean => {
    const target = getValueAtPath(path);
    if (op === 'delete') return path.length > (format === 'xml' ? 1 : 0);
    if (op === 'set') return path.length > 0 && !(isFlat && isContainer(target));
    return isContainer(target) && !(format === 'xml' && (path.length === 0 || '#text' in target));
  };
  const paths = collectPaths(model.root).filter(isEligible);
  if (paths.length === 0) return undefined;
  const path = paths[nodeIndex % paths.length];
  const [parent, step] = [getValueAtPath(path.slice(0, -1)), path[path.length - 1]];
  const request = { path: formatPath(path), value: JSON.stringify(value) };
  if (op === 'set') parent[step] = value;
  else if (op === 'delete')
    Array.isArray(parent) ? parent.splice(Number(step), 1) : delete parent[step];
  else if (Array.isArray(getValueAtPath(path))) getValueAtPath(path).push(value);
  else {
    getValueAtPath(path).added = value;
    return { ...request, path: formatPath([...path, 'added']), create: true };
  }
  return op === 'delete' ? { path: request.path } : { ...request, append: op === 'add' };
}

/** Normalizes what XML cannot represent: empty arrays, single-item arrays and text-only objects. */
function normalizeXmlValue(value: any): any {
  if (Array.isArray(value))
    return value.length === 1 ? normalizeXmlValue(value[0]) : value.map(normalizeXmlValue);
  if (!isContainer(value)) return value;
  const members = Object.entries(value).filter(([name, member]) =>
    Array.isArray(member) ? member.length : name !== '#text' || member,
  );
  if (members.every(([name]) => name === '#text')) return members[0]?.[1] ?? '';
  return Object.fromEntries(members.map(([name, member]) => [name, normalizeXmlValue(member)]));
}

/** Returns the text `before` without the lines of the node at `path`. */
async function getTextOutsideNode(
  source: Source,
  before: string,
  path: string | undefined,
): Promise<string> {
  const cursor = await resolveSingleNode(source, { path });
  const { positions } = source.reader;
  const toCodeUnitOffset = (offset: number): number =>
    Buffer.from(before).toString('utf8', 0, offset).length;
  let [start, end] = [before.length, 0];
  const baseDepth = cursor.depth;
  do {
    const span =
      positions instanceof SourceMap ? positions.getSpan(cursor.nodeStartOffset) : undefined;
    start = Math.min(
      start,
      span
        ? span.keyStart < 0
          ? span.valueStart
          : span.keyStart
        : toCodeUnitOffset(cursor.nodeStartOffset),
    );
    end = Math.max(end, span?.valueEnd ?? toCodeUnitOffset(cursor.end));
  } while (cursor.gotoNextNode(baseDepth));
  // The dash of a YAML sequence item may be on a preceding line.
  return `${before.slice(0, start).replace(/-\s+(?:[#!&].*\s+)*$/, '')}\n${before.slice(end).replace(/^.*/, '')}`;
}

/**
 * Parses `content` with a third-party parser. Returns undefined if `format` has none or parsing
 * fails.
 */
export function parseWithReference(format: string, content: string): unknown {
  try {
    if (format === 'toml') return JSON.parse(JSON.stringify(parseToml(content)));
    if (format === 'json') return JSON.parse(content);
    if (format === 'jsonc' || format === 'json5') return JSON5.parse(content);
    if (format !== 'yaml') return undefined;
    const documents = parseAllDocuments(content, { merge: true, logLevel: 'silent' });
    if (documents.some(({ errors }) => errors.length > 0)) return undefined;
    const values = JSON.parse(JSON.stringify(documents.map((document) => document.toJS())));
    return values.length === 1 ? values[0] : values;
  } catch {
    return undefined;
  }
}

export interface EditStats {
  attemptCount: number;
  rejections: string[];
}

/** An input file, and the values that all of its edits share. */
export interface EditFixture {
  source: Source;
  before: string;
  json: string;
  /** Whether the reference parser reads `before` as `json`, so that it can verify the output. */
  hasReferenceParser: boolean;
}

export async function createEditFixture(name: string, before: string): Promise<EditFixture> {
  const source = await openText(name, before);
  const json = stringifyNode(source.createCursor());
  const hasReferenceParser =
    before.length < 50_000 &&
    JSON.stringify(parseWithReference(source.format.name, before)) ===
      JSON.stringify(JSON.parse(json));
  return { source, before, json, hasReferenceParser };
}

export async function verifyRandomEdit(
  { source, before, json, hasReferenceParser }: EditFixture,
  edit: RandomEdit,
  stats: EditStats,
): Promise<void> {
  const format = source.format.name;
  const model = { root: JSON.parse(json) };
  const request = applyToModel(model, format, edit);
  if (!request) return;
  const description = `${source.file} ${JSON.stringify(request)} ${JSON.stringify(before.slice(0, 250))}`;
  stats.attemptCount++;
  const after = await applyEdit(source, request).catch((error) => {
    if (error.code !== 'refused') throw new Error(`${description}\n${error.stack}`);
    // The format cannot represent these edits, so their rejection is not counted.
    if (/only tables|requires a section/.test(error.message)) stats.attemptCount--;
    else stats.rejections.push(`${error.message} ${description}`);
  });
  if (after === undefined) return;
  // The model does not propagate an edit to the aliases of a node.
  if (format === 'yaml' && /(?:^|[\s[,])\*\S/.test(before) && /(?:^|[\s[,])&[^\s>]/.test(before))
    return;
  const tree = await parseText(source.file, after);
  const isSingleDocumentStream =
    format === 'yaml' && /^(?:---|\.\.\.)/m.test(before) && model.root?.length === 1;
  if (format === 'xml')
    expect(normalizeXmlValue(tree), description).toEqual(normalizeXmlValue(model.root));
  // `toContainEqual` is slow on a large tree, so it runs only if the stricter comparison fails.
  else if (!isDeepStrictEqual(tree, model.root))
    expect([model.root, ...(isSingleDocumentStream ? model.root : [])], description).toContainEqual(
      tree,
    );
  if (hasReferenceParser) {
    expect(parseWithReference(format, after), `${description}\n${after}`).toEqual(
      JSON.parse(JSON.stringify(tree)),
    );
  }
  if (before.length > 50_000) return;
  const unchangedText =
    edit.op === 'add' ? before : await getTextOutsideNode(source, before, request.path);
  for (const comment of unchangedText.match(/(?<=^|\s)(?:#|\/\/|\/\*|<!--|;) [\w ]*\w/gm) ?? []) {
    expect(after, description).toContain(comment);
  }
}
