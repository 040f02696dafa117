import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { replaceKeyTables } from '../../scripts/generated-files.ts';
import { SECTIONS } from '../../src/viewer/keymap.ts';
import { PROJECT_ROOT } from '../support/sandbox.ts';

test('docs/viewer.md matches the keymap (regenerate with npm run generate)', () => {
  const page = fs.readFileSync(path.join(PROJECT_ROOT, 'docs', 'viewer.md'), 'utf8');
  expect(page).toContain('| `zz` |');
  expect(page).toBe(replaceKeyTables(page));
});

test('no key is bound twice or is a prefix of a two-key sequence', () => {
  const keys = SECTIONS.flatMap(([, bindings]) => bindings.flatMap(([, names]) => names));
  const prefixes = keys.filter((key) => /^[a-z].$/.test(key)).map((key) => key[0]);
  expect(
    keys.filter((key, index) => keys.indexOf(key) !== index || prefixes.includes(key)),
  ).toEqual([]);
});
