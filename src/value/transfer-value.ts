/** Makes values independent of the window or the thread in which they were read. */
import type { NumberLiteral } from './decimal.ts';
import { NodeReference, readNodeValue } from './node-reference.ts';
import type { Value } from './value.ts';
import { parseJsonTree, stringifyValue } from './value-json.ts';

const MAX_LARGE_NODE_BYTES = 16 * 1024 * 1024;

type Leaf = NodeReference | NumberLiteral;

/** Replaces the leaves of `value` that are objects. A container without one is not copied. */
function mapLeaves(value: unknown, transformLeaf: (leaf: never) => unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) {
    let items = value;
    for (let index = 0; index < value.length; index++) {
      if (typeof value[index] !== 'object') continue;
      const item = mapLeaves(value[index], transformLeaf);
      if (item === value[index]) continue;
      if (items === value) items = value.slice();
      items[index] = item;
    }
    return items;
  }
  if (!(value instanceof Map)) return transformLeaf(value as never);
  let members = value;
  for (const [key, original] of value) {
    const member = mapLeaves(original, transformLeaf);
    if (member === original) continue;
    if (members === value) members = new Map(value);
    members.set(key, member);
  }
  return members;
}

function detachLeaf(leaf: Leaf): Leaf {
  return leaf instanceof NodeReference ? leaf.detach() : leaf;
}

/** Returns an equal value that stays valid after its window is overwritten, and does not retain it. */
export function detachValue(value: Value): Value {
  return typeof value === 'object' ? (mapLeaves(value, detachLeaf) as Value) : value;
}

/** A structured-cloneable value, in which each leaf object is an index into a JSON array. */
export interface EncodedValue {
  structure: unknown;
  leavesJson: string;
}

/** Returns undefined if copying the source nodes in `value` would cost more than it saves. */
export function encodeValue(value: Value): EncodedValue | undefined {
  const leaves: string[] = [];
  let remainingBytes = MAX_LARGE_NODE_BYTES;
  const structure = mapLeaves(value, (leaf: Leaf) => {
    if (leaf instanceof NodeReference && !leaf.isOnTape)
      remainingBytes -= leaf.withCursor(({ start, end }) => end - start);
    return { index: remainingBytes < 0 ? -1 : leaves.push(stringifyValue(leaf)) - 1 };
  });
  return remainingBytes < 0 ? undefined : { structure, leavesJson: leaves.join() };
}

export function decodeTransferredValue({ structure, leavesJson }: EncodedValue): Value {
  if (leavesJson === '') return structure as Value;
  const array = readNodeValue(parseJsonTree(`[${leavesJson}]`).createCursor()) as NodeReference;
  const leaves = array.decodeShallow() as Value[];
  return mapLeaves(structure, ({ index }: { index: number }) => leaves[index]) as Value;
}
