import fs from 'node:fs';
import { fileURLToPath } from 'node:url';
import { command, Failure, flag, type OperationRecord, RawJson, service } from 'bifocal/kit';
import { expect, test } from 'vitest';
import { KEYS, startInTerminal, startProcess, waitForFile } from '../support/processes.ts';
import { createSandbox } from '../support/sandbox.ts';
import { createDemoProgram, writeScript } from './demo-program.ts';

const parseLines = (text: string) =>
  text
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));

function createService(definition: string) {
  const sandbox = createSandbox();
  const script = writeScript(sandbox, `long: true, ${definition}`, 'convention: kit.service');
  return { sandbox, script, run: (...args: string[]) => sandbox.run(args, { script }) };
}

const build = command({
  summary: 'Build',
  long: true,
  options: { broken: flag() },
  run({ broken }, ctx) {
    ctx.progress('Compiling', 1, 4);
    ctx.warn({ code: 'slow', message: 'Slow.' });
    if (broken) throw new Failure({ kind: 'conflict', message: 'Locked.' });
    return { size: new RawJson('2.50'), name: 'site', nested: { 'a,"}': [1, { b: 2 }] } };
  },
});

test('a long command prints its final operation, which operations describe repeats', async () => {
  const { run } = createDemoProgram({ build }, { convention: service });
  const { json, stdout, stderr } = await run('build --verbose');
  expect(json).toMatchObject({ schemaVersion: 1, done: true, status: 'succeeded' });
  expect(json).toMatchObject({ nested: { 'a,"}': [1, { b: 2 }] }, result: { name: 'site' } });
  expect(stdout).toContain('"size": 2.50');
  expect(parseLines(stderr)).toMatchObject([
    { operation: json.name, progress: 'Compiling', fraction: 0.25, snapshot: { done: false } },
    { warning: { code: 'slow' } },
  ]);
  expect((await run(['operations', 'describe', json.name])).stdout).toBe(stdout);
});

test('a failed command prints its operation, and an asynchronous store receives it', async () => {
  const records = new Map<string, OperationRecord>();
  const createOperationStore = () => ({
    get: async (id: string) => records.get(id),
    list: async () => [...records.values()],
    put: async (record: OperationRecord) => {
      await new Promise(setImmediate);
      records.set(record.id, record);
    },
    delete: async (id: string) => void records.delete(id),
  });
  const { run } = createDemoProgram(
    { build },
    { convention: service, operationStore: createOperationStore },
  );
  const { status, json } = await run('build --broken');
  expect([status, json.status, [...records.values()][0]?.status]).toEqual([1, 'failed', 'failed']);
  expect(json.error).toMatchObject({ agent: expect.any(String), warnings: [{ code: 'slow' }] });
});

test('everything that a handler prints is a log event, and is in the operation log', () => {
  const { run } = createService(`run(_, ctx) {
    console.log('a\\nb'); console.table([1]); ctx.log('c');
    process.stdout.write('d'); process.stderr.write(Buffer.from('é'));
  }`);
  const { stderr, json } = run('go');
  const lines = parseLines(stderr).map(({ log }) => log);
  expect([...lines.slice(0, 2), ...lines.slice(-2)]).toEqual(['a', 'b', 'c', 'dé']);
  expect(fs.readFileSync(fileURLToPath(json.logsUri), 'utf8')).toBe(lines.join('\n'));
});

test('operations cancel interrupts a foreground operation that never yields', async () => {
  const { sandbox, script, run } = createService(
    "async run() { await sleep(300); fs.writeFileSync('ready', '1'); for (;;); }",
  );
  const { done } = startProcess(sandbox, ['go'], {}, script);
  await waitForFile(sandbox, 'ready');
  const [{ name }] = run('operations', 'list').json.operations;
  expect(run('operations', 'cancel', name).json.status).toBe('cancelled');
  expect(await done).toMatchObject({ status: 130, json: { name, status: 'cancelled' } });
});

const GATED_DEFINITION = `approval: true, options: { size: kit.string() }, errors: ['needs_input'],
  async run(_, ctx) {
    const size = await ctx.ask({ type: 'input', name: 'size', message: 'Size?' });
    await ctx.approve({ plan: { size } });
    ctx.progress('Resizing');
    while (!fs.existsSync('resume')) await sleep(20);
    return { size };
  }`;

test('--async resolves prompts and approval before it detaches', async () => {
  const { sandbox, script, run } = createService(GATED_DEFINITION);
  const promptResult = run('go', '--async');
  expect(promptResult.status).toBe(2);
  expect(promptResult.json.error.retryArgv).toEqual([
    'demo',
    'go',
    '--size',
    '<missing:size>',
    '--async',
  ]);
  expect(run(...promptResult.json.error.retryArgv.slice(1)).json.error.kind).toBe('needs_input');
  const unapproved = run('go', '--async', '--size', 'big');
  expect([unapproved.status, run('go', '--size', 'big').status]).toEqual([3, 3]);
  expect(run('operations', 'list').json.total).toBe(0);

  const { name, nextArgv } = run(...unapproved.json.error.retryArgv.slice(1)).json;
  const { child, done } = startProcess(sandbox, nextArgv.slice(1), {}, script);
  child.stderr.once('data', () => sandbox.write('resume', ''));
  const { json, stderr } = await done;
  expect(parseLines(stderr)[0]).toMatchObject({ operation: name, progress: 'Resizing' });
  expect(json).toMatchObject({ done: true, size: 'big' });
});

test('--async prompts at a terminal before it detaches', async () => {
  const { sandbox, script, run } = createService(GATED_DEFINITION);
  sandbox.write('resume', '');
  const terminal = startInTerminal(sandbox, script, ['go', '--async']);
  await terminal.answerPrompt('Size?', `big${KEYS.enter}`);
  await terminal.answerPrompt('Go ahead?', `y${KEYS.enter}`);
  const [name] = /operations\/\w+/.exec((await terminal.finish()).screen)!;
  expect(run('operations', 'wait', name).json.size).toBe('big');
});
