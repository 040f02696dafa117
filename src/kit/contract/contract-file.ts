/**
 * The `schemaVersion` of contract files, which users store across releases. The schemas below cover
 * the fields that a comparison reads.
 */
import * as v from 'valibot';

export const CONTRACT_VERSION = 1;

const Schema = v.looseObject({});

const Input = v.object({
  name: v.string(),
  type: v.string(),
  spelling: v.string(),
  required: v.boolean(),
  many: v.boolean(),
  default: v.optional(v.unknown()),
  choices: v.optional(v.array(v.string())),
  short: v.optional(v.string()),
  env: v.optional(v.string()),
  ask: v.optional(v.string()),
  min: v.optional(v.number()),
  max: v.optional(v.number()),
});

const Command = v.object({
  positionals: v.array(Input),
  options: v.array(Input),
  forms: v.array(v.string()),
  detail: v.optional(v.array(v.string())),
  readOnly: v.boolean(),
  terminal: v.boolean(),
  errors: v.record(v.string(), v.number()),
  output: v.optional(Schema),
});

export const StoredContract = v.object({
  schemaVersion: v.literal(CONTRACT_VERSION),
  program: v.string(),
  version: v.string(),
  convention: v.object({ errors: v.string(), statuses: v.record(v.string(), v.number()) }),
  globalOptions: v.array(Input),
  schemas: v.record(v.string(), Schema),
  commands: v.record(v.string(), Command),
});

const BreakingChange = v.object({
  /** Null for a change that affects all commands. */
  command: v.nullable(v.string()),
  message: v.string(),
});

export const ContractComparison = v.object({ ok: v.boolean(), breaks: v.array(BreakingChange) });

export type StoredInput = v.InferOutput<typeof Input>;
export type StoredCommand = v.InferOutput<typeof Command>;
export type StoredContract = v.InferOutput<typeof StoredContract>;
export type BreakingChange = v.InferOutput<typeof BreakingChange>;
