import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { AtomicFile } from '../../src/io/atomic-file.ts';

let cwd: string;
const resolvePath = (name: string): string => join(cwd, name);
beforeEach(() => {
  cwd = fs.mkdtempSync(join(tmpdir(), 'atomic-'));
});
afterEach(() => fs.rmSync(cwd, { recursive: true }));

async function replaceFile(name: string, text: string): Promise<void> {
  const file = await AtomicFile.open(name, { cwd });
  file.write(text);
  file.commit();
}

test('writes through a symlink, even a dangling one, and preserves the file mode', async () => {
  fs.symlinkSync('real', resolvePath('link'));
  await replaceFile('link', 'one');
  fs.chmodSync(resolvePath('real'), 0o640);
  await replaceFile('link', 'two');
  expect(fs.readFileSync(resolvePath('real'), 'utf8')).toBe('two');
  expect(fs.statSync(resolvePath('real')).mode & 0o777).toBe(0o640);
  expect(fs.lstatSync(resolvePath('link')).isSymbolicLink()).toBe(true);
  expect(fs.readdirSync(cwd).sort()).toEqual(['link', 'real']);
});

test('rejects a read-only file, a directory, and a missing parent directory', async () => {
  fs.writeFileSync(resolvePath('a'), 'old', { mode: 0o444 });
  for (const name of ['a', '.', 'no/such']) {
    await expect(replaceFile(name, 'new')).rejects.toMatchObject({ kind: 'io' });
  }
  expect(fs.readdirSync(cwd)).toEqual(['a']);
});

test('removes the temporary file of a terminated writer', async () => {
  fs.writeFileSync(resolvePath('.a.bifocal-2147483646-x.tmp'), 'half');
  await replaceFile('a', 'new');
  expect(fs.readdirSync(cwd)).toEqual(['a']);
});

test('a second writer waits for the first', async () => {
  const first = await AtomicFile.open('a', { cwd });
  const second = replaceFile('a', 'second');
  first.write('first');
  first.commit();
  await second;
  expect(fs.readFileSync(resolvePath('a'), 'utf8')).toBe('second');
});

test('a writer whose lock expired reports a conflict', async () => {
  const staleWriter = await AtomicFile.open('a', { cwd });
  fs.utimesSync(resolvePath(fs.readdirSync(cwd)[0]), 0, 0);
  await replaceFile('a', 'quick');
  staleWriter.write('slow');
  expect(() => staleWriter.commit()).toThrow(expect.objectContaining({ kind: 'conflict' }));
  expect(fs.readFileSync(resolvePath('a'), 'utf8')).toBe('quick');
});
