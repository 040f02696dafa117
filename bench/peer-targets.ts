/** Builds the peers' command lines for a job: one for each formulation that suits the input. */
import { spawnSync } from 'node:child_process';
import { listDuckDbStatements, type SqlJob } from './duckdb-formulations.ts';
import { getGzipCopy, type Input } from './input-files.ts';
import { type BenchmarkTarget, type OutputNormalizer, quoteShellWord } from './measure-target.ts';
import { env } from './run-context.ts';

/** Each array lists equivalent programs, in descending order of expected speed. */
export interface PeerPrograms {
  /** For jq and jaq. `ITEMS` represents the stream of items, and `ARRAY` their array. */
  jq?: string[];
  /** Replaces `jq` for JSON Lines and text. */
  jqLines?: string[];
  /** `ITEMS` and `ARRAY` are as for `jq`. */
  yq?: string[];
  /** Chains of verbs. */
  mlr?: string[][];
  sql?: SqlJob;
  /** If true, the peers print the input format instead of JSON Lines. */
  shouldPreserveFormat?: boolean;
}

/** How a tool receives its input. */
export type Transport = 'file' | 'pipe' | 'gzip';

const EXECUTABLES = {
  DuckDB: 'duckdb',
  jaq: 'jaq',
  jq: 'jq',
  Miller: 'mlr',
  yq: 'yq',
  fx: 'fx',
  qsv: 'qsv',
};

export type PeerName = keyof typeof EXECUTABLES;

function detectVersion(program: string): string | undefined {
  const { status, stdout } = spawnSync(program, ['--version'], { env, encoding: 'utf8' });
  // An unrelated program named yq wraps jq and takes different arguments.
  if (status !== 0 || (program === 'yq' && !stdout.includes('mikefarah'))) return undefined;
  return /\d+(\.\d+)+/.exec(stdout)?.[0] ?? stdout.trim();
}

const VERSIONS = new Map(
  Object.entries(EXECUTABLES).map(([name, executable]) => [name, detectVersion(executable)]),
);

export function isInstalled(name: string): boolean {
  return VERSIONS.get(name) !== undefined;
}

export function formatVersions(): string {
  return [...VERSIONS].map(([name, version]) => `${name} ${version ?? 'absent'}`).join(', ');
}

export const YQ_FORMATS: Record<string, string | undefined> = {
  json: 'json',
  yaml: 'yaml',
  toml: 'toml',
  xml: 'xml',
  ini: 'ini',
  properties: 'props',
  env: 'props',
};

function expandPlaceholders(program: string, items: string, array: string): string {
  return program.replaceAll('ITEMS', items).replaceAll('ARRAY', array);
}

function listJqArguments(input: Input, { jq = [], jqLines = jq }: PeerPrograms): string[][] {
  const { format, itemsSelector, itemsPath } = input;
  if (format === 'json')
    return jq.map((program) => ['-c', expandPlaceholders(program, itemsSelector, itemsPath)]);
  if (format !== 'jsonl' && format !== 'text') return [];
  const flags = format === 'text' ? '-cR' : '-c';
  const array = format === 'text' ? '(split("\\n") | .[:-1])' : '.';
  return jqLines.flatMap((program) => {
    const mode = program.includes('ARRAY') ? 's' : 'n';
    const allInputsArgs = [flags + mode, expandPlaceholders(program, 'inputs', array)];
    // A program on each item also runs in the tool's own input loop.
    const itemProgram = /^ITEMS \| (.+)/.exec(program)?.[1];
    return itemProgram ? [[flags, itemProgram], allInputsArgs] : [allInputsArgs];
  });
}

function listYqArguments(
  input: Input,
  { yq = [], shouldPreserveFormat }: PeerPrograms,
): string[][] {
  const format = YQ_FORMATS[input.format];
  if (!format) return [];
  const flags = ['-p', format, '-o', ...(shouldPreserveFormat ? [format] : ['json', '-I', '0'])];
  return yq.map((program) => [
    ...flags,
    expandPlaceholders(program, input.itemsSelector, input.itemsPath),
  ]);
}

/** Miller has no formulation for JSON, because it reads only a top-level array as records. */
function listMillerArguments({ format }: Input, programs: PeerPrograms): string[][] {
  if (!['jsonl', 'csv', 'tsv'].includes(format)) return [];
  const flags = [`--i${format}`, `--o${programs.shouldPreserveFormat ? format : 'jsonl'}`];
  // -S disables type inference, so that cells remain strings, as in bifocal's output.
  if (format !== 'jsonl') flags.push('-S');
  const variants = [[], ['--no-auto-flatten', '--no-auto-unflatten', '--no-dedupe-field-names']];
  return (programs.mlr ?? []).flatMap((verbs) =>
    variants.map((variant) => [...flags, ...variant, ...verbs]),
  );
}

/** Returns targets that run jaq and jq with the same `args`. */
export function createJqTargets(
  args: string[],
  normalizeOutput?: OutputNormalizer,
): BenchmarkTarget[] {
  return ['jaq', 'jq']
    .filter(isInstalled)
    .map((name) => ({ name, argv: [name, ...args], normalizeOutput }));
}

/** Returns a target for each formulation of each installed peer that supports the job. */
export function createPeerTargets(
  input: Input,
  programs: PeerPrograms,
  normalizeOutput: OutputNormalizer | undefined,
  transport: Transport = 'file',
): BenchmarkTarget[] {
  const file = transport === 'gzip' ? getGzipCopy(input.file) : input.file;
  const pipeCommand = `${transport === 'gzip' ? 'gzip -dc' : 'cat'} ${quoteShellWord(file)}`;
  const createTargets = (name: PeerName, argumentLists: string[][]): BenchmarkTarget[] =>
    argumentLists.map((args, index) => {
      const readsFile = transport === 'file' || (transport === 'gzip' && name === 'Miller');
      return {
        name,
        formulation: argumentLists.length > 1 ? `#${index + 1}` : undefined,
        argv: [EXECUTABLES[name], ...args, ...(readsFile ? [file] : [])],
        stdinCommand: readsFile ? undefined : pipeCommand,
      };
    });
  const isPipe = transport === 'pipe';
  const duckDbTargets = listDuckDbStatements(input, programs.sql ?? {})
    // `read_text` cannot decompress.
    .filter(([, statement]) => transport !== 'gzip' || !statement.includes('read_text'))
    .map(([formulation, statement]) => ({
      name: 'DuckDB',
      formulation,
      argv: ['duckdb', '-c', statement.replace('FILE', `'${isPipe ? '/dev/stdin' : file}'`)],
      stdinCommand: isPipe ? pipeCommand : undefined,
    }));
  return [
    ...duckDbTargets,
    ...createTargets('jaq', listJqArguments(input, programs)),
    ...createTargets('jq', listJqArguments(input, programs)),
    ...createTargets('Miller', listMillerArguments(input, programs)),
    ...createTargets('yq', listYqArguments(input, programs)),
  ].flatMap((target) => (isInstalled(target.name) ? { ...target, normalizeOutput } : []));
}
