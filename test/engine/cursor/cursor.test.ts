import { parse } from '@humanwhocodes/momoa';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { followSteps, parsePath } from '../../../src/engine/cursor/parse-path.ts';
import { formatPath } from '../../../src/engine/cursor/path.ts';
import { getStringLength, readStringChunks } from '../../../src/engine/cursor/string-content.ts';
import { TextPositionMap } from '../../../src/engine/index/positions.ts';
import { Key } from '../../../src/engine/kernels/key.ts';
import { OutputBuffer } from '../../../src/engine/printer/output-buffer.ts';
import { Printer, stringifyNode } from '../../../src/engine/printer/printer.ts';
import { buildTree, documentArbitrary, largeDocumentArbitrary } from '../json-fixtures.ts';

const anyDocument = fc.oneof({ arbitrary: documentArbitrary, weight: 8 }, largeDocumentArbitrary);
const blockSize = fc.constantFrom(7, 100, 3000, 65536);

/** Returns the start offset of each node of a momoa AST, in source order. */
function listStartOffsets(node: any, startOffset = node.loc.start.offset): number[] {
  const members = node.members?.flatMap((child: any) =>
    listStartOffsets(child.value, child.loc.start.offset),
  );
  return [
    startOffset,
    ...(members ?? node.elements?.flatMap((child: any) => listStartOffsets(child.value)) ?? []),
  ];
}

test('the printer output equals JSON.stringify', () => {
  fc.assert(
    fc.property(anyDocument, blockSize, fc.nat(4), (text, blockSize, indent) => {
      const cursor = buildTree(text, { blockSize }).createCursor();
      const value = JSON.parse(text);
      expect(stringifyNode(cursor, indent)).toBe(JSON.stringify(value, null, indent));
      const size = cursor.end - cursor.start - cursor.nonCompactByteCount;
      expect(size).toBe(Buffer.byteLength(JSON.stringify(value)));
    }),
    { seed: 4, numRuns: 300 },
  );
});

test('the formatted path, index path and offset of a node each resolve to that node', () => {
  fc.assert(
    fc.property(anyDocument, blockSize, fc.infiniteStream(fc.nat()), (text, blockSize, random) => {
      const tree = buildTree(text, { blockSize });
      const walkCursor = tree.createCursor();
      const nodes = [];
      do
        nodes.push({
          path: formatPath(walkCursor.getPath()),
          indexPath: walkCursor.getIndexPath(),
          startOffset: walkCursor.nodeStartOffset,
        });
      while (walkCursor.gotoNextNode(0));
      expect(nodes.length).toBe(tree.index.nodeCountsByDepth.reduce((sum, count) => sum + count));
      const seekCursor = tree.createCursor();
      for (let round = 0; round < Math.min(40, nodes.length * 2); round++) {
        const { path, indexPath, startOffset } = nodes[random.next().value % nodes.length];
        expect(seekCursor.seek(indexPath) && seekCursor.nodeStartOffset).toBe(startOffset);
        const steps = parsePath(path)!;
        const cursor = tree.createCursor();
        expect(followSteps(cursor, steps)).toBe(steps.length);
        expect(cursor.nodeStartOffset).toBe(startOffset);
        cursor.gotoDepth(0);
        while (cursor.gotoChildAtOffset(startOffset));
        expect(cursor.getIndexPath()).toEqual(indexPath);
      }
    }),
    { seed: 5, numRuns: 80 },
  );
});

test('line and column positions are exact, and round-trip to offsets', () => {
  fc.assert(
    fc.property(documentArbitrary, blockSize, (text, blockSize) => {
      const tree = buildTree(text, { blockSize });
      const positions = new TextPositionMap(tree.source, tree.index.lines);
      const cursor = tree.createCursor();
      for (const startOffset of listStartOffsets(parse(text).body)) {
        const lines = text.slice(0, startOffset).split(/\r\n|\r|\n/);
        const position = { line: lines.length, col: [...lines.at(-1)!].length + 1 };
        expect(positions.getPosition(cursor.nodeStartOffset)).toEqual(position);
        expect(positions.getOffset(position.line, position.col)).toBe(cursor.nodeStartOffset);
        cursor.gotoNextNode(0);
      }
    }),
    { seed: 6, numRuns: 300 },
  );
});

test('the chunks of a large string split no character or escape sequence', () => {
  for (let shift = 0; shift < 31; shift++) {
    const json = `"${'x'.repeat(shift)}${'\\ud83d\\ude00\\\\ud83d\\\\\\né😀'.repeat(3000)}"`;
    const cursor = buildTree(json).createCursor();
    const chunks = [...readStringChunks(cursor)];
    expect(chunks.length).toBeGreaterThan(1);
    expect(chunks.join('')).toBe(JSON.parse(json));
    expect(getStringLength(cursor)).toBe([...JSON.parse(json)].length);
  }
});

test('key lookup in a large object returns the last duplicate, even if it is escaped', () => {
  const members = Array.from({ length: 40_000 }, (_, index) => `"k${index}":${index}`);
  const tree = buildTree(`{${members.join(',')},"\\u006b7":"last"}`);
  const lookUpKey = (key: string) => {
    const cursor = tree.createCursor();
    return cursor.gotoMember(new Key(key)) ? cursor.getJson() : cursor.depth;
  };
  expect(['k0', 'k7', 'k39999', 'k40000'].map(lookUpKey)).toEqual(['0', '"last"', '39999', 0]);
});

test.each([
  ['.a[0]."odd key"', '.a[0]."odd key"'],
  ['a[-1].["odd key"]', '.a[0]."odd key"'],
  ["$.a[0]['odd key']", '.a[0]."odd key"'],
  ['/a/0/odd key', '.a[0]."odd key"'],
  ['a.0', '.a[0]'],
  ['.left-pad.é', '."left-pad"."é"'],
  ['/left-pad/a~1b~0', '."left-pad"."a/b~"'],
  ['$schema', '."$schema"'],
  ['$', '.'],
  ['', '.'],
])('the path %j normalizes to %s', (input, expected) => {
  const value = { a: [{ 'odd key': 1 }], 'left-pad': { é: 1, 'a/b~': 2 }, $schema: 3 };
  const cursor = buildTree(JSON.stringify(value)).createCursor();
  followSteps(cursor, parsePath(input)!);
  expect(formatPath(cursor.getPath())).toBe(expected);
});

test.each([
  ['small', '0'],
  ['large', JSON.stringify('x'.repeat(200_000))],
])('deeply indented %s containers are printed in chunks under 1 MiB', (_, innermostValue) => {
  const [depth, indent] = [2000, 4];
  const cursor = buildTree('['.repeat(depth) + innermostValue + ']'.repeat(depth), {
    blockSize: 65536,
  }).createCursor();
  const output = new OutputBuffer();
  const sizes = Array.from(new Printer(output, { indent }).print(cursor), ({ length }) => length);
  sizes.push(output.length);
  const expectedByteCount = innermostValue.length + depth * (4 + depth * indent);
  expect(sizes.reduce((sum, size) => sum + size)).toBe(expectedByteCount);
  expect(Math.max(...sizes)).toBeLessThan(1024 * 1024);
});
