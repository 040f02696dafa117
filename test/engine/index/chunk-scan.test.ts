import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createMemorySource } from '../../../src/engine/byte-source.ts';
import { Tree } from '../../../src/engine/cursor/tree.ts';
import { createChunkScanner, mergeChunkIndex } from '../../../src/engine/index/chunk-scan.ts';
import { Indexer } from '../../../src/engine/index/indexer.ts';
import { TextPositionMap } from '../../../src/engine/index/positions.ts';
import { Fault, renderMessage } from '../../../src/errors.ts';
import { buildTree, largeDocumentArbitrary, valueArbitrary } from '../json-fixtures.ts';

let mergedChunkCount = 0;

function buildTreeInChunks(bytes: Buffer, isLineDelimited: boolean, chunkSize: number): Tree {
  const source = createMemorySource(bytes);
  const options = { isLineDelimited, blockSize: 500 };
  const indexer = new Indexer(source, options);
  const scanChunk = createChunkScanner(source, options);
  const scanToOffset = (maxOffset: number) => {
    indexer.maxOffset = maxOffset;
    while (indexer.scanBlock() === 'continue');
  };
  for (let start = 0; start < bytes.length; start += chunkSize) {
    for (const chunk of scanChunk(
      start,
      start + chunkSize < bytes.length ? start + chunkSize : Infinity,
    )) {
      scanToOffset(chunk.start.offset);
      const previousOffset = indexer.offset;
      mergeChunkIndex(indexer, chunk);
      if (indexer.offset > previousOffset) mergedChunkCount++;
    }
  }
  scanToOffset(Infinity);
  return new Tree(source, indexer.index, options);
}

/** Returns a sample of the observable properties of the tree, or its syntax error. */
function summarizeTree(createTree: () => Tree) {
  try {
    const tree = createTree();
    const positions = new TextPositionMap(tree.source, tree.index.lines);
    const [cursor, seekCursor] = [tree.createCursor(), tree.createCursor()];
    const nodes = [];
    for (let count = 0, hasNode = true; hasNode; count++, hasNode = cursor.gotoNextNode(0)) {
      if (count % 97 !== 0 && cursor.length < 20) continue;
      seekCursor.seek([]);
      seekCursor.seek(cursor.getIndexPath());
      nodes.push([
        seekCursor.nodeStartOffset,
        cursor.end,
        cursor.length,
        cursor.nonCompactByteCount,
        positions.getPosition(cursor.nodeStartOffset),
      ]);
    }
    return {
      nodes,
      nodeCounts: tree.index.nodeCountsByDepth,
      extensions: tree.index.extensionOffsets,
    };
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    return { ...error.init, hint: renderMessage(error.init.hint ?? '') };
  }
}

/** Strings whose content resembles a chunk boundary. */
const boundaryLikeString = fc.constantFrom(
  'a,',
  '[1,2,3,4]'.repeat(400),
  '},{"k":1},{"k":2}',
  ',"',
);
const lines = fc
  .array(fc.oneof(valueArbitrary, boundaryLikeString), { minLength: 1, maxLength: 6 })
  .map((values) => values.map((item) => `${JSON.stringify(item)}\n`).join(''))
  .map((text) => text.repeat(Math.ceil(20_000 / text.length)));
const texts = fc.oneof(
  fc.record({ text: largeDocumentArbitrary, isLineDelimited: fc.constant(false) }),
  fc.record({ text: lines, isLineDelimited: fc.boolean() }),
  fc.record({
    text: lines.map((text) => `[${text.replaceAll('\n', ', /* ,"x" */\n')}]`),
    isLineDelimited: fc.constant(false),
  }),
);

test('an index merged from chunks equals a sequential index, and reports the same syntax errors', () => {
  const corruptions = fc.option(fc.tuple(fc.nat(), fc.constantFrom(...Buffer.from('",]}x\n'))), {
    freq: 2,
  });
  fc.assert(
    fc.property(
      texts,
      fc.integer({ min: 1500, max: 9000 }),
      corruptions,
      ({ text, isLineDelimited }, chunkSize, corruption) => {
        const bytes = Buffer.from(text);
        if (corruption) bytes[corruption[0] % bytes.length] = corruption[1];
        expect(summarizeTree(() => buildTreeInChunks(bytes, isLineDelimited, chunkSize))).toEqual(
          summarizeTree(() => buildTree(bytes, { isLineDelimited })),
        );
      },
    ),
    { seed: 7, numRuns: 120 },
  );
  expect(mergedChunkCount).toBeGreaterThan(200);
});
