import fc from 'fast-check';
import { expect, test } from 'vitest';
import { open } from '../../../src/index.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { startViewer } from '../../viewer/viewer-driver.ts';

test('arbitrary records round-trip through logfmt', async () => {
  const key = fc.stringMatching(/^[a-zé.\\-]{1,5}$/);
  const value = fc.option(fc.oneof(fc.string({ unit: 'binary' }), fc.string()));
  const record = fc.dictionary(key, value, { minKeys: 1, noNullPrototype: true });
  const formatPair = ([name, text]: [string, string | null]): string =>
    text === null ? name : `${name}=${/^[!#-~]*$/.test(text) ? text : JSON.stringify(text)}`;
  const lineBreaks = fc.constantFrom('\n', '\r\n', '\r', ' \n\n');
  await fc.assert(
    fc.asyncProperty(fc.array(record), lineBreaks, async (records, lineBreak) => {
      const text = records.map((pairs) => Object.entries(pairs).map(formatPair).join(' '));
      const document = await open({ text: text.join(lineBreak) }, { kind: 'logfmt' });
      expect(JSON.parse(await document.convert({ to: 'json' }))).toEqual(records);
    }),
    { seed: 1, numRuns: 150 },
  );
});

test('it is detected in a pipe but not in a .log file, and decodes the escapes of Go', () => {
  const input = 'a="\\x1b\\U0001F600\\q" url=/?x=1 ok\n';
  const { run } = createSandbox({ 'a.log': input });
  const expected = [{ a: '\x1b😀\\q', url: '/?x=1', ok: null }];
  expect([run(['get', 'a.log', '--kind', 'logfmt']).json, run(['get'], { input }).json]).toEqual([
    expected,
    expected,
  ]);
  expect(run(['count', 'a.log']).json.format).toBe('text');
});

test('nodes and errors have the positions of the source', () => {
  const { run } = createSandbox({ 'a.logfmt': 'a=1\n\né="é"  b=2\nc="open\nd=4\n' });
  expect(run(['get', 'a.logfmt']).error).toMatchObject({ code: 'unterminated', line: 4, col: 3 });
  const skipInvalidArgs = ['a.logfmt', '--skip-invalid'];
  expect(run(['count', ...skipInvalidArgs]).json).toMatchObject({
    count: 3,
    skipped: { lines: [4] },
  });
  expect(run(['get', ...skipInvalidArgs, '--at', '3:9']).json).toBe('2');
  expect(run(['query', '.b // empty | location', ...skipInvalidArgs]).json).toMatchObject({
    line: 3,
    col: 8,
  });
});

test('a query types values like CSV, from a file and from a pipe', () => {
  const input = `${'ms=2 id=007 n=1\n'.repeat(10_000)}ms= id=8 n=x\n`;
  const { run } = createSandbox({ 'a.logfmt': input });
  const program = ['query', '-n', '[inputs] | [(map(.ms) | add), .[-1]]'];
  for (const file of ['a.logfmt', '-']) {
    expect(run([...program, file], { input }).error).toMatchObject({
      code: 'column_type',
      line: 10_001,
    });
    expect(run([...program, file, '--text', 'n'], { input }).json).toEqual([
      20_000,
      { ms: null, id: '8', n: 'x' },
    ]);
  }
});

test('a record in any block of a large file is found, converted and located', () => {
  const lines = Array.from(
    { length: 40_000 },
    (_, index) => `n=${index} text="${'x '.repeat(25)}"`,
  );
  const { run } = createSandbox({ 'a.logfmt': `${lines.join('\n')} last=yes` });
  expect(run(['find', 'yes', 'a.logfmt']).stdout).toMatch(/"line": ?40000/);
  expect(run(['convert', 'a.logfmt', '--to', 'csv']).stdout).toMatch(/^n,text,last\n0,/);
});

test('the viewer shows it', async () => {
  const viewer = await startViewer({ 'a.logfmt': 'level=info\n' });
  expect(viewer.body.join('\n')).toContain('info');
});
