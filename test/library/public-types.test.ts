import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { PROJECT_ROOT } from '../support/sandbox.ts';

test('the public types accept valid calls and reject invalid ones', () => {
  const tsc = path.join(PROJECT_ROOT, 'node_modules', '.bin', 'tsc');
  const options = { cwd: PROJECT_ROOT, encoding: 'utf8' } as const;
  const { status, stdout } = spawnSync(tsc, ['-p', 'test/library/types'], options);
  expect([stdout, status]).toEqual(['', 0]);
});

test('the package declares no internal type', () => {
  const directory = path.join(PROJECT_ROOT, 'dist', 'types');
  const declarations = fs
    .readdirSync(directory, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.d.cts'))
    .map((file) => fs.readFileSync(path.join(directory, file), 'utf8'))
    .join('\n');
  expect(declarations).toContain('declare class Document');
  expect(declarations).not.toMatch(
    /(class|interface|type) (Source|Cursor|Tree|SparseIndex|IndexData|ByteSource|NodeTable|Invocation|Host)\b/,
  );
});
