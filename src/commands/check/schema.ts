import * as v from 'valibot';
import {
  countSchema,
  fileErrorSchema,
  metadataFields,
  pageFields,
} from '../shared/result-schemas.ts';

const diagnosticFields = { line: countSchema, col: countSchema, message: v.string() };
const violationSchema = v.object({
  path: v.string(),
  ...diagnosticFields,
  keyword: v.string(),
  schemaPath: v.string(),
});

const fileReportSchema = v.object({
  ...metadataFields,
  format: v.nullable(v.string()),
  ok: v.boolean(),
  error: v.nullable(fileErrorSchema),
  warnings: v.array(v.object({ code: v.string(), ...diagnosticFields })),
  violations: v.optional(v.array(violationSchema)),
  totalViolations: v.optional(countSchema),
});

export const checkResultSchema = v.object({
  ok: v.boolean(),
  checked: countSchema,
  failed: countSchema,
  files: v.array(fileReportSchema),
  ...pageFields,
});
