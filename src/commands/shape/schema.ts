import * as v from 'valibot';
import { KINDS } from '../../engine/cursor/node-kind.ts';
import { countSchema, metadataFields, pageFields, scalarSchema } from '../shared/result-schemas.ts';

const fieldSchema = v.object({
  path: v.string(),
  count: countSchema,
  kinds: v.object(v.entriesFromList(KINDS, v.optional(countSchema))),
  examples: v.array(scalarSchema),
  columnType: v.optional(v.literal('number')),
  min: v.optional(scalarSchema),
  max: v.optional(scalarSchema),
  keys: v.optional(v.array(v.string())),
  truncated: v.optional(v.boolean()),
});

export const shapeResultSchema = v.object({
  ...metadataFields,
  path: v.string(),
  fields: v.array(fieldSchema),
  ...pageFields,
});
