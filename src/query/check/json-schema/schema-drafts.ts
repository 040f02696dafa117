/** The supported drafts of JSON Schema, and the keywords that differ between them. */

/** Later drafts are greater. */
export type Draft = 4 | 6 | 7 | 2019 | 2020;

export const DEFAULT_DRAFT: Draft = 2020;

/** The key of `$recursiveAnchor` among the dynamic anchors. No `$dynamicAnchor` can be empty. */
export const RECURSIVE_ANCHOR = '';

const DRAFT_PATTERNS: ReadonlyArray<readonly [RegExp, Draft]> = [
  [/draft-04/, 4],
  [/draft-06/, 6],
  [/draft-07/, 7],
  [/2019-09/, 2019],
  // The unversioned URI denotes the latest draft.
  [/2020-12|^https?:\/\/json-schema\.org\/schema#?$/, 2020],
];

/** The first and last drafts that define each keyword. Other keywords apply to all drafts. */
const KEYWORD_DRAFTS = new Map<string, readonly [first: Draft, last: Draft]>([
  ['$dynamicRef', [2020, 2020]],
  ['$recursiveRef', [2019, 2019]],
  ['additionalItems', [4, 2019]],
  ['const', [6, 2020]],
  ['contains', [6, 2020]],
  ['dependentRequired', [2019, 2020]],
  ['dependentSchemas', [2019, 2020]],
  ['if', [6, 2020]],
  ['maxContains', [2019, 2020]],
  ['minContains', [2019, 2020]],
  ['prefixItems', [2020, 2020]],
  ['propertyNames', [6, 2020]],
  ['unevaluatedItems', [2019, 2020]],
  ['unevaluatedProperties', [2019, 2020]],
]);

/** A defect of a schema, as opposed to a failure to read its file. */
export class SchemaError extends Error {}

/** Returns the draft that the value of `$schema` names, or undefined if it is unsupported. */
export function findDraft(metaSchemaUri: unknown): Draft | undefined {
  if (typeof metaSchemaUri !== 'string') return undefined;
  return DRAFT_PATTERNS.find(([pattern]) => pattern.test(metaSchemaUri))?.[1];
}

export function isKeywordInDraft(keyword: string, draft: Draft): boolean {
  const [first, last] = KEYWORD_DRAFTS.get(keyword) ?? [draft, draft];
  return first <= draft && draft <= last;
}
