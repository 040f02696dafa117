import { expect, test } from 'vitest';
import { parseToJson } from '../../query/convert/conversion-fixtures.ts';
import { createSandbox } from '../../support/sandbox.ts';

const EXTERNAL_DOCTYPE = '<!DOCTYPE r SYSTEM "r.dtd">';
const DEFAULTS_DOCTYPE = '<!DOCTYPE r [<!ATTLIST d on (yes|no) "yes" id ID #IMPLIED>]>';

/** Runs `command` on a file of `doctype` and `body`, and returns the new body or the error code. */
function editBody(doctype: string, body: string, [command, ...args]: string[]): string {
  const { run, read } = createSandbox({ 'a.xml': doctype + body });
  const result = run([command, ...args, 'a.xml']);
  return result.status === 0 ? read('a.xml').slice(doctype.length) : result.error.code;
}

// biome-ignore format: one case per line
test.each([
  ['<!ATTLIST r a CDATA "1" b NOTATION (x|y) #FIXED \'x\'>', '<r a="2">t</r>', { '@a': '2', '@b': 'x', '#text': 't' }],
  ['<!ENTITY e "x"><!ATTLIST r a CDATA "&e;>&#65;\n">', '<r/>', { '@a': 'x>A ' }],
  ['<!ATTLIST r a CDATA #IMPLIED><!ATTLIST r a CDATA "1">', '<r/>', ''],
  ['<!-- <!ATTLIST r a CDATA "1"> --><!ATTLIST s a CDATA "1">', '<r/>', ''],
])('the attribute defaults of %j apply', async (subset, body, expected) => {
  expect(await parseToJson(`<!DOCTYPE r [${subset}]>${body}`, 'xml')).toBe(JSON.stringify({ r: expected }));
});

// biome-ignore format: one case per line
test.each([
  [['set', '-p', '.r.d."@on"', '--string', 'no'], '<r><d id="a" on="no"/></r>'],
  [['set', '-p', '.r.d."#text"', '--string', 't', '--create'], '<r><d id="a">t</d></r>'],
  [['set', '-p', '.r.e', '--value', '{"d": "t"}', '--create'], '<r><d id="a"/><e><d>t</d></e></r>'],
  [['delete', '-p', '.r.d."@on"'], 'refused'],
])('%j edits an element with a default attribute', (args, expected) => {
  expect(editBody(DEFAULTS_DOCTYPE, '<r><d id="a"/></r>', args)).toBe(expected);
});

test.each([
  ['<r>&nbsp;</r>', '<r>1&nbsp;&amp;copy;</r>'],
  ['<r>&amp;nbsp;</r>', '<r>1&amp;nbsp;&amp;copy;</r>'],
  ['<r><![CDATA[a]]>&nbsp;</r>', '<r>1&nbsp;&amp;copy;</r>'],
  ['<r>&nbsp;&amp;nbsp;</r>', 'refused'],
])('an edit of %j keeps references distinct from escaped text', (body, expected) => {
  const args = ['set', '-p', '.r', '--string', '1&nbsp;&copy;'];
  expect(editBody(EXTERNAL_DOCTYPE, body, args)).toBe(expected);
});

test('diff distinguishes an unexpanded reference from escaped text', () => {
  const { run } = createSandbox({
    'a.xml': `${EXTERNAL_DOCTYPE}<r a="&x;"><b>"&x;</b><b>&amp;x;</b><b>&x;</b></r>`,
    'b.xml': `${EXTERNAL_DOCTYPE}<r a="&amp;x;"><b>"&amp;x;</b><b><![CDATA[&x;]]></b><b>&x;</b></r>`,
  });
  expect(JSON.parse(run(['diff', 'a.xml', 'b.xml']).stdout).changes).toMatchObject([
    { before: { path: '.r."@a"', annotation: 'references &x;' } },
    { before: { path: '.r.b[0]', annotation: 'references &x;' } },
  ]);
});
