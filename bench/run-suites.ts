/** `npm run bench`: runs the selected rows, and prints each one as it finishes. */
import os from 'node:os';

import { EDIT_SUITE } from './edit-suite.ts';
import { BINARY_SUITE, FILES_SUITE, MEMORY_SUITE, SHAPES_SUITE } from './file-suites.ts';
import { HEADLINE_SUITE, INTERFACES_SUITE, STREAMS_SUITE } from './headline-suites.ts';
import { inputDirectory } from './input-files.ts';
import { MATRIX_SUITE } from './matrix-suite.ts';
import { OUTPUT_SIZE_SUITE } from './output-size-suite.ts';
import { formatVersions } from './peer-targets.ts';
import { PROGRAM_SUITE } from './program-suite.ts';
import { exitWithUsage, getErrorMessage, requestedSuites, runOptions } from './run-context.ts';
import { KIT_SUITE, STARTUP_SUITE } from './startup-suites.ts';
import { FAILED, type RowResult, type Suite } from './suite-rows.ts';
import { VIEWER_SUITE } from './viewer-suite.ts';

const SUITES: Record<string, Suite> = {
  headline: HEADLINE_SUITE,
  interfaces: INTERFACES_SUITE,
  streams: STREAMS_SUITE,
  files: FILES_SUITE,
  memory: MEMORY_SUITE,
  programs: PROGRAM_SUITE,
  edits: EDIT_SUITE,
  binary: BINARY_SUITE,
  viewer: VIEWER_SUITE,
  startup: STARTUP_SUITE,
  kit: KIT_SUITE,
  shapes: SHAPES_SUITE,
  'output-size': OUTPUT_SIZE_SUITE,
  matrix: MATRIX_SUITE,
};

function matchesGlob(name: string, glob: string): boolean {
  const source = glob.replace(/\W/g, (character) => (character === '*' ? '.*' : `\\${character}`));
  return new RegExp(`^${source}$`).test(name);
}

/** Returns the requested suites that have a row matching `--row`, with only those rows. */
function selectSuites(): Array<[string, Suite]> {
  const names = requestedSuites.length > 0 ? requestedSuites : Object.keys(SUITES);
  const globs = runOptions.row ?? ['*'];
  const suites = names.map((name): [string, Suite] => {
    if (!Object.hasOwn(SUITES, name))
      exitWithUsage(`Unknown suite "${name}". Expected one of: ${Object.keys(SUITES).join(', ')}`);
    const { columns, rows } = SUITES[name];
    const selected = rows.filter((row) => globs.some((glob) => matchesGlob(row.name, glob)));
    return [name, { columns, rows: selected }];
  });
  for (const glob of globs)
    if (!suites.some(([, { rows }]) => rows.some(({ name }) => matchesGlob(name, glob))))
      exitWithUsage(`No row matches --row "${glob}". --list prints the names.`);
  return suites.filter(([, { rows }]) => rows.length > 0);
}

function printLine(cells: string[], widths: number[]): void {
  const padded = widths.map((width, index) => (cells[index] ?? '').padEnd(width));
  console.log(runOptions.markdown ? `| ${padded.join(' | ')} |` : padded.join('  ').trimEnd());
}

/** Prints the table of a suite, and returns the names of the rows that failed. */
async function runSuite(suiteName: string, { columns, rows }: Suite): Promise<string[]> {
  const start = performance.now();
  const widths = Object.values(columns);
  const failedRows: string[] = [];
  console.log(`\n${runOptions.markdown ? '### ' : ''}${suiteName}\n`);
  for (const cells of [Object.keys(columns), widths.map((width) => '-'.repeat(width))])
    printLine(cells, widths);
  for (const { name, run } of rows) {
    const { lines, errors = [] } = await run().catch(
      (error): RowResult => ({ lines: [[name, FAILED]], errors: [getErrorMessage(error)] }),
    );
    for (const cells of lines) printLine(cells, widths);
    for (const error of errors) console.error(`FAILED ${name}: ${error}`);
    if (errors.length > 0) failedRows.push(`${suiteName} ${name}`);
  }
  console.error(`${suiteName} took ${((performance.now() - start) / 1000).toFixed(0)} s`);
  return failedRows;
}

async function runSuites(suites: Array<[string, Suite]>): Promise<void> {
  const machine = `${os.availableParallelism()} cores of ${os.cpus()[0]?.model}`;
  console.error(`Inputs are cached in ${inputDirectory}`);
  console.log(`Seed ${runOptions.seed}; ${machine}; Node ${process.versions.node}.`);
  console.log(`${formatVersions()}.`);
  if (runOptions.trial) console.log('This is a trial on tiny inputs: its figures are meaningless.');
  const failedRows: string[] = [];
  for (const [name, suite] of suites) failedRows.push(...(await runSuite(name, suite)));
  if (failedRows.length === 0) return;
  console.error(`\nFailed rows:\n${failedRows.join('\n')}`);
  process.exitCode = 1;
}

if (runOptions.list) {
  for (const [suiteName, { rows }] of selectSuites())
    console.log(`${suiteName}: ${rows.map(({ name }) => name).join(' ')}\n`);
} else await runSuites(selectSuites());
