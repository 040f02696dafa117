/** Runs the benchmark on tiny inputs, against a mock of jaq. */
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';

const projectRoot = path.resolve(import.meta.dirname, '../..');
const directory = fs.mkdtempSync(path.join(os.tmpdir(), 'bifocal-bench-test-'));
const hasGnuTime = spawnSync('time', ['-qf', '%M', 'true']).status === 0;

afterAll(() => fs.rmSync(directory, { recursive: true, force: true }));

/** `jaqScript` is the body of the mock, in which `$last_line` is the input's last line as JSON. */
function runBenchmark(jaqScript: string, ...args: string[]) {
  const script = `#!/bin/bash
[ "$1" = --version ] && echo jaq 0.0.1 && exit
last_line="\\"$(tail -n 1 "\${@: -1}")\\""
${jaqScript}`;
  fs.writeFileSync(path.join(directory, 'jaq'), script, { mode: 0o755 });
  const argv = ['--import', 'tsx', 'bench/run-suites.ts', 'headline', '--trial', ...args];
  return spawnSync(process.execPath, argv, {
    cwd: projectRoot,
    encoding: 'utf8',
    env: {
      PATH: `${directory}:/usr/bin:/bin`,
      TMPDIR: directory,
      NODE_EXTRA_CA_CERTS: '/dev/null',
    },
  });
}

describe.skipIf(!hasGnuTime)('the benchmark', () => {
  test('aborts a slow formulation, and times the rest without NODE_EXTRA_CA_CERTS', () => {
    const jaqScript = `[ "$NODE_EXTRA_CA_CERTS" ] && exit 9
[[ $2 = nth* ]] && sleep 100
echo "$last_line"`;
    const args = ['--row', 'get-text-lines', '--markdown', '--verbose'];
    const { status, stdout, stderr } = runBenchmark(jaqScript, ...args);
    expect(stderr).toMatch(/>\d+ ms, jaq #2/);
    expect(stdout).toMatch(/^\| get-text-lines .*\| jaq \(#[13]\) .*\| 1\.2x +\| 2x /m);
    expect(status).toBe(0);
  });

  test('fails a row with unequal outputs or a missing input, and runs the next row', () => {
    const rows = ['get-text-lines', 'get-openapi-yaml', 'check-json'];
    const args = rows.flatMap((name) => ['--row', name]);
    const { status, stdout, stderr } = runBenchmark('echo \'"other"\'', ...args);
    expect(stderr).toContain('FAILED get-text-lines: jaq: The result ["other"] differs');
    expect(stderr).toContain('FAILED get-openapi-yaml: Set BIFOCAL_TEST_DATA');
    expect(stdout).toMatch(/^check-json .* \d+\.\d\dx /m);
    expect(status).toBe(1);
  });
});
