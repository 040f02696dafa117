import { existsSync, readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { RuntimeFault } from '../../../src/language/compile-program.ts';
import { areEqual } from '../../../src/value/compare-values.ts';
import { parseInput, REPRESENTATIONS, runProgram } from './run-program.ts';

interface SuiteCase {
  program: string;
  input?: string;
  outputs?: string[];
  compileError?: boolean;
}

const SUITE_FILE =
  process.env.BIFOCAL_JQ_SUITE ?? `${process.env.BIFOCAL_TEST_DATA}/suites/jq.jsonl`;

describe.skipIf(!existsSync(SUITE_FILE))("jq's test suite", () => {
  it.each(REPRESENTATIONS)('passes with %s as input', async (representation) => {
    const failures: string[] = [];
    for (const line of readFileSync(SUITE_FILE, 'utf8').trim().split('\n')) {
      const {
        program,
        input = 'null',
        outputs: expected = [],
        compileError,
      }: SuiteCase = JSON.parse(line);
      const outputs: string[] = [];
      const runtime = { env: { PAGER: 'less' } };
      const error = await runProgram(program, parseInput(input, representation), {
        outputs,
        runtime,
      }).then(
        () => undefined,
        (runError) => runError,
      );
      // As in jq's own runner, a runtime error after the expected outputs is not a failure.
      const isCorrect = compileError
        ? error?.code === 'syntax_error'
        : (!error || error instanceof RuntimeFault) &&
          areEqual(
            outputs.map((json) => parseInput(json)),
            expected.map((json) => parseInput(json)),
          );
      if (!isCorrect)
        failures.push(`${program} on ${input}: ${outputs} ${error ?? ''}, expected ${expected}`);
    }
    expect(failures.join('\n')).toBe('');
  });
});
