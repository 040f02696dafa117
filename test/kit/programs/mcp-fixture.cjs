// A program whose commands test the MCP server: caching, path confinement, prompts and limits.
const fs = require('node:fs');
const v = require('valibot');
const { command, flag, integer, program, RawJson, stream, string, text } = require('bifocal/kit');

let openCount = 0;

const commands = {
  read: command({
    summary: 'Read a file and cache its content',
    readOnly: true,
    positionals: { file: string({ path: 'read', required: true }) },
    async run({ file }, ctx) {
      const path = ctx.resolve(file);
      const readContent = () => fs.readFileSync(path, 'utf8');
      return ctx.keep(path, {
        open: () => ({ content: readContent(), openCount: ++openCount, pid: process.pid }),
        isValid: ({ content }) => content === readContent(),
        close: () => fs.appendFileSync(`${path}.closed`, 'x'),
      });
    },
  }),
  follow: command({
    summary: 'Read the file whose path is the content of another file',
    readOnly: true,
    positionals: { file: string({ path: 'read', required: true }) },
    run({ file }, ctx) {
      const targetPath = fs.readFileSync(ctx.resolve(file), 'utf8');
      return text(fs.readFileSync(ctx.resolve(targetPath), 'utf8'));
    },
  }),
  write: command({
    summary: 'Write files without calling ctx.resolve',
    options: { to: string({ path: 'write', many: true, ask: 'Where?' }) },
    run({ to }) {
      for (const file of to) fs.writeFileSync(file, 'written');
      return {};
    },
  }),
  pick: command({
    summary: 'Prompt with choices that set different inputs',
    options: { row: integer(), none: flag() },
    async run({ row, none }, ctx) {
      if (none || row) return { row, none };
      const choices = ['2', { name: 'None', value: '0', call: { with: { none: true } } }];
      return ctx.ask({ type: 'list', name: 'row', message: 'Which row?', choices });
    },
  }),
  add: command({
    summary: 'Increment a counter, with a delay between the read and the write',
    async run() {
      const before = Number(fs.readFileSync('counter', 'utf8'));
      await new Promise((resolve) => setTimeout(resolve, 30));
      fs.writeFileSync('counter', String(before + 1));
      return {};
    },
  }),
  clear: command({
    summary: 'Remove the files in trash',
    destructive: true,
    approval: true,
    output: v.object({ removed: v.number() }),
    async run(_inputs, ctx) {
      const names = fs.readdirSync('trash');
      await ctx.approve({ plan: { names }, message: 'This removes them.' });
      for (const name of names) fs.rmSync(`trash/${name}`);
      return { removed: names.length };
    },
  }),
  numbers: command({
    summary: 'Stream numbers that a double cannot represent',
    readOnly: true,
    forms: ['json-lines'],
    positionals: { count: integer({ default: 1 }) },
    output: v.object({ big: v.union([v.number(), v.string()]), price: v.unknown() }),
    run: ({ count }) =>
      stream(
        Array(count).fill({
          big: new RawJson('9007199254740993'),
          price: new RawJson('67.499999999999943'),
        }),
      ),
  }),
};

program({ name: 'mcp-fixture', version: '1.0.0', summary: 'Handle files', commands }).main();
