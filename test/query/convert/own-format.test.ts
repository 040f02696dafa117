import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { convertText, parseToJson } from './conversion-fixtures.ts';

const DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n';

async function convertXml(text: string, path?: string, indent = 0): Promise<string> {
  const output = await convertText(text, 'xml', { from: 'xml', path, indent });
  return output.replace(DECLARATION, '').trimEnd();
}

describe('XML to XML', () => {
  test.each([
    '<body><h2>One</h2><p>first</p><h2>Two</h2><p>second</p></body>',
    "<r><!-- note --><a b='&#233;'><![CDATA[<x>]]></a><?target data?><c></c></r>",
    '<p><b>red</b> <i>apple</i></p>',
    '<p xml:space="preserve">\n<b>\n<i/></b></p>',
    '<!DOCTYPE p SYSTEM "p.dtd">\n<p>5&nbsp;kg &amp;nbsp;</p>\n<!-- end -->',
  ])('keeps %j', async (text) => {
    expect(await convertXml(text)).toBe(text);
  });

  test('indents elements and comments, and keeps a trailing comment on its line', async () => {
    const text = '<r>\r\n<!-- a -->\r\n<a\r\n x="1"/> <!-- b -->\r\n<b><c/></b></r>';
    expect(await convertXml(text, undefined, 1)).toBe(
      '<r>\n <!-- a -->\n <a x="1"/> <!-- b -->\n <b>\n  <c/>\n </b>\n</r>',
    );
  });

  test.each([
    ['.r.i', '<d:c xmlns:d="urn:d">1</d:c>'],
    ['.r.j[1]', '<root xmlns:d="urn:e"><d:c/></root>'],
    ['.r.j[:1]', '<root><item xmlns:d="urn:d" d:a="2"/></root>'],
    ['.r.i | {"d:c"}', '<d:c xmlns:d="urn:d">1</d:c>'],
  ])('%s keeps its namespace declarations', async (path, expected) => {
    const text =
      '<r xmlns:d="urn:d"><i><d:c>1</d:c></i><j d:a="2"/><j xmlns:d="urn:e"><d:c/></j></r>';
    expect(await convertXml(text, path)).toBe(expected);
  });

  test('a subtree keeps the DTD that declares its entities', async () => {
    const doctype = '<!DOCTYPE r [<!ENTITY e "text">]>';
    expect(await convertXml(`${doctype}<r><a><b>&e;</b></a><c/></r>`, '.r.a')).toBe(
      `${doctype}\n<b>&e;</b>`,
    );
  });

  test('any document keeps its tree, its tag order and its comments', async () => {
    const { element } = fc.letrec<{ element: string }>((tie) => ({
      element: fc
        .tuple(
          fc.constantFrom('a', 'b', 'c'),
          fc.constantFrom('', '', ' x="a>b"', ' xml:space="preserve"'),
          fc.array(
            fc.oneof(
              { maxDepth: 3 },
              fc.constantFrom(' ', '\n', '\r\n ', '<!-- <a> -->', '<b/>', '<c/>', '&lt;'),
              tie('element'),
            ),
            { maxLength: 5 },
          ),
        )
        .map(([name, attribute, content]) => `<${name}${attribute}>${content.join('')}</${name}>`),
    }));
    await fc.assert(
      fc.asyncProperty(element, async (text) => {
        const output = await convertXml(text, undefined, 2);
        expect(await parseToJson(output, 'xml')).toBe(await parseToJson(text, 'xml'));
        expect(output.replace(/\s/g, '')).toBe(text.replace(/\s/g, ''));
      }),
      { seed: 1, numRuns: 150 },
    );
  });
});

describe('TOML to TOML', () => {
  const text = [
    'mask = 0x1F',
    '[a]',
    's = """',
    '# text"""',
    'day = 2024-01-02 # trailing',
    '# leading',
    "b.c = 'literal'",
    '[z]',
    'limits = { low = 1_000, high = inf }',
    '[[a.t]] # item',
    'n = 0o7',
    '',
  ].join('\n');

  test.each([
    ['.', text],
    [
      '.a',
      's = """\n# text"""\nday = 2024-01-02 # trailing\n# leading\nb.c = \'literal\'\n\n[[t]] # item\nn = 0o7\n',
    ],
    ['.z.limits', 'low = 1_000\nhigh = inf\n'],
    ['{rows: .a.t, mask}', 'rows = [{ n = 0o7 }]\nmask = 0x1F\n'],
    ['{mask, row: .a.t[0]}', 'mask = 0x1F\n\n[row] # item\nn = 0o7\n'],
  ])('%s keeps its literals and comments', async (path, expected) => {
    expect(await convertText(text, 'toml', { from: 'toml', path })).toBe(expected);
  });

  test('rejects an integer that does not fit in 64 bits', async () => {
    expect(await convertText('{"a":-9223372036854775808}', 'toml')).toContain('5808');
    await expect(convertText('{"a":9223372036854775808}', 'toml')).rejects.toMatchObject({
      code: 'unwritable',
    });
  });
});

describe('CSV', () => {
  test.each([
    ['# note\n"a",b\n"007",=A1\n', '# note\n"a",b\n"007",=A1\n'],
    ['a;b;c\r\n"x";1,5\r\n', 'a,b,c\n"x","1,5",\n'],
    ['a,b\n', 'a,b\n'],
  ])('%j keeps its comments, quotes and formulas', async (text, expected) => {
    expect(await convertText(text, 'csv', { from: 'csv' })).toBe(expected);
  });

  test.each([
    ['a,b\n', undefined, 'a\tb\n'],
    ['a,b,c\nx,y\n', undefined, 'a\tb\tc\nx\ty\t\n'],
    ['a,b\nx,y\n', '.[] | select(.a == "z")', 'a\tb\n'],
    ['a,b\nx,y\n', '.[] | select(.a == "z") | {b}', 'b\n'],
  ])('%j keeps the columns that no row has', async (text, path, expected) => {
    expect(await convertText(text, 'tsv', { from: 'csv', path })).toBe(expected);
  });
});
