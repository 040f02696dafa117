import { describe, expect, test } from 'vitest';
import { getJsonText, PARSERS, type ParserName, tryParse } from './transcript-inspection.ts';

// `▸` marks the expected error offset.
// biome-ignore format: one case per line
test.each<[ParserName, markedSource: string, code: string, expectedText: string]>([
  ['yaml', 'a:\n▸\tb: 1\n', 'unexpected', 'Indent with spaces'],
  ['yaml', 'a: b▸: c\n', 'unexpected', 'Quote a value that contains'],
  ['yaml', 'a: "C:\\▸dir"\n', 'unexpected', 'single quotes'],
  ['yaml', 'a: [1, 2▸', 'unterminated', 'never closed'],
  ['yaml', 'a: ▸*.js\n', 'unknown_alias', 'quote it'],
  ['yaml', '&a 1\n---\n▸*a\n', 'unknown_alias', 'in its document'],
  ['yaml', '&a [▸*a]', 'circular_alias', 'its own anchor'],
  ['yaml', 'a: !!int ▸x', 'invalid_value', 'not a valid !!int'],
  ['toml', 'a = ▸hello', 'invalid_value', 'needs quotes'],
  ['toml', 'a = ▸2031-02-29', 'invalid_value', 'date'],
  ['toml', 'a = ▸0755', 'invalid_value', 'leading zero'],
  ['toml', 'a = ▸"b\nc = 1', 'unterminated', 'never closed'],
  ['toml', 'a = "C:▸\\dir"', 'invalid_escape', 'single quotes'],
  ['toml', '[a]\n[▸a]', 'duplicate_key', 'already defined'],
  ['toml', 'a = 1▸\rb = 2', 'unexpected', 'carriage return'],
  ['toml', 'my ▸key = 1', 'unexpected', 'Quote a key'],
  ['json5', '▸', 'unterminated', 'ends before'],
  ['json5', '[1,▸', 'unterminated', 'ends before'],
  ['json5', '{a: 1 ▸b: 2}', 'unexpected', 'Expected a comma'],
  ['xml', '▸', 'unexpected', 'root element'],
  ['xml', '<a>AT▸&T <b/>;</a>', 'unexpected', '&amp;'],
  ['xml', '<a b="?x▸&y=1"/>', 'unexpected', '&amp;'],
  ['xml', '<a>\n<br>▸</a>', 'mismatched_tag', 'Expected </br>, for the element opened on line 2'],
  ['xml', '<a>▸<b>text', 'unterminated', 'before <b> is closed'],
  ['xml', '<a>▸&nbsp;</a>', 'unknown_entity', '&#160;'],
  ['xml', '<a>▸&constructor;</a>', 'unknown_entity', 'not declared'],
  ['xml', '<!DOCTYPE a [<!ENTITY e SYSTEM "other.txt">]><a>▸&e;</a>', 'external_entity', 'never read'],
  ['xml', '<!DOCTYPE a [<!ENTITY e "&f;"><!ENTITY f "&e;">]><a>▸&e;</a>', 'circular_entity', 'itself'],
  ['xml', '<!DOCTYPE a [<!ENTITY e "<b/>">]><a>▸&e;</a>', 'unsupported', 'markup'],
  ['xml', '<!DOCTYPE a [<!ENTITY e "&#.3;">]><a>▸&e;</a>', 'unexpected', 'not a character'],
  ['ini', '▸[a\nb=1', 'unterminated', 'no closing ]'],
  ['ini', '[a]\n▸some words', 'unexpected', 'key = value'],
  ['env', 'A=▸"b\nC="d"\n', 'unterminated', 'never closed'],
  ['env', 'A=1\n▸my name=2', 'unexpected', 'NAME=value'],
  ['properties', 'a=C:▸\\users', 'invalid_escape', 'written twice'],
  ['markdown', '---\ntitle: a▸: b\n---\n', 'unexpected', 'Quote a value'],
])('%s %j', (name, markedSource, code, expectedText) => {
  const error = tryParse(PARSERS[name], markedSource.replace('▸', ''));
  expect(error).toMatchObject({ code, offset: markedSource.indexOf('▸') });
  expect(JSON.stringify(error)).toContain(expectedText);
});

test('an error deep in a large YAML file has the exact offset', () => {
  const prefix = `a:\n${'  - b: 1\n'.repeat(30_000)}  - c: d`;
  const error = tryParse(PARSERS.yaml, `${prefix}: e\n${'  - b: 1\n'.repeat(30_000)}`);
  expect(error).toMatchObject({ offset: prefix.length });
});

describe('limits', () => {
  const nestText = (open: string, inner: string, close: string, depth: number): string =>
    open.repeat(depth) + inner + close.repeat(depth);
  const joinRange = (length: number, formatItem: (index: number) => string): string =>
    Array.from({ length }, (_, index) => formatItem(index)).join('');

  test.each<[ParserName, (depth: number) => string]>([
    ['yaml', (depth) => nestText('[', '1', ']', depth)],
    ['yaml', (depth) => nestText('&a {a: ', '1', '}', depth)],
    ['yaml', (depth) => nestText('- ', '1', '', depth)],
    [
      'yaml',
      (depth) => `- &a ${nestText('[', '', ']', 500)}\n- ${nestText('[', '*a', ']', depth - 501)}`,
    ],
    ['toml', (depth) => `a = ${nestText('[', '1', ']', depth - 1)}`],
    ['toml', (depth) => `a = ${nestText('{a=', '1', '}', depth - 1)}`],
    ['toml', (depth) => nestText('a.', 'a = 1', '', depth - 1)],
    ['json5', (depth) => nestText('[', '"[" /* [ */', ']', depth)],
    ['xml', (depth) => nestText('<a>', '', '</a>', depth)],
  ])('the maximum nesting depth of %s is 1,000 (%#)', (name, createSource) => {
    expect(tryParse(PARSERS[name], createSource(1000))).toHaveProperty('json');
    for (const depth of [1001, 200_000]) {
      expect(tryParse(PARSERS[name], createSource(depth))).toMatchObject({
        kind: 'too_large',
        code: 'too_deep',
        limit: 1000,
      });
    }
  });

  test.each(['>', '1. '])('markdown rejects 100,000 nested %j markers', (marker) => {
    expect(tryParse(PARSERS.markdown, marker.repeat(100_000))).toMatchObject({ code: 'too_deep' });
  });

  const createAliasBomb = (levelCount: number): string =>
    `a0: &a0 lol\n${joinRange(levelCount, (level) => `a${level + 1}: &a${level + 1} [${`*a${level},`.repeat(10)}]\n`)}`;
  const createEntityBomb = (levelCount: number, referenceCount: number): string =>
    `<!DOCTYPE a [<!ENTITY e0 "lol">${joinRange(levelCount, (level) => `<!ENTITY e${level + 1} "${`&e${level};`.repeat(10)}">`)}]><a>${`&e${levelCount};`.repeat(referenceCount)}</a>`;

  test.each<[ParserName, string, string]>([
    ['yaml', 'nested aliases', createAliasBomb(30)],
    ['yaml', 'one long alias', `- &a ${'x'.repeat(100_000)}\n${'- *a\n'.repeat(1000)}`],
    ['yaml', 'aliases as keys', `- &a ${'x'.repeat(100_000)}\n${'- *a : 1\n'.repeat(1000)}`],
    [
      'yaml',
      'merges',
      `- &a {${joinRange(3000, (index) => `k${index}: 1,`)}}\n${'- <<: *a\n'.repeat(10_000)}`,
    ],
    ['xml', 'nested entities', createEntityBomb(30, 1)],
    ['xml', 'one long entity', createEntityBomb(5, 1000)],
  ])('%s rejects excessive expansion of %s', (name, _, source) => {
    expect(tryParse(PARSERS[name], source)).toMatchObject({
      kind: 'too_large',
      code: 'expansion',
      limit: 64 * 2 ** 20,
    });
  });

  test('expansion below the limit is accepted', () => {
    expect(JSON.parse(getJsonText(PARSERS.yaml(createAliasBomb(5)))).a5.flat(4)).toHaveLength(
      100_000,
    );
    expect(JSON.parse(getJsonText(PARSERS.xml(createEntityBomb(5, 1)))).a).toHaveLength(300_000);
  });

  test.each<ParserName>(['yaml', 'toml', 'json5', 'ini', 'env'])(
    '%s parses a string with millions of escapes',
    (name) => {
      const string = `"${'\\"'.repeat(3_000_000)}"`;
      const source = name === 'yaml' || name === 'json5' ? `{a: ${string}}` : `a=${string} # c`;
      expect(getJsonText(PARSERS[name](source)) === `{"a":${string}}`).toBe(true);
    },
  );
});
