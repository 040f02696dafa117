import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { connectMcpClient, getExamplePath, MCP_FIXTURE } from '../../support/mcp-client.ts';
import { isRunning, PROCESS_FIXTURE, waitForFile, waitUntil } from '../../support/processes.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { trackTestContext } from '../../support/test-cleanup.ts';

trackTestContext();

const createAcceptResponse = (content: object) => ({ action: 'accept', content });

describe.concurrent('a handler that never yields', () => {
  test('times out and runs its exit hooks, and the server handles the next call', async () => {
    const sandbox = createSandbox();
    const { call } = await connectMcpClient(sandbox, PROCESS_FIXTURE, {
      env: { IDLE_SECONDS: '1' },
    });
    const { error } = await call('do', { steps: ['writePartial', 'backtrack'] });
    expect(error).toMatchObject({
      kind: 'timeout',
      details: { phase: 'backtrack', budget: 'idle' },
    });
    expect(error.retryCall).toEqual({
      name: 'do',
      arguments: { steps: ['writePartial', 'backtrack'], timeout: 60 },
    });
    expect(fs.existsSync(sandbox.resolvePath('partial'))).toBe(false);
    expect((await call('do', { steps: ['log'], timeout: 60 })).text).toBe(
      '{"big":9007199254740993}',
    );
  });

  test('is cancelled with its child processes, while the server remains responsive', async () => {
    const sandbox = createSandbox();
    const { call, client } = await connectMcpClient(sandbox, PROCESS_FIXTURE);
    const controller = new AbortController();
    const steps = ['writePartial', 'spawnChild', 'signalReady', 'spin'];
    const blockedCall = call('do', { steps }, { signal: controller.signal });
    const workerPid = await waitForFile(sandbox, 'ready');
    await client.ping();
    controller.abort();
    await expect(blockedCall).rejects.toThrow();
    await waitUntil(() => expect(isRunning(workerPid)).toBe(false));
    expect(isRunning(sandbox.read('child.pid'))).toBe(false);
    expect(fs.existsSync(sandbox.resolvePath('partial'))).toBe(false);
    expect((await call('do', { steps: ['yield'] })).error).toBeUndefined();
  });

  test('times out while blocked in a system call', async () => {
    const sandbox = createSandbox();
    spawnSync('mkfifo', [sandbox.resolvePath('fifo')]);
    const { call } = await connectMcpClient(sandbox, PROCESS_FIXTURE, {
      args: ['--timeout', '0.5'],
    });
    expect((await call('do', { steps: ['readFifo'] })).error.kind).toBe('timeout');
  });

  test('is terminated when the client disconnects', async () => {
    const sandbox = createSandbox();
    const { call, client } = await connectMcpClient(sandbox, PROCESS_FIXTURE);
    call('do', { steps: ['signalReady', 'backtrack'] }).catch(() => {});
    const workerPid = await waitForFile(sandbox, 'ready');
    await client.close();
    await waitUntil(() => expect(isRunning(workerPid)).toBe(false));
  });
});

test.concurrent('a crashed or killed worker returns an error, and progress is sent to the client', async () => {
  const sandbox = createSandbox();
  const { call } = await connectMcpClient(sandbox, PROCESS_FIXTURE, {
    env: { FIXTURE_COMMAND_TIMEOUT: '100' },
  });
  expect((await call('do', { steps: ['throwInTimer'] })).error.kind).toBe('internal');
  const killedCall = call('do', { steps: ['signalReady', 'hang'] });
  process.kill(Number(await waitForFile(sandbox, 'ready')), 'SIGKILL');
  expect((await killedCall).error.code).toBe('worker_died');

  const messages: string[] = [];
  const handleProgress = ({ message }: any) => {
    messages.push(message);
    sandbox.write('resume', '');
  };
  await call('do', { steps: ['reportProgress', 'awaitResume'] }, { onprogress: handleProgress });
  expect(messages).toEqual(['halfway 50%']);
});

test.concurrent('ctx.keep caches a value until it is invalid or evicted, or the server exits', async () => {
  const names = [...'abcdefghi'];
  const sandbox = createSandbox(Object.fromEntries(names.map((name) => [name, name])));
  const { call, client } = await connectMcpClient(sandbox, MCP_FIXTURE);
  const first = (await call('read', { file: 'a' })).json;
  expect((await call('read', { file: 'a' })).json).toEqual(first);
  sandbox.write('a', 'new');
  expect((await call('read', { file: 'a' })).json).toMatchObject({ content: 'new', openCount: 2 });
  expect(sandbox.read('a.closed')).toBe('x');
  for (const file of names.slice(1)) await call('read', { file });
  expect(sandbox.read('a.closed')).toBe('xx');
  expect(fs.existsSync(sandbox.resolvePath('b.closed'))).toBe(false);
  await client.close();
  await waitForFile(sandbox, 'b.closed');
});

test.concurrent('on the command line, a value from ctx.keep is closed on exit', () => {
  const sandbox = createSandbox({ a: 'a' });
  expect(sandbox.run(['read', 'a'], { script: MCP_FIXTURE }).json.content).toBe('a');
  expect(sandbox.read('a.closed')).toBe('x');
});

test.concurrent('concurrent writing calls lose no update', async () => {
  const sandbox = createSandbox({ counter: '0' });
  const { call } = await connectMcpClient(sandbox, MCP_FIXTURE);
  await Promise.all(Array.from({ length: 6 }, () => call('add')));
  expect(sandbox.read('counter')).toBe('6');
});

test.concurrent('files are confined to the root', async () => {
  const sandbox = createSandbox({
    'root/sub/in': 'in',
    'root/pointer': '../secret',
    'root/..dots': 'dots',
    'root-2/file': 'sibling',
    'outside/deep/file': 'outside',
    secret: 'secret',
  });
  const links = {
    file: '../secret',
    directory: '../outside/deep',
    dangling: '../new',
    internal: 'sub/in',
    loop: 'loop',
  };
  for (const [name, target] of Object.entries(links))
    fs.symlinkSync(target, sandbox.resolvePath(`root/${name}`));
  fs.symlinkSync('root', sandbox.resolvePath('alias'));
  const { call } = await connectMcpClient(sandbox, MCP_FIXTURE, {
    args: ['--root', 'alias'],
    handleElicitation: () => createAcceptResponse({ to: '../new' }),
  });
  const rejectedCalls: [string, object][] = [
    ...[
      '../secret',
      sandbox.resolvePath('secret'),
      '../root-2/file',
      'file',
      'directory/file',
      '../missing',
      'loop',
    ].map((file): [string, object] => ['read', { file }]),
    ...['../new', 'dangling', 'directory/new', 'directory/../new', 'missing/../file'].map(
      (file): [string, object] => ['write', { to: ['allowed', file] }],
    ),
    ['write', {}],
    ['follow', { file: 'pointer' }],
    ['read', { file: 'secret', cwd: '..' }],
    ['add', { cwd: 'directory' }],
  ];
  for (const [name, inputs] of rejectedCalls) {
    expect((await call(name, inputs)).error?.code, JSON.stringify(inputs)).toBe('outside_root');
  }
  for (const name of ['new', 'outside/new', 'outside/deep/new', 'root/allowed']) {
    expect(fs.existsSync(sandbox.resolvePath(name))).toBe(false);
  }
  for (const file of ['internal', '..dots', 'sub/../sub/in', sandbox.resolvePath('alias/sub/in')]) {
    expect((await call('read', { file })).error).toBeUndefined();
  }
  await call('write', { to: 'new', cwd: 'sub' });
  expect(sandbox.read('root/sub/new')).toBe('written');
});

test.concurrent('results and errors are limited in size, and number literals keep their precision', async () => {
  const sandbox = createSandbox();
  for (let index = 0; index < 400; index++) sandbox.write(`trash/${'n'.repeat(100)}${index}`, '');
  const { call } = await connectMcpClient(sandbox, MCP_FIXTURE);
  const { text, data } = await call('numbers');
  expect(text).toBe('{"big":9007199254740993,"price":67.499999999999943}\n');
  expect(data).toEqual({ items: [{ big: '9007199254740993', price: 67.49999999999994 }] });
  expect((await call('numbers', { count: 1000 })).error).toMatchObject({
    kind: 'too_large',
    limit: 32768,
  });
  const plan = await call('clear', { dryRun: true });
  expect(plan.data).toMatchObject({ dryRun: true, truncated: true });
  expect(plan.data.plan.names).toHaveLength(100);
  const rejection = await call('clear');
  expect(rejection.text.length).toBeLessThanOrEqual(32768);
  expect(rejection.json).toMatchObject({ truncated: true, error: { kind: 'needs_approval' } });
});

test.concurrent('a tool call cannot grant its own approval', async () => {
  const sandbox = createSandbox({ 'trash/a': '' });
  const { call, tools } = await connectMcpClient(sandbox, MCP_FIXTURE);
  const clear = tools.find(({ name }) => name === 'clear')!;
  expect(Object.keys(clear.inputSchema.properties!)).toEqual(['dryRun', 'cwd', 'timeout']);
  expect(clear.annotations).toEqual({ readOnlyHint: false, destructiveHint: true });
  for (const inputs of [{ approve: true }, { planDigest: ['x'] }, { async: true }]) {
    expect((await call('clear', inputs)).error.code).toBe('unknown_option');
  }
  const { error } = await call('clear');
  expect(error).toMatchObject({ kind: 'needs_approval', details: { names: ['a'] } });
  expect(error.retryCall).toBeUndefined();
  expect((await call('clear', { dryRun: true })).data).toEqual({
    dryRun: true,
    plan: { names: ['a'] },
  });
  expect(fs.readdirSync(sandbox.resolvePath('trash'))).toEqual(['a']);
  expect(sandbox.run(error.retryArgv.slice(1), { script: MCP_FIXTURE }).json).toEqual({
    removed: 1,
  });
});

describe.concurrent.each(['2025', '2026'] as const)(
  'with elicitation, in the %s protocol',
  (protocolYear) => {
    test('the user approves or declines exactly the plan that was shown', async () => {
      const sandbox = createSandbox({ 'trash/a': '' });
      const promptMessages: string[] = [];
      const replies = [
        () => ({ action: 'decline' }),
        () => createAcceptResponse({ approve: false }),
        () => {
          sandbox.write('trash/b', '');
          return createAcceptResponse({ approve: true });
        },
        () => createAcceptResponse({ approve: true }),
      ];
      const handleElicitation = ({ message }: any) => replies[promptMessages.push(message) - 1]!();
      const { call } = await connectMcpClient(sandbox, MCP_FIXTURE, {
        protocolYear,
        handleElicitation,
      });
      expect((await call('clear')).error.code).toBe('declined');
      expect((await call('clear')).error.code).toBe('declined');
      expect((await call('clear')).data).toEqual({ removed: 2 });
      expect(promptMessages.slice(2)).toEqual([
        expect.stringContaining('["a"]'),
        expect.stringContaining('["a","b"]'),
      ]);
    });

    test("selecting a choice in a form applies that choice's call", async () => {
      const selections = ['2', '0'];
      const { call } = await connectMcpClient(createSandbox(), MCP_FIXTURE, {
        protocolYear,
        handleElicitation: () => createAcceptResponse({ row: selections.shift() }),
      });
      expect((await call('pick')).json).toEqual({ row: 2, none: false });
      expect((await call('pick')).json).toEqual({ none: true });
    });

    test('tickets sends all its prompts in one form', async () => {
      const forms: any[] = [];
      const handleElicitation = ({ requestedSchema }: any) => {
        forms.push(requestedSchema);
        return createAcceptResponse({ title: 'Fix login', column: 'Ready', label: ['bug'] });
      };
      const { call } = await connectMcpClient(createSandbox(), getExamplePath('tickets'), {
        protocolYear,
        handleElicitation,
      });
      expect((await call('ticket_create')).data).toEqual({
        id: 'TKT-001',
        title: 'Fix login',
        column: 'Ready',
        labels: ['bug'],
      });
      expect(forms).toMatchObject([{ required: ['title', 'column'] }]);
    });
  },
);

test.concurrent('without elicitation, tickets returns each choice as a tool call', async () => {
  const { call, callNextTool, tools } = await connectMcpClient(
    createSandbox(),
    getExamplePath('tickets'),
  );
  expect(tools.map(({ name }) => name).join(' ')).toBe(
    'ticket_create ticket_list ticket_show ticket_move board_view work_status',
  );
  const { prompt } = (await call('ticket_create', { title: '-x' })).json;
  expect((await callNextTool(prompt.choices[1].call)).data).toMatchObject({
    title: '-x',
    column: 'Ready',
  });
  const { error } = await call('ticket_show', { ticket: 'TKT-9' });
  expect((await callNextTool(error.retryCall)).data.columns).toHaveLength(4);
  expect((await call('ticket_create', { title: 7, column: 'Done' })).data.title).toBe('7');
  expect((await call('ticket_show', { tiket: 'x' })).error.suggestion).toBe('ticket');
  expect((await call('ticket_create', { title: 1.1 })).error.code).toBe('invalid_value');
});

test.concurrent('deploy accepts its secret only on the command line, then builds and deploys', async () => {
  const sandbox = createSandbox({
    'package.json': JSON.stringify({
      scripts: { build: 'mkdir dist && echo hello > dist/index.html' },
    }),
    '.npmrc': 'update-notifier=false',
  });
  const script = getExamplePath('deploy');
  const forms: string[] = [];
  const handleElicitation = ({ requestedSchema }: any) => {
    forms.push(...Object.keys(requestedSchema.properties));
    return createAcceptResponse({ environment: 'production', approve: true });
  };
  const { call } = await connectMcpClient(sandbox, script, { handleElicitation });
  expect((await call('build')).error.kind).toBe('needs_login');
  expect((await call('login')).error.agent).toContain('DEPLOY_TOKEN');
  expect((await call('login', { token: 'abcd' })).error.code).toBe('unknown_option');
  sandbox.run(['login', '--token', 'abcd'], { script });
  expect((await call('build', { verbose: true })).data).toMatchObject({
    version: 'v1',
    log: expect.any(Array),
  });
  const { data } = await call('deploy');
  expect(forms).toEqual(['environment', 'approve']);
  expect(fs.readFileSync(path.join(data.directory, 'index.html'), 'utf8')).toBe('hello\n');
});

test.concurrent('the server exits at the end of standard input, and rejects a --root that does not exist', () => {
  const sandbox = createSandbox();
  expect(sandbox.run(['mcp'], { script: MCP_FIXTURE })).toMatchObject({
    status: 0,
    stdout: '',
    stderr: '',
  });
  expect(sandbox.run(['mcp', '--root', 'missing'], { script: MCP_FIXTURE }).error.kind).toBe('io');
});
