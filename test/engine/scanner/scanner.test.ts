import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { stringifyNode } from '../../../src/engine/printer/printer.ts';
import { Fault } from '../../../src/errors.ts';
import { buildTree, documentArbitrary, lineArbitrary } from '../json-fixtures.ts';

/**
 * Returns the value if `bytes` is RFC 8259 JSON; otherwise the extension flag or the syntax error.
 */
function scanBytes(bytes: Uint8Array, blockSize: number) {
  try {
    const tree = buildTree(bytes, { blockSize });
    if (tree.isSequence || Object.keys(tree.index.extensionOffsets).length > 0)
      return { hasExtensions: true };
    return { value: JSON.parse(stringifyNode(tree.createCursor())) };
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    return { offset: error.init.offset, code: error.init.code };
  }
}

function parseWithReference(bytes: Uint8Array) {
  try {
    const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
    return { value: JSON.parse(decoder.decode(bytes)) };
  } catch {
    return undefined;
  }
}

function expectSameAtEveryBlockSize(bytes: Uint8Array): void {
  const singleBlockResult = scanBytes(bytes, 65536);
  const expected = parseWithReference(bytes);
  if (expected) expect(singleBlockResult).toEqual(expected);
  else expect(singleBlockResult).not.toHaveProperty('value');
  for (let size = 1; size <= Math.min(bytes.length, 80); size++) {
    expect(scanBytes(bytes, size)).toEqual(singleBlockResult);
  }
}

describe('the scanner agrees with JSON.parse at every block size', () => {
  test('on generated documents', () => {
    fc.assert(
      fc.property(documentArbitrary, (text) => expectSameAtEveryBlockSize(Buffer.from(text))),
      { seed: 1, numRuns: 60 },
    );
  });

  test('on mutated documents', () => {
    const byte = fc.oneof(fc.constantFrom(...Buffer.from('{}[]",:\\/*-+.0eEtn \n\r')), fc.nat(255));
    const mutation = fc.tuple(fc.nat(), fc.nat(2), fc.array(byte, { maxLength: 2 }));
    fc.assert(
      fc.property(documentArbitrary, mutation, (text, [offset, deleteCount, insertedBytes]) => {
        const bytes = [...Buffer.from(text)];
        bytes.splice(offset % bytes.length, deleteCount, ...insertedBytes);
        expectSameAtEveryBlockSize(Uint8Array.from(bytes));
      }),
      { seed: 2, numRuns: 240 },
    );
  });
});

test.each([
  ['{"a":1, // one\n "b":/* two\n */[2,],}', '{"a":1,"b":[2]}', ['comment', 'trailing_comma']],
  ['[NaN,-Infinity,{"a":Infinity}]', '["NaN","-Infinity",{"a":"Infinity"}]', ['non_finite']],
  ['{"a":1}{"a":2}\n3 "x"', '[{"a":1},{"a":2},3,"x"]', ['several_values']],
  ['1 // end', '1', ['comment']],
])('parses the syntax extensions in %j', (text, json, extensions) => {
  for (let blockSize = 1; blockSize <= text.length + 1; blockSize++) {
    const tree = buildTree(text, { blockSize });
    expect(stringifyNode(tree.createCursor())).toBe(json);
    expect(Object.keys(tree.index.extensionOffsets)).toEqual(extensions);
  }
});

test.each(['[,]', '{,}', '[1,,]', '{"a":}', '{"a"}', '012', '1-2', 'truefalse', '[1}', '/* 1'])(
  'rejects %j',
  (text) => expect(() => buildTree(text)).toThrow(Fault),
);

test('the maximum nesting depth is 10,000', () => {
  const createNestedArray = (depth: number) => '['.repeat(depth) + ']'.repeat(depth);
  expect(stringifyNode(buildTree(createNestedArray(10_000)).createCursor())).toBe(
    createNestedArray(10_000),
  );
  expect(() => buildTree(createNestedArray(10_001))).toThrow(/deeper than 10,000/);
});

test('JSON Lines yields exactly the valid lines at every block size', () => {
  fc.assert(
    fc.property(fc.array(lineArbitrary), fc.constantFrom('\n', '\r\n'), (lines, lineEnd) => {
      const parsedLines = lines
        .filter((entry) => entry.trim())
        .map((entry) => parseWithReference(Buffer.from(entry)));
      for (const blockSize of [1, 2, 3, 5, 8, 13, 34, 65536]) {
        const text = lines.join(lineEnd);
        const skipTree = buildTree(text, {
          isLineDelimited: true,
          invalidLines: 'skip',
          blockSize,
        });
        const validValues = parsedLines.flatMap((entry) => (entry ? [entry.value] : []));
        expect(JSON.parse(stringifyNode(skipTree.createCursor()))).toEqual(validValues);
        expect(skipTree.index.invalidLines.length).toBe(parsedLines.length - validValues.length);
        const keepTree = buildTree(text, {
          isLineDelimited: true,
          invalidLines: 'keep',
          blockSize,
        });
        expect(JSON.parse(stringifyNode(keepTree.createCursor()))).toEqual(
          parsedLines.map((entry) => (entry ? entry.value : 0)),
        );
      }
    }),
    { seed: 3, numRuns: 120 },
  );
});

test('whitespace is accepted between any two tokens, whether or not the key is predicted', () => {
  const tokens = '{ "a" : 1 , "b" : [ ] , "c" : { "a" : "x" } }'.split(' ');
  const record = tokens.join('');
  for (const whitespace of [' ', '  ', '\t', '\n ', ' \r\n']) {
    for (let index = 1; index < tokens.length; index++) {
      const spaced = tokens.toSpliced(index, 0, whitespace).join('');
      const bytes = Buffer.from(`[${[spaced, record, record, spaced, tokens.join(whitespace)]}]`);
      expect(scanBytes(bytes, 65536), spaced).toEqual(parseWithReference(bytes));
    }
  }
});
