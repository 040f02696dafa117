import * as v from 'valibot';
import { ContractComparison, StoredContract } from './contract/contract-file.ts';
import { filter } from './define/convention.ts';

const Argv = v.array(v.string());

const Warnings = v.array(v.looseObject({ code: v.string(), message: v.string() }));

const Prompt = v.object({
  type: v.picklist(['list', 'checkbox', 'input', 'password', 'confirm']),
  name: v.string(),
  message: v.string(),
  default: v.optional(v.unknown()),
  choices: v.optional(
    v.array(
      v.object({
        name: v.string(),
        value: v.union([v.string(), v.boolean()]),
        command: v.string(),
        argv: Argv,
      }),
    ),
  ),
  flag: v.nullable(v.string()),
  valuePrefix: v.optional(v.string()),
  env: v.optional(v.string()),
});

export const ErrorDocument = v.object({
  error: v.looseObject({
    kind: v.picklist(Object.keys(filter.statuses)),
    code: v.string(),
    message: v.string(),
    retry: v.optional(v.string()),
    retryArgv: v.optional(Argv),
    retryCwd: v.optional(v.string()),
    agent: v.optional(v.string()),
    details: v.optional(v.looseObject({})),
    warnings: v.optional(Warnings),
  }),
  prompt: v.optional(Prompt),
  prompts: v.optional(v.array(Prompt)),
  metadata: v.optional(v.looseObject({ command: v.string() })),
});

export const DryRun = v.object({ dryRun: v.literal(true), plan: v.looseObject({}) });

export const ContractResult = v.union([StoredContract, ContractComparison]);

export const InstalledSkill = v.object({ file: v.string(), changed: v.boolean() });

export const DoctorReport = v.object({
  ok: v.boolean(),
  versions: v.record(v.string(), v.string()),
  platform: v.string(),
  mode: v.picklist(['person', 'program']),
  modeReason: v.string(),
  folders: v.object({ cache: v.string(), state: v.string(), config: v.string() }),
  checks: v.array(v.object({ name: v.string(), ok: v.boolean(), message: v.string() })),
  commands: v.array(
    v.object({
      time: v.string(),
      command: v.string(),
      options: v.array(v.string()),
      status: v.number(),
      error: v.optional(v.string()),
      phases: v.record(v.string(), v.number()),
    }),
  ),
});

const operationSummaryFields = {
  name: v.string(),
  command: v.string(),
  done: v.boolean(),
  status: v.picklist(['running', 'succeeded', 'failed', 'cancelled']),
  createTime: v.string(),
};

export const Operation = v.object({
  schemaVersion: v.literal(1),
  ...operationSummaryFields,
  endTime: v.optional(v.string()),
  logsUri: v.string(),
  pid: v.optional(v.number()),
  progress: v.optional(
    v.object({ elapsed: v.string(), operation: v.string(), progress: v.nullable(v.number()) }),
  ),
  result: v.optional(v.unknown()),
  error: v.optional(v.looseObject({ kind: v.string(), code: v.string(), message: v.string() })),
  warnings: v.optional(Warnings),
  next: v.optional(v.string()),
  nextArgv: v.optional(v.array(v.string())),
});

export const OperationList = v.object({
  operations: v.array(v.object(operationSummaryFields)),
  total: v.number(),
});
