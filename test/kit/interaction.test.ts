import { choice, command, Failure, flag, integer, type OperationRecord, string } from 'bifocal/kit';
import * as v from 'valibot';
import { describe, expect, test } from 'vitest';
import { createDemoProgram } from './demo-program.ts';

describe('prompts', () => {
  const order = command({
    summary: 'Order',
    options: {
      dish: choice({ ask: 'Dish?', choices: ['soup', 'pie'] }),
      extras: choice({
        ask: 'Extras?',
        many: true,
        choices: ({ dish }) => (dish ? [`more ${dish}`] : []),
      }),
      count: integer({
        ask: 'How many?',
        validate: (count) => (count > 9 ? 'too many' : undefined),
      }),
      hot: flag({ ask: 'Hot?' }),
      pin: string({ ask: 'PIN?', secret: true }),
    },
    run({ pin, ...rest }) {
      if (pin !== 'wrong-pin') return rest;
      throw new Failure({
        kind: 'failed',
        message: `Not ${pin}.`,
        details: { sent: [pin] },
        retry: {},
      });
    },
  });
  const answers = { dish: 'pie', extras: ['more pie'], count: '2', hot: true, pin: '1234' };

  test('program mode returns all resolvable prompts in one response', async () => {
    const { status, json } = await createDemoProgram({ order }).run('order');
    expect(status).toBe(2);
    expect(json.prompts.map(({ type }: any) => type)).toEqual([
      'list',
      'input',
      'confirm',
      'password',
    ]);
    expect(json.prompt.choices[1]).toEqual({
      name: 'pie',
      value: 'pie',
      command: 'demo order --dish pie',
      argv: ['demo', 'order', '--dish', 'pie'],
    });
    expect(json.prompts[2].choices[1].command).toBe('demo order --no-hot');
  });

  test('person mode prompts only for missing inputs', async () => {
    const { asked, stdout } = await createDemoProgram({ order }).run('order --dish pie --no-hot', {
      as: 'person',
      answers,
    });
    expect(asked).toEqual(['extras', 'count', 'pin']);
    expect(stdout).toBe('dish: pie\nextras: more pie\ncount: 2\nhot: false\n');
  });

  test('options and prompt responses have the same validation', async () => {
    const { run } = createDemoProgram({ order });
    expect((await run('order --count 10')).error.message).toContain('too many');
    const prompted = await run('order', { as: 'person', answers: { ...answers, count: '10' } });
    expect(prompted.stderr).toContain('too many');
    expect((await run('order --dish pie --extras jam')).error.choices).toEqual(['more pie']);
    expect((await run('order --dish pie --extras= --count 1 --hot --pin 1')).json.extras).toEqual(
      [],
    );
  });

  test('a secret is redacted from the retry, metadata, message and details', async () => {
    const { run } = createDemoProgram({ order });
    for (const line of ['order', 'order --dish pie --extras= --count 1 --hot']) {
      const { status, stderr } = await run(`${line} --pin wrong-pin`);
      expect(status).not.toBe(0);
      expect(stderr).not.toContain('wrong-pin');
    }
  });

  test('a handler can prompt with ctx.ask', async () => {
    const read = command({
      summary: 'Read',
      options: { kind: string() },
      run: (_, ctx) =>
        ctx.ask({ type: 'list', name: 'kind', message: 'Kind?', choices: ['a', 'b'] }),
    });
    const { run } = createDemoProgram({ read });
    const { argv } = (await run('read')).json.prompt.choices[1];
    expect((await run(argv.slice(1))).json).toBe('b');
  });

  test('a list prompt can set an integer option', async () => {
    const read = command({
      summary: 'Read',
      options: { row: integer() },
      run: (_, ctx) => ctx.ask({ type: 'list', name: 'row', message: 'Row?', choices: ['2', '0'] }),
    });
    const { run } = createDemoProgram({ read });
    expect((await run('read', { as: 'person', answers: { row: '0' } })).stdout).toBe('0\n');
    expect((await run('read --row 2')).json).toBe('2');
    expect((await run('read --row 1')).error?.code).toBe('invalid_value');
  });
});

describe('approval', () => {
  function createApprovalProgram() {
    const state = { files: 2, runCount: 0 };
    const wipe = command({
      summary: 'Wipe',
      approval: ['approve', 'confirm-production'],
      options: { production: flag() },
      async run({ production }, ctx) {
        await ctx.approve({ plan: { files: state.files }, when: state.files > 1 });
        await ctx.approve({ plan: { production }, flag: 'confirm-production', when: production });
        return { runCount: ++state.runCount };
      },
    });
    return { state, ...createDemoProgram({ wipe }) };
  }

  test('the retry approves only the plan that was reported', async () => {
    const { state, run } = createApprovalProgram();
    const { status, error } = await run('wipe');
    expect([status, error.details]).toEqual([7, { files: 2 }]);
    state.files = 3;
    const secondError = (await run(error.retryArgv.slice(1))).error;
    expect([secondError.details, state.runCount]).toEqual([{ files: 3 }, 0]);
    expect((await run(secondError.retryArgv.slice(1))).json).toEqual({ runCount: 1 });
  });

  test('--approve does not replace a named approval flag, and two approvals need two retries', async () => {
    const { run } = createApprovalProgram();
    expect((await run('wipe --production --approve')).status).toBe(7);
    const first = (await run('wipe --production')).error;
    const second = (await run(first.retryArgv.slice(1))).error;
    expect((await run(second.retryArgv.slice(1))).json).toEqual({ runCount: 1 });
  });

  test('--dry-run returns the plan, even if it needs no approval', async () => {
    const { state, run } = createApprovalProgram();
    state.files = 1;
    expect((await run('wipe --dry-run --approve')).json).toEqual({
      dryRun: true,
      plan: { files: 1 },
    });
    expect(state.runCount).toBe(0);
  });

  test.each([true, false])(
    'the response %s to the approval prompt determines whether the command runs',
    async (approve) => {
      const { state, run } = createApprovalProgram();
      const { status } = await run('wipe', { as: 'person', answers: { approve } });
      expect([status, state.runCount]).toEqual(approve ? [0, 1] : [130, 0]);
    },
  );
});

test('operations can use a custom operationStore', async () => {
  const record: OperationRecord = {
    ...{ schemaVersion: 1, id: 'remote', command: 'slow', status: 'running' },
    ...{ createTime: '2030-01-01T00:00:00Z', logsUri: 'https://example.com/log' },
  };
  const createOperationStore = () => ({
    get: () => record,
    list: () => [record],
    put: () => {},
    delete: () => {},
    cancel: () => void Object.assign(record, { status: 'cancelled' }),
  });
  const slow = command({ summary: 'Slow', long: true, run: () => null });
  const { run, tester } = createDemoProgram({ slow }, { operationStore: createOperationStore });
  expect((await run('operations wait remote --timeout 0.01')).status).toBe(9);
  expect((await run('operations cancel remote')).json).toMatchObject({
    done: true,
    status: 'cancelled',
  });
  const calls = [['operations', 'list'], ['operations', 'describe', 'remote'], ['doctor']];
  expect(await tester.checkContract({ calls })).toEqual([]);
});

test('checkContract reports each violation', async () => {
  const examples = [{ summary: 'Run it', args: [] }];
  const { tester } = createDemoProgram({
    shape: command({
      ...{ summary: 'Shape', readOnly: true, examples },
      output: v.object({ n: v.number() }),
      run: () => ({ n: 'one' }) as never,
    }),
    kind: command({
      ...{ summary: 'Kind', readOnly: true, examples },
      options: { count: integer({ short: 'h', default: 0, min: 1 }) },
      run() {
        throw new Failure({ kind: 'conflict', message: 'x', retry: { with: { count: 'many' } } });
      },
    }),
    stale: command({
      summary: 'Stale',
      examples: [{ summary: 'Old', args: ['--removed'] }],
      run: () => 1,
    }),
  });
  const expected = [
    'schema at .n',
    '-h is defined twice',
    "default of 'count'",
    "'conflict' is not",
    'retry is invalid',
    '--removed.',
  ];
  expect(await tester.checkContract()).toEqual(
    expected.map((text) => expect.stringContaining(text)),
  );
});
