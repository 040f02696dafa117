import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TranscriptBuilder } from '../../src/formats/shared/transcript/transcript-builder.ts';
import {
  getJsonText,
  inspectNode,
  listNodes,
  PARSERS,
  type ParserName,
} from './transcript-inspection.ts';

// biome-ignore format: one case per line
test.each<[ParserName, source: string, path: string, position: string, key: string, value: string]>([
  ['yaml', '# c\n"a": &x !t \'b\' # c\n', '.a', '2:1', '"a"', "'b'"],
  ['yaml', '[😀, é, 3]', '[2]', '1:8', '', '3'],
  ['yaml', '- a # - no\n-\n- b\n', '[1]', '2:2', '', ''],
  ['yaml', 'a: # |\n  >- # c\n  x\n\nb: 1\n', '.a', '1:1', 'a', '>- # c\n  x'],
  ['yaml', 'a: [1, {b: }, # ]\n  ] # c\n', '.a', '1:1', 'a', '[1, {b: }, # ]\n  ]'],
  ['yaml', 'a:\n  b: 1\n  c:\n# c\nd: 2\n', '.a', '1:1', 'a', 'b: 1\n  c:'],
  ['yaml', '[{a: 1}: b, c]', '[0]', '1:2', '', '{a: 1}: b'],
  ['yaml', 'a\n...\n%YAML 1.2\n---\n', '[1]', '4:4', '', ''],
  ['toml', 'a . "b" = 0x1 # c', '.a.b', '1:5', '"b"', '0x1'],
  ['toml', '[a.b]\n[a]\nc = 1\n# c\n', '.a', '2:2', 'a', '[a]\nc = 1'],
  ['toml', '[[a]]\n[[a]]\nb = 1\n', '.a[1]', '2:3', 'a', '[[a]]\nb = 1'],
  ['json5', "{\n 'a': [+1 ] }", '.a', '2:2', "'a'", '[+1 ]'],
  ['xml', '<a b="c=1"\n c = \'&lt;\'/>', '.a.@c', '2:2', 'c', "'&lt;'"],
  ['xml', '<a><b>1</b>\n<b >&lt;</b></a>', '.a.b[1]', '2:1', '<b', '&lt;'],
  ['xml', '<a><b c="1">t</b></a>', '.a.b', '1:4', '<b', '<b c="1">t</b>'],
  ['xml', '<a c="1">t</a>', '.a.#text', '1:10', '', 't'],
  ['ini', '[s]\n  a = "b" ; c\n', '.s.a', '2:3', 'a', '"b"'],
  ['ini', 'a =\n  b\n  c\n\n', '.a', '1:1', 'a', 'b\n  c'],
  ['ini', '[remote "o"]\nu=1\n', '.remote.o', '1:9', '"o"', '[remote "o"]\nu=1'],
  ['env', '\nexport A="b" # c', '.A', '2:8', 'A', '"b"'],
  ['properties', ' a\\ b = c\\\n d\n', '.a b', '1:2', 'a\\ b', 'c\\\n d'],
  ['markdown', '---\na: 1\nb: [x]\n---\n', '.frontmatter.b[0]', '3:5', '', 'x'],
  ['markdown', '+++\na = "x"\n+++\n', '.frontmatter.a', '2:1', 'a', '"x"'],
  ['markdown', 'x\n\n# A\n## B\ny\n\n# C\n', '.A', '3:1', '# A', '# A\n## B\ny'],
])('%s %j has %s at %s', (name, source, path, position, key, value) => {
  expect(inspectNode(PARSERS[name], source, path)).toMatchObject({ position, key, value });
});

test('a span reports whether the node is shared through an alias or a merge key', () => {
  const source = 'a: &a {x: [!t 1]}\nb: *a\nc: {<<: *a, y: 2}\nd: [*a]\n';
  const inspectPath = (path: string) => inspectNode(PARSERS.yaml, source, path);
  expect(inspectPath('.a.x[0]')).toMatchObject({ via: undefined, isShared: true, tag: '!t' });
  expect(inspectPath('.b')).toMatchObject({
    value: '*a',
    isAlias: true,
    via: undefined,
    isShared: false,
  });
  expect(inspectPath('.b.x[0]')).toMatchObject({
    position: '1:15',
    via: 'alias',
    isShared: true,
    tag: '!t',
  });
  expect(inspectPath('.c.x')).toMatchObject({ position: '1:8', isAlias: false, via: 'merge' });
  expect(inspectPath('.c.x[0]')).toMatchObject({ value: '1', via: 'merge' });
  expect(inspectPath('.c.y')).toMatchObject({ via: undefined, isShared: false });
  expect(inspectPath('.d[0]')).toMatchObject({ position: '4:5', isAlias: true });
});

// biome-ignore format: one case per line
test.each<[ParserName, source: string, line: number, col: number | undefined, path: string | undefined]>([
  ['yaml', 'a:\n  - b: 1\n', 1, undefined, '.a'],
  ['yaml', 'a:\n  - b: 1\n', 2, undefined, '.a[0]'],
  ['yaml', 'a:\n  - b: 1\n', 2, 5, '.a[0].b'],
  ['yaml', 'a:\n  - b: 1\n', 2, 4, '.a'],
  ['yaml', 'a:\n  - b: 1\n', 3, undefined, undefined],
  ['yaml', 'a: [😀, 2]\nb: 1\n', 1, 8, '.a[1]'],
  ['yaml', 'a: 1\nb: 1\n', 1, 99, '.a'],
  ['yaml', 'a: &a\n  x: 1\nb:\n  <<: *a\n', 2, 3, '.a.x'],
  ['toml', '[a]\n[b]\nx = 1\n[a.c]\ny = 1\n', 3, undefined, '.b.x'],
  ['toml', '[a]\n[b]\nx = 1\n[a.c]\ny = 1\n', 5, 2, '.a.c.y'],
])('%s %j at %d:%s is %s', (name, source, line, col, path) => {
  const transcript = PARSERS[name](source);
  const offset = transcript.positions.getOffset(line, col);
  expect(offset === undefined ? offset : listNodes(transcript).find(({ startOffset }) => startOffset === offset)!.path).toBe(path);
});

test('every node of a very long line has the correct column', () => {
  const transcript = PARSERS.yaml(`[${'😀,'.repeat(200_000)}]`);
  const items = listNodes(transcript).slice(1);
  expect(
    items.filter(
      ({ startOffset }, index) =>
        transcript.positions.getPosition(startOffset).col === 2 * index + 2,
    ),
  ).toHaveLength(200_000);
});

test('the builder serializes any string as JSON.stringify does', () => {
  const text = fc.string({
    unit: fc.oneof(
      fc.constantFrom('a', '"', '\\', '\n', '\ud800'),
      fc.string({ unit: 'binary', maxLength: 1 }),
    ),
    size: 'large',
  });
  const property = fc.property(text, fc.nat(200), (key, length) => {
    const builder = new TranscriptBuilder('');
    const root = builder.object(0);
    builder.set(root, key, builder.string('x'.repeat(length), 0, 0));
    expect(getJsonText(builder.finish(root))).toBe(JSON.stringify({ [key]: 'x'.repeat(length) }));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
