import { expect, onTestFinished, test, vi } from 'vitest';

const LIMITS_MODULE = '../../../src/formats/shared/transcript/resource-limits.ts';

test('accepts the maximum value count, and rejects the next value at its offset', async () => {
  // Reaching the production limit requires gigabytes of input.
  vi.resetModules();
  vi.doMock(LIMITS_MODULE, async (importOriginal) => ({
    ...(await importOriginal<object>()),
    MAX_VALUE_COUNT: 1000,
  }));
  // Later test files share this worker's modules.
  onTestFinished(() => {
    vi.doUnmock(LIMITS_MODULE);
    vi.resetModules();
  });
  const { PARSERS, tryParse } = await import('../transcript-inspection.ts');
  expect(tryParse(PARSERS.json5, `[${'1,'.repeat(999)}]`)).toHaveProperty('json');
  const expectedError = { kind: 'too_large', code: 'too_many_values', offset: 1 + 2 * 999 };
  expect(tryParse(PARSERS.json5, `[${'1,'.repeat(1000)}]`)).toMatchObject(expectedError);
});
