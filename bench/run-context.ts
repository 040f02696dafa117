/** The arguments and directories of a benchmark run. */
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';

const USAGE = `Usage: npm run bench -- [SUITE...] [options]

  --row GLOB   Run only the rows with a matching name (repeatable)
  --list       Print the names of the suites and their rows
  --seed TEXT  The seed of the generated inputs (default: 1)
  --rounds N   The number of timed rounds (default: 3 to 31, by their duration)
  --markdown   Print the tables as Markdown
  --verbose    Log each preliminary run, with its command line
  --trial      Test the benchmark itself, with tiny inputs and one round`;

export function exitWithUsage(message: string): never {
  console.error(`${message}\n\n${USAGE}`);
  process.exit(2);
}

function parseArguments() {
  try {
    return parseArgs({
      allowPositionals: true,
      options: {
        row: { type: 'string', multiple: true },
        list: { type: 'boolean' },
        seed: { type: 'string', default: '1' },
        rounds: { type: 'string' },
        markdown: { type: 'boolean' },
        verbose: { type: 'boolean' },
        trial: { type: 'boolean' },
        help: { type: 'boolean' },
      },
    });
  } catch (error) {
    return exitWithUsage(getErrorMessage(error));
  }
}

export function getErrorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export const { values: runOptions, positionals: requestedSuites } = parseArguments();

if (runOptions.help) {
  console.log(USAGE);
  process.exit(0);
}
if (runOptions.rounds !== undefined && !/^[1-9]\d*$/.test(runOptions.rounds))
  exitWithUsage(`--rounds must be a positive integer, not "${runOptions.rounds}".`);

export const projectRoot = path.resolve(import.meta.dirname, '..');

/** Persists between runs. */
export const benchDirectory = path.join(os.tmpdir(), 'bifocal-bench');
fs.mkdirSync(benchDirectory, { recursive: true });

/** Holds the outputs, edited copies and index cache of this run, and is removed at exit. */
export const scratchDirectory = fs.mkdtempSync(path.join(benchDirectory, 'run-'));

export function removePath(file: string): void {
  fs.rmSync(file, { recursive: true, force: true });
}

process.on('exit', () => removePath(scratchDirectory));
process.on('SIGINT', () => process.exit(130));

/** The environment of every timed process. It omits `NODE_EXTRA_CA_CERTS` and `NODE_OPTIONS`. */
export const env = {
  PATH: process.env.PATH ?? '',
  HOME: scratchDirectory,
  XDG_CACHE_HOME: path.join(scratchDirectory, 'cache'),
};

export const BIFOCAL_ARGV = [process.execPath, path.join(projectRoot, 'dist', 'bin.cjs')];
