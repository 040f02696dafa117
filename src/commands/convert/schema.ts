import * as v from 'valibot';
import { countSchema, metadataFields } from '../shared/result-schemas.ts';

export const convertResultSchema = v.object({
  ...metadataFields,
  path: v.string(),
  to: v.string(),
  output: v.string(),
  bytes: countSchema,
  replaced: v.boolean(),
  rows: v.optional(countSchema),
  columns: v.optional(countSchema),
});
