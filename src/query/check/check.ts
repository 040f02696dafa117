import { Fault, type MessageTemplate, renderMessage } from '../../errors.ts';
import { type MultiSourceOptions, mapSources } from '../../source/map-sources.ts';
import { assertStandardSyntax } from '../../source/open.ts';
import type { SkippedLines, Source } from '../../source/source.ts';
import { Page } from '../page.ts';
import { findDuplicateKeys } from './find-duplicate-keys.ts';
import type { CompiledSchema } from './load-schema.ts';
import type { ValidateOptions, ValidationResult } from './validation-types.ts';

const MAX_WARNING_COUNT = 100;
const MAX_WARNING_BYTES = 12_000;
/**
 * Formats that are scanned directly. The parsers of all others report duplicate keys themselves.
 */
const NATIVE_JSON_FORMATS = new Set(['json', 'jsonc', 'jsonl']);

export interface CheckOptions extends ValidateOptions {
  /** The path of a JSON Schema, with an optional JSON Pointer: `api.yaml#/$defs/order`. */
  schema?: string | undefined;
  /** List only the files that have an error or a warning. */
  quiet?: boolean | undefined;
}

interface CheckWarning {
  code: string;
  message: string;
  line: number;
  col: number;
}

export interface FileCheckResult<ErrorType = Fault> extends Partial<ValidationResult> {
  file: string;
  format: string | null;
  skipped?: SkippedLines;
  ok: boolean;
  error: ErrorType | null;
  warnings: CheckWarning[];
}

export interface CheckResult<ErrorType = Fault> {
  ok: boolean;
  checked: number;
  failed: number;
  files: FileCheckResult<ErrorType>[];
}

/** Avoids a second scan of a source that stays open between calls. */
const warningCache = new WeakMap<Source['reader'], CheckWarning[]>();

async function collectWarnings(source: Source): Promise<CheckWarning[]> {
  const { warnings, sourcePositions } = source.reader;
  const duplicates = NATIVE_JSON_FORMATS.has(source.format.name)
    ? await findDuplicateKeys(source, MAX_WARNING_COUNT)
    : [];
  const raggedRows =
    !source.isInMemory && ['csv', 'tsv'].includes(source.format.name)
      ? await (await import('../../formats/csv/ragged-rows.ts')).findRaggedRows(
          source.reader,
          source.context,
          MAX_WARNING_COUNT,
        )
      : [];
  const firstWarnings = [...warnings, ...duplicates, ...raggedRows]
    .sort((left, right) => left.offset - right.offset)
    .slice(0, MAX_WARNING_COUNT)
    .map(({ code, message, offset }) => ({
      code,
      message: renderMessage(message),
      ...sourcePositions.getPosition(offset),
    }));
  return Page.createFromItems(firstWarnings, { maxBytes: MAX_WARNING_BYTES }).items;
}

function createSchemaFault(
  source: Source,
  { violations, totalViolations }: ValidationResult,
): Fault | null {
  if (totalViolations === 0) return null;
  const [{ path, line, col, message }] = violations;
  const countSuffix = totalViolations > 1 ? ` (and ${totalViolations - 1} more)` : '';
  return new Fault({
    kind: 'failed',
    code: 'schema',
    message: `${source.file}:${line}:${col}: ${path} ${message}${countSuffix}.`,
    facts: { file: source.file, format: source.format.name, path, line, col },
  });
}

async function checkSource(
  source: Source,
  schema: CompiledSchema | undefined,
  options: CheckOptions,
): Promise<FileCheckResult> {
  assertStandardSyntax(source);
  const warnings = warningCache.get(source.reader) ?? (await collectWarnings(source));
  warningCache.set(source.reader, warnings);
  const validation =
    schema &&
    (await (
      await import('./validate-source.ts')
    ).validateSource(source, schema, options, warnings));
  const error = validation ? createSchemaFault(source, validation) : null;
  return { ...source.metadata, ok: !error, error, warnings, ...validation };
}

function createUnreadableResult(file: string, error: Fault): FileCheckResult {
  const format = (error.init.facts?.format as string | undefined) ?? null;
  return { file, format, ok: false, error, warnings: [] };
}

/**
 * Parses the files and directories in `names` strictly. An error in a file is part of the result;
 * only invalid options throw.
 */
export async function checkFiles(
  names: readonly string[],
  options: CheckOptions = {},
  openOptions: MultiSourceOptions = {},
): Promise<CheckResult> {
  if (options.path !== undefined && options.schema === undefined) {
    const message: MessageTemplate = (formatOption) =>
      `${formatOption('path')} requires ${formatOption('schema')}: it selects the nodes to validate.`;
    throw new Fault({ kind: 'usage', code: 'missing_schema', message });
  }
  const schema =
    options.schema === undefined
      ? undefined
      : await (await import('./load-schema.ts')).loadSchema(options.schema, openOptions);
  const result: CheckResult = { ok: true, checked: 0, failed: 0, files: [] };
  for await (const outcome of mapSources(
    names,
    Object.create(openOptions, { checksKeys: { value: true } }),
    (source) => checkSource(source, schema, options),
  )) {
    const fileResult =
      'result' in outcome ? outcome.result : createUnreadableResult(outcome.file, outcome.fault);
    result.checked++;
    if (!fileResult.ok) result.failed++;
    if (!options.quiet || !fileResult.ok || fileResult.warnings.length > 0)
      result.files.push(fileResult);
  }
  return { ...result, ok: result.failed === 0 };
}
