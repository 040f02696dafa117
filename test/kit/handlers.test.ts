import fs from 'node:fs';
import { command } from 'bifocal/kit';
import { expect, test } from 'vitest';
import { isRunning, startProcess, waitForFile } from '../support/processes.ts';
import { createSandbox } from '../support/sandbox.ts';
import { trackTestContext } from '../support/test-cleanup.ts';
import { createDemoProgram, writeScript } from './demo-program.ts';

trackTestContext();

function startHandler(body: string, args: string[] = [], settings = '') {
  const sandbox = createSandbox();
  const script = writeScript(sandbox, `async run(_, ctx) { ${body} }`, settings);
  return { sandbox, ...startProcess(sandbox, ['go', ...args], {}, script) };
}

test.concurrent.each(['--json', '--interactive'])(
  '%s loses no piped console output',
  async (mode) => {
    const body =
      "for (let index = 0; index < 20000; index++) console.log('line', index, 'x'.repeat(40));";
    const { stdout, stderr } = await startHandler(body, [mode]).done;
    expect((stdout + stderr).match(/^line /gm)).toHaveLength(20_000);
  },
);

test.concurrent('process.exit and process.exitCode are reported', async () => {
  const { status, error } = await startHandler('process.exit(3)').done;
  expect([status, error.code, error.details]).toEqual([1, 'process_exit', { exitCode: 3 }]);
  expect(await startHandler('process.exit(0)').done).toMatchObject({ status: 0, stdout: 'null\n' });
  expect(await startHandler('process.exitCode = 1; return 5').done).toMatchObject({
    status: 1,
    json: 5,
  });
});

test('a Map, Set or Error in a result keeps its content', async () => {
  const result = {
    map: new Map([['a', new Set([1])]]),
    pairs: new Map([[1, 2]]),
    cause: new TypeError('Bad.'),
  };
  const { run } = createDemoProgram({ get: command({ summary: 'Get', run: () => result }) });
  expect((await run('get')).json).toEqual({
    map: { a: [1] },
    pairs: [[1, 2]],
    cause: { name: 'TypeError', message: 'Bad.' },
  });
  expect((await run('get', { as: 'person' })).stdout).toContain('Bad.');
});

test('--verbose adds the stack and the cause of a bug', async () => {
  const crash = command({
    summary: 'Crash',
    run() {
      throw new Error('Outer.', { cause: new Error('Inner.') });
    },
  });
  const { run } = createDemoProgram({ crash });
  expect((await run('crash')).error).toEqual({
    kind: 'internal',
    code: 'internal',
    message: 'Outer.',
  });
  expect((await run('crash --verbose')).error).toMatchObject({
    stack: expect.stringContaining('handlers.test.ts'),
    cause: { message: 'Inner.' },
  });
  expect((await run('crash --verbose', { as: 'person' })).stderr).toContain(
    'caused by: Error: Inner.',
  );
});

test.concurrent.each(['timeout', 'SIGINT', 'SIGTERM'] as const)(
  'after %s, finally blocks and asynchronous exit hooks finish',
  async (cause) => {
    const { sandbox, child, done } = startHandler(
      `try {
        await sleep(500);
        fs.writeFileSync('ready', '1');
        await ctx.waitFor(sleep(300000));
      } finally {
        ctx.onExit(() => sleep(20).then(() => fs.appendFileSync('cleaned', 'hook')));
        await sleep(20);
        fs.appendFileSync('cleaned', 'finally ');
      }`,
      cause === 'timeout' ? ['--timeout', '1'] : [],
    );
    if (cause !== 'timeout') await waitForFile(sandbox, 'ready').then(() => child.kill(cause));
    expect((await done).error.kind).toBe(cause === 'timeout' ? 'timeout' : 'interrupted');
    expect(sandbox.read('cleaned')).toBe('finally hook');
  },
);

const START_ORPHAN =
  "await ctx.spawn('sleep 300 >/dev/null 2>&1 & echo $! > pid', [], { shell: true });";

test.concurrent.each([
  ['a timeout', `${START_ORPHAN} await ctx.spawn('sleep', ['300'])`, 6],
  ['an exception', `${START_ORPHAN} throw new Error('Bug.')`, 70],
  [
    'an exception after child_process.spawn',
    "fs.writeFileSync('pid', String(require('node:child_process').spawn('sleep', ['300']).pid)); throw 1",
    70,
  ],
])('no descendant survives %s', async (_name, body, status) => {
  const { sandbox, done } = startHandler(body, [], 'idleSeconds: 2');
  expect((await done).status).toBe(status);
  expect(isRunning(sandbox.read('pid'))).toBe(false);
});

test.concurrent("a child's output resets the idle timeout, and is returned with its status", async () => {
  const script =
    'cat; for step in 1 2 3 4 5 6 7 8 9 10; do echo $step >&2; sleep 0.25; done; exit 4';
  const body = `return ctx.spawn('sh', ['-c', '${script}'], { input: 'hello' })`;
  const { json } = await startHandler(body, [], 'idleSeconds: 2').done;
  expect(json).toMatchObject({
    status: 4,
    stdout: 'hello',
    stderr: expect.stringMatching(/10\n$/),
  });
});

test.concurrent('an executable that does not exist is an io error', async () => {
  const { sandbox, done } = startHandler(
    "await ctx.spawn('./absent'); fs.writeFileSync('after', '')",
  );
  expect((await done).error.kind).toBe('io');
  expect(fs.existsSync(sandbox.resolvePath('after'))).toBe(false);
});
