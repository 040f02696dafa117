import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createMemorySource } from '../../../src/engine/byte-source.ts';
import { Tree } from '../../../src/engine/cursor/tree.ts';
import { buildLineOffsetIndex } from '../../../src/engine/index/line-offset-index.ts';
import { SparseIndex } from '../../../src/engine/index/sparse-index.ts';
import { stringifyNode } from '../../../src/engine/printer/printer.ts';
import { Fault } from '../../../src/errors.ts';
import { buildTree, lineArbitrary, valueArbitrary } from '../json-fixtures.ts';

function listItems(createTree: () => Tree): string[] | 'rejected' {
  try {
    const cursor = createTree().createCursor();
    const items: string[] = [];
    for (let hasItem = cursor.gotoFirstChild(); hasItem; hasItem = cursor.gotoNextSibling())
      items.push(stringifyNode(cursor));
    return items;
  } catch (error) {
    if (error instanceof Fault) return 'rejected';
    throw error;
  }
}

test('a line offset index accepts and rejects the same lines as a full index', () => {
  const validLine = valueArbitrary.map((item) => JSON.stringify(item));
  const lines = fc.array(
    fc.oneof({ weight: 9, arbitrary: validLine }, lineArbitrary, fc.constant(' ')),
  );
  const lineEnd = fc.constantFrom('\n', '\r\n', '\r');
  const outcomes = new Set<string>();
  fc.assert(
    fc.property(lines, lineEnd, fc.nat(4200), (sampledLines, end, paddingLength) => {
      // The padding shifts the end of the first window across the lines.
      const bytes = Buffer.from(['0', ' '.repeat(paddingLength), ...sampledLines].join(end));
      const source = createMemorySource(bytes);
      const approximateIndex = new SparseIndex(buildLineOffsetIndex(source, bytes.length, 64));
      const items = listItems(() => new Tree(source, approximateIndex, { isLineDelimited: true }));
      expect(items).toEqual(listItems(() => buildTree(bytes, { isLineDelimited: true })));
      outcomes.add(typeof items);
    }),
    { seed: 5, numRuns: 1500 },
  );
  expect(outcomes.size).toBe(2);
});
