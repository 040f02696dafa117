import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connectMcpClient } from '../support/mcp-client.ts';
import { BIN_PATH, createSandbox } from '../support/sandbox.ts';

test('a file cached by the MCP server is checked strictly, and is reread after it changes', async () => {
  const sandbox = createSandbox({ 'a.json': '{"a":1,} ' });
  const { call } = await connectMcpClient(sandbox, BIN_PATH);
  const checkFile = async () => (await call('check', { files: ['a.json'] })).json.files[0];
  expect((await call('get', { file: 'a.json' })).error).toBeUndefined();
  expect((await checkFile()).error.code).toBe('trailing_comma');
  expect((await call('get', { file: 'a.json' })).error).toBeUndefined();
  fs.writeFileSync(sandbox.resolvePath('a.json'), '{"a":1,"a":2}');
  for (const _ of [1, 2]) expect((await checkFile()).warnings).toMatchObject([{ col: 8 }]);
  fs.writeFileSync(sandbox.resolvePath('a.json'), '{"a":1,"b":2}');
  expect(await checkFile()).toMatchObject({ ok: true, warnings: [] });
});

test('stdin cannot be specified twice', () => {
  const { stderr } = createSandbox().run(['diff', '-', '/dev/stdin']);
  expect(JSON.parse(stderr).error.code).toBe('stdin_twice');
});
