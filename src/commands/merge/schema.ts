import * as v from 'valibot';
import { CONFLICT_REASONS } from '../../edit/merge/merge-values.ts';

export const mergeResultSchema = v.object({
  file: v.string(),
  format: v.nullable(v.string()),
  clean: v.boolean(),
  conflicts: v.array(v.object({ path: v.string(), reason: v.picklist(CONFLICT_REASONS) })),
  total: v.number(),
  truncated: v.boolean(),
});
