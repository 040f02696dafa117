import * as v from 'valibot';
import { countSchema, editResultSchema } from '../shared/result-schemas.ts';

export const filesResultSchema = v.object({
  changed: v.boolean(),
  files: v.array(v.omit(editResultSchema, ['changed'])),
  total: countSchema,
  truncated: v.boolean(),
});
