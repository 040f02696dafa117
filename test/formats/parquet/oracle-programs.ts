/** The independent programs that write the files of the Parquet and xlsx tests. */
import { execFileSync, spawnSync } from 'node:child_process';

/** Whether `command` is on the PATH and succeeds with `args`. */
export function canRun(command: string, ...args: string[]): boolean {
  return spawnSync(command, args).status === 0;
}

export function runPython(cwd: string, script: string): string {
  return execFileSync('python3', ['-c', script], { cwd, encoding: 'utf8', maxBuffer: 2 ** 28 });
}

export function runDuckDb(cwd: string, sql: string): string {
  const args = ['-init', '/dev/null', '-list', '-noheader', '-c', sql];
  return execFileSync('duckdb', args, { cwd, encoding: 'utf8', maxBuffer: 2 ** 28 });
}

export function parseJsonLines(text: string): unknown[] {
  return text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

/** Returns a copy of `bytes` for each seed, in which a few bytes differ. */
export function createCorruptCopies(bytes: Buffer, count: number): Buffer[] {
  let state = 1;
  const generateInteger = (): number => {
    state = (state * 48_271) % 2_147_483_647;
    return state;
  };
  return Array.from({ length: count }, (_, index) => {
    const copy = Buffer.from(bytes);
    for (let change = 0; change <= index % 3; change++)
      copy[generateInteger() % copy.length] = generateInteger() % 256;
    return copy;
  });
}
