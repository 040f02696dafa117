import { choice, command, service, string } from 'bifocal/kit';
import { expect, test } from 'vitest';
import { createDemoProgram } from './demo-program.ts';

const region = choice({ ask: 'Region?', choices: ['eu', 'us'] });
const cluster = choice({ ask: 'Cluster?', choices: (inputs) => [`${inputs.region}-1`] });
const createEcho = (definition: object) =>
  command({ summary: 'Echo', ...definition, run: (inputs) => inputs });

test('dynamic choices wait for the earlier answers', async () => {
  const { run } = createDemoProgram({ echo: createEcho({ options: { region, cluster } }) });
  for (const line of ['echo', 'echo --cluster eu-1'])
    expect((await run(line)).json.prompts).toMatchObject([{ name: 'region' }]);
  expect((await run('echo --region eu')).json.prompt.choices[0].value).toBe('eu-1');
});

test('checkContract reports choices that read a later or an optional input', async () => {
  const { tester } = createDemoProgram({
    valid: createEcho({ options: { region, cluster } }),
    later: createEcho({ options: { cluster, region } }),
    optional: createEcho({ options: { region: string(), cluster } }),
  });
  expect(await tester.checkContract()).toEqual([
    expect.stringMatching(/^demo later: .* read 'region'/),
    expect.stringMatching(/^demo optional: .* need 'region'/),
  ]);
});

test('a call keeps a positional that follows an omitted one', async () => {
  const positionals = { name: string({ ask: 'Name?' }), region };
  const { run } = createDemoProgram({ echo: createEcho({ positionals }) });
  const { argv } = (await run('echo')).json.prompts[1].choices[1];
  const { details } = (await run(argv.slice(1))).error;
  expect((await run([...details.argv.slice(1), 'web'])).json).toEqual({
    name: 'web',
    region: 'us',
  });
  expect((await run('echo web eu --region us')).error.code).toBe('unexpected_argument');
});

test('the prompt for a second secret names the first, and recommends a variable', async () => {
  const options = {
    user: string({ ask: 'User?', secret: true }),
    key: string({ ask: 'Key?', secret: true }),
    token: string({ ask: 'Token?', secret: true, env: 'DEMO_TOKEN' }),
  };
  const { run } = createDemoProgram({ echo: createEcho({ options }) }, { convention: service });
  const second = (await run('echo --user first-secret')).error;
  expect(second.agent).toMatch(/with --key .* also needs the secret --user/);
  expect(second.retry).toBe("demo echo --user '<missing:user>' --key '<missing:key>'");
  const third = (await run('echo --user first-secret --key second-secret')).error;
  expect(third.agent).toContain('environment variable DEMO_TOKEN');
  expect(third.agent + third.retry).not.toContain('--token');
});

function createOverwriteProgram(many: boolean) {
  const copy = command({
    summary: 'Copy',
    options: { overwrite: string({ many }) },
    async run(_, ctx) {
      const answers = [];
      for (const file of ['a', 'b', 'a'])
        answers.push(await ctx.ask({ type: 'confirm', name: 'overwrite', message: `${file}?` }));
      return answers;
    },
  });
  return createDemoProgram({ copy });
}

test('a different prompt never reuses an answer', async () => {
  const { run } = createOverwriteProgram(false);
  expect((await run('copy --overwrite true')).error.message).toContain('a second question');
  const { asked } = await run('copy', { as: 'person', answers: { overwrite: true } });
  expect(asked).toEqual(['overwrite', 'overwrite']);
});

test('a repeatable input answers one prompt with each value', async () => {
  const { run } = createOverwriteProgram(true);
  const first = (await run('copy')).json.prompt;
  const second = (await run(first.choices[0].argv.slice(1))).json.prompt;
  expect((await run(second.choices[1].argv.slice(1))).json).toEqual([true, false, true]);
});
