/** Identifies the nodes of the edited text in the values that a program returns. */
import type { Cursor, CursorTree } from '../../engine/cursor/cursor.ts';
import { followSteps } from '../../engine/cursor/parse-path.ts';
import type { Path } from '../../engine/cursor/path.ts';
import { Key } from '../../engine/kernels/key.ts';
import { END, START } from '../../engine/kernels/tape.ts';
import { getNodeOrigin } from '../../value/node-origin.ts';
import { NodeReference } from '../../value/node-reference.ts';
import type { Value } from '../../value/value.ts';

export interface NodeLocator {
  /** Returns the offset at which `value` starts, or undefined unless it is a node of the text. */
  findStart(value: Value): number | undefined;
  getEnd(node: NodeReference): number;
}

export function getNodeStart(node: NodeReference): number {
  const { snapshot, slot } = node;
  return node.isOnTape ? snapshot.origin + snapshot.tape[slot | START] : slot;
}

export function getNodeEnd(node: NodeReference): number {
  const { snapshot, slot } = node;
  return node.isOnTape
    ? snapshot.origin + snapshot.tape[slot | END]
    : node.withCursor(({ end }) => end);
}

export function createNodeLocator(tree: CursorTree): NodeLocator {
  const origin = getNodeOrigin(tree);
  return {
    findStart: (value) =>
      value instanceof NodeReference && value.origin === origin ? getNodeStart(value) : undefined,
    getEnd: getNodeEnd,
  };
}

/** Moves `cursor` from anywhere to `path`. Returns false if there is no such node. */
export function gotoPath(cursor: Cursor, path: Path): boolean {
  const steps = path.map((step) =>
    typeof step === 'number' ? { index: step } : { key: new Key(step) },
  );
  cursor.gotoDepth(0);
  return followSteps(cursor, steps) === steps.length;
}

/** Returns `value` with each reference replaced by `transformNode`. */
export function mapReferences(value: Value, transformNode: (node: NodeReference) => Value): Value {
  if (value instanceof NodeReference) return transformNode(value);
  if (Array.isArray(value)) return value.map((item) => mapReferences(item, transformNode));
  if (!(value instanceof Map)) return value;
  return new Map([...value].map(([key, member]) => [key, mapReferences(member, transformNode)]));
}

/** Returns the key that occurs most often in `keys`, and its count. */
export function findMostFrequent<Key>(keys: Iterable<Key>): [Key | undefined, number] {
  const counts = new Map<Key, number>();
  let result: [Key | undefined, number] = [undefined, 0];
  for (const key of keys) {
    const count = (counts.get(key) ?? 0) + 1;
    counts.set(key, count);
    if (count > result[1]) result = [key, count];
  }
  return result;
}
