import { expect, test } from 'vitest';
import { type Change, open } from '../../../src/index.ts';
import { createSandbox } from '../../support/sandbox.ts';

const PLIST = `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
	<!-- the port -->
	<key>Port</key>
	<integer>0x50</integer> <!-- hex -->
	<key>Scale</key>
	<real>1</real>
	<key>Since</key>
	<date>2024-01-31T12:00:00Z</date>
	<key>Icon</key>
	<data>
	AAEC
	AwQF
	</data>
	<key>Tags</key>
	<array/>
</dict>
</plist>
`;
const formatTags = (tag: string): string => `<array>\n\t\t<string>${tag}</string>\n\t</array>`;

test('the tree has values, positions and tags, and --kind xml has elements', () => {
  const { run } = createSandbox({ 'a.plist': PLIST });
  expect(run(['get', '--compact'], { input: PLIST }).stdout).toBe(
    '{"Port":80,"Scale":1.0,"Since":"2024-01-31T12:00:00Z","Icon":"AAECAwQF","Tags":[]}\n',
  );
  const { json } = run(['where', 'a.plist', '--at', '10:5']);
  expect(json).toMatchObject({ path: '.Since', line: 9, col: 2, tag: 'date' });
  expect(run(['get', 'a.plist', '--kind', 'xml', '-p', '.plist.dict.real']).json).toBe('1');
});

test.each([
  ['<dict><key>a</key></dict>', 'has no value'],
  ['<dict><true/></dict>', 'Expected <key>'],
  ['<true/><true/>', 'Expected </plist>'],
  ['<array>text</array>', 'not text'],
  ['<array><integer>1</array>', 'Expected </integer>'],
  ['<integer>1.5</integer>', 'hexadecimal integer'],
  ['<date>2023-02-30T00:00:00Z</date>', 'UTC time'],
  ['<data>A*==</data>', 'Base64'],
  ['', 'no value'],
])('%s is a parse error', async (content, message) => {
  await expect(open({ text: `<plist>${content}</plist>` })).rejects.toThrow(message);
});

test('a binary or OpenStep property list is identified in the error', () => {
  const { run } = createSandbox({ 'a.plist': 'bplist00\xd0\x08\0\0', 'b.plist': '{ a = b; }' });
  expect(run(['get', 'a.plist']).error).toMatchObject({ kind: 'parse', detectedFormat: 'bplist' });
  expect(run(['get', 'b.plist']).error.message).toContain('OpenStep');
});

test.each<[Change, string, string]>([
  [{ path: '.Scale', value: 2 }, '>1<', '>2<'],
  [{ path: '.Scale', value: 'NaN' }, '>1<', '>NaN<'],
  [{ path: '.Since', value: '2025-01-31T12:00:00Z' }, '2024', '2025'],
  [{ path: '.Icon', value: 'AAECAAAA' }, 'AwQF', 'AAAA'],
  [{ path: '.Tags', value: 'a&b', append: true }, '<array/>', formatTags('a&amp;b')],
  [{ path: '.On', value: true, create: true }, '</dict>', '\t<key>On</key>\n\t<true/>\n</dict>'],
  [{ path: '.Scale', delete: true }, '\t<key>Scale</key>\n\t<real>1</real>\n', ''],
])('%j changes only its own text', async (change, before, after) => {
  const document = await open({ text: PLIST });
  expect(String(await document.edited(change))).toBe(PLIST.replace(before, after));
});

test.each([null, 2n ** 64n, 'tomorrow', ['\0']])('a date cannot become %s', async (value) => {
  const document = await open({ text: PLIST });
  await expect(document.edited({ path: '.Since', value })).rejects.toMatchObject({
    code: 'refused',
  });
});

test('apply from JSON, query and diff keep or compare the types', () => {
  const asString = PLIST.replaceAll('date>', 'string>');
  const { run, read } = createSandbox({ 'a.plist': PLIST, 'b.plist': asString });
  const input = JSON.stringify({ ...run(['get', 'a.plist']).json, Port: 81 });
  run(['apply', 'a.plist'], { input });
  expect(read('a.plist')).toBe(PLIST.replace('0x50', '81'));
  const { stdout } = run(['query', '{a: [.Since]}', 'a.plist', '--to', 'plist']);
  expect(stdout).toContain('<date>2024');
  expect(run(['diff', 'a.plist', 'b.plist']).stdout).toContain('.Since');
});

test('merge combines adjacent changes, and additions to an empty container', () => {
  const changeOurs = (text: string): string =>
    text.replace('>1<', '>2<').replace('<dict>', '<dict>\n\t<key>A</key>\n\t<true/>');
  const changeTheirs = (text: string): string => text.replace('2024', '2025');
  const { run, read } = createSandbox({
    'base.plist': PLIST,
    'ours.plist': changeOurs(PLIST).replace('<array/>', formatTags('a')),
    'theirs.plist': changeTheirs(PLIST)
      .replace('<array/>', formatTags('a'))
      .replace('</dict>', '\t<key>B</key>\n\t<false/>\n</dict>'),
  });
  expect(run(['merge', 'base.plist', 'ours.plist', 'theirs.plist']).status).toBe(0);
  expect(read('ours.plist')).toBe(changeOurs(read('theirs.plist')));
});
