/**
 * Compares bifocal with its peers on one job. A preliminary round verifies each output and drops
 * the slow formulations. The remaining targets are then timed in interleaved rounds.
 */
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import {
  type BenchmarkTarget,
  measureTarget,
  quoteShellWord,
  RUN_TIMEOUT_MS,
  type RunSettings,
  type RunStats,
  readTargetResult,
} from './measure-target.ts';
import { getErrorMessage, runOptions } from './run-context.ts';

/** Alternative targets, of which the fastest counts. */
export interface PeerGroup {
  name: string;
  /** In descending order of expected speed. Empty if no peer is installed. */
  targets: BenchmarkTarget[];
  /** The minimum speedups, or if `isBaseline`, the maximum multiples of the baseline's time. */
  required?: number;
  goal?: number;
  isBaseline?: boolean;
}

export interface Comparison {
  /** The files that the targets read, which are loaded into the page cache. */
  inputFiles: string[];
  /** Entry points of bifocal. */
  subjects: BenchmarkTarget[];
  peerGroups: PeerGroup[];
  /** An untimed target that supplies the expected result. By default the first subject does. */
  reference?: BenchmarkTarget;
  /** The limit on the peak memory of each subject. */
  maxMegabytes?: number;
}

/** The medians of a target's timed runs, or else the statistics of its preliminary run. */
export interface Measurement extends RunStats {
  target: BenchmarkTarget;
  /** Set if a run failed or returned a different result. The statistics are then meaningless. */
  error?: string;
}

export interface ComparisonResult {
  subjects: Measurement[];
  /** For each peer group, a target that failed, or else the fastest. Undefined if it is empty. */
  peers: Array<Measurement | undefined>;
}

/** A formulation is aborted at this multiple of the best preliminary time in its group. */
const ABORT_RATIO = 2;
/** The second fastest is timed too if its preliminary time is within this multiple of the best. */
const SECOND_FASTEST_RATIO = 1.3;
/** A peer with no required ratio is aborted at this multiple of bifocal's time. */
const LOWER_BOUND_RATIO = 10;
/** Added to each timeout, to cover the wrapper processes and the noise of short runs. */
const TIMEOUT_MARGIN_MS = 250;
const [MIN_ROUND_COUNT, MAX_ROUND_COUNT] = [3, 31];

/** Returns a function that throws unless its result equals the first one that it was given. */
function createResultVerifier(): (target: BenchmarkTarget) => void {
  let expected: { target: BenchmarkTarget; output: Buffer; json?: string } | undefined;
  const toJson = ({ normalizeOutput }: BenchmarkTarget, output: Buffer): string =>
    String(JSON.stringify(normalizeOutput?.(output)));
  return (target) => {
    if (!target.normalizeOutput) return;
    const output = readTargetResult(target);
    if (output.length === 0) throw new Error('The output is empty.');
    expected ??= { target, output };
    // Normalizing 100 MB takes longer than the run, and is unnecessary for identical bytes.
    if (output.equals(expected.output)) return;
    expected.json ??= toJson(expected.target, expected.output);
    const json = toJson(target, output);
    if (json === expected.json) return;
    throw new Error(
      `The result ${json.slice(0, 300)} differs from that of ${expected.target.name}: ${expected.json.slice(0, 300)}`,
    );
  };
}

function formatCommandLine({ argv, stdinCommand }: BenchmarkTarget): string {
  const words = argv.map((word) => (/^[\w./=-]+$/.test(word) ? word : quoteShellWord(word)));
  return `${stdinCommand ? `${stdinCommand} | ` : ''}${words.join(' ').slice(0, 1000)}`;
}

/** Runs `target` and then `verify`. An exception is returned as `error`. */
async function measureOnce(
  target: BenchmarkTarget,
  settings: RunSettings,
  verify?: (target: BenchmarkTarget) => void,
): Promise<Measurement> {
  try {
    const stats = await measureTarget(target, settings);
    if (!stats.hasTimedOut) verify?.(target);
    else if (settings.timeoutMs === RUN_TIMEOUT_MS)
      throw new Error(`Timed out after ${RUN_TIMEOUT_MS} ms.`);
    return { ...stats, target };
  } catch (error) {
    const message = `${getErrorMessage(error).trim()}\n  ${formatCommandLine(target)}`;
    return { ms: Number.NaN, megabytes: Number.NaN, target, error: message };
  }
}

export function getMedian(values: number[]): number {
  const sorted = values.toSorted((left, right) => left - right);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

const isComplete = ({ error, hasTimedOut }: Measurement): boolean => !error && !hasTimedOut;
const compareByTime = (left: RunStats, right: RunStats): number => left.ms - right.ms;

/** Returns a formulation that failed, or else the one or two fastest. */
async function selectFastestTargets(
  { targets, required }: PeerGroup,
  subjectMs: number,
  runPreliminary: (target: BenchmarkTarget, timeoutMs: number) => Promise<Measurement>,
): Promise<Measurement[]> {
  const runs: Measurement[] = [];
  let limitMs = required ? RUN_TIMEOUT_MS : subjectMs * LOWER_BOUND_RATIO;
  for (const target of targets) {
    const run = await runPreliminary(target, Math.min(limitMs + TIMEOUT_MARGIN_MS, RUN_TIMEOUT_MS));
    if (run.error) return [run];
    limitMs = Math.min(limitMs, run.ms * ABORT_RATIO);
    runs.push(run);
  }
  const finished = runs.filter(isComplete).sort(compareByTime);
  if (finished.length === 0) return runs.slice(0, 1);
  return finished.slice(0, 2).filter(({ ms }) => ms <= finished[0].ms * SECOND_FASTEST_RATIO);
}

/** Replaces the statistics of each of `measurements` with the medians of interleaved runs. */
async function runTimedRounds(measurements: Measurement[], budgetMs: number): Promise<void> {
  const roundMs = measurements.reduce((sum, { ms }) => sum + ms, 0);
  const roundCountInBudget = Math.floor(budgetMs / roundMs);
  const defaultCount = Math.max(MIN_ROUND_COUNT, Math.min(MAX_ROUND_COUNT, roundCountInBudget));
  const roundCount = Number(runOptions.rounds ?? (runOptions.trial ? 1 : defaultCount));
  const runs = measurements.map((): Measurement[] => []);
  for (let round = 0; round < roundCount; round++) {
    // The order rotates, so that no target always runs first.
    for (const position of measurements.keys()) {
      const index = (position + round) % measurements.length;
      const { target, megabytes } = measurements[index];
      const settings = { timeoutMs: RUN_TIMEOUT_MS, megabytes, shouldSaveOutput: false };
      runs[index].push(await measureOnce(target, settings));
    }
  }
  for (const [index, measurement] of measurements.entries()) {
    measurement.ms = getMedian(runs[index].map(({ ms }) => ms));
    measurement.megabytes = getMedian(runs[index].map(({ megabytes }) => megabytes));
    measurement.error = runs[index].find(({ error }) => error)?.error;
  }
}

export async function runComparison(comparison: Comparison): Promise<ComparisonResult> {
  const { inputFiles, peerGroups, reference } = comparison;
  execFileSync('cat', inputFiles, { stdio: 'ignore' });
  const inputBytes = inputFiles.reduce((sum, file) => sum + fs.statSync(file).size, 0);
  const megabytes = Math.min(1000, (4 * inputBytes) / 1e6);
  const verify = createResultVerifier();
  const runPreliminary = async (target: BenchmarkTarget, timeoutMs = RUN_TIMEOUT_MS) => {
    const run = await measureOnce(target, { timeoutMs, megabytes, shouldSaveOutput: true }, verify);
    const time = `${run.hasTimedOut ? '>' : ''}${run.ms.toFixed(0)} ms`;
    const label = `${target.name} ${target.formulation ?? ''}`.trim();
    if (runOptions.verbose) console.error(`  ${time}, ${label}: ${formatCommandLine(target)}`);
    return run;
  };

  const referenceError = reference && (await runPreliminary(reference)).error;
  if (referenceError) throw new Error(`The reference failed. ${referenceError}`);
  const subjects: Measurement[] = [];
  for (const target of comparison.subjects) subjects.push(await runPreliminary(target));
  const subjectTimes = subjects.filter(isComplete).map(({ ms }) => ms);
  if (subjectTimes.length === 0) return { subjects, peers: [] };
  const fastestTargets: Measurement[][] = [];
  for (const group of peerGroups)
    fastestTargets.push(
      await selectFastestTargets(group, Math.min(...subjectTimes), runPreliminary),
    );

  const budgetMs = peerGroups.some(({ required }) => required) ? 5000 : 2000;
  await runTimedRounds([...subjects, ...fastestTargets.flat()].filter(isComplete), budgetMs);
  const peers = fastestTargets.map(
    (group) => group.find(({ error }) => error) ?? group.sort(compareByTime).at(0),
  );
  return { subjects, peers };
}
