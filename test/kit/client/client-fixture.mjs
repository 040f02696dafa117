// A kit program whose convention is selected by the CONVENTION variable.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import * as kit from 'bifocal/kit';
import * as v from 'valibot';

const { choice, command, Failure, string } = kit;
const UNSAFE_TEXT = '*/ export const injected = 1; /* " ` \\ \n \u2028';
const Tree = v.object({ name: v.string(), children: v.array(v.lazy(() => Tree)) });

const commands = {
  connect: command({
    summary: 'Prompt for dependent inputs and two secrets',
    positionals: { label: string({ ask: 'Label?' }) },
    options: {
      region: choice({ ask: 'Region?', choices: ['eu', 'us'] }),
      cluster: choice({ ask: 'Cluster?', choices: ({ region }) => [`${region}-1`] }),
      token: string({ ask: 'Token?', secret: true, env: 'FIXTURE_TOKEN' }),
      pin: string({ ask: 'PIN?', secret: true, env: 'FIXTURE_PIN' }),
    },
    run(inputs) {
      fs.writeFileSync('call.json', JSON.stringify({ inputs, argv: process.argv }));
      return null;
    },
  }),
  unlock: command({
    summary: 'Prompt for a secret that has no variable',
    options: { key: string({ ask: 'Key?', secret: true }) },
    run: () => null,
  }),
  wipe: command({
    summary: 'Run a gated operation',
    long: true,
    approval: true,
    async run(_inputs, ctx) {
      await ctx.approve({ plan: { remove: 'all' } });
      ctx.progress('Wiping', 1, 2);
      fs.writeFileSync('marker', 'written');
      return { name: 'wiped' };
    },
  }),
  rows: command({
    summary: 'Stream two items',
    long: true,
    forms: ['json-lines'],
    run: () => kit.stream([{ id: 1 }, { id: 2 }]),
  }),
  partial: command({
    summary: 'Fail after the first items of a stream',
    forms: ['json-lines'],
    run(_inputs, ctx) {
      function* generateItems() {
        console.log('starting');
        ctx.progress('Reading', 1, 4);
        yield { error: { kind: 'io', code: 'io', message: 'an item' } };
        yield 2;
        throw new Failure({ kind: 'conflict', message: 'The data changed.' });
      }
      return kit.stream(generateItems());
    },
  }),
  hang: command({
    summary: 'Write the process ID, and wait',
    long: true,
    async run(_inputs, ctx) {
      fs.writeFileSync('pid', String(process.pid));
      ctx.progress('Waiting');
      await sleep(100_000);
    },
  }),
  describe: command({
    summary: UNSAFE_TEXT,
    options: { mode: choice({ ask: UNSAFE_TEXT, choices: [UNSAFE_TEXT, 'plain'] }) },
    detail: ['entries.bytes'],
    output: v.object({
      [UNSAFE_TEXT]: v.pipe(v.literal(UNSAFE_TEXT), v.description(UNSAFE_TEXT)),
      tree: Tree,
      pair: v.tuple([v.string(), v.nullable(v.number())]),
      counts: v.record(v.string(), v.number()),
      entries: v.array(v.object({ bytes: v.number() })),
    }),
    run: () => null,
  }),
};

const convention = process.env.CONVENTION === 'service' ? kit.service : kit.filter;
kit.program({ name: 'fixture', version: '1.0.0', summary: '', convention, commands }).main();
