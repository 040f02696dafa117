export { Failure, RawJson } from 'bifocal/kit';
export type {
  EditFilesPlan,
  EditFilesResult,
  EditPlan,
  EditResult as EditReceipt,
} from './edit/edit-result.ts';
export { type CustomErrorCodes, type ErrorCode, type ErrorKind, Fault } from './errors.ts';
export type { FormatDefinition, InMemoryParser, Transcript } from './formats/format.ts';
export { type CustomFormats, type FormatName, registerFormat } from './formats/registry.ts';
export { linesOf } from './formats/shared/transcript/string-scanning.ts';
export { type Node, TranscriptBuilder } from './formats/shared/transcript/transcript-builder.ts';
export type { Document, SaveOptions } from './library/document.ts';
export { type Openable, open } from './library/document.ts';
export type { Change, PatchOperation } from './library/edit-change.ts';
export {
  type ApplyOptions,
  apply,
  type EditProgramOptions,
  edit,
} from './library/edit-functions.ts';
export { check, find, query } from './library/file-functions.ts';
export { isFailure, type LibraryFailure } from './library/library-error.ts';
export type { QueryFilesOptions, QueryOptions, QueryResults } from './library/query-results.ts';
export type { CheckOptions, CheckResult } from './query/check/check.ts';
export type { ConvertOptions } from './query/convert/convert-types.ts';
export type { CountOptions, CountResult } from './query/count/count.ts';
export type { Diff, DiffOptions } from './query/diff/diff-query.ts';
export type { Entry, Scalar } from './query/entry.ts';
export type { FindInFilesResult, FindOptions, FindResult } from './query/find/find.ts';
export type { GetOptions } from './query/get.ts';
export type { OutlineOptions, OutlineResult } from './query/outline.ts';
export type { Target } from './query/resolve-target.ts';
export type { ShapeOptions, ShapeResult, ShapeTextOptions } from './query/shape/shape.ts';
export type { WhereOptions, WhereResult } from './query/where.ts';
export type { OpenOptions } from './source/read-options.ts';
