import fs from 'node:fs';
import {
  command,
  Failure,
  invoke,
  jsonText,
  RawJson,
  service,
  stream,
  string,
  text,
} from 'bifocal/kit';
import { expect, test } from 'vitest';
import { createDemoProgram } from './demo-program.ts';

const createCommands = (handler: () => unknown, definition = {}) => ({
  execute: command({ summary: 'Execute', run: handler, ...definition }),
});
const createThrowingCommands = (error: unknown) =>
  createCommands(() => {
    throw error;
  });
const PERSON_MODE = { as: 'person' } as const;
const TEXT_WITH_CONTROLS = 'a\x1b]0;title\x07\x9b\rb';
const CONTROL_CHARACTER = /[^\P{Cc}\n]/u;

test.each<[string, object, string]>([
  ['', {}, 'program'],
  ['', PERSON_MODE, 'person'],
  ['--machine', PERSON_MODE, 'program'],
  ['', { ...PERSON_MODE, env: { TERM: 'dumb' } }, 'program'],
  ['', { ...PERSON_MODE, env: { AGENT: '1' } }, 'program'],
  ['', { ...PERSON_MODE, env: { DEMO_MODE: 'json' } }, 'program'],
  ['', { ...PERSON_MODE, env: { AGENT: '1', DEMO_MODE: 'human' } }, 'person'],
  ['--interactive', { env: { DEMO_MODE: 'json' } }, 'person'],
])("flags '%s' with settings %j select %s mode", async (flags, settings, mode) => {
  const { run } = createDemoProgram({
    execute: command({ summary: 'Execute', run: (_, ctx) => text(ctx.mode) }),
  });
  expect((await run(`execute ${flags}`, settings)).stdout).toBe(mode);
});

test('prints one entry per line, preserves RawJson, and omits detail fields without --verbose', async () => {
  const entries = [{ n: new RawJson('2.50'), bytes: 4 }];
  const { run } = createDemoProgram(
    createCommands(() => ({ entries, log: 'x' }), { detail: ['log', 'entries.bytes'] }),
  );
  expect((await run('execute')).stdout).toBe('{\n  "entries": [\n    {"n":2.50}\n  ]\n}\n');
  expect((await run('execute --verbose --compact')).stdout).toBe(
    '{"entries":[{"n":2.50,"bytes":4}],"log":"x"}\n',
  );
});

test('an undefined result prints null in program mode and nothing in person mode', async () => {
  const { run } = createDemoProgram(createCommands(() => {}));
  expect([(await run('execute')).stdout, (await run('execute', PERSON_MODE)).stdout]).toEqual([
    'null\n',
    '',
  ]);
});

test('an error during a stream is appended as one JSON line', async () => {
  function* generateItems() {
    yield { n: 1 };
    throw new Failure({ kind: 'io', message: 'Read failed.' });
  }
  const { status, stdout } = await createDemoProgram(
    createCommands(() => stream(generateItems())),
    { convention: service },
  ).run('execute');
  expect([status, stdout]).toEqual([
    1,
    '{"n":1}\n{"error":{"kind":"io","code":"io","message":"Read failed."}}\n',
  ]);
});

test('control characters are escaped for a terminal, and text is unchanged for a pipe', async () => {
  const failure = new Failure({
    kind: 'parse',
    message: TEXT_WITH_CONTROLS,
    facts: { report: TEXT_WITH_CONTROLS, hint: TEXT_WITH_CONTROLS },
  });
  const emitSingleBytes = () =>
    text([...Buffer.from(TEXT_WITH_CONTROLS)].map((byte) => Uint8Array.of(byte)));
  for (const commands of [
    createCommands(() => ({ [TEXT_WITH_CONTROLS]: [{ value: TEXT_WITH_CONTROLS }] })),
    createCommands(emitSingleBytes),
    createThrowingCommands(failure),
  ]) {
    for (const line of ['execute', 'execute --json']) {
      const { stdout, stderr } = await createDemoProgram(commands).run(line, PERSON_MODE);
      expect(stdout + stderr).toContain('title');
      expect(stdout + stderr).not.toMatch(CONTROL_CHARACTER);
    }
  }
  expect((await createDemoProgram(createCommands(emitSingleBytes)).run('execute')).stdout).toBe(
    TEXT_WITH_CONTROLS,
  );
});

test('person mode prints tables, color under FORCE_COLOR, and the retry command', async () => {
  const { run } = createDemoProgram(
    createCommands(() => [
      { name: '日本', n: 1 },
      { name: 'abcde', n: 22 },
    ]),
  );
  expect((await run('execute', PERSON_MODE)).stdout).toBe('name   n\n日本   1\nabcde  22\n');
  expect((await run('execute', { ...PERSON_MODE, env: { FORCE_COLOR: '1' } })).stdout).toContain(
    '\x1b[',
  );
  expect((await run('execute', { env: { FORCE_COLOR: '1' } })).stdout).not.toContain('\x1b[');
  const failure = new Failure({
    kind: 'parse',
    message: 'Bad.',
    facts: { report: '1 | x' },
    retry: {},
  });
  expect(
    (await createDemoProgram(createThrowingCommands(failure)).run('execute', PERSON_MODE)).stderr,
  ).toBe('error: Bad.\n1 | x\ntry: demo execute\n');
});

test.each([
  [new TypeError('oops'), 70, 'internal'],
  ['a string', 70, 'internal'],
  [new Failure({ kind: 'no such kind' as never, message: 'x' }), 70, 'internal'],
  [new Failure({ kind: 'failed', message: 'x', retry: { with: { nothing: 1 } } }), 70, 'internal'],
  [Object.assign(new Error('EACCES'), { syscall: 'open' }), 3, 'io'],
])('throwing %s exits with %i', async (error, status, kind) => {
  expect(await createDemoProgram(createThrowingCommands(error)).run('execute')).toMatchObject({
    status,
    stdout: '',
    error: { kind },
  });
});

test('a Failure from another copy of the kit is recognized', async () => {
  const builtKit = await import('../../dist/kit.cjs');
  const { status } = await createDemoProgram(
    createThrowingCommands(new builtKit.Failure({ kind: 'conflict', message: 'x' })),
  ).run('execute');
  expect([builtKit.Failure === Failure, status]).toEqual([false, 8]);
});

test('a command that requires a terminal fails in program mode before its handler runs', async () => {
  const { run } = createDemoProgram(createCommands(() => 'ran', { terminal: true }));
  expect((await run('execute')).error.code).toBe('needs_terminal');
  expect((await run('execute', PERSON_MODE)).stdout).toBe('ran\n');
});

test('invoke validates inputs, limits the output size, and supports abort and timeout', async () => {
  const say = command({
    summary: 'Say',
    options: { word: string() },
    run: ({ word }) => jsonText([`"${word}"`]),
  });
  const { app } = createDemoProgram({ say, ...createCommands(() => new Promise(() => {})) });
  expect(await invoke(app, 'say', { word: 'hi' })).toEqual({
    status: 0,
    form: 'json',
    output: '"hi"',
  });
  expect((await invoke(app, 'say', { word: 1 })).failure?.error.code).toBe('invalid_value');
  expect((await invoke(app, 'say', { word: 'hi' }, { outputLimit: 3 })).status).toBe(5);
  expect((await invoke(app, 'execute', {}, { signal: AbortSignal.timeout(5) })).status).toBe(130);
  expect((await invoke(app, 'execute', {}, { globals: { timeout: 0.01 } })).status).toBe(6);
});

test('doctor runs the checks, and its command log is bounded and omits argument values', async () => {
  const execute = command({
    summary: 'Execute',
    positionals: { file: string() },
    options: { someName: string() },
    run: () => 1,
  });
  const { run } = createDemoProgram(
    { execute },
    { checks: { disk: () => Promise.reject(new Error('Full.')) } },
  );
  for (let count = 0; count < 700; count++) await run('execute private --some-name private');
  const { status, json } = await run('doctor');
  expect([status, json.checks]).toEqual([1, [{ name: 'disk', ok: false, message: 'Full.' }]]);
  expect(json.commands).toHaveLength(20);
  expect(json.commands[0]).toMatchObject({
    command: 'execute',
    options: ['--some-name'],
    status: 0,
  });
  const { stdout } = await run('doctor', { as: 'person' });
  expect(stdout).toMatch(/^ {2}\S+Z +\d+ +0 +execute --some-name$/m);
  const stateContent = fs
    .readdirSync(json.folders.state)
    .map((name) => fs.readFileSync(`${json.folders.state}/${name}`))
    .join('');
  expect(stateContent).not.toContain('private');
  expect(stateContent.length).toBeLessThan(70_000);
});

test('jsonText allows buffer reuse, and prints nothing if it fails before the first flush', async () => {
  const createChunkedCommands = (runAfterFirstChunk: () => void) =>
    createCommands(() =>
      jsonText(
        (async function* () {
          const buffer = Buffer.from('[');
          yield buffer;
          runAfterFirstChunk();
          yield buffer.fill('1');
          yield buffer.fill(']');
        })(),
      ),
    );
  expect((await createDemoProgram(createChunkedCommands(() => {})).run('execute')).stdout).toBe(
    '[1]',
  );
  const failingCommands = createChunkedCommands(() => {
    throw new Failure({ kind: 'io', message: 'Read failed.' });
  });
  expect(await createDemoProgram(failingCommands).run('execute')).toMatchObject({
    status: 3,
    stdout: '',
  });
});
