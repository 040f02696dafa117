import * as v from 'valibot';
import { KINDS } from '../../engine/cursor/node-kind.ts';

/** The fields that result schemas share. Loaded only to describe a command, never to run one. */

export const countSchema = v.pipe(v.number(), v.integer(), v.minValue(0));

export const scalarSchema = v.union([v.string(), v.number(), v.boolean(), v.null()]);

export const metadataFields = {
  file: v.string(),
  format: v.string(),
  skipped: v.optional(v.object({ count: countSchema, lines: v.array(countSchema) })),
};

export const entrySchema = v.object({
  path: v.string(),
  kind: v.picklist(KINDS),
  line: countSchema,
  col: countSchema,
  length: v.optional(countSchema),
  bytes: v.optional(countSchema),
  value: v.optional(scalarSchema),
  truncated: v.optional(v.boolean()),
  tag: v.optional(v.string()),
  shadowed: v.optional(v.boolean()),
});

export const pageFields = {
  total: countSchema,
  limit: countSchema,
  truncated: v.boolean(),
  next: v.optional(v.string()),
  nextArgv: v.optional(v.array(v.string())),
};

export const outlineSchema = v.object({
  ...metadataFields,
  path: v.string(),
  entries: v.array(entrySchema),
  ...pageFields,
});

/** An error listed in a result. It has the same additional fields as an error that ends a run. */
export const fileErrorSchema = v.looseObject({
  kind: v.string(),
  code: v.string(),
  message: v.string(),
});

const editSchema = v.object({
  path: v.string(),
  line: countSchema,
  before: v.optional(v.unknown()),
  after: v.optional(v.unknown()),
  truncated: v.optional(v.boolean()),
});

export const editResultSchema = v.object({
  ...metadataFields,
  changed: v.boolean(),
  edits: v.array(editSchema),
  total: countSchema,
  truncated: v.boolean(),
  alsoChanged: v.optional(v.array(v.string())),
});
