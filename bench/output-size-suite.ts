/**
 * Measures the call count and output bytes needed for each task. The peer's commands are the
 * shortest that an experienced jq or yq user would write, and both tools assume the same knowledge
 * of the file. Every result is checked against an independently computed value.
 */
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { getRealFile } from './input-files.ts';
import {
  createGeneratedFileTasks,
  createRealFileTasks,
  type OutputSizeTask,
  type Solution,
} from './output-size-tasks.ts';
import { BIFOCAL_ARGV, env, getErrorMessage, scratchDirectory } from './run-context.ts';
import { FAILED, type RowResult, type Suite } from './suite-rows.ts';

/**
 * Returns the call count and the byte count of stdout and stderr. Throws if the result of the last
 * call differs from `expected`.
 */
function measureSolution(
  { calls, parseResult }: Solution,
  expected: unknown,
  cwd: string,
): number[] {
  const outputs = calls.map((call) => {
    const script = `bifocal() { "$NODE" "$BIN" "$@"; }; ${call}`;
    return spawnSync('bash', ['-c', script], {
      cwd,
      env: { ...env, NODE: BIFOCAL_ARGV[0], BIN: BIFOCAL_ARGV[1] },
      encoding: 'utf8',
      maxBuffer: 2 ** 28,
    });
  });
  const lastOutput = outputs[outputs.length - 1].stdout;
  if (JSON.stringify(parseResult(lastOutput)) !== JSON.stringify(expected))
    throw new Error(`Unexpected result from ${calls.at(-1)}:\n${lastOutput.slice(0, 2000)}`);
  return [
    calls.length,
    Buffer.byteLength(outputs.map(({ stdout, stderr }) => stdout + stderr).join('')),
  ];
}

function measureTasks(
  createTasks: (directory: string) => OutputSizeTask[],
  cwd: string,
): RowResult {
  const errors: string[] = [];
  const totals = [0, 0, 0, 0];
  const lines = createTasks(cwd).map(({ description, file, expected, bifocal, peer }) => {
    try {
      const counts = [bifocal, peer].flatMap((solution) =>
        measureSolution(solution, expected, cwd),
      );
      for (const [index, count] of counts.entries()) totals[index] += count;
      return [description, file, ...counts.map(String)];
    } catch (error) {
      errors.push(`${description} ${getErrorMessage(error)}`);
      return [description, file, FAILED];
    }
  });
  return { lines: [...lines, ['Total', '', ...totals.map(String)]], errors };
}

export const OUTPUT_SIZE_SUITE: Suite = {
  columns: {
    Task: 59,
    File: 25,
    'bifocal calls': 13,
    Bytes: 5,
    'jq or yq calls': 14,
    'Peer bytes': 10,
  },
  rows: [
    { name: 'real-files', run: async () => measureTasks(createRealFileTasks, getRealFile('')) },
    {
      name: 'generated-files',
      run: async () =>
        measureTasks(
          createGeneratedFileTasks,
          fs.mkdtempSync(path.join(scratchDirectory, 'tasks')),
        ),
    },
  ],
};
