// A program whose handlers block, hang or crash as their arguments specify. Built-in modules that
// are slow to load are required lazily, because a test checks the list of loaded modules.
const fs = require('node:fs');
const kit = require('bifocal/kit');
const { choice, command, Failure, integer, jsonText, program, RawJson, stream, string, text } = kit;

const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const spin = (milliseconds = Number.POSITIVE_INFINITY) => {
  for (const deadline = Date.now() + milliseconds; Date.now() < deadline; );
};
const backtrack = () => /(a+)+b/.test('a'.repeat(60));

/** A shell and its child, which both ignore SIGTERM. The child writes its pid to `child.pid`. */
const IGNORE_SIGTERM_SCRIPT = `trap '' TERM; sh -c 'echo $$ > child.tmp; mv child.tmp child.pid; exec sleep 300'; :`;

const steps = {
  spin: () => spin(),
  backtrack,
  loopMicrotasks: async () => {
    for (;;) await null;
  },
  yield: () => sleep(5),
  hang: () => sleep(300_000),
  neverSettle: () => new Promise(() => {}),
  async spawnChild(ctx) {
    require('node:child_process').spawn('sh', ['-c', IGNORE_SIGTERM_SCRIPT], { stdio: 'ignore' });
    while (!fs.existsSync('child.pid')) {
      ctx.progress('starting');
      await sleep(10);
    }
  },
  execChild: () => require('node:child_process').execSync(IGNORE_SIGTERM_SCRIPT),
  readFifo: () => fs.readFileSync('fifo'),
  awaitResume: async () => {
    while (!fs.existsSync('resume')) await sleep(20);
  },
  signalReady: () => fs.writeFileSync('ready', String(process.pid)),
  writePartial(ctx) {
    ctx.onExit(() => fs.rmSync('partial', { force: true }));
    fs.writeFileSync('partial', '');
  },
  spinWithProgress(ctx) {
    for (let step = 0; step < 40; step++) {
      ctx.progress('busy', step, 40);
      spin(60);
    }
  },
  reportProgress: (ctx) => ctx.progress('halfway', 1, 2),
  log() {
    console.log('stray');
    process.stdout.write('stray\n');
  },
  fail() {
    throw new Failure({ kind: 'not_found', message: 'Not found.' });
  },
  throwInTimer() {
    setTimeout(() => null.property);
    return sleep(300_000);
  },
};

const commands = {
  do: command({
    summary: 'Run these steps in order',
    long: true,
    positionals: { steps: choice({ choices: Object.keys(steps), many: true }) },
    options: { token: string({ secret: true }) },
    async run(inputs, ctx) {
      for (const step of inputs.steps) {
        ctx.phase(step);
        await steps[step](ctx);
      }
      return { big: new RawJson('9007199254740993'), tokenLength: inputs.token?.length };
    },
  }),
  count: command({
    summary: 'Count the bytes of standard input',
    positionals: { file: string() },
    async run(_inputs, ctx) {
      let bytes = 0;
      for await (const chunk of ctx.stdin.readChunks()) bytes += chunk.length;
      return { bytes };
    },
  }),
  write: command({
    summary: 'Write 64 KB blocks from one reused buffer',
    long: true,
    positionals: { blocks: integer() },
    run({ blocks }) {
      const buffer = Buffer.alloc(1 << 16);
      function* generateBlocks() {
        for (let block = 0; block < blocks; block++) yield buffer.fill(97 + (block % 26));
      }
      return text(generateBlocks());
    },
  }),
  stall: command({
    summary: 'Stream one item, then block',
    run() {
      function* generateItems() {
        yield { first: true };
        backtrack();
      }
      return stream(generateItems());
    },
  }),
  serialize: command({
    summary: 'Run a step between the two chunks of a JSON document',
    positionals: { step: choice({ choices: Object.keys(steps) }) },
    run({ step }, ctx) {
      async function* generateChunks() {
        yield '[1';
        await steps[step](ctx);
        yield ']';
      }
      return jsonText(generateChunks());
    },
  }),
  login: command({
    summary: 'Prompt for a password',
    options: { password: string({ ask: 'Password?', secret: true }) },
    run: ({ password }) => ({ length: password.length }),
  }),
  delete: command({
    summary: 'Request approval for a plan that has its own presenter',
    approval: true,
    run: (_inputs, ctx) =>
      ctx.approve({ plan: { rows: 2 }, message: 'Deletes two rows.', present: () => '-a\n-b\n' }),
  }),
  modules: command({
    summary: 'On exit, write the list of loaded modules to a file',
    run(_inputs, ctx) {
      const listModules = () => [...process.moduleLoadList, ...Object.keys(require.cache)];
      process.on('exit', () => fs.writeFileSync(ctx.resolve('modules'), listModules().join('\n')));
      return {};
    },
  }),
};

const idleSeconds = Number(process.env.IDLE_SECONDS ?? 60);
const summary = 'Block, hang or crash';
program({ name: 'fixture', version: '1.0.0', summary, idleSeconds, commands }).main();
