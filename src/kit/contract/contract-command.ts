import { readFileSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { legacyHookDecode } from '@exodus/bytes/encoding.js';
import * as v from 'valibot';
import { DryRun, ErrorDocument, Operation } from '../built-in-schemas.ts';
import { getCommand } from '../define/command-lookup.ts';
import type { Context, Program } from '../define/definition-types.ts';
import { jsonText, type TextResult, text } from '../define/handler-result.ts';
import { createUsageError, Failure } from '../failure.ts';
import { describeCommands, describeGlobalOptions } from '../present/describe-command.ts';
import { formatJsonDocument } from '../present/format-json.ts';
import { findBreakingChanges } from './compare-contracts.ts';
import { type BreakingChange, CONTRACT_VERSION, StoredContract } from './contract-file.ts';
import { generateTypes } from './generate-types.ts';
import { loadJsonSchema } from './load-json-schema.ts';

async function buildContract(program: Program): Promise<object> {
  const commands: Record<string, object> = {};
  for (const { name, examples: _, ...description } of describeCommands(program)) {
    const { output } = getCommand(program, name);
    commands[name] = { ...description, output: output && (await loadJsonSchema(output)) };
  }
  return {
    schemaVersion: CONTRACT_VERSION,
    program: program.name,
    version: program.version,
    convention: program.convention,
    globalOptions: describeGlobalOptions(),
    schemas: {
      error: await loadJsonSchema(ErrorDocument),
      dryRun: await loadJsonSchema(DryRun),
      operation: program.commands.operations && (await loadJsonSchema(Operation)),
    },
    commands,
  };
}

function parseContract(json: string, file: string): StoredContract {
  const createParseError = (code: string, reason: string): Failure =>
    new Failure({ kind: 'parse', code, message: `${file} ${reason}.`, facts: { file } });
  let data: { schemaVersion?: unknown } | null;
  try {
    data = JSON.parse(json);
  } catch (error) {
    throw createParseError('not_a_contract', `is not JSON: ${(error as Error).message}`);
  }
  if (Number(data?.schemaVersion) > CONTRACT_VERSION) {
    const versions = `schemaVersion ${data?.schemaVersion}; this release supports ${CONTRACT_VERSION}`;
    throw createParseError('newer_contract', `has ${versions}`);
  }
  const parseResult = v.safeParse(StoredContract, data);
  if (parseResult.success) return parseResult.output;
  const issuePath = v.getDotPath(parseResult.issues[0]) ?? '';
  throw createParseError('not_a_contract', `does not match the contract schema at .${issuePath}`);
}

async function readFileOrStdin(file: string, { stdin, resolve }: Context): Promise<Uint8Array> {
  return file === '-' && stdin ? buffer(stdin.readChunks()) : readFileSync(resolve(file));
}

/**
 * Returns the contract, as JSON in both modes. If `against` names an earlier contract file, returns
 * the breaking changes since that contract instead. If `to` is `typescript`, returns its types.
 */
export async function runContract(
  { against, to }: { against: string | undefined; to: 'json' | 'typescript' },
  ctx: Context,
): Promise<TextResult | { ok: boolean; breaks: BreakingChange[] }> {
  const { program } = ctx;
  if (to === 'typescript') {
    if (against === undefined) return text(await generateTypes(program));
    throw createUsageError('conflicting_options', '--against cannot be used with --to typescript.');
  }
  const contractJson = formatJsonDocument(await buildContract(program), ctx.compact);
  if (against === undefined) return jsonText(contractJson);
  const before = parseContract(legacyHookDecode(await readFileOrStdin(against, ctx)), against);
  if (before.program !== program.name) {
    throw createUsageError('other_program', `${against} is the contract of ${before.program}.`);
  }
  const breaks = findBreakingChanges(before, parseContract(contractJson, 'The contract'));
  if (breaks.length > 0) ctx.setStatus(program.convention.statuses.failed);
  return { ok: breaks.length === 0, breaks };
}
