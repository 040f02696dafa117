// A program that exercises each part of the contract that depends on the runtime or the bundler.
import { choice, command, program, service, text } from 'bifocal/kit';

const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const LINE = `${'x'.repeat(99)}\n`;

const steps = {
  data: () => ({ text: LINE.repeat(10_000) }),
  text: () => text(Array(10_000).fill(LINE)),
  log() {
    for (let index = 0; index < 5000; index++) console.log(LINE.trim());
  },
  async stdin(ctx) {
    let byteCount = 0;
    for await (const chunk of ctx.stdin.readChunks()) byteCount += chunk.length;
    return byteCount;
  },
  exit: () => process.exit(3),
  throwInTimer() {
    setTimeout(() => null.property);
    return sleep(500);
  },
  hang: (ctx) => ctx.waitFor(sleep(300_000)),
  async interrupt(ctx) {
    await ctx.spawn('sh', ['-c', 'sleep 0.5; kill -INT $PPID; sleep 300']);
  },
  async spin() {
    await sleep(1);
    for (;;);
  },
};

const commands = {
  do: command({
    summary: 'Run a step',
    positionals: { step: choice({ ask: 'Which step?', choices: Object.keys(steps) }) },
    run: ({ step }, ctx) => steps[step](ctx),
  }),
  release: command({
    summary: 'Run a child process after approval',
    long: true,
    approval: true,
    async run(_inputs, ctx) {
      await ctx.approve({ plan: {} });
      return { output: (await ctx.spawn('echo', ['released'])).stdout };
    },
  }),
};

program({ name: 'fixture', version: '1', summary: 'Test', convention: service, commands }).main();
