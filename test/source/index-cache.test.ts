import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { open } from '../../dist/index.cjs';
import { createRecordArray, waitUntilCacheable } from '../support/record-fixtures.ts';
import { BIN_PATH, createSandbox } from '../support/sandbox.ts';

const RECORD_COUNT = 30_000;
const RECORDS_JSON = createRecordArray(RECORD_COUNT);

async function queryItem(file: string, cacheDirectory: string | undefined, itemIndex: number) {
  const document = await open(file, { cacheFolder: cacheDirectory });
  try {
    const position = `${itemIndex + 2}:9`;
    return [
      await document.outline({ path: `.items[${itemIndex}]` }),
      await document.where({ at: position }),
    ];
  } finally {
    document.close();
  }
}

function listCacheEntries(cacheDirectory: string): string[] {
  const indexDirectory = path.join(cacheDirectory, 'index');
  return fs.existsSync(indexDirectory)
    ? fs.readdirSync(indexDirectory).map((name) => path.join(indexDirectory, name))
    : [];
}

test('results are the same with a cold, warm, stale or corrupt cache', async () => {
  const sandbox = createSandbox({ 'a.json': RECORDS_JSON });
  const [file, cache] = [sandbox.resolvePath('a.json'), sandbox.resolvePath('cache')];
  await waitUntilCacheable();
  const mutations = fc.oneof(
    fc.constant(() => {}),
    fc.constant(() => fs.rmSync(cache, { recursive: true })),
    fc
      .nat(9)
      .map(
        (paddingLength) => () => fs.writeFileSync(file, ' '.repeat(paddingLength) + RECORDS_JSON),
      ),
    fc.nat().map((offset) => () => {
      const [entry] = listCacheEntries(cache);
      fs.truncateSync(entry, offset % fs.statSync(entry).size);
    }),
    fc.tuple(fc.nat(), fc.nat(7)).map(([offset, bit]) => () => {
      const [entry] = listCacheEntries(cache);
      const bytes = fs.readFileSync(entry);
      bytes[offset % bytes.length] ^= 1 << bit;
      fs.writeFileSync(entry, bytes);
    }),
  );
  await fc.assert(
    fc.asyncProperty(mutations, fc.nat(RECORD_COUNT - 1), async (applyMutation, itemIndex) => {
      await waitUntilCacheable();
      await queryItem(file, cache, 0);
      expect(listCacheEntries(cache)).toHaveLength(1);
      applyMutation();
      expect(await queryItem(file, cache, itemIndex)).toEqual(
        await queryItem(file, undefined, itemIndex),
      );
    }),
    { seed: 8, numRuns: 15 },
  );
});

test('a warm cache skips the scan', async () => {
  const sandbox = createSandbox({ 'a.json': RECORDS_JSON });
  await waitUntilCacheable();
  const countProgressReports = async () => {
    let reportCount = 0;
    const options = { cacheFolder: sandbox.resolvePath('cache'), progress: () => reportCount++ };
    (await open(sandbox.resolvePath('a.json'), options)).close();
    return reportCount;
  };
  expect(await countProgressReports()).toBeGreaterThan(10);
  expect(await countProgressReports()).toBe(0);
});

test('a cache entry has mode 0600, contains no file content, and is not written with --no-cache', async () => {
  const sandbox = createSandbox({ 'a.json': createRecordArray(RECORD_COUNT, 'top-secret') });
  const env = { XDG_CACHE_HOME: sandbox.resolvePath('xdg') };
  await waitUntilCacheable();
  expect(sandbox.run(['where', 'a.json', '--no-cache'], { env }).status).toBe(0);
  expect(listCacheEntries(sandbox.resolvePath('xdg/bifocal'))).toEqual([]);
  sandbox.run(['where', 'a.json'], { env });
  const [entry] = listCacheEntries(sandbox.resolvePath('xdg/bifocal'));
  if (process.platform !== 'win32') expect(fs.statSync(entry).mode & 0o777).toBe(0o600);
  expect(fs.readFileSync(entry, 'latin1')).not.toMatch(/secret|items/);
});

test('an unwritable cache does not affect the result', async () => {
  const sandbox = createSandbox({ 'a.json': RECORDS_JSON, file: '' });
  await waitUntilCacheable();
  const env = { XDG_CACHE_HOME: sandbox.resolvePath('file') };
  const result = sandbox.run(['get', 'a.json', '--path', '.items[-1].id'], { env });
  expect(result).toMatchObject({ status: 0, stdout: `${RECORD_COUNT - 1}\n`, stderr: '' });
});

test('a modification that preserves size and mtime invalidates the cache', async () => {
  const sandbox = createSandbox({ 'a.json': `[[${'1,'.repeat(1_500_000)}1],[2]]` });
  const file = sandbox.resolvePath('a.json');
  fs.utimesSync(file, 1000, 1000);
  await waitUntilCacheable();
  expect(sandbox.run(['get', 'a.json', '--path', '[1][0]']).json).toBe(2);
  sandbox.write('a.json', `[[3],[${'4,'.repeat(1_500_000)}4]]`);
  fs.utimesSync(file, 1000, 1000);
  expect(sandbox.run(['get', 'a.json', '--path', '[1][0]']).json).toBe(4);
});

test('12 concurrent processes that share a cold cache all return correct results', async () => {
  const sandbox = createSandbox({ 'a.json': RECORDS_JSON });
  await waitUntilCacheable();
  const itemIndexes = Array.from({ length: 12 }, (_, index) => index * 2699);
  const results = await Promise.all(
    itemIndexes.map((itemIndex) =>
      promisify(execFile)(
        process.execPath,
        [BIN_PATH, 'get', 'a.json', '-p', `.items[${itemIndex}].id`],
        {
          cwd: sandbox.cwd,
          env: sandbox.env,
        },
      ),
    ),
  );
  expect(results.map(({ stdout }) => Number(stdout))).toEqual(itemIndexes);
  expect(fs.readdirSync(sandbox.temporaryDirectory)).toEqual([]);
});
