import fs from 'node:fs';
import { type Context, command, flag, string } from 'bifocal/kit';
import { expect, test } from 'vitest';
import { createSandbox } from '../support/sandbox.ts';
import { createDemoProgram, writeScript } from './demo-program.ts';

test.each([
  ['try { await ctx.approve({ plan: {} }) } catch {}', [], 7],
  ['try { ctx.approve({ plan: {} }) } catch {}', [], 7],
  ['ctx.approve({ plan: {} })', ['--dry-run'], 0],
  ["try { ctx.ask({ type: 'confirm', name: 'sure', message: 'Sure?' }) } catch {}", [], 2],
])('the handler does not continue after %s %s', (statement, args, status) => {
  const sandbox = createSandbox();
  const script = writeScript(
    sandbox,
    `approval: true, options: { sure: kit.flag() },
    async run(_, ctx) { ${statement}; fs.writeFileSync('changed', ''); }`,
  );
  expect(sandbox.run(['go', ...args], { script }).status).toBe(status);
  expect(fs.existsSync(sandbox.resolvePath('changed'))).toBe(false);
});

test('in process, a missing or declined approval is the outcome, runs exit hooks, and later ctx calls throw', async () => {
  const events: string[] = [];
  let context: Context | undefined;
  const wipe = command({
    summary: 'Wipe',
    approval: true,
    async run(_, ctx) {
      context = ctx;
      ctx.onExit(() => void events.push(ctx.resolve('/hook')));
      await ctx.approve({ plan: {} }).catch(() => {});
      events.push('changed');
    },
  });
  const { run } = createDemoProgram({ wipe });
  expect((await run('wipe')).status).toBe(7);
  expect((await run('wipe', { as: 'person', answers: { approve: false } })).status).toBe(130);
  expect(events).toEqual(['/hook', '/hook']);
  expect(() => context?.progress('Wiping')).toThrow('stopped the run');
});

test('a prompt that is not awaited is still the outcome', async () => {
  const read = command({
    summary: 'Read',
    readOnly: true,
    options: { sure: flag() },
    run: (_, ctx) => void ctx.ask({ type: 'confirm', name: 'sure', message: 'Sure?' }),
  });
  expect(await createDemoProgram({ read }).run('read')).toMatchObject({ status: 2, stdout: '' });
});

test('a command with approval that reaches no gate is an internal error', async () => {
  const { run } = createDemoProgram({
    wipe: command({ summary: 'Wipe', approval: true, run: () => ({}) }),
  });
  for (const line of ['wipe', 'wipe --dry-run'])
    expect(await run(line)).toMatchObject({
      status: 70,
      stdout: '',
      error: { code: 'approval_skipped' },
    });
});

test('an approval covers the inputs, and its retry pins those from the environment', async () => {
  const wipe = command({
    summary: 'Wipe',
    approval: true,
    options: { database: string({ env: 'CLI_DB', default: 'local' }) },
    async run({ database }, ctx) {
      await ctx.approve({ plan: { action: 'wipe' } });
      return { database };
    },
  });
  const { run } = createDemoProgram({ wipe });
  const production = { env: { CLI_DB: 'prod' } };
  const { error } = await run('wipe', { env: { CLI_DB: 'staging' } });
  expect((await run(error.retryArgv.slice(1), production)).json).toEqual({ database: 'staging' });
  expect((await run((await run('wipe')).error.retryArgv.slice(1), production)).status).toBe(7);
});

test('a repeated single-value option is a usage error, and a repeated flag is not', async () => {
  const echo = command({
    summary: 'Echo',
    options: { name: string({ short: 'n' }), loud: flag() },
    run: (inputs) => inputs,
  });
  const { run } = createDemoProgram({ echo });
  expect((await run('echo -n a --name b')).error.code).toBe('repeated_option');
  expect((await run('echo --loud --no-loud --json --json')).json).toEqual({ loud: false });
});
