import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { command, Failure, jsonText, string } from 'bifocal/kit';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createSandbox } from '../support/sandbox.ts';
import { createDemoProgram } from './demo-program.ts';

const script = path.join(import.meta.dirname, 'programs', 'secret-fixture.cjs');
const requireBuild = createRequire(import.meta.url);
const { createProgram, resultFactories } = requireBuild(script);
const { testProgram } = requireBuild('bifocal/kit/testing');

/** No encoding changes these letters, so they reveal a leak in any of them. */
const MARKER = 'Zq7Xw';
const secretPart = fc.string({ unit: fc.constantFrom(...'ab1 "\'\\/%&+=@:é€😀$.*'), maxLength: 6 });
const scenarios = fc.record({
  secret: fc.tuple(secretPart, secretPart).map((parts) => parts.join(MARKER)),
  source: fc.constantFrom('--token', '--password', 'FIXTURE_TOKEN'),
  convention: fc.constantFrom('filter', 'service'),
  ending: fc.constantFrom(...Object.keys(resultFactories)),
  gate: fc.constantFrom('--approve', '--approve', '--dry-run', '--no-approve'),
  mode: fc.constantFrom('--json', '--json', '--interactive'),
});

function createCall({ secret, source, ending, gate, mode, convention }: any) {
  const isVariable = source === 'FIXTURE_TOKEN';
  const args = ['leak', '--ending', ending, gate, mode, '--verbose', '--progress'];
  return {
    args: isVariable ? args : [...args, `${source}=${secret}`],
    env: { CONVENTION: convention, ...(isVariable && { FIXTURE_TOKEN: secret }) },
  };
}

function readAllFiles(directory: string): string {
  return fs
    .readdirSync(directory, { recursive: true, encoding: 'utf8' })
    .map((name) => path.join(directory, name))
    .map((file) => (fs.statSync(file).isFile() ? fs.readFileSync(file, 'utf8') : ''))
    .join('\n');
}

function expectRedacted(text: string): void {
  expect(text).toContain('***');
  expect(text).not.toContain(MARKER);
}

test('no output, record or log contains a secret', async () => {
  await fc.assert(
    fc.asyncProperty(scenarios, async (scenario) => {
      const tester = testProgram(createProgram(scenario.convention));
      const { args, env } = createCall(scenario);
      const { stdout, stderr } = await tester.run(args, { env });
      const files = readAllFiles(tester.home);
      tester.dispose();
      expectRedacted(stdout + stderr + files);
      if (stdout && scenario.mode === '--json' && scenario.ending !== 'text') JSON.parse(stdout);
    }),
    { seed: 15, numRuns: 100 },
  );
});

test('no console output or detached operation contains a secret', () => {
  fc.assert(
    fc.property(scenarios, fc.boolean(), (scenario, isDetached) => {
      const sandbox = createSandbox();
      const { args, env } = createCall(scenario);
      const { stdout, stderr } = sandbox.run(isDetached ? [...args, '--async'] : args, {
        script,
        env,
      });
      const [name] = /operations\/\w+/.exec(stdout) ?? [];
      const waitOutput = name
        ? sandbox.run(['operations', 'wait', name], { script, env }).stdout
        : '';
      expectRedacted(stdout + stderr + waitOutput + readAllFiles(sandbox.home));
    }),
    { seed: 15, numRuns: 6 },
  );
});

test.each(['error', 'failed', '1234'])('the secret %s leaves an error valid', async (token) => {
  const login = command({
    summary: 'Log in',
    options: { token: string({ secret: true }) },
    run() {
      throw new Failure({ kind: 'failed', message: `Bad ${token}.`, facts: { size: 912345 } });
    },
  });
  const { error } = await createDemoProgram({ login }).run(['login', '--token', token]);
  expect(error).toMatchObject({ kind: 'failed', message: 'Bad ***.', size: 912345 });
});

test.each(['12345678', '"quoted"', 'trailing\\'])(
  'the secret %s leaves JSON text valid, and is redacted in a Basic header',
  async (token) => {
    const show = command({
      summary: 'Show',
      options: { token: string({ secret: true }) },
      run() {
        const headers = ['a', 'ab', 'abc'].map((user) => btoa(`${user}:${token}`));
        return jsonText([...JSON.stringify({ token, pin: Number(token) || token, headers })]);
      },
    });
    const { json } = await createDemoProgram({ show }).run(['show', '--token', token]);
    const headers = Array(3).fill(expect.stringContaining('***'));
    expect(json).toEqual({ token: '***', pin: '***', headers });
  },
);
