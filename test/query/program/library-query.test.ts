import { expect, test } from 'vitest';
import { open, query, RawJson } from '../../../src/index.ts';
import { createSandbox } from '../../support/sandbox.ts';

test('a document can be queried repeatedly, with variables and exact literals', async () => {
  const document = await open({ text: 'a,b\n1,x\n2.50,y\n' }, { kind: 'csv' });
  const total = document.query<number>('map(.a * $n) | add', { slurp: true, variables: { n: 2 } });
  expect([await total.first(), await total.toArray()]).toEqual([7, [7]]);
  const args = [new RawJson('9007199254740993')];
  const lines: string[] = [];
  for await (const line of document.query('[.a] + $ARGS.positional', { args }).json())
    lines.push(line);
  expect(lines).toEqual(['[1,9007199254740993]', '[2.50,9007199254740993]']);
  expect(await document.convert({ to: 'jsonl', typed: true, path: '.[].a' })).toBe('1\n2.50\n');
  document.close();
});

test('the results before an error are delivered, and the error names its record', async () => {
  const { cwd } = createSandbox({ 'a.yaml': 'n: 1\n', 'b.jsonl': '{"n":2}\n{"n":"x"}\n' });
  const results: number[] = [];
  const collectResults = async (): Promise<void> => {
    for await (const result of query<number>('.n + 1', ['.'], { cwd })) results.push(result);
  };
  await expect(collectResults()).rejects.toMatchObject({
    kind: 'failed',
    facts: { file: 'b.jsonl', line: 2 },
  });
  expect(results).toEqual([2, 3]);
});

test('an infinite generator delivers each result and message once, until the loop ends', async () => {
  const messages: string[] = [];
  const options = { nullInput: true, onStderr: (text: string) => messages.push(text) };
  let count = 0;
  for await (const [index] of query<[number]>(
    '("x" * 9999) as $x | debug | range(infinite) | [., $x]',
    [],
    options,
  )) {
    expect(index).toBe(count++);
    if (count === 1500) break;
  }
  expect(messages).toHaveLength(1);
});

test('a timeout and a signal stop a non-terminating program', async () => {
  const runInfiniteLoop = (options: object) =>
    query('try (repeat(1) | empty)', [], { nullInput: true, ...options }).toArray();
  await expect(runInfiniteLoop({ timeout: 0.05 })).rejects.toMatchObject({ kind: 'timeout' });
  await expect(runInfiniteLoop({ signal: AbortSignal.timeout(20) })).rejects.toMatchObject({
    name: 'TimeoutError',
  });
});
