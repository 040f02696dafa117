import fs from 'node:fs';
import path from 'node:path';
import { CommandError, createClient } from 'bifocal/kit/client';
import { describe, expect, test, vi } from 'vitest';
import { isRunning, type Sandbox, waitUntil } from '../../support/processes.ts';
import { BIN_PATH, createSandbox, PROJECT_ROOT } from '../../support/sandbox.ts';
import { trackTestContext } from '../../support/test-cleanup.ts';

trackTestContext();

function createSandboxClient(sandbox: Sandbox, script: string, env = {}) {
  const removedVariables = Object.fromEntries(Object.keys(process.env).map((name) => [name]));
  return createClient([process.execPath, script], {
    cwd: sandbox.cwd,
    env: { ...removedVariables, ...sandbox.env, ...env },
  });
}

async function collectItems(items: AsyncIterable<unknown>, collected: unknown[] = []) {
  for await (const item of items) collected.push(item);
  return collected;
}

test.concurrent('the client drives the three examples', async () => {
  const sandbox = createSandbox({
    'package.json': JSON.stringify({
      scripts: { build: 'mkdir -p dist && touch dist/index.html' },
    }),
    '.npmrc': 'update-notifier=false',
  });
  const [deploy, tickets, team] = ['deploy', 'tickets', 'team'].map((name) =>
    createSandboxClient(sandbox, path.join(PROJECT_ROOT, 'build', 'examples', `${name}.js`)),
  );
  const onApproval = vi.fn(() => true);
  const onPrompt = vi.fn(({ choices }) => choices.at(-1).value);

  await expect(deploy.run(['build'])).rejects.toMatchObject({ kind: 'needs_login', status: 4 });
  await deploy.run(['login'], { answers: { token: 'a-token' } });
  const { version } = (await deploy.run(['build', '--async'])) as any;
  const answers = { environment: 'production' };
  expect(await deploy.run(['deploy'], { answers, onApproval })).toMatchObject({ version });
  expect(onApproval).toHaveBeenLastCalledWith(
    expect.objectContaining({ plan: { ...answers, version, previous: null } }),
  );

  const ticket = { title: '--fix it', column: 'Ready' };
  expect(
    await tickets.run(['ticket', 'create'], { answers: { ...ticket, label: ['bug'] } }),
  ).toMatchObject({ ...ticket, labels: ['bug'] });
  expect(await tickets.run(['ticket', 'list'], { onPrompt })).toMatchObject(ticket);

  const member = { name: 'ada', department: 'support', role: 'manager' };
  const memberAnswers = { name: 'ada', password: 'correct horse' };
  expect(await team.run(['add'], { answers: memberAnswers, onPrompt })).toEqual(member);
  expect(await team.run(['list'], { onProgress: () => {} })).toEqual({ members: [member] });
  expect(await team.run(['remove', 'ada'], { onApproval })).toEqual({ removed: 'ada' });
});

describe.concurrent.each(['filter', 'service'])('under the %s convention', (convention) => {
  function createFixture() {
    const sandbox = createSandbox();
    const script = path.join(import.meta.dirname, 'client-fixture.mjs');
    return { sandbox, client: createSandboxClient(sandbox, script, { CONVENTION: convention }) };
  }

  test('follows dependent prompts, and passes secrets in the environment', async () => {
    const { client, sandbox } = createFixture();
    const answers = { label: '-x y', region: 'us', token: 'first-secret', pin: 'second-secret' };
    await client.run(['connect'], { answers, onPrompt: ({ choices }) => choices![0]!.value });
    const { inputs, argv } = JSON.parse(sandbox.read('call.json'));
    expect(inputs).toEqual({ ...answers, cluster: 'us-1' });
    expect(argv.join(' ')).not.toContain('secret');
  });

  test('rejects if a prompt has no answer, or a secret has no variable', async () => {
    const { client } = createFixture();
    await expect(client.run(['connect'])).rejects.toMatchObject({
      kind: 'needs_input',
      document: { prompt: { name: 'label' } },
    });
    await expect(client.run(['unlock'], { answers: { key: 'a-secret' } })).rejects.toThrow(
      'no environment variable',
    );
  });

  test.for([[[]], [['--async']]])(
    'approves only if onApproval returns true: %j',
    async ([flags]) => {
      const { client, sandbox } = createFixture();
      const args = ['wipe', ...flags];
      for (const onApproval of [undefined, (): any => 'yes']) {
        await expect(client.run(args, { onApproval })).rejects.toMatchObject({
          kind: 'needs_approval',
        });
      }
      expect(fs.existsSync(sandbox.resolvePath('marker'))).toBe(false);
      expect(await client.run(args, { onApproval: async () => true })).toEqual({ name: 'wiped' });
    },
  );

  test('yields the items of a stream and its events, and then rejects', async () => {
    const { client } = createFixture();
    const [items, onProgress, onLog] = [[], vi.fn(), vi.fn()];
    const pending = collectItems(client.stream(['partial'], { onProgress, onLog }), items);
    await expect(pending).rejects.toThrow(CommandError);
    await expect(pending).rejects.toMatchObject({ kind: 'conflict' });
    expect(items).toMatchObject([{ error: { message: 'an item' } }, 2]);
    expect(onProgress.mock.calls).toMatchObject([[{ message: 'Reading', fraction: 0.25 }]]);
    expect(onLog.mock.calls).toEqual([['starting']]);
  });

  test('reads a stream that an operation stored in a file', async () => {
    const items = await collectItems(createFixture().client.stream(['rows', '--async']));
    expect(items).toEqual([{ id: 1 }, { id: 2 }]);
  });

  test.for([[[]], [['--async']]])('an aborted signal stops the handler: %j', async ([flags]) => {
    const { client, sandbox } = createFixture();
    const controller = new AbortController();
    const onProgress = () => controller.abort(new Error('cancelled by the test'));
    const pending = client.run(['hang', ...flags], { signal: controller.signal, onProgress });
    await expect(pending).rejects.toThrow('cancelled by the test');
    await waitUntil(() => expect(isRunning(sandbox.read('pid'))).toBe(false));
  });
});

test('an aborted signal ends the wait for a callback', async () => {
  const script = path.join(import.meta.dirname, 'client-fixture.mjs');
  const controller = new AbortController();
  const onApproval = () => new Promise<boolean>(() => controller.abort());
  const client = createSandboxClient(createSandbox(), script);
  const pending = client.run(['wipe'], { onApproval, signal: controller.signal });
  await expect(pending).rejects.toMatchObject({ name: 'AbortError' });
});

test('returns text, and a result that has a nonzero status', async () => {
  const sandbox = createSandbox({ 'a.json': '{"a":1}', 'b.json': '{"a":2}' });
  const bifocal = createSandboxClient(sandbox, BIN_PATH);
  const input = '{"a":1}';
  expect(await bifocal.runText(['convert', '-', '--to', 'yaml'], { input })).toBe('a: 1\n');
  expect(await bifocal.run(['diff', 'a.json', 'b.json'])).toMatchObject({ total: 1 });
});

test('reports a program that cannot start', async () => {
  const sandbox = createSandbox();
  await expect(createSandboxClient(sandbox, 'missing.js').run([])).rejects.toMatchObject({
    code: 'no_document',
    message: expect.stringContaining('Cannot find module'),
  });
  await expect(createClient([sandbox.resolvePath('missing')]).run([])).rejects.toMatchObject({
    code: 'ENOENT',
  });
});
