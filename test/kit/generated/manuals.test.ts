import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { command, string } from 'bifocal/kit';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { createDemoProgram } from '../demo-program.ts';

const hasGroff = spawnSync('groff', ['--version']).status === 0;

const commands = {
  greet: command({
    summary: 'Greet',
    description: ".dot 'quote \\fB café",
    examples: [{ summary: 'With special characters', args: ['--name', "it's ~ ^ \\n"] }],
    options: { name: string({ summary: 'a | b <c> *d*' }) },
    run() {},
  }),
  look: command({ summary: 'Look', terminal: true, run() {} }),
  inner: command({ summary: 'Inner', hidden: true, run() {} }),
};

test('the front matter of a skill conforms to the specification for any name and summary', async () => {
  const { stdout } = await createDemoProgram(commands, {
    name: 'My_Tool--2',
    summary: `a: "b" #${'c'.repeat(2000)}`,
  }).run('skill');
  const [, frontMatter, body] = /^---\n(.*?)\n---\n(.*)$/s.exec(stdout)!;
  const { name, description, metadata } = parse(frontMatter!);
  expect([name, metadata]).toEqual(['my-tool-2', { version: '1.2.3' }]);
  expect(description).toMatch(/^a: "b" #c+$/);
  expect(description).toHaveLength(1024);
  expect(body).toContain('greet`: Greet. `--name TEXT`');
  expect(body).toContain('| 2 | `usage` |');
  expect(body).not.toMatch(/look|inner|needs_login/);
});

test('a skill is installed in a directory of its name, and overwriting edits requires approval', async () => {
  const { run, tester } = createDemoProgram(commands);
  const file = path.join(tester.home, 'skills', 'demo', 'SKILL.md');
  expect((await run('skill --install skills')).json).toEqual({ file, changed: true });
  expect(fs.readFileSync(file, 'utf8')).toBe((await run('skill')).stdout);
  for (const destination of ['skills/demo', 'skills/demo/SKILL.md', 'skills/SKILL.md']) {
    expect((await run(`skill --install ${destination}`)).json).toEqual({ file, changed: false });
  }
  fs.writeFileSync(file, 'edited');
  const { error } = await run('skill --install skills');
  expect([error.kind, fs.readFileSync(file, 'utf8')]).toEqual(['needs_approval', 'edited']);
  expect((await run(error.retryArgv.slice(1))).json.changed).toBe(true);
});

test('the Markdown manual escapes markup characters and omits hidden commands', async () => {
  const { stdout } = await createDemoProgram(commands).run('manual markdown');
  expect(stdout).toContain('| `--name TEXT` | a \\| b \\<c> \\*d\\* |');
  expect(stdout).toContain('### look');
  expect(stdout).not.toContain('inner');
});

test.skipIf(!hasGroff)(
  "groff renders the man page's special characters literally, without warnings",
  async () => {
    const { stdout: input } = await createDemoProgram(commands).run('manual');
    const page = spawnSync('groff', ['-man', '-Tutf8', '-ww', '-P-cbou'], {
      input,
      encoding: 'utf8',
    });
    expect(page.stderr).toBe('');
    expect(page.stdout).toContain('Usage: demo greet [options]');
    expect(page.stdout.normalize()).toContain(".dot 'quote \\fB café");
    expect(page.stdout).toContain("demo greet --name 'it'\\''s ~ ^ \\n'");
  },
);

test('a single-command program treats built-in command names as arguments, unless commands is set', async () => {
  const echo = command({
    summary: 'Echo',
    positionals: { word: string() },
    run: (inputs) => inputs,
  });
  expect(
    (await createDemoProgram(undefined as any, { command: echo }).run('contract')).json,
  ).toEqual({
    word: 'contract',
  });
  expect(
    (await createDemoProgram({}, { command: echo }).run('contract')).json.commands[''].summary,
  ).toBe('Echo');
});
