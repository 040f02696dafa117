import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { findFormatByFileName } from '../../src/formats/registry.ts';
import { detectFormat } from '../../src/source/detect-format.ts';
import { createSandbox, PROJECT_ROOT } from '../support/sandbox.ts';

// biome-ignore format: a table
test.each([
  ['Cargo.lock', 'toml'], ['dir.json/.env.local', 'env'], ['.env.json', 'json'], ['x.JSONL.gz', 'jsonl'],
  ['tsconfig.base.json', 'jsonc'], ['app.mjs.map', 'json'], ['STOCK.CSV', 'csv'], ['a.tab', 'tsv'],
  ['notes.txt', 'text'], ['yarn.lock', undefined], ['nginx.conf', undefined], ['json', undefined],
])('%s is detected as %s from its name', (file, name) => {
  expect(findFormatByFileName(file)?.name).toBe(name);
});

const PROMPTED = 'text';

// biome-ignore format: one case per line
test.each([
  ['{"a": 1}\n{"a": 2}\n', 'json'],
  ['// c\n[1]', 'json'],
  ['[[1, 2], [3]]', 'json'],
  ['["a]b"]\n["c"]\n', 'json'],
  ['[1]', 'json'],
  ['12\n', 'json'],
  ['<?xml version="1.0"?><a/>', 'xml'],
  ['\n<a:b c="d">', 'xml'],
  ['# c\nname: a\nlist:\n- b\nflow: [\n  1\n]\n', 'yaml'],
  ['- a\n- b', 'yaml'],
  ['---\nplain\n', 'yaml'],
  ['DEBUG: true\n2031-03-09: x\n', 'yaml'],
  [`a: 1\n${'b: 2\n'.repeat(300)}cu`, 'yaml'],
  ['[server]\nport: 80\n', PROMPTED],
  ['[1]\nname = a\n', PROMPTED],
  ['["a.b"]\nc = 1\n', PROMPTED],
  ['["a".b]\nc = 1\n', PROMPTED],
  ['[[bin]]\nname = "a"\n', PROMPTED],
  ['title = "a: b"\n', PROMPTED],
  ['"a","b"\n1,2\n', PROMPTED],
  ['Report: May\nsku,qty\nbolt,12\n', PROMPTED],
  ['a\tnote: b\n', PROMPTED],
  ['2031-03-09\n', PROMPTED],
  ['INFO: started\nERROR: stopped\n', PROMPTED],
  ['2031-03-09 06:45:00 app: started\n', PROMPTED],
  ['Mar  9 06:45:00 host cron[1]: started\n', PROMPTED],
  ['[2031-03-09 06:45] started\n', PROMPTED],
  ['[   0.004] started\n', PROMPTED],
  ['[12] [INFO] started\n', PROMPTED],
  ['<al@example.org> wrote\n', PROMPTED],
  ['--- a/file\n+++ b/file\n', PROMPTED],
])('%j is detected as %s from its content', async (prefix, name) => {
  expect((await detectFormat('-', prefix, { promptForKind: async () => PROMPTED })).name).toBe(name);
});

test.each([
  ['app.log', '{"level":"info"}\n', 'jsonl'],
  ['app.log.1.gz', 'note: started\n', 'text'],
])('%s starting with %j is detected as %s', async (file, prefix, name) => {
  expect((await detectFormat(file, prefix, {})).name).toBe(name);
});

test('the hosts example registers a format', () => {
  const sandbox = createSandbox({ hosts: '# names\n127.0.0.1\tlocalhost db # c\n::1 localhost\n' });
  const runExample = () =>
    spawnSync(
      process.execPath,
      ['--import', 'tsx', 'examples/hosts/main.ts', sandbox.resolvePath('hosts')],
      {
        cwd: PROJECT_ROOT,
        env: sandbox.env,
        encoding: 'utf8',
      },
    );
  expect(JSON.parse(runExample().stdout)).toEqual({
    localhost: ['127.0.0.1', '::1'],
    db: ['127.0.0.1'],
  });
  sandbox.write('hosts', '::1 localhost\n 10.0.0.1\n');
  expect(runExample().stderr).toContain('hosts:2:2: This address has no name');
});
