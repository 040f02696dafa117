import fc from 'fast-check';
import { createMemorySource } from '../../src/engine/byte-source.ts';
import { Tree } from '../../src/engine/cursor/tree.ts';
import { Indexer, type IndexerOptions } from '../../src/engine/index/indexer.ts';

export function buildTree(
  source: string | Uint8Array,
  options: Partial<IndexerOptions> = {},
): Tree {
  const text = createMemorySource(typeof source === 'string' ? Buffer.from(source) : source);
  const settings = { isLineDelimited: false, blockSize: 65536, ...options };
  const indexer = new Indexer(text, settings);
  while (indexer.scanBlock() !== 'done');
  return new Tree(text, indexer.index, settings);
}

const stringArbitrary = fc.oneof(
  fc.string(),
  fc.string({ unit: 'binary', maxLength: 6 }),
  fc.constantFrom('"', '\\', '\n', 'a.b', '__proto__', '404', '', 'é😀', '\ud800', '\\(x)', '\x7f'),
);

/**
 * `JSON.parse` is the test oracle. In Node 26 it parses the key `"\n"` as a single backslash if an
 * earlier object had that key at the same index, so no generated key is a single backslash.
 */
const keyArbitrary = stringArbitrary.map((text) => (text.includes('\\') ? `back${text}` : text));

export const valueArbitrary = fc.letrec<{ value: unknown }>((tie) => ({
  value: fc.oneof(
    { depthSize: 'small' },
    fc.oneof(
      stringArbitrary,
      fc.integer(),
      fc.double({ noNaN: true, noDefaultInfinity: true }),
      fc.constantFrom(null, true, false),
    ),
    fc.array(tie('value'), { maxLength: 5 }),
    fc.array(fc.tuple(keyArbitrary, tie('value')), { maxLength: 5 }).map(Object.fromEntries),
  ),
})).value;

/** Valid JSON with varied indentation and line endings. */
export const documentArbitrary = fc
  .tuple(
    valueArbitrary,
    fc.constantFrom('', ' ', '\t', '     '),
    fc.constantFrom('\n', '\r\n', '\r'),
  )
  .map(([root, indent, lineEnd]) => JSON.stringify(root, null, indent).replaceAll('\n', lineEnd));

/** Documents with nodes both smaller and larger than the cursor's window. */
export const largeDocumentArbitrary = fc
  .tuple(
    fc.array(valueArbitrary, { minLength: 1, maxLength: 6 }),
    fc.nat(900),
    fc.constantFrom(0, 2),
  )
  .map(([values, count, indent]) => {
    const items = Array.from(
      { length: count },
      (_, itemIndex) => values[itemIndex % values.length],
    );
    const members = Object.fromEntries(items.map((item, itemIndex) => [`k${itemIndex}`, item]));
    const text = 'é\n"😀\\'.repeat(count * 3);
    return JSON.stringify({ items, text, deep: [[members, text], 1], last: values }, null, indent);
  });

/** A JSON Lines record, which may be truncated or have trailing characters. */
export const lineArbitrary = fc
  .tuple(valueArbitrary, fc.option(fc.nat()), fc.constantFrom('', '', '', ' x'))
  .map((parts) => {
    const json = JSON.stringify(parts[0]);
    return json.slice(0, parts[1] === null ? undefined : parts[1] % (json.length * 3)) + parts[2];
  });
