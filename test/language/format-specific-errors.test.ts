import { expect, test } from 'vitest';
import { createSandbox } from '../support/sandbox.ts';

test.each([
  ['.qty == 12', 2],
  ['.sku == "a" and true != .qty', 2],
  ['.qty | . == 12', 2],
  ['.qty == "12"', 0],
  ['(.qty | tonumber) == 12', 0],
  ['.qty | length == 2', 0],
  ['.qty | tonumber | . == 12', 0],
])('in CSV, select(%s) has status %i', (condition, status) => {
  const sandbox = createSandbox({ 'a.csv': 'sku,qty\na,12\nb,7\n' });
  const result = sandbox.run(['count', 'a.csv', '--path', `.[] | select(${condition})`]);
  expect(result.status).toBe(status);
  if (status === 0) expect(result.json.count).toBe(1);
  else expect(result.error.code).toBe('mixed_types');
});

test('[] on an XML element that occurs once has a retry with --array', () => {
  const sandbox = createSandbox({
    'a.xml': '<feed><item><title>One</title><id>1</id></item></feed>',
  });
  const { error } = sandbox.run(['get', 'a.xml', '--path', '.feed.item[].title']);
  expect(error.code).toBe('single_element');
  expect(sandbox.run(error.retryArgv.slice(1)).json).toEqual(['One']);
});
