export { quoteShellWord } from './argv/serialize-call.ts';
export { program } from './create-program.ts';
export { type Convention, filter, service } from './define/convention.ts';
export { command, group } from './define/define-command.ts';
export { bytes, choice, duration, flag, integer, string } from './define/define-field.ts';
export type {
  AgentGuide,
  ArgvSummary,
  Command,
  Context,
  DoctorCheckResult,
  Example,
  Field,
  Fields,
  Group,
  Inputs,
  InputsOf,
  OutputFormat,
  Program,
  ProgramSettings,
  ServerOptions,
} from './define/definition-types.ts';
export {
  type Chunks,
  jsonText,
  type Schema,
  type StreamResult,
  type SyncOutput,
  stream,
  type TextResult,
  text,
} from './define/handler-result.ts';
export type { ApprovalGate, Choice, Question } from './define/prompt-definitions.ts';
export type {
  CommandLine,
  Environment,
  ErrorObject,
  Mode,
  OperationRecord,
  OperationStore,
  ProgramDirectories,
  ProgressEvent,
  ResourceLifecycle,
  SpawnResult,
  SpawnSettings,
  Stdin,
  TextStyles,
  View,
  Warning,
} from './define/runtime-types.ts';
export {
  type Call,
  Failure,
  type FailureInit,
  type FailureKind,
  type InputValue,
  isFailure,
} from './failure.ts';
export type { Prompt } from './interact/needs-input.ts';
export type { Operation } from './operations/operation-state.ts';
export { compactJson, formatJsonDocument } from './present/format-json.ts';
export { isRawJson, RawJson } from './raw-json.ts';
export { resolvePath } from './resolve-path.ts';
export type { ErrorDocument } from './run/invocation.ts';
export { type InvokeResult, type InvokeSettings, invoke } from './run/invoke.ts';
