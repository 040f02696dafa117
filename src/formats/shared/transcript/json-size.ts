import type { Diagnostic } from '../../../errors.ts';
import { createDuplicateKeyWarning } from '../input-validation.ts';
import {
  ALIAS,
  ALIAS_TARGET,
  CELLS_PER_NODE,
  FIRST,
  KEY,
  KIND,
  KIND_MASK,
  LAST,
  NEXT,
  type Node,
  type NodeTable,
  OBJECT,
  REMOVED,
  SCALAR,
  VALUE_START,
} from './node-table.ts';
import {
  createDepthLimitError,
  createExpansionLimitError,
  getExpansionLimit,
  MAX_DEPTH,
  MAX_WARNINGS,
} from './resource-limits.ts';

/**
 * Returns the size in bytes of the JSON of `root`. Enforces the depth and expansion limits, and
 * calls `warn` for duplicate keys. An alias target is measured once, so exponential alias expansion
 * is rejected in linear time.
 */
export function computeJsonSize(
  nodes: NodeTable,
  root: Node,
  source: string,
  warn: (warning: Diagnostic) => void,
): number {
  const { cells, keys } = nodes;
  const { ranges } = keys;
  const limit = getExpansionLimit(source);
  /** The memoized size of each container that is an alias target. */
  const sizes = new Int32Array(nodes.length / CELLS_PER_NODE);
  const heights = new Int16Array(sizes.length);
  /** For each key id, the last visited object that contains the key. */
  const lastObjectByKey = new Int32Array(keys.nextId >> 1);
  let maxDepth = 0;
  let duplicateCount = 0;

  function measureNode(node: Node, depth: number): number {
    const kind = cells[node + KIND];
    if ((kind & KIND_MASK) === SCALAR) return cells[node + LAST] - cells[node + FIRST];
    if ((kind & KIND_MASK) === ALIAS || kind & ALIAS_TARGET) return measureSharedNode(node, depth);
    return measureContainer(node, depth);
  }

  function measureSharedNode(node: Node, depth: number): number {
    const target = nodes.resolveAlias(node);
    if ((cells[target + KIND] & KIND_MASK) === SCALAR) return measureNode(target, depth);
    const row = target / CELLS_PER_NODE;
    const previousMaxDepth = maxDepth;
    if (sizes[row] === 0) {
      maxDepth = depth;
      sizes[row] = measureContainer(target, depth);
      heights[row] = maxDepth - depth;
    }
    maxDepth = Math.max(previousMaxDepth, depth + heights[row]);
    if (maxDepth > MAX_DEPTH) throw createDepthLimitError(cells[node + VALUE_START]);
    return sizes[row];
  }

  function measureContainer(node: Node, depth: number): number {
    if (depth >= MAX_DEPTH) throw createDepthLimitError(cells[node + VALUE_START]);
    if (depth >= maxDepth) maxDepth = depth + 1;
    // Counts the opening bracket, then each child with the comma or bracket after it.
    let size = 1 + ((cells[node + KIND] & KIND_MASK) === OBJECT ? measureKeys(node) : 0);
    for (let child = cells[node + FIRST]; child; child = cells[child + NEXT]) {
      if (cells[child + KIND] & REMOVED) continue;
      size += measureNode(child, depth + 1) + 1;
      if (size > limit)
        throw createExpansionLimitError('Aliases', cells[child + VALUE_START], size, limit);
    }
    return Math.max(size, 2);
  }

  function measureKeys(object: Node): number {
    let size = 0;
    for (let child = cells[object + FIRST]; child; child = cells[child + NEXT]) {
      if (cells[child + KIND] & REMOVED) continue;
      const keyId = cells[child + KEY];
      if (lastObjectByKey[keyId >> 1] === object && duplicateCount++ < MAX_WARNINGS) {
        warn(createDuplicateKeyWarning(keys.getKey(keyId), nodes.getStartOffset(child)));
      }
      lastObjectByKey[keyId >> 1] = object;
      size += ranges[keyId + 1] - ranges[keyId] + 1;
    }
    return size;
  }

  return measureNode(root, 0);
}
