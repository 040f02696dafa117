import fs from 'node:fs';
import { expect, test } from 'vitest';
import { createSandbox } from '../support/sandbox.ts';

test('an edit keeps the inode of a JSON Lines file that other users can append to', () => {
  const { run, read, resolvePath } = createSandbox({ 'a.jsonl': '{"a":10}\n' });
  fs.chmodSync(resolvePath('a.jsonl'), 0o666);
  const { ino } = fs.statSync(resolvePath('a.jsonl'));
  run(['set', 'a.jsonl', '-p', '.[0].a', '--value', '1']);
  expect(read('a.jsonl')).toBe('{"a":1}\n');
  expect(fs.statSync(resolvePath('a.jsonl')).ino).toBe(ino);
});
