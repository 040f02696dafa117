import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';

import { TEST_DATA_DIRECTORY } from './sandbox.ts';

interface SuiteCase {
  name: string;
  ext: string;
  bytes: Buffer;
  valid: boolean;
  expect?: unknown[];
}

export function loadSuiteCases(suite: string): SuiteCase[] {
  return readFileSync(`${TEST_DATA_DIRECTORY}/suites/${suite}.jsonl`, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .map((entry) => ({ ...entry, bytes: Buffer.from(entry.input_base64, 'base64') }));
}

/**
 * Returns the cases of `suite` that are valid UTF-8, with the decoded `source`. Parsers receive no
 * other input.
 */
export function loadDecodedCases(suite: string): Array<SuiteCase & { source: string }> {
  return loadSuiteCases(suite)
    .filter(({ bytes }) => isUtf8(bytes))
    .map((entry) => ({ ...entry, source: new TextDecoder().decode(entry.bytes) }));
}
