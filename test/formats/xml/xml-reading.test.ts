import { expect, test } from 'vitest';
import { openSource } from '../../../src/source/open.ts';
import { parseToJson } from '../../query/convert/conversion-fixtures.ts';
import { createSandbox } from '../../support/sandbox.ts';

test.each([
  ['<r><a/>\n<a/></r>', undefined],
  ['<r>text<a/><b/></r>', undefined],
  ['<r><a/><a/>\n<b/><!-- c --><a/></r>', 'a*2, b, a'],
  ['<r> <a/> <a/> </r>', 'a, " ", a'],
  ['<r xml:space="preserve">\r\n<a/></r>', '"\\n", a'],
])('the root element of %j has the annotation %j', async (text, expected) => {
  const source = await openSource({ name: 'a.xml', chunks: [Buffer.from(text)] });
  const cursor = source.createCursor();
  cursor.gotoFirstChild();
  expect(source.reader.positions.getAnnotation?.(cursor.nodeStartOffset)).toBe(expected);
  source.close();
});

test.each([
  '<!DOCTYPE r SYSTEM "r.dtd"><r>&nbsp;</r>',
  '<!DOCTYPE r PUBLIC "id" "r.dtd" [<!ENTITY e "&nbsp;">]><r>&e;</r>',
  '<!DOCTYPE r [<!ENTITY % p SYSTEM "p.ent">%p;]><r>&nbsp;</r>',
])('an entity of the external DTD in %j stays literal', async (text) => {
  expect(await parseToJson(text, 'xml')).toBe('{"r":"&nbsp;"}');
});

test.each([
  '<!DOCTYPE r><r>&nbsp;</r>',
  '<?xml version="1.0" standalone="yes"?><!DOCTYPE r SYSTEM "r.dtd"><r>&nbsp;</r>',
])('the undeclared entity in %j is an error', async (text) => {
  await expect(parseToJson(text, 'xml')).rejects.toMatchObject({ code: 'unknown_entity' });
});

test('[] on a single element is an error whose retry reads it as an array', () => {
  const sandbox = createSandbox({ 'a.xml': '<r><d><a>1</a><b>2</b></d></r>' });
  const { error } = JSON.parse(sandbox.run(['get', 'a.xml', '-p', '.r.d[]']).stderr);
  expect(error).toMatchObject({ kind: 'usage', code: 'single_element' });
  expect(sandbox.run(error.retryArgv.slice(1)).json).toEqual([{ a: '1', b: '2' }]);
  expect(sandbox.run(['get', 'a.xml', '-p', '.r.d | .[]']).json).toEqual(['1', '2']);
});

test('edits apply under --array', () => {
  const sandbox = createSandbox({ 'a.xml': '<r><d>1</d></r>' });
  sandbox.run(['set', 'a.xml', '--array', 'd', '-p', '.r.d[1]', '--string', '2', '--create']);
  sandbox.run(['delete', 'a.xml', '--array', 'd', '-p', '.r.d[0]']);
  sandbox.run(['set', 'a.xml', '--array', 'd', '-p', '.r.d[]', '--string', '3']);
  expect(sandbox.read('a.xml')).toBe('<r><d>3</d></r>');
});
