import { afterEach, expect, test, vi } from 'vitest';
import { bufferUntilComplete } from '../../src/query/spool-output.ts';
import { createSandbox } from '../support/sandbox.ts';

const MEGABYTE = 1024 * 1024;

afterEach(() => vi.unstubAllEnvs());

/**
 * Buffers six chunks that together exceed the memory limit, each filled with its index. Returns how
 * often the generator ran, the indexes received and any error message.
 */
async function consumeChunks(
  shouldFail: boolean,
): Promise<{ runCount: number; received: number[]; error?: string }> {
  const result = { runCount: 0, received: [] as number[] };
  const chunks = bufferUntilComplete(async function* () {
    result.runCount++;
    for (let index = 0; index < 6; index++) yield Buffer.alloc(3 * MEGABYTE, index);
    if (shouldFail) throw new Error('late');
  });
  try {
    for await (const chunk of chunks)
      if (result.received.at(-1) !== chunk[0]) result.received.push(chunk[0]);
    return result;
  } catch (error) {
    return { ...result, error: (error as Error).message };
  }
}

test.each([
  ['a temporary directory', '.', 1],
  ['no temporary directory', 'missing', 2],
])('with %s, the output is complete or empty', async (_, directory, runCount) => {
  const path = createSandbox({}).resolvePath(directory);
  for (const name of ['TMPDIR', 'TEMP']) vi.stubEnv(name, path);
  expect(await consumeChunks(false)).toEqual({ runCount, received: [0, 1, 2, 3, 4, 5] });
  expect(await consumeChunks(true)).toEqual({ runCount: 1, received: [], error: 'late' });
});
