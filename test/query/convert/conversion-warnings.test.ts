import { expect, test } from 'vitest';
import type { OutputFormatName } from '../../../src/formats/format.ts';
import { open } from '../../../src/index.ts';
import { createSandbox } from '../../support/sandbox.ts';

const INTERLEAVED_XML = '<r><p><a/><b/><a/></p><q><a/> <b/></q></r>';

test.each<[string, string, OutputFormatName, string | undefined, string[]]>([
  ['a.yaml', 'a: !Ref x\nb: y!', 'json', undefined, ['dropped_tags']],
  ['a.yaml', 'a: !Ref x\nb: y!', 'toml', '{b}', []],
  ['a.json', '{"a":1,"a":2}', 'yaml', undefined, ['dropped_duplicate_keys']],
  ['a.json', '[{"a":1,"a":2}]', 'markdown', undefined, ['dropped_duplicate_keys']],
  ['a.json', '{"a":1,"a":2}', 'json', undefined, []],
  ['a.json', '{"page":1,"rows":[{"a":1}]}', 'csv', undefined, ['dropped_members']],
  ['a.json', '{"page":1,"rows":[{"a":1}]}', 'csv', '.rows', []],
  ['a.json', '[{"a":"=A1"}]', 'csv', undefined, ['formula_guard']],
  ['a.json', '[{"a":"+44 (20) 7946-0000"}]', 'csv', undefined, []],
  ['a.csv', 'Report\n\na,b\nx,1\n', 'jsonl', undefined, ['skipped_title']],
  ['a.xml', INTERLEAVED_XML, 'json', undefined, ['dropped_order', 'dropped_whitespace']],
  ['a.xml', INTERLEAVED_XML, 'yaml', '.r.p', ['dropped_order']],
  ['a.xml', INTERLEAVED_XML, 'xml', undefined, []],
])('%s with %j to %s at %s warns of %j', async (name, text, to, path, expectedCodes) => {
  const codes: string[] = [];
  const document = await open(createSandbox({ [name]: text }).resolvePath(name), {
    onWarning: ({ code }) => codes.push(code),
  });
  await document.convert({ to, path });
  document.close();
  expect(codes).toEqual(expectedCodes);
});

test('the counts include the rows that worker threads write', () => {
  const rowCount = 12_000;
  const sandbox = createSandbox({
    'a.jsonl': `{"a":1,"a":"=A1","b":"${'x'.repeat(250)}"}\n`.repeat(rowCount),
  });
  const { stderr } = sandbox.run(['convert', 'a.jsonl', '-o', 'a.csv'], {
    env: { BIFOCAL_THREADS_FROM: '0' },
  });
  const lines = stderr.trimEnd().split('\n');
  expect(lines.map((line) => JSON.parse(line).warning)).toMatchObject([
    { code: 'dropped_duplicate_keys', count: rowCount },
    { code: 'formula_guard', count: rowCount },
  ]);
});
