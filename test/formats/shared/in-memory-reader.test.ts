import { expect, test } from 'vitest';
import { open } from '../../../src/index.ts';
import { createSandbox } from '../../support/sandbox.ts';

// biome-ignore format: one case per line
test.each([
  ['yaml', '```yaml\na: 1\n```\n', { code: 'code_fence' }],
  ['toml', '```\na = 1\n```\n', { code: 'code_fence' }],
  ['env', '```sh\nA=1\n```\n', { code: 'code_fence' }],
  ['ini', '```ini\n[a]\nb=1\n```\n', { code: 'code_fence' }],
  ['properties', '```\na=1\n```\n', { code: 'code_fence' }],
  ['csv', '```csv\na,b\n1,2\n```\n', { code: 'code_fence' }],
  ['xml', '', { code: 'empty' }],
  ['json5', '\n', { code: 'empty' }],
  ['yaml', 'a: 1\nb:\u00a02\nc: 3\n', { facts: { hint: expect.stringContaining('no-break space') } }],
])('%s %j is rejected with a specific cause', async (kind, text, expectedError) => {
  await expect(open({ text }, { kind })).rejects.toMatchObject({ kind: 'parse', ...expectedError });
});

function joinLines(length: number, formatLine: (index: number) => string): string {
  return Array.from({ length }, (_, index) => formatLine(index)).join('');
}

function runWithHeapLimit(file: string, content: string, heapMegabytes: number) {
  const env = { NODE_OPTIONS: `--max-old-space-size=${heapMegabytes}` };
  return createSandbox({ [file]: content }).run(['where', file], { env });
}

test.each([
  ['list.json5', () => `[${'{a:1},'.repeat(200_000)}]`],
  ['list.md', () => '- item\n'.repeat(75_000)],
  ['table.md', () => `a | b\n-|-\n${'x | y\n'.repeat(50_000)}`],
  ['log.md', () => `~~~\n${'12.5 - a.b #1\n'.repeat(12_500)}~~~\n`],
  ['tables.toml', () => joinLines(250_000, (index) => `[t${index}]\n`)],
  ['sections.ini', () => joinLines(250_000, (index) => `[s${index}]\n`)],
  ['keys.env', () => joinLines(500_000, (index) => `K${index}=\n`)],
  ['children.xml', () => `<a>${'\n <b/>'.repeat(500_000)}</a>`],
  ['flow.yaml', () => `[${'1,'.repeat(1_000_000)}]`],
  ['anchors.yaml', () => joinLines(200_000, (index) => `- &a${index} []\n- *a${index}\n`)],
])('%s, whose AST would exceed a 48 MB heap, is parsed within it', (file, createContent) => {
  expect(runWithHeapLimit(file, createContent(), 48).status).toBe(0);
});

test.each([
  ['quote.md', () => '> -\n'.repeat(1_000_000)],
  ['nested.md', () => '> - - - - a\n'.repeat(10_000)],
  ['headings.md', () => '> #\n'.repeat(55_000)],
  ['names.xml', () => `<a>${joinLines(1_000_000, (index) => `<b${index}/>`)}</a>`],
])('%s exceeds a 96 MB heap and is rejected with a memory error', (file, createContent) => {
  const { status, error } = runWithHeapLimit(file, createContent(), 96);
  expect([status, error.code]).toEqual([5, 'memory']);
});
