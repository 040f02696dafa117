/** Short runs, relative to an empty Node script: small files, cached indexes, and the kit. */
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { createGetJob, createGroupedSumJob } from './command-jobs.ts';
import type { Comparison, PeerGroup } from './compare-targets.ts';
import { createComparison, type Job } from './entry-points.ts';
import { ensureCached, formatSize, GB, getInput, KB, MB } from './input-files.ts';
import { READING_JOBS } from './matrix-suite.ts';
import type { BenchmarkTarget } from './measure-target.ts';
import { hashJsonValues } from './normalize-output.ts';
import { env, projectRoot, removePath, scratchDirectory } from './run-context.ts';
import { type ComparisonRow, createComparisonSuite } from './suite-rows.ts';

function createBaseline(extension: string, required?: number, goal?: number): PeerGroup {
  const [name, script] = ['empty script', path.join(scratchDirectory, `empty${extension}`)];
  fs.writeFileSync(script, '');
  const targets = [{ name, argv: [process.execPath, script] }];
  return { name, targets, required, goal, isBaseline: true };
}

export function createStartupComparison(job: Job, required: number, goal?: number): Comparison {
  const comparison = createComparison(job);
  const reference = comparison.peerGroups[0].targets.at(0);
  return { ...comparison, reference, peerGroups: [createBaseline('.cjs', required, goal)] };
}

/** Runs `argv` until it leaves a cached index, which it does not for a file that was just written. */
function fillIndexCache([command, ...args]: readonly string[]): void {
  const indexDirectory = path.join(env.XDG_CACHE_HOME, 'bifocal', 'index');
  const deadline = performance.now() + 10_000;
  removePath(indexDirectory);
  while (!fs.existsSync(indexDirectory) || fs.readdirSync(indexDirectory).length === 0) {
    if (performance.now() > deadline) throw new Error(`No index was written to ${indexDirectory}.`);
    execFileSync(command, args, { env });
  }
}

/** The result must equal that of an uncached run. */
export function createCachedComparison(
  inputName: string,
  size: number,
  required: number,
  goal: number,
): Comparison {
  // A file under 2 MB is not cached, so a trial scales `size` to 2.1 MB.
  const job = createGetJob(getInput(inputName, size, (2100 * KB * 100 * MB) / size));
  const { inputFiles, subjects } = createComparison(job);
  const subject = { ...subjects[0], prepare: undefined };
  fillIndexCache(subject.argv);
  return {
    inputFiles,
    subjects: [subject],
    reference: { ...subject, name: 'an uncached run', argv: [...subject.argv, '--no-cache'] },
    peerGroups: [createBaseline('.cjs', required, goal)],
  };
}

const CACHED_INPUTS = { 'million-keys': 100 * MB, csv: 100 * MB, jsonl: GB, json: 5 * GB };

export const STARTUP_SUITE = createComparisonSuite([
  ...Object.entries({ ...READING_JOBS, query: createGroupedSumJob }).map(
    ([name, createJob]): ComparisonRow => [
      `small/${name}`,
      () => createStartupComparison(createJob(getInput('json', 10 * KB)), 1.6, 1.3),
    ],
  ),
  ...Object.entries(CACHED_INPUTS).map(
    ([name, size]): ComparisonRow => [
      `cached/${name}/${formatSize(size)}`,
      () => createCachedComparison(name, size, 2, 1.5),
    ],
  ),
]);

/** Returns a project with the programs of `bench/kit`, the other frameworks, and this build. */
function installKitProject(): string {
  const project = ensureCached('kit-project', (directory) => {
    fs.mkdirSync(directory);
    fs.writeFileSync(path.join(directory, 'package.json'), '{"name":"hello","version":"1.0.0"}');
    execFileSync('npm', ['install', 'incur@0.7', '@oclif/core@4'], {
      cwd: directory,
      stdio: 'pipe',
    });
  });
  const packageDirectory = path.join(project, 'node_modules', 'bifocal');
  removePath(packageDirectory);
  for (const entry of ['package.json', 'dist'])
    fs.cpSync(path.join(projectRoot, entry), path.join(packageDirectory, entry), {
      recursive: true,
    });
  fs.cpSync(path.join(import.meta.dirname, 'kit'), project, { recursive: true });
  return project;
}

/** Compares one single-command program built on the kit, incur and oclif. */
function createKitComparison(kitScript: string): Comparison {
  const project = installKitProject();
  const createTarget = (script: string): BenchmarkTarget => ({
    name: path.parse(script).name,
    argv: [process.execPath, path.join(project, script), 'greet', 'Ada', '--json'],
    normalizeOutput: hashJsonValues,
  });
  const frameworks = ['incur.mjs', 'oclif.cjs'].map(createTarget);
  return {
    inputFiles: [path.join(project, kitScript)],
    subjects: [createTarget(kitScript)],
    peerGroups: [
      createBaseline(path.extname(kitScript)),
      ...frameworks.map((target) => ({ name: target.name, targets: [target] })),
    ],
  };
}

export const KIT_SUITE = createComparisonSuite([
  ['require', () => createKitComparison('kit.cjs')],
  ['import', () => createKitComparison('kit.mjs')],
  ['cooperative', () => createKitComparison('cooperative.cjs')],
]);
