import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createMemorySource } from '../../../src/engine/byte-source.ts';
import { SparseIndex } from '../../../src/engine/index/sparse-index.ts';
import { readBlocks } from '../../../src/formats/json/parse.ts';
import { linesOf } from '../../../src/formats/shared/transcript/string-scanning.ts';
import { TranscriptBuilder } from '../../../src/formats/shared/transcript/transcript-builder.ts';
import { INDEX_BLOCK_SIZE } from '../../../src/formats/shared/transcript/tree-serializer.ts';
import { getJsonText, PARSERS, tryParse } from '../transcript-inspection.ts';

test('member lookup agrees with a Map for objects of any size', () => {
  const key = fc.string({
    unit: fc.constantFrom('a', 'b', '"', '\\', 'é', '\ud800'),
    maxLength: 3,
  });
  const insertionLists = fc.array(fc.tuple(fc.nat(1), key), { maxLength: 300, size: 'max' });
  const property = fc.property(insertionLists, (insertions) => {
    const builder = new TranscriptBuilder('');
    const objects = [builder.object(0), builder.object(0)];
    const models = [new Map<string, number>(), new Map<string, number>()];
    for (const [objectIndex, name] of insertions) {
      expect(builder.findMember(objects[objectIndex], name)).toBe(
        models[objectIndex].get(name) ?? 0,
      );
      const member = builder.objectAt(objects[objectIndex], name, 0, 0);
      expect(builder.getKey(member)).toBe(name);
      models[objectIndex].set(name, member);
    }
    expect(Object.keys(JSON.parse(getJsonText(builder.finish(objects[0]))))).toEqual([
      ...models[0].keys(),
    ]);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test('a large TOML table rejects a duplicate key', () => {
  const start = Array.from({ length: 500 }, (_, keyIndex) => `k${keyIndex} = 1\n`).join('');
  for (const key of ['k0', 'k499']) {
    const expectedError = { code: 'duplicate_key', offset: start.length };
    expect(tryParse(PARSERS.toml, `${start}${key} = 2`)).toMatchObject(expectedError);
  }
});

test('a duplicate Markdown heading gets the lowest unused suffix', () => {
  const source = ['A_2', 'A', 'A', 'content', 'content', 'frontmatter'].join('\n=\n');
  const keys = Object.keys(JSON.parse(getJsonText(PARSERS.markdown(`${source}\n=\n`))));
  expect(keys).toEqual(['A_2', 'A', 'A_3', 'content_2', 'content_3', 'frontmatter_2']);
});

test('lines end with LF, CRLF or CR', () => {
  const text = fc.string({ unit: fc.constantFrom('a', ' ', '\r', '\n'), maxLength: 12 });
  const property = fc.property(text, (source) => {
    const lines = source.split(/\r\n?|\n/);
    if (lines.at(-1) === '') lines.pop();
    const actualLines = [...linesOf(source)].map(({ start, end }) => source.slice(start, end));
    expect(actualLines).toEqual(lines.map((line) => line.trim()));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test.each([
  ['- a\n- b\n', false],
  ['---\n- a\n- b\n...\n', false],
  ['a\n---\nb\n', true],
])('isStream reports whether %j has multiple documents', (source, isStream) => {
  expect(PARSERS.yaml(source).isStream).toBe(isStream);
});

const longText = 'x'.repeat(INDEX_BLOCK_SIZE * 2);
const items = Array.from(
  { length: 6000 },
  (_, keyIndex) => `{id: ${keyIndex}, tags: [a, "é"]}`,
).join();

test.each([
  ['one scalar', '1'],
  ['one long string', longText],
  [
    'a long number and a long key',
    `{a: ${'1'.repeat(INDEX_BLOCK_SIZE * 2)}, "${longText}": [], b: {}}`,
  ],
  [
    'large nodes in large nodes',
    `{a: [[${items}], ${longText}, [${items}]], b: 1, c: {d: ${longText}}}`,
  ],
  ['small aliases', `{a: &a [1, [2]], s: &s ${longText}, b: [${items}, *a, *s]}`],
  ['a large alias', `{a: &a [${items}], b: *a}`],
])('the prebuilt index of %s agrees with a scanned index', (_, source) => {
  const { json, index } = PARSERS.yaml(source);
  const [prebuiltTree, scannedTree] = [index, undefined].map((savedIndex) => {
    const reader = readBlocks(
      createMemorySource(json),
      { blockSize: INDEX_BLOCK_SIZE },
      savedIndex,
    );
    while (reader.readNextBlock() === 'continue');
    return reader.tree;
  });
  const { nodeCountsByDepth: nodeCounts } = new SparseIndex(index);
  expect(nodeCounts).toEqual(source.includes('*') ? [] : scannedTree.index.nodeCountsByDepth);
  const [walkCursor, seekCursor, referenceCursor] = [
    prebuiltTree.createCursor(),
    prebuiltTree.createCursor(),
    scannedTree.createCursor(),
  ];
  const formatExtent = ({
    nodeStartOffset: startOffset,
    start,
    end,
    length,
  }: typeof referenceCursor): string => [startOffset, start, end, length].join();
  for (let count = 0, hasNode = true; hasNode; count++) {
    if (formatExtent(walkCursor) !== formatExtent(referenceCursor))
      expect(formatExtent(walkCursor)).toBe(formatExtent(referenceCursor));
    if (count % 499 === 0) {
      seekCursor.gotoDepth(0);
      seekCursor.seek(referenceCursor.getIndexPath());
      expect(formatExtent(seekCursor)).toBe(formatExtent(referenceCursor));
    }
    hasNode = referenceCursor.gotoNextNode(0);
    if (walkCursor.gotoNextNode(0) !== hasNode)
      expect.fail('The two trees have different node counts');
  }
});
