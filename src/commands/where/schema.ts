import * as v from 'valibot';
import { entrySchema, metadataFields, outlineSchema } from '../shared/result-schemas.ts';

/** One entry for a path, and a listing for a selector. */
export const whereResultSchema = v.union([
  v.object({ ...metadataFields, ...entrySchema.entries }),
  outlineSchema,
]);
