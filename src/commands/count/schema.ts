import * as v from 'valibot';
import { countSchema, metadataFields, pageFields } from '../shared/result-schemas.ts';

const groupSchema = v.object({
  value: v.unknown(),
  count: countSchema,
  truncated: v.optional(v.boolean()),
});

export const countResultSchema = v.object({
  ...metadataFields,
  path: v.string(),
  count: countSchema,
  unit: v.picklist(['keys', 'items', 'records', 'matches']),
  groups: v.optional(v.array(groupSchema)),
  ...v.partial(v.object(pageFields)).entries,
});
