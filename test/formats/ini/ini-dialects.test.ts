import { expect, test } from 'vitest';
import { applyEdit, openText, parseText, type TestEditRequest } from '../../edit/in-memory-edit.ts';

function createRequest(path: string, value: unknown): TestEditRequest {
  return { path, value: JSON.stringify(value), create: true };
}

// biome-ignore format: one case a line
test.each<[file: string, source: string, expected: unknown]>([
  ['repo/.git/config', '[Core] Bare\n[core]\nbare = a"; "\\\n b#c\n', { Core: { Bare: [null, 'a;  b'] } }],
  ['.git/modules/m/config', '[a.B]\nk=1\n[a "b"]\nk=2\n[a "]"]\n', { a: { b: { k: ['1', '2'] }, ']': {} } }],
  ['a.service.d/10.conf', '[Service]\nA=1 \\\n# c\n  2\nB=\\\\\nA=\n', { Service: { A: ['1    2', ''], B: '\\\\' } }],
  ['a.desktop', '[Desktop Entry]\nName[de]=\\sa\\nb\\;c;\\\nX=1\n', { 'Desktop Entry': { 'Name[de]': ' a\nb\\;c;\\', X: '1' } }],
  ['tox.ini', '[a "b"]\nk:v = "1" ; 2\nl =\n  x\n\n  # c\n  y\n', { 'a "b"': { k: 'v = "1" ; 2', l: '\nx\n\ny' } }],
  ['.npmrc', 'a=x\\#y#z\nb="\\u00e9"\n@s:registry = r\nc[]=1\n', { a: 'x#y', b: 'é', '@s:registry': 'r', c: ['1'] }],
  ['my.cnf', '!include a\n!include b\n[c]\nd = "#\\s" # e\nf=g;h\n', { '!include': ['a', 'b'], c: { d: '# ', f: 'g;h' } }],
  ['php.ini', 'extension=a\nextension=b\nc = "x" y;z\nd="C:\\e\\"\n', { extension: ['a', 'b'], c: 'xy', d: 'C:\\e\\' }],
  ['smb.conf', '[g] text\na : b = "c"  ; \\\n  d\n', { g: { 'a : b': '"c" ; d' } }],
  ['.editorconfig', '[*.[ch]]\na = "b" # c\n  d = e\n', { '*.[ch]': { a: '"b" # c', d: 'e' } }],
  ['airflow.cfg', '[core]\nhome = C:\\airflow\n', { core: { home: 'C:\\airflow' } }],
])('parses %s', async (file, source, expected) => {
  expect(await parseText(file, source)).toEqual(expected);
  expect(await parseText(file, source.replaceAll('\n', '\r\n'))).toEqual(expected);
});

// biome-ignore format: one case a line
test.each<[file: string, source: string, request: TestEditRequest, expected: string | RegExp]>([
  ['a.service', '[S]\nA=1\n# c\nB=1\nA=2\n', createRequest('.S.A', ['0', '1', '2']), '[S]\nA=0\nA=1\n# c\nB=1\nA=2\n'],
  ['a.service', '[S]\nA=1\nB=1\nA=2\n', createRequest('.S.A', '2'), '[S]\nB=1\nA=2\n'],
  ['a.service', '[S]\nA=1\nA=2\n', { path: '.S.A[0]' }, '[S]\nA=2\n'],
  ['a.service', '[S]\nA=1\n', createRequest('.S.A', 'x\\'), /cannot represent this string/],
  ['a.service', '[S]\n', createRequest('.A', 'x'), /requires a section/],
  ['a.service', '[S]\n', createRequest('.S.T.A', 'x'), /cannot nest/],
  ['.gitconfig', '[a] k = 1\n\tl = 2\n', { path: '.a.k' }, '[a]\n\tl = 2\n'],
  ['.gitconfig', '', createRequest('.a.b.k', true), '[a "b"]\n\tk = true\n'],
  ['.gitconfig', '[a]\n\tk = 1\n', createRequest('.a.K', 2), /would not read back/],
  ['my.cnf', '[a]\nk = 1\n!include b\n', createRequest('.a.l', 2), '[a]\nk = 1\n!include b\nl = 2\n'],
  ['php.ini', 'a = Off\n', createRequest('.a', 'On'), 'a = On\n'],
  ['php.ini', 'a = x\n', createRequest('.a', 'none'), 'a = "none"\n'],
  ['php.ini', 'a = E_ALL\n', createRequest('.a', 'E_ALL & ~E_NOTICE'), 'a = E_ALL & ~E_NOTICE\n'],
  ['setup.cfg', '[a]\nk = x\n', createRequest('.a.k', '\nx\ny'), '[a]\nk =\n    x\n    y\n'],
  ['setup.cfg', '[a]\nk = x\n', createRequest('.a.k', '5% x'), /interpolates %/],
  ['setup.cfg', '[a]\nk = x\n', createRequest('.a.k', '5%% %(b)s'), '[a]\nk = 5%% %(b)s\n'],
  ['tox.ini', '[a]\nk = x\n', createRequest('.a.k', '5% x'), '[a]\nk = 5% x\n'],
  ['a.ini', '[a]\nk = x\n', createRequest('.Service.k', 'y'), /dialect from generic to systemd/],
])('edits %s: %j with %j', async (file, source, request, expected) => {
  const result = applyEdit(await openText(file, source), request);
  if (typeof expected === 'string') expect(await result).toBe(expected);
  else await expect(result).rejects.toThrow(expected);
});
