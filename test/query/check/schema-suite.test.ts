import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { check } from '../../../src/index.ts';
import { createSandbox, TEST_DATA_DIRECTORY } from '../../support/sandbox.ts';

/** `schema` and `data` are JSON text, which preserves their number literals. */
interface SuiteGroup {
  name: string;
  schema: string;
  tests: Array<{ data: string; valid: boolean }>;
}

test.skipIf(!TEST_DATA_DIRECTORY)('passes the JSON Schema Test Suite', async () => {
  const groups: SuiteGroup[] = readFileSync(
    `${TEST_DATA_DIRECTORY}/suites/json-schema.jsonl`,
    'utf8',
  )
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  // The drafts repeat most instances, so each distinct one is written once.
  const instances = [...new Set(groups.flatMap(({ tests }) => tests.map(({ data }) => data)))];
  const getInstanceFile = (data: string): string => `data-${instances.indexOf(data)}.json`;
  const { cwd } = createSandbox(
    Object.fromEntries([
      ...groups.map(({ schema }, index) => [`schema-${index}.json`, schema]),
      ...instances.map((data) => [getInstanceFile(data), data]),
    ]),
  );
  const failures: string[] = [];
  let testCount = 0;
  for (const [groupIndex, { name, tests }] of groups.entries()) {
    const instanceFiles = [...new Set(tests.map(({ data }) => getInstanceFile(data)))];
    const options = { schema: `schema-${groupIndex}.json`, cwd, limit: 0 };
    const getOutcome = await check(instanceFiles, options).then(
      ({ files }) => {
        const outcomes = new Map(files.map(({ file, error }) => [file, error?.code ?? 'valid']));
        return (file: string) => outcomes.get(file);
      },
      (error) => () => String(error),
    );
    for (const { data, valid } of tests) {
      const outcome = getOutcome(getInstanceFile(data));
      if (outcome !== (valid ? 'valid' : 'schema')) failures.push(`${name}: ${data}: ${outcome}`);
      testCount++;
    }
  }
  expect(failures).toEqual([]);
  expect(testCount).toBe(4301);
});
