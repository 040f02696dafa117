import fs from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { readRange } from '../../src/engine/byte-source.ts';
import { decompressInput } from '../../src/io/decompress.ts';
import { spoolChunks } from '../../src/io/input.ts';
import { createSandbox } from '../support/sandbox.ts';

async function decompress(...chunks: Uint8Array[]): Promise<string> {
  const options = { maxBytes: Number.POSITIVE_INFINITY };
  const { bytes, size } = await decompressInput(
    await spoolChunks(chunks, options),
    'gzip',
    options,
  );
  return readRange(bytes, 0, size).toString();
}

test('gzip members after zero padding are read, at any chunk boundary', async () => {
  const chunkBytes = 256 * 1024;
  const overhead = gzipSync('a'.repeat(chunkBytes - 100), { level: 0 }).length - (chunkBytes - 100);
  for (const length of [0, 1, ...[-1, 0, 1].map((delta) => chunkBytes - overhead + delta)]) {
    for (const paddingBytes of [0, 1, chunkBytes + 1]) {
      const [text, padding] = ['a'.repeat(length), Buffer.alloc(paddingBytes)];
      const actual = await decompress(
        gzipSync(text, { level: 0 }),
        padding,
        gzipSync('b'),
        padding,
      );
      expect(actual === `${text}b`).toBe(true);
    }
  }
});

test.each(['x', '\x1f', '\x1f\x8b', 'garbage', '\0\0garbage'])(
  'gzip followed by %j is an error',
  async (suffix) => {
    await expect(decompress(gzipSync('a'), Buffer.from(suffix, 'latin1'))).rejects.toMatchObject({
      code: 'gzip',
    });
  },
);

test.each([
  ['ISO-8859-2', '\xb3', 'ł'],
  ['ISO-8859-1', '\xe9\x80', 'é\x80'],
  ['windows-1252', '\x80', '€'],
  ['Shift_JIS', '\x82\xa0', 'あ'],
  ['UTF-16', '\xc3\xa9', 'é'],
])('XML that declares %s is decoded, and an edit keeps its bytes', (label, encoded, text) => {
  const createXml = (content: string): Buffer =>
    Buffer.from(
      `<?xml version="1.0" encoding="${label}"?><r><a>${encoded}</a><b>${content}</b></r>`,
      'latin1',
    );
  const sandbox = createSandbox({ 'a.xml': createXml('x') });
  expect(sandbox.run(['get', 'a.xml', '-p', '.r.a']).json).toBe(text);
  sandbox.run(['set', 'a.xml', '-p', '.r.b', '--string', 'y']);
  expect(fs.readFileSync(sandbox.resolvePath('a.xml'))).toEqual(createXml('y'));
});

test('the retry for a .properties file names latin1', () => {
  const sandbox = createSandbox({ 'a.properties': Buffer.from('a=caf\xe9\n', 'latin1') });
  expect(sandbox.run(['get', 'a.properties']).error.retry).toMatch(/--encoding[ =]latin1/);
});

test.each(['get', 'convert --to csv', 'check'])('%s --skip-invalid warns once', (line) => {
  const sandbox = createSandbox({ 'a.jsonl': '{"a":1}\nbad\n' });
  const { stderr } = sandbox.run([...line.split(' '), 'a.jsonl', '--skip-invalid']);
  expect(JSON.parse(stderr).warning).toMatchObject({ code: 'skipped_lines', count: 1, lines: [2] });
});

test('--skip-invalid without a valid line is a parse error', () => {
  const { error } = createSandbox({ 'a.jsonl': 'one\ntwo\n' }).run([
    'get',
    'a.jsonl',
    '--skip-invalid',
  ]);
  expect([error.kind, error.line, error.retryArgv]).toEqual(['parse', 1, undefined]);
});

test.each([
  ['.env', '# comment\nA=1\n', '1'],
  ['a.csv', 'name,count\nx,1\n', '1'],
  ['a.json', '{"a": 1,\n\n"b": 2}', '2:1'],
])('an edit of %s at a line without a node is not_found', (name, content, position) => {
  const sandbox = createSandbox({ [name]: content });
  expect(sandbox.run(['set', name, '--at', position, '--value', '{}']).error.kind).toBe(
    'not_found',
  );
});
