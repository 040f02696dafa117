/** Turns a job into a comparison: targets for entry points of bifocal, and groups of peers. */
import fs from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import type { Comparison, PeerGroup } from './compare-targets.ts';
import { getGzipCopy, type Input } from './input-files.ts';
import {
  type BenchmarkTarget,
  measureMcpCall,
  type OutputNormalizer,
  quoteShellWord,
} from './measure-target.ts';
import {
  createPeerTargets,
  type PeerName,
  type PeerPrograms,
  type Transport,
} from './peer-targets.ts';
import { BIFOCAL_ARGV, env, removePath, scratchDirectory } from './run-context.ts';

export interface Job {
  command: string;
  input: Input;
  /**
   * Named as in the library and MCP. `program`, `pattern` and `after` are positional on the command
   * line.
   */
  options?: Record<string, string | number | boolean>;
  /** The output format, if the output is too large for an MCP result. */
  largeOutputFormat?: string;
  /** If true, the command replaces its input file, which is then the result. */
  isEdit?: boolean;
  normalizeOutput?: OutputNormalizer;
  programs: PeerPrograms;
  /** Default: `normalizeOutput`. */
  normalizePeerOutput?: OutputNormalizer;
  /** Peer targets that `programs` cannot express. They read the plain file. */
  extraPeers?: BenchmarkTarget[];
}

export type EntryPoint = Transport | 'library' | 'MCP';

const resultFile = path.join(scratchDirectory, 'result');
const readResultFile = (): Buffer => fs.readFileSync(resultFile);

/** Deletes the index cache and the previous run's output, so that every run is a first query. */
function resetState(): void {
  removePath(env.XDG_CACHE_HOME);
  removePath(resultFile);
}

function buildArgv({ command, options = {} }: Job, file: string): string[] {
  const { program, pattern, after, ...rest } = options;
  const flags = Object.entries(rest).flatMap(([name, value]) => {
    const flag = `--${name.replace(/[A-Z]/g, '-$&').toLowerCase()}`;
    return value === true ? [flag] : [flag, value];
  });
  const args = [program ?? pattern ?? [], file, after ?? [], flags].flat().map(String);
  return [...BIFOCAL_ARGV, command, ...args];
}

/** Creates a target that edits a fresh copy of `file`. Its result is the edited copy. */
export function createEditTarget(
  file: string,
  createTarget: (copy: string) => BenchmarkTarget,
): BenchmarkTarget {
  const copy = path.join(scratchDirectory, `edited${/\.\w+(\.gz)?$/.exec(file)?.[0]}`);
  const prepare = (): void => {
    resetState();
    removePath(copy);
    fs.copyFileSync(file, copy);
    const descriptor = fs.openSync(copy, 'r');
    fs.fsyncSync(descriptor);
    fs.closeSync(descriptor);
  };
  const readResult = (): Buffer => {
    const bytes = fs.readFileSync(copy);
    if (bytes.equals(fs.readFileSync(file))) throw new Error(`${copy} is unchanged.`);
    return copy.endsWith('.gz') ? gunzipSync(bytes) : bytes;
  };
  return { ...createTarget(copy), prepare, readResult };
}

type Invocation = Pick<BenchmarkTarget, 'argv' | 'stdinCommand' | 'measureRun' | 'readResult'>;

function createLibraryInvocation({ command, options }: Job, file: string): Invocation {
  const script = path.join(import.meta.dirname, 'library-call.mjs');
  const isConversion = command === 'convert';
  const optionsJson = JSON.stringify(isConversion ? { ...options, output: resultFile } : options);
  return {
    argv: [process.execPath, script, command, file, optionsJson ?? '{}'],
    readResult: isConversion ? readResultFile : undefined,
  };
}

/** An MCP result is limited to 32 KB, so a larger output is written to a file with `convert`. */
function createMcpInvocation(
  { command, options, largeOutputFormat }: Job,
  file: string,
): Invocation {
  const { lines: _, ...rest } = options ?? {};
  const files = { files: [file] };
  const fileArguments = { find: files, check: files, query: files, diff: { before: file } }[
    command
  ];
  const [name, toolArguments] = largeOutputFormat
    ? ['convert', { file, ...rest, to: largeOutputFormat, output: resultFile }]
    : [command, { ...(fileArguments ?? { file }), ...options }];
  return {
    argv: [name, JSON.stringify(toolArguments)],
    measureRun: () => measureMcpCall(name, toolArguments),
    readResult: largeOutputFormat ? readResultFile : undefined,
  };
}

function createInvocation(job: Job, entryPoint: EntryPoint, file: string): Invocation {
  if (entryPoint === 'library') return createLibraryInvocation(job, file);
  if (entryPoint === 'MCP') return createMcpInvocation(job, file);
  if (entryPoint !== 'pipe') return { argv: buildArgv(job, file) };
  const argv = [...buildArgv(job, '-'), '--kind', job.input.format];
  return { argv, stdinCommand: `cat ${quoteShellWord(file)}` };
}

function createSubject(job: Job, entryPoint: EntryPoint, file: string): BenchmarkTarget {
  const createTarget = (inputFile: string): BenchmarkTarget => ({
    name: entryPoint,
    prepare: resetState,
    normalizeOutput: job.normalizeOutput,
    ...createInvocation(job, entryPoint, inputFile),
  });
  // An edit of a pipe prints the new text, since there is no file to replace.
  return job.isEdit && entryPoint !== 'pipe'
    ? createEditTarget(file, createTarget)
    : createTarget(file);
}

/** The peers of which the fastest counts, and the required and goal speedups over it. */
export type PeerSelection = [peers: PeerName[], required?: number, goal?: number];

export interface ComparisonSettings {
  /** Default: the fastest of all peers. */
  peers?: PeerSelection[];
  /** Default: `peerTransport`. */
  entryPoints?: EntryPoint[];
  /** Default: the plain file. */
  peerTransport?: Transport;
  maxMegabytes?: number;
}

export function createComparison(job: Job, settings: ComparisonSettings = {}): Comparison {
  const { peerTransport = 'file', entryPoints = [peerTransport], maxMegabytes } = settings;
  const { input, programs, extraPeers = [], normalizePeerOutput = job.normalizeOutput } = job;
  const files = entryPoints.map((name) => (name === 'gzip' ? getGzipCopy(input.file) : input.file));
  const targets = [
    ...createPeerTargets(input, programs, normalizePeerOutput, peerTransport),
    ...extraPeers,
  ];
  const peerGroups = settings.peers?.map(
    ([names, required, goal]): PeerGroup => ({
      name: names.join(' or '),
      targets: targets.filter((target) => names.some((name) => name === target.name)),
      required,
      goal,
    }),
  );
  return {
    inputFiles: [...new Set(files)],
    subjects: entryPoints.map((name, index) => createSubject(job, name, files[index])),
    peerGroups: peerGroups ?? [{ name: 'none', targets }],
    maxMegabytes,
  };
}
