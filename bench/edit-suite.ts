/** `bifocal edit`, compared with the in-place modes of yq and jaq. */
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { load as parseYaml } from 'js-yaml';
import { createDocumentNormalizer } from './command-jobs.ts';
import type { Comparison } from './compare-targets.ts';
import { createComparison, createEditTarget, type Job } from './entry-points.ts';
import { GB, getInput, getSmallFiles, type Input, listFiles, MB } from './input-files.ts';
import type { BenchmarkTarget } from './measure-target.ts';
import { hashValues } from './normalize-output.ts';
import { isInstalled } from './peer-targets.ts';
import { BIFOCAL_ARGV, removePath, scratchDirectory } from './run-context.ts';
import { createComparisonSuite } from './suite-rows.ts';

const YAML_PROGRAM = '.meta.version += 1';
const RECORD_PROGRAM = '.status += 1';

/** `peerArgv` is a peer's in-place command line, without the program and the file. */
function createEditJob(input: Input, program: string, peerArgv: string[]): Job {
  const [[name], normalizeOutput] = [peerArgv, createDocumentNormalizer(input.format)];
  const peer = createEditTarget(input.file, (copy) => ({
    name,
    formulation: '-i',
    argv: [...peerArgv, program, copy],
    normalizeOutput,
  }));
  const job = { command: 'edit', input, options: { program }, isEdit: true, normalizeOutput };
  return { ...job, programs: {}, extraPeers: isInstalled(name) ? [peer] : [] };
}

/** jaq may also just print the edited records, which is less work than replacing the file. */
function createRecordsJob(size: number): Job {
  const job = createEditJob(getInput('jsonl', size), RECORD_PROGRAM, ['jaq', '-c', '-i']);
  return { ...job, programs: { jq: [`ITEMS | ${RECORD_PROGRAM}`] } };
}

function createGigabyteComparison(): Comparison {
  const comparison = createComparison(createRecordsJob(GB), { maxMegabytes: 200 });
  return { ...comparison, peerGroups: [], reference: comparison.peerGroups[0].targets.at(0) };
}

/** `yq -i` edits one file per process. `--split-exp` rewrites all files in one, not atomically. */
function createManyFilesComparison(): Comparison {
  const directory = getSmallFiles('yaml', 200);
  const copy = path.join(scratchDirectory, 'edited-files');
  const inputFiles = listFiles(directory);
  const copies = inputFiles.map((file) => path.join(copy, path.basename(file)));
  const createTarget = (name: string, argv: string[], formulation?: string): BenchmarkTarget => ({
    name,
    formulation,
    argv,
    prepare(): void {
      removePath(copy);
      fs.cpSync(directory, copy, { recursive: true });
      execFileSync('sync', copies);
    },
    readResult: () =>
      Buffer.from(JSON.stringify(copies.map((file) => fs.readFileSync(file, 'utf8')))),
    normalizeOutput: (output) =>
      hashValues(JSON.parse(String(output)).map((text: string) => parseYaml(text))),
  });
  const createYqTargets = (formulation: string, argv: string[]): BenchmarkTarget[] =>
    isInstalled('yq') ? [createTarget('yq', [...argv, ...copies], formulation)] : [];
  const inPlaceTargets = ['1', '$(nproc)'].flatMap((processCount, index) => {
    const script = `printf '%s\\0' "$@" | xargs -0 -n 1 -P ${processCount} yq -i "$0"`;
    return createYqTargets(index ? '-i, parallel' : '-i', ['sh', '-c', script, YAML_PROGRAM]);
  });
  const splitArgv = ['yq', '--no-doc', '--split-exp', 'filename', YAML_PROGRAM];
  return {
    inputFiles,
    subjects: [createTarget('file', [...BIFOCAL_ARGV, 'edit', YAML_PROGRAM, copy, '--approve'])],
    peerGroups: [
      { name: 'yq (-i)', targets: inPlaceTargets, required: 2 },
      { name: 'yq (--split-exp)', targets: createYqTargets('--split-exp', splitArgv) },
    ],
  };
}

export const EDIT_SUITE = createComparisonSuite([
  [
    'edit/yaml/10MB',
    () => {
      const job = createEditJob(getInput('yaml', 10 * MB), YAML_PROGRAM, ['yq', '-i']);
      return createComparison(job, { peers: [[['yq'], 2]] });
    },
  ],
  ['edit/yaml/200-files', createManyFilesComparison],
  [
    'edit/jsonl/100MB',
    () =>
      createComparison(createRecordsJob(100 * MB), { peers: [[['jaq'], 3]], maxMegabytes: 200 }),
  ],
  ['edit/jsonl/1GB', createGigabyteComparison],
]);
