/** Measures the wall time and peak memory of one run of a benchmark target. */
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { BIFOCAL_ARGV, env, removePath, scratchDirectory } from './run-context.ts';

export interface RunStats {
  ms: number;
  megabytes: number;
  /** The run was killed at its timeout, so `ms` is a lower bound. */
  hasTimedOut?: boolean;
}

export type OutputNormalizer = (output: Buffer) => unknown;

/** One formulation of a job for one tool. */
export interface BenchmarkTarget {
  /** The peer, or the entry point of bifocal. */
  name: string;
  /** Distinguishes the formulations of one tool. */
  formulation?: string;
  argv: readonly string[];
  /** A shell command whose output is piped to standard input. */
  stdinCommand?: string;
  /** Called before each run, and not timed. */
  prepare?(): void;
  /** Replaces the timing of a whole process. Must write the output to `outputFile`. */
  measureRun?(): Promise<RunStats>;
  /** Reads the result, if it is not the standard output. */
  readResult?(): Buffer;
  /** Normalizes the result for comparison. If undefined, only the exit status is checked. */
  normalizeOutput?: OutputNormalizer;
}

export const RUN_TIMEOUT_MS = 120_000;

const TIMEOUT_STATUS = 124;
const MAX_WARMED_MEGABYTES = 2000;
const outputFile = path.join(scratchDirectory, 'output');

/**
 * The command's direct parent reads the clock, so that the time excludes the wrapper processes and
 * the fork of this large process. The trap makes the parent wait for a command that timed out.
 */
const TIMING_SCRIPT = `trap : TERM; start=$EPOCHREALTIME
if [ "$0" ]; then eval "$0" | "$@"; else "$@"; fi
status=$?; echo $start $EPOCHREALTIME >&3; exit $status`;

export function quoteShellWord(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}

/**
 * Writes to `megabytes` of memory and frees it. A virtual machine returns free pages to its host
 * within seconds, and faulting them in again would penalize the tool that uses the most memory.
 */
export function warmMemory(megabytes: number): void {
  const blockSize = `bs=${Math.min(Math.ceil(megabytes) + 1, MAX_WARMED_MEGABYTES)}M`;
  execFileSync('dd', ['if=/dev/zero', 'of=/dev/null', blockSize, 'count=1', 'status=none']);
}

export interface RunSettings {
  timeoutMs: number;
  /** The estimated peak memory of the run, which is warmed before it. */
  megabytes: number;
  /** If false, standard output is discarded. */
  shouldSaveOutput: boolean;
}

function measureProcess(
  { argv, stdinCommand = '' }: BenchmarkTarget,
  { timeoutMs, shouldSaveOutput }: RunSettings,
): RunStats {
  const usageFile = path.join(scratchDirectory, 'usage');
  const args = [
    ...['-qf', '%M', '-o', usageFile],
    ...['timeout', '-k', '5', `${timeoutMs / 1000}`],
    ...['bash', '-c', TIMING_SCRIPT, stdinCommand, ...argv],
  ];
  const stdout = shouldSaveOutput ? fs.openSync(outputFile, 'w') : 'ignore';
  const { status, error, output } = spawnSync('time', args, {
    cwd: scratchDirectory,
    env,
    encoding: 'utf8',
    stdio: ['ignore', stdout, 'pipe', 'pipe'],
  });
  if (stdout !== 'ignore') fs.closeSync(stdout);
  if (error) throw error;
  const megabytes = Number(fs.readFileSync(usageFile, 'utf8')) / 1024;
  if (status === TIMEOUT_STATUS) return { ms: timeoutMs, megabytes, hasTimedOut: true };
  if (status !== 0) throw new Error(`Exited with status ${status}: ${output[2]?.slice(0, 400)}`);
  const [startSeconds, endSeconds] = String(output[3]).split(' ').map(Number);
  return { ms: (endSeconds - startSeconds) * 1000, megabytes };
}

/** Runs `target` once, and throws if it fails. */
export async function measureTarget(
  target: BenchmarkTarget,
  settings: RunSettings,
): Promise<RunStats> {
  // The runs are synchronous, so SIGINT is handled between them.
  await setImmediate();
  // Closing a truncated and rewritten file flushes it to disk. Closing a new file does not.
  removePath(outputFile);
  target.prepare?.();
  warmMemory(settings.megabytes);
  return target.measureRun?.() ?? measureProcess(target, settings);
}

/** Returns the result of the last run, which must have been a run of `target`. */
export function readTargetResult(target: BenchmarkTarget): Buffer {
  return target.readResult?.() ?? fs.readFileSync(outputFile);
}

/** Returns the sum of the peak resident set sizes of process `pid` and its descendants. */
export function readPeakMegabytes(pid: number): number {
  const readProcFile = (name: string): string => fs.readFileSync(`/proc/${pid}/${name}`, 'utf8');
  const ownMegabytes = Number(/VmHWM:\s*(\d+)/.exec(readProcFile('status'))?.[1] ?? 0) / 1024;
  const children = readProcFile(`task/${pid}/children`).match(/\d+/g) ?? [];
  return children
    .map((child) => readPeakMegabytes(Number(child)))
    .reduce((sum, peak) => sum + peak, ownMegabytes);
}

/**
 * Times the first tool call to a new MCP server, from request to response. `megabytes` is the sum
 * over the server's processes.
 */
export async function measureMcpCall(
  name: string,
  toolArguments: Record<string, unknown>,
): Promise<RunStats> {
  const [command, ...args] = [...BIFOCAL_ARGV, 'mcp', '--root', '/'];
  const transport = new StdioClientTransport({ command, args, cwd: scratchDirectory, env });
  const client = new Client({ name: 'bench', version: '1' });
  try {
    await client.connect(transport);
    const start = performance.now();
    const { content, isError } = await client.callTool({ name, arguments: toolArguments });
    const ms = performance.now() - start;
    const text = content.map((part) => (part.type === 'text' ? part.text : '')).join('');
    if (isError) throw new Error(text);
    fs.writeFileSync(outputFile, text);
    return { ms, megabytes: readPeakMegabytes(Number(transport.pid)) };
  } finally {
    await client.close();
  }
}
