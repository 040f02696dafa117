import { expect, test } from 'vitest';
import { createMemorySource } from '../../src/engine/byte-source.ts';
import { Tree } from '../../src/engine/cursor/tree.ts';
import { buildLineOffsetIndex } from '../../src/engine/index/line-offset-index.ts';
import { SparseIndex } from '../../src/engine/index/sparse-index.ts';
import { areEqual, compareValues } from '../../src/value/compare-values.ts';
import { referenceNode } from '../../src/value/node-reference.ts';
import type { Operand } from '../../src/value/value.ts';
import {
  decodeValue,
  parseJsonTree,
  stringifyValue,
  toCanonicalJson,
} from '../../src/value/value-json.ts';

function createOperands(json: string): Operand[] {
  const cursor = parseJsonTree(json).createCursor();
  return [cursor, referenceNode(cursor), decodeValue(cursor, Number.POSITIVE_INFINITY)];
}

function expectOrder(leftJson: string, rightJson: string, expectedSign: number): void {
  const rightOperands = createOperands(rightJson);
  const label = `${leftJson.slice(0, 40)} and ${rightJson.slice(0, 40)}`;
  const outcomes = createOperands(leftJson).flatMap((left) =>
    rightOperands.map((right) =>
      [
        Math.sign(compareValues(left, right)),
        areEqual(left, right),
        toCanonicalJson(left) === toCanonicalJson(right),
      ].join(),
    ),
  );
  const isEqual = expectedSign === 0;
  expect([...new Set(outcomes)], label).toEqual([[expectedSign, isEqual, isEqual].join()]);
}

/** Groups of equal values, in ascending order. */
const ORDERED_GROUPS = [
  ['null'],
  ['false'],
  ['true'],
  ['-1e400'],
  ['0', '-0', '0.0e5'],
  ['1', '1.0', '10e-1'],
  ['9007199254740992'],
  ['9007199254740993'],
  ['""'],
  ['"a"', '"\\u0061"'],
  ['"ab"'],
  ['"é"', '"\\u00e9"'],
  ['"\\ud83d"'],
  ['"\uffee"'],
  ['"😀"', '"\\ud83d\\ude00"'],
  ['"😀a"'],
  ['"😁"'],
  ['[]', '[ ]'],
  ['[1]', '[1.0]'],
  ['[1,null]'],
  ['[2]'],
  ['[{"a":1}]'],
  ['{}'],
  ['{"a":2}', '{"a":1,"a":2}', '{"\\u0061":2}'],
  ['{"a":1,"b":3}', '{"b":3,"a":1}'],
  ['{"b":0,"a":2}'],
  ['{"b":0}'],
];

test("all representations compare in jq's order", () => {
  const values = ORDERED_GROUPS.flatMap((group, rank) => group.map((json) => ({ json, rank })));
  for (const left of values) {
    for (const right of values)
      expectOrder(left.json, right.json, Math.sign(left.rank - right.rank));
  }
});

test('large strings compare regardless of escapes and chunk boundaries', () => {
  const plainPrefix = `"${'é😀'.repeat(60_000)}`;
  const escapedPrefix = `"${'\\u00e9\\ud83d\\ude00'.repeat(60_000)}`;
  expectOrder(`${plainPrefix}"`, `${escapedPrefix}"`, 0);
  expectOrder(`${plainPrefix}"`, `${escapedPrefix}a"`, -1);
  expectOrder(`${plainPrefix}😀"`, `${escapedPrefix}\uffee"`, 1);
});

test('deep nesting does not overflow the call stack', () => {
  const nestValue = (json: string): string => `${'[{"a":'.repeat(4500)}${json}${'}]'.repeat(4500)}`;
  expectOrder(nestValue('1'), nestValue('1.0'), 0);
  expectOrder(nestValue('1'), nestValue('2'), -1);
  expect(() => decodeValue(parseJsonTree(nestValue('1')).createCursor())).toThrow('1000 levels');
});

test('objects wider than one pass compare by key, and the cursors are restored', () => {
  const members = Array.from({ length: 260_000 }, (_, index) => `"k${index}":${index}`);
  const left = parseJsonTree(`{${members}}`).createCursor();
  const equal = parseJsonTree(`{"k7":0,${members}}`).createCursor();
  const unequal = parseJsonTree(`{${members},"k7":0}`).createCursor();
  expect([areEqual(left, equal), areEqual(left, unequal)]).toEqual([true, false]);
  expect([left.depth, equal.depth, unequal.depth]).toEqual([0, 0, 0]);
});

test('references resolve in any order under an approximate index', () => {
  const lines = Array.from({ length: 5000 }, (_, index) => `{"id":${index},"tags":[${index}]}`);
  const bytes = Buffer.from(`${lines.join('\n')}\n`);
  const source = createMemorySource(bytes);
  const index = new SparseIndex(buildLineOffsetIndex(source, bytes.length, 8192));
  const cursor = new Tree(source, index, { isLineDelimited: true }).createCursor();
  const nodes: Array<[NodeReference, string]> = [];
  while (cursor.gotoNextNode(0)) nodes.push([referenceNode(cursor), stringifyValue(cursor)]);
  expect(nodes.length).toBe(20_000);
  for (let step = 0; step < 2000; step++) {
    const [reference, json] = nodes[(step * 7919) % nodes.length];
    expect(stringifyValue(reference)).toBe(json);
  }
});
