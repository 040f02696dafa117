import * as v from 'valibot';
import { entrySchema, metadataFields, pageFields } from '../shared/result-schemas.ts';

const sideSchema = v.nullable(
  v.object({
    ...entrySchema.entries,
    json: v.optional(v.string()),
    annotation: v.optional(v.string()),
  }),
);

const changeSchema = v.object({
  op: v.picklist(['add', 'remove', 'replace']),
  path: v.string(),
  before: sideSchema,
  after: sideSchema,
});

export const diffResultSchema = v.object({
  a: v.object(metadataFields),
  b: v.object(metadataFields),
  path: v.string(),
  equal: v.boolean(),
  changes: v.array(changeSchema),
  ...pageFields,
});
