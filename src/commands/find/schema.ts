import * as v from 'valibot';
import {
  countSchema,
  entrySchema,
  fileErrorSchema,
  metadataFields,
  pageFields,
} from '../shared/result-schemas.ts';

/** One file has `file` and `format`. Several have `searched`, `unread`, `complete` and `errors`. */
export const findResultSchema = v.object({
  ...v.partial(v.object(metadataFields)).entries,
  path: v.string(),
  pattern: v.string(),
  searched: v.optional(countSchema),
  unread: v.optional(countSchema),
  complete: v.optional(v.boolean()),
  errors: v.optional(v.array(fileErrorSchema)),
  skippedIn: v.optional(
    v.array(v.object({ file: v.string(), count: countSchema, lines: v.array(countSchema) })),
  ),
  matches: v.array(
    v.object({
      file: v.optional(v.string()),
      ...entrySchema.entries,
      excerpt: v.optional(v.string()),
    }),
  ),
  ...pageFields,
});
