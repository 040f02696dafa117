import { expect, onTestFinished, test } from 'vitest';
import { connectMcpClient } from '../support/mcp-client.ts';
import { BIN_PATH, createSandbox } from '../support/sandbox.ts';
import { Emulator } from '../viewer/emulator.ts';

const createRegistration = (name: string): string => `
registerFormat({
  name: '${name}',
  extensions: ['${name}'],
  read(source) {
    if (source.includes('!')) throw new Fault({ code: 'unexpected', message: 'No !', offset: source.indexOf('!') });
    const builder = new TranscriptBuilder(source);
    const words = builder.array(0, source.length);
    for (const { 0: word, index } of source.matchAll(/\\S+/g))
      builder.push(words, builder.string(word, index, index + word.length));
    return builder.finish(words);
  },
});`;
const IMPORTS = '{ Fault, registerFormat, TranscriptBuilder }';
const FILES = {
  'words.mjs': `import ${IMPORTS} from 'bifocal'; await 0; ${createRegistration('words')}`,
  'node_modules/terms/index.js': `const ${IMPORTS} = require('bifocal'); ${createRegistration('csv')}`,
  'a.words': 'one two\none',
  'b.csv': 'a,b c,d',
};
const PLUGIN = ['--plugin', 'words.mjs'];

test('loads an ES module by path and a CommonJS package by name, only with --plugin', () => {
  const { run } = createSandbox({ ...FILES, 'bad.words': 'one\n!' });
  const args = ['query', '-c', '.', 'a.words', 'b.csv', ...PLUGIN, '--plugin', 'terms'];
  expect(run(args).stdout).toBe('["one","two","one"]\n["a,b","c,d"]\n');
  expect(run([...PLUGIN, 'bad.words']).error).toMatchObject({ kind: 'parse', line: 2 });
  expect(run(['get', 'a.words']).error.code).toBe('unknown_format');
});

test('names a module that is missing, throws or registers nothing', () => {
  const { run } = createSandbox({ 'throws.cjs': 'throw new Error("boom")', 'empty.cjs': '' });
  const reasons = { missing: 'No such file', 'throws.cjs': 'boom', 'empty.cjs': 'no format' };
  for (const [plugin, reason] of Object.entries(reasons)) {
    const { error } = run(['get', '--plugin', plugin], { input: '1' });
    expect(error).toMatchObject({ code: 'bad_plugin', message: expect.stringContaining(reason) });
  }
});

test('a retry and a detached operation keep the plugin', () => {
  const { run } = createSandbox(FILES);
  const page = run(['outline', 'a.words', '--limit', '2', ...PLUGIN]).json;
  expect(run(page.nextArgv.slice(1)).json.format).toBe('words');
  const { name } = run(['count', 'a.words', '--async', ...PLUGIN]).json;
  expect(run(['operations', 'wait', name]).stdout).toMatch(/"count": ?3/);
});

test('the viewer reads the format of a plugin', async () => {
  const { cwd, env } = createSandbox(FILES);
  const emulator = new Emulator([process.execPath, BIN_PATH, 'a.words', ...PLUGIN], { cwd, env });
  onTestFinished(() => emulator.stop());
  await emulator.waitFor('"two"');
});

test('only the command line of the MCP server names a plugin', async () => {
  const sandbox = createSandbox({ ...FILES, 'sub/words.mjs': 'throw 1', 'sub/c.words': 'x y' });
  const { call, tools } = await connectMcpClient(sandbox, BIN_PATH, { args: PLUGIN });
  expect(JSON.stringify(tools)).not.toContain('plugin');
  const { json } = await call('outline', { file: 'c.words', cwd: 'sub', limit: 2 });
  expect((await call('outline', json.nextCall.arguments)).json.format).toBe('words');
  const { error } = await call('get', { file: 'b.csv', plugin: ['terms'] });
  expect(error.code).toBe('unknown_option');
});
