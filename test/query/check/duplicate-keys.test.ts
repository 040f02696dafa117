import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findDuplicateKeys } from '../../../src/query/check/find-duplicate-keys.ts';
import { openTextSource } from '../../support/in-memory-query.ts';

/** A number represents a string of that length. Each member is an escaped key and a value. */
type NodeSpec = number | NodeSpec[] | { members: Array<[string, NodeSpec]> };

const KEYS = ['', 'a', '\\u0061', 'abcd', 'abcde', 'abcdf', 'é', '\\u00e9', '\\n', '/', '\\/'];

const { value } = fc.letrec<{ value: NodeSpec }>((tie) => ({
  value: fc.oneof(
    { maxDepth: 4, depthSize: 'xlarge' },
    fc.constantFrom(0, 0, 3, 3, 20_000, 150_000),
    fc.array(tie('value'), { maxLength: 4 }),
    fc.record({
      members: fc.array(fc.tuple(fc.constantFrom(...KEYS), tie('value')), { maxLength: 5 }),
    }),
  ),
}));

/** Serializes `node` as JSON, with `!` before each duplicate key. */
function serializeWithMarkers(node: NodeSpec): string {
  if (typeof node === 'number') return `"${'x'.repeat(node)}"`;
  if (Array.isArray(node)) return `[${node.map(serializeWithMarkers)}]`;
  const keys = node.members.map(([key]) => JSON.parse(`"${key}"`));
  const members = node.members.map(
    ([key, child], index) =>
      `${keys.indexOf(keys[index]) < index ? '!' : ''}"${key}": ${serializeWithMarkers(child)}`,
  );
  return `{${members}}`;
}

test('the first duplicate keys are found regardless of the sizes of the adjacent nodes', async () => {
  const documents = fc.array(value, { minLength: 1, maxLength: 6 });
  const property = fc.asyncProperty(
    documents,
    fc.integer({ min: 1, max: 40 }),
    async (roots, maxCount) => {
      const text = roots.map(serializeWithMarkers).join('\n');
      const markers = [...Buffer.from(text).toString('latin1').matchAll(/!/g)];
      const duplicates = await findDuplicateKeys(
        await openTextSource(text.replaceAll('!', ' ')),
        maxCount,
      );
      expect(duplicates.map(({ offset }) => offset)).toEqual(
        markers.slice(0, maxCount).map(({ index }) => index + 1),
      );
    },
  );
  await fc.assert(property, { seed: 9, numRuns: 40 });
});
