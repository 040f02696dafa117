import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { KEYS, type Sandbox, startInTerminal } from '../support/processes.ts';
import { createSandbox, PROJECT_ROOT } from '../support/sandbox.ts';

const [deploy, tickets] = ['deploy', 'tickets'].map((name) =>
  path.join(PROJECT_ROOT, 'build', 'examples', `${name}.js`),
) as [string, string];

const site = {
  'package.json': JSON.stringify({ scripts: { build: 'node build.cjs' } }),
  'build.cjs': `console.log('building');
    require('node:fs').mkdirSync('dist', { recursive: true });
    require('node:fs').writeFileSync('dist/index.html', 'hello');`,
  '.npmrc': 'update-notifier=false',
};

/**
 * Runs `args` as a client that relies only on the contract: it follows `nextArgv`, prompts and
 * retries until the command succeeds. `responses` maps each prompt name to the value to supply.
 */
function runToCompletion(
  sandbox: Sandbox,
  script: string,
  args: string[],
  responses: Record<string, string> = {},
) {
  const errorKinds: string[] = [];
  const runStep = (argv: string[]): any => {
    expect(errorKinds.length).toBeLessThan(10);
    const { json } = sandbox.run(argv.slice(1), { script });
    const { error, prompt, nextArgv } = json;
    if (nextArgv) return runStep(nextArgv);
    if (!error) return json;
    errorKinds.push(error.kind);
    if (prompt) {
      const response = responses[prompt.name]!;
      const choice = prompt.choices?.find(({ value }: any) => value === response);
      return runStep(choice?.argv ?? [...error.details.argv, prompt.flag, response]);
    }
    const result = runStep(error.retryArgv);
    return error.details?.afterwardsArgv ? runStep(error.details.afterwardsArgv) : result;
  };
  return { result: runStep(['', ...args]), errorKinds };
}

describe('deploy', () => {
  test('a client that follows only the contract logs in, builds and deploys to production', () => {
    const sandbox = createSandbox(site);
    const built = runToCompletion(sandbox, deploy, ['build', '--async'], { token: 'hunter2' });
    expect(built.errorKinds).toEqual(['needs_login', 'needs_input']);
    expect(built.result).toMatchObject({ status: 'succeeded', result: { version: 'v1' } });
    const { result, errorKinds } = runToCompletion(sandbox, deploy, ['deploy'], {
      environment: 'production',
    });
    expect(errorKinds).toEqual(['needs_input', 'needs_approval']);
    expect(fs.readFileSync(path.join(result.directory, 'index.html'), 'utf8')).toBe('hello');
    expect(runToCompletion(sandbox, deploy, ['environment', 'list']).result.environments).toEqual([
      { name: 'staging', version: null },
      { name: 'production', version: 'v1' },
    ]);
  });

  test('follows the service convention', () => {
    const sandbox = createSandbox(site);
    const runDeploy = (...args: string[]) => sandbox.run(args, { script: deploy });
    expect([runDeploy('build').status, runDeploy('deploy').status]).toEqual([4, 4]);
    runDeploy('login', '--token', 'hunter2');
    const { stdout, stderr, json } = runDeploy('build', '--branch', 'next');
    expect(stdout.length).toBeLessThan(1024);
    expect(json).toMatchObject({ done: true, status: 'succeeded', version: 'v1', branch: 'next' });
    expect(JSON.parse(stderr.split('\n')[0]!)).toMatchObject({
      operation: json.name,
      progress: 'npm run build',
    });
    expect(runDeploy('deploy').json.error).toMatchObject({
      code: 'ENVIRONMENT_SELECTION_REQUIRED',
      retry: "deploy deploy --environment '<environment>'",
      details: { choices: ['staging', 'production'] },
    });
    expect(runDeploy('deploy', '-e', 'staging').json.version).toBe('v1');

    const unapproved = runDeploy('deploy', '-e', 'production');
    expect(unapproved.status).toBe(3);
    expect(runDeploy('deploy', '-e', 'production', '--approve').status).toBe(3);
    expect(runDeploy('build', '--verbose').json.log).toContain('building');
    expect(runDeploy(...unapproved.json.error.retryArgv.slice(1)).status).toBe(3);
    expect(runDeploy('deploy', '-e', 'production', '--confirm-production').json.version).toBe('v2');

    expect(runDeploy('environment', 'create', 'qa').status).toBe(0);
    expect(runDeploy('environment', 'create', 'qa').json.error.code).toBe('AlreadyExists');
    sandbox.write('build.cjs', 'console.error("compile error"); process.exit(1)');
    expect(runDeploy('build').json.error.report).toContain('compile error');
  });

  test('supports the same workflow interactively in a terminal', async () => {
    const sandbox = createSandbox(site);
    const login = startInTerminal(sandbox, deploy, ['login']);
    await login.answerPrompt('What is your token?', `hunter2${KEYS.enter}`);
    expect((await login.finish()).screen).toContain('Logged in.');
    expect((await startInTerminal(sandbox, deploy, ['build']).finish()).screen).toContain(
      'version: v1',
    );
    const terminal = startInTerminal(sandbox, deploy, ['deploy']);
    await terminal.answerPrompt('Which environment?', KEYS.down + KEYS.enter);
    await terminal.answerPrompt('Go ahead?', `y${KEYS.enter}`);
    expect((await terminal.finish()).screen).toContain('production now serves v1.');
  });
});

describe('tickets', () => {
  test('an empty column is an empty result, and work status lists the tickets in progress', () => {
    const sandbox = createSandbox();
    const runTickets = (...args: string[]) => sandbox.run(args, { script: tickets });
    runTickets('ticket', 'create', '--title', 'Fix login', '--column', 'In Progress');
    const { status, json } = runTickets('ticket', 'list', '--column', 'Done');
    expect([status, json]).toEqual([0, { tickets: [] }]);
    expect(runTickets('work', 'status').json.tickets).toMatchObject([{ id: 'TKT-001' }]);
  });
  test('a client creates, moves and shows a ticket', () => {
    const sandbox = createSandbox();
    const responses = { title: "-it's $(odd)", column: 'Backlog', label: 'bug', ticket: 'TKT-001' };
    const { prompts } = sandbox.run(['ticket', 'create'], { script: tickets }).json;
    expect(prompts.map(({ type }: any) => type)).toEqual(['input', 'list', 'checkbox']);
    runToCompletion(sandbox, tickets, ['ticket', 'create'], responses);
    const moveResponse = sandbox.run(['ticket', 'move'], { script: tickets }).json;
    expect(moveResponse.error.details.missing).toEqual(['ticket', 'column']);
    runToCompletion(sandbox, tickets, ['ticket', 'move'], { ...responses, column: 'Ready' });

    const { json } = sandbox.run(['ticket', 'list', '--column', 'Ready', '--json'], {
      script: tickets,
    });
    expect(json).toMatchObject({
      prompt: {
        type: 'list',
        name: 'ticket',
        choices: [{ name: `TKT-001 - ${responses.title}`, value: 'TKT-001' }],
      },
    });
    expect(json.metadata).toEqual({ command: 'ticket:list', column: 'Ready' });
    const ticket = { id: 'TKT-001', title: responses.title, column: 'Ready', labels: [] };
    expect(sandbox.run(json.prompt.choices[0].argv.slice(1), { script: tickets }).json).toEqual(
      ticket,
    );
    expect(runToCompletion(sandbox, tickets, ['board', 'view']).result.columns[1].tickets).toEqual([
      ticket,
    ]);
  });

  test('supports the same workflow interactively in a terminal', async () => {
    const sandbox = createSandbox();
    const create = startInTerminal(sandbox, tickets, ['ticket', 'create']);
    await create.answerPrompt('What is the title?', KEYS.enter);
    await create.answerPrompt('it is empty', `Fix login${KEYS.enter}`);
    await create.answerPrompt('Which column?', KEYS.down + KEYS.enter);
    await create.answerPrompt('Which labels?', ` ${KEYS.enter}`);
    expect((await create.finish()).screen).toMatch(/column: Ready\s+labels: bug/);
    const move = startInTerminal(sandbox, tickets, ['ticket', 'move', '--column', 'Done']);
    await move.answerPrompt('TKT-001 - Fix login', KEYS.enter);
    expect((await move.finish()).status).toBe(0);
    const { screen } = await startInTerminal(sandbox, tickets, ['board', 'view']).finish();
    expect(screen).toMatch(/Done \(1\)\s+TKT-001 {2}Fix login/);
  });
});
