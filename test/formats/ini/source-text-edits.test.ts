import { expect, test } from 'vitest';
import { applyEdit, openText } from '../../edit/in-memory-edit.ts';

type Transfer = [op: 'move' | 'copy', from: string, path: string];

// biome-ignore format: one case a line
test.each<[file: string, source: string, transfer: Transfer, expected: string]>([
  ['.env', 'Z=1\n# a\nexport A="$HOME" # b\nB=2\n', ['move', '/A', '/C'], 'Z=1\n# a\nexport C="$HOME" # b\nB=2\n'],
  ['.env', 'Z=1\n# a\nA=$HOME # b\n', ['copy', '/A', '/C'], 'Z=1\n# a\nA=$HOME # b\n# a\nC=$HOME # b\n'],
  ['.env', 'Z=1\n# a\nA=$HOME # b\nB=2\n', ['move', '/A', '/B'], 'Z=1\n# a\nB=$HOME # b\n'],
  ['.env', 'Z="1\n# 2"\nA=1\n', ['copy', '/A', '/B'], 'Z="1\n# 2"\nA=1\nB=1\n'],
  ['a.properties', 'a : \\u0041 \\\n  b\nc=1\n', ['move', '/a', '/d e'], 'd\\ e : \\u0041 \\\n  b\nc=1\n'],
  ['php.ini', '[s]\n; a\nk = On ; b\n[t]\nl = 1\n', ['move', '/s/k', '/t/k'], '[s]\n[t]\nl = 1\n; a\nk = On ; b\n'],
  ['a.ini', '[s]\na[] = 1\nb = 1\na[] = 2\n', ['move', '/s/a', '/s/c'], '[s]\nc[] = 1\nb = 1\nc[] = 2\n'],
  ['a.service', '[S]\nA=1\n# b\nA=2\nA=3\n', ['move', '/S/A/1', '/S/A/0'], '[S]\n# b\nA=2\nA=1\nA=3\n'],
  ['.gitconfig', '[r "a"] # c\n\tk = 1\n[s]\n[r.a]\n', ['move', '/r/a', '/r/B'], '[r "B"] # c\n\tk = 1\n[s]\n[r "B"]\n'],
  ['.gitconfig', '[r "a"]\n\tk = 1\n[r]\n', ['move', '/r', '/s'], '[s "a"]\n\tk = 1\n[s]\n'],
  ['a.ini', '[r]\n\n; a\n[s] ; b\n; c\n\nk = "1"\n', ['copy', '/s', '/t'], '[r]\n\n; a\n[s] ; b\n; c\n\nk = "1"\n\n; a\n[t] ; b\n; c\n\nk = "1"\n'],
  ['.gitconfig', '[r]\n\n# a\n[s]\n\tk = "1"\n\n[t]\n', ['move', '/s', '/r/s'], '[r]\n\n[t]\n\n# a\n[r "s"]\n\tk = "1"\n'],
])('%s: %j keeps its source text under %j', async (file, source, [op, from, path], expected) => {
  const patch = JSON.stringify([{ op, from, path }]);
  expect(await applyEdit(await openText(file, source), { patch })).toBe(expected);
});
