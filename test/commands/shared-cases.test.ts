import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { expect, test } from 'vitest';
import { PROJECT_ROOT, TEST_DATA_DIRECTORY } from '../support/sandbox.ts';

test
  .skipIf(!TEST_DATA_DIRECTORY)
  .each([
    'aless',
    'reading',
    'formats',
    'questions',
    'edits',
    'correctness',
    'query',
    'edit-programs',
    'more-formats',
  ])('the black-box cases of %s.json pass', (name) => {
  const args = [
    path.join(TEST_DATA_DIRECTORY!, 'run-cases.mjs'),
    path.join(TEST_DATA_DIRECTORY!, 'cases', `${name}.json`),
  ];
  const { stdout } = spawnSync(process.execPath, args, { cwd: PROJECT_ROOT, encoding: 'utf8' });
  expect(stdout).toMatch(/^[1-9]\d* passed, 0 failed\n$/);
});
