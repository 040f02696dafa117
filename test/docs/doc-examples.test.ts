/** Runs the examples of each page, in order, in a copy of examples/data. */
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { createExampleSandbox } from '../support/mcp-client.ts';
import { BIN_PATH, PROJECT_ROOT } from '../support/sandbox.ts';

const pages = [
  'README.md',
  ...fs.readdirSync(path.join(PROJECT_ROOT, 'docs')).map((name) => `docs/${name}`),
]
  .filter((name) => name.endsWith('.md') && fs.existsSync(path.join(PROJECT_ROOT, name)))
  .map((name) => ({ name, text: fs.readFileSync(path.join(PROJECT_ROOT, name), 'utf8') }));

function extractCodeBlocks(text: string, language: string): string[] {
  return [...text.matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\`$`, 'gms'))].map(
    ([, code]) => code,
  );
}

/** A `console` block specifies each command's output. Commands in a `sh` block must only succeed. */
function extractCommands(text: string): Array<{ line: string; output?: string }> {
  return extractCodeBlocks(text, '(?:sh|console)').flatMap((code) =>
    code.startsWith('$ ')
      ? code
          .split(/^\$ /m)
          .slice(1)
          .map((part) => {
            const [line, ...output] = part.split('\n');
            return { line, output: output.join('\n') };
          })
      : code
          .split('\n')
          .filter((line) => line.startsWith('bifocal '))
          .map((line) => ({ line })),
  );
}

// The examples of the viewer, the reference and the kit have separate tests.
const pagesWithCommands = pages.filter(
  ({ name, text }) => !/viewer|reference|kit/.test(name) && extractCommands(text).length > 0,
);

describe.skipIf(process.platform === 'win32')('commands', () => {
  test.each(pagesWithCommands)('in $name', ({ text }) => {
    const sandbox = createExampleSandbox();
    for (const { line, output } of extractCommands(text)) {
      const script = `bifocal() { "$NODE" "$BIN" "$@"; }\n${line}`;
      const env = { ...sandbox.env, NODE: process.execPath, BIN: BIN_PATH };
      const run = spawnSync('sh', ['-c', script], { cwd: sandbox.cwd, env, encoding: 'utf8' });
      if (output !== undefined) expect(run.stdout + run.stderr, line).toBe(output);
      else
        expect({ line, status: run.status, stderr: run.stderr }).toEqual({
          line,
          status: 0,
          stderr: '',
        });
    }
  });
});

const scripts = pages.flatMap(({ name, text }) =>
  extractCodeBlocks(text, 'js')
    .filter((code) => code.includes("from 'bifocal'"))
    .map((code) => ({ name, code })),
);

test.each(scripts)('code in $name prints the output in its comments', ({ code }) => {
  const sandbox = createExampleSandbox();
  fs.mkdirSync(sandbox.resolvePath('node_modules'));
  fs.symlinkSync(PROJECT_ROOT, sandbox.resolvePath('node_modules/bifocal'), 'junction');
  sandbox.write('example.mjs', code);
  const expectedLines = [...code.matchAll(/console\.log.*; \/\/ (.*)/g)].map(
    ([, printed]) => `${printed}\n`,
  );
  const run = sandbox.run([], { script: sandbox.resolvePath('example.mjs') });
  expect(run).toMatchObject({ status: 0, stdout: expectedLines.join(''), stderr: '' });
});

test.each(pages)('the relative links in $name resolve to files', ({ name, text }) => {
  const prose = text.replace(/^```.*?^```$|`[^`\n]*`/gms, '');
  const links = [...prose.matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, link]) => link);
  expect(links.filter((link) => !fs.existsSync(path.join(PROJECT_ROOT, name, '..', link)))).toEqual(
    [],
  );
});
