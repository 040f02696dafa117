/** The command lines that a new user types before reading any documentation. */
import { expect, test } from 'vitest';
import { createSandbox } from '../support/sandbox.ts';

const document = '{"a":{"b":[1,2]},"n":1,"env":"key"}\n';

function createRunner(files: Record<string, string> = {}) {
  const sandbox = createSandbox({ 'f.json': document, ...files });
  return {
    ...sandbox,
    runLine: (line: string, input?: string) => sandbox.run(line.split(' '), { input }),
  };
}

test.each([
  ['get f.json .a.b', '[\n  1,\n  2\n]\n'],
  ['.a.b f.json -c', '[1,2]\n'],
  ['. f.json -c', document],
  ['get f.json env -rc', 'key\n'],
  ['get f.json .a --to yaml', 'b:\n  - 1\n  - 2\n'],
  ['convert f.json .a yaml', 'b:\n  - 1\n  - 2\n'],
  ['.n f.json f.json', '1\n1\n'],
])('bifocal %s prints the value', (line, stdout) => {
  expect(createRunner().runLine(line)).toMatchObject({ status: 0, stdout });
});

test('a single path applies to standard input', () => {
  const { runLine } = createRunner();
  expect(runLine('.a.b', document).json).toEqual([1, 2]);
  expect(runLine('. -c', document).stdout).toBe(document);
  expect(runLine('set .n 2', document).json.n).toBe(2);
});

test('an existing file takes precedence over a path or a command of the same name', () => {
  const { runLine } = createRunner({ '.env': 'PORT=80\n', version: '{"major":1}' });
  expect(runLine('.env', document).json).toEqual({ PORT: '80' });
  expect(runLine('.PORT .env').json).toBe('80');
  expect(runLine('version').json).toEqual({ major: 1 });
  expect(runLine('get f.json .env').error.hint).toBe('bifocal get f.json --path=.env');
});

test('convert writes its second operand, and replaces it only with approval', () => {
  const { runLine, run, read, write } = createRunner();
  expect(runLine('convert f.json out.yaml').json.output).toBe('out.yaml');
  write('out.yaml', 'edited: true\n');
  const { error } = runLine('convert f.json out.yaml');
  expect([error.kind, read('out.yaml')]).toEqual(['needs_approval', 'edited: true\n']);
  expect(run(error.retryArgv.slice(1)).json.replaced).toBe(true);
});

test.each([
  ['set f.json .n 2', 2],
  ['set f.json .n -2.5', -2.5],
  ['set f.json .n 007', '007'],
  ['set f.json --path .n "2"', '2'],
  ['set .n text f.json', 'text'],
])('bifocal %s sets the value', (line, expected) => {
  const { runLine, read } = createRunner();
  expect(runLine(line).status).toBe(0);
  expect(read('f.json')).toBe(document.replace('"n":1', `"n":${JSON.stringify(expected)}`));
});

test.each([
  ['set f.json .n {"a":', 'bad_json'],
  ['set .n f.json', 'no_value'],
  ['get .github/missing.yaml', 'io'],
  ['get f.json --to yaml --raw', 'conflicting_options'],
  ['help nosuch', 'unknown_command'],
])('bifocal %s is rejected', (line, code) => {
  const { runLine, read } = createRunner();
  expect([runLine(line).error.code, read('f.json')]).toEqual([code, document]);
});

test('the hint for swapped operands is the corrected command line', () => {
  const { runLine } = createRunner();
  expect(runLine('query f.json .a.b[] -c').error.hint).toBe("bifocal query '.a.b[]' f.json -c");
  expect(runLine('edit f.json .n=2').error.hint).toBe('bifocal edit .n=2 f.json');
});

test('version and -V print the version', () => {
  const { runLine } = createRunner();
  for (const line of ['version', '-V']) expect(runLine(line).stdout).toMatch(/^bifocal \d+\.\d+/);
});

test("top-level help starts with examples, and a command's own options precede the shared ones", () => {
  const { runLine } = createRunner({ 'help/index.md': '' });
  expect(runLine('help').stdout).toMatch(/^.+\n\nExamples\n {2}# .+\n {2}bifocal /);
  const [own, shared] = runLine('help q').stdout.split('\nShared options\n');
  expect([own.includes('--slurp'), own.includes('--encoding')]).toEqual([true, false]);
  expect([shared.includes('--slurp'), shared.includes('--encoding')]).toEqual([false, true]);
});

test('find adds an excerpt if the match is beyond the truncated value', () => {
  const values = [`needle${'x'.repeat(300)}`, `${'😀'.repeat(300)}-needle`];
  const { matches } = createRunner({ 'a.json': JSON.stringify(values) }).runLine(
    'find needle a.json',
  ).json;
  expect(matches.map(({ excerpt }: { excerpt?: string }) => excerpt)).toEqual([
    undefined,
    `${'😀'.repeat(29)}-needle`,
  ]);
});
