import { execFileSync } from 'node:child_process';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { canRun } from '../formats/parquet/oracle-programs.ts';
import { createSandbox } from '../support/sandbox.ts';

function compressZstd(input: string | Buffer, ...args: string[]): Buffer {
  return execFileSync('zstd', ['-c', ...args], { input });
}

describe.skipIf(!canRun('zstd', '--version'))('zstd', () => {
  const lines = Array.from({ length: 50_000 }, (_, index) => `{"n":${index ** 2}}\n`).join('');

  test('several frames, skippable frames and long windows are read from a file or pipe', () => {
    const skippableFrame = Buffer.from('502a4d1802000000ffff', 'hex');
    const frames = [skippableFrame, compressZstd(lines, '--long=27'), compressZstd(lines, '-9')];
    const input = Buffer.concat(frames);
    const { run } = createSandbox({ 'a.jsonl.zst': input });
    expect(run(['convert', 'a.jsonl.zst', '--to', 'jsonl']).stdout === lines + lines).toBe(true);
    expect(run(['query', '-n', '[inputs] | length'], { input }).json).toBe(100_000);
  });

  test('truncation, a wrong checksum and trailing data are parse errors', () => {
    const frame = compressZstd(lines);
    const { run } = createSandbox();
    for (const input of [
      frame.subarray(0, -2),
      Buffer.concat([frame.subarray(0, -4), Buffer.alloc(4)]),
      Buffer.concat([frame, Buffer.from('other data')]),
    ])
      expect(run(['count'], { input }).error).toMatchObject({ kind: 'parse', code: 'zstd' });
  });

  test('it is not written', () => {
    const { run } = createSandbox({ 'a.json.zst': compressZstd('{"a":1}') });
    expect(run(['delete', 'a.json.zst', '-p', '.a']).error.hint).toContain('convert');
    expect(run(['convert', 'a.json.zst', '-o', 'b.json.zst']).error.kind).toBe('usage');
  });
});

test('a decompression bomb is rejected, unless a size limit is given', () => {
  const member = gzipSync(Buffer.alloc(16 * 1024 * 1024));
  const { run } = createSandbox({ 'a.json.gz': Buffer.concat(Array(100).fill(member)) });
  expect(run(['get', 'a.json.gz']).error).toMatchObject({ code: 'expansion', limit: 2 ** 28 });
  expect(run(['get', 'a.json.gz', '--max-size', '270MB']).error.code).toBe('too_large');
});

test('a binary format is detected regardless of the file name', () => {
  const createCompoundFile = (streamName: string): Buffer =>
    Buffer.concat([
      Buffer.from('d0cf11e0a1b11ae1'.padEnd(1024, '0'), 'hex'),
      Buffer.from(streamName.padEnd(64, '\0'), 'utf16le'),
    ]);
  const { run, write } = createSandbox();
  for (const [file, bytes, detectedFormat] of [
    ['a.xlsx', createCompoundFile('EncryptedPackage'), 'encrypted_xlsx'],
    ['a.xls', createCompoundFile('Workbook'), 'xls'],
    ['a.yaml', Buffer.from('\xfd7zXZ\0', 'latin1'), 'xz'],
    ['a.txt.gz', gzipSync('%PDF-1.7\n'), 'pdf'],
    ['a.csv', Buffer.from('PAR1\x15\0'), 'parquet'],
  ] as const) {
    write(file, bytes);
    expect(run(['get', file]).error).toMatchObject({ kind: 'parse', detectedFormat });
  }
});
