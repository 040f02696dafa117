import { type IndexData, SparseIndex, TOP_LEVEL } from '../../../engine/index/sparse-index.ts';
import { WORD_SIZE } from './json-pool.ts';
import {
  ALIAS,
  ALIAS_TARGET,
  ARRAY,
  CELLS_PER_NODE,
  FIRST,
  KEY,
  KIND,
  KIND_MASK,
  LAST,
  MERGED,
  NEXT,
  type Node,
  type NodeTable,
  OBJECT,
  REMOVED,
  SCALAR,
} from './node-table.ts';
import { MAX_DEPTH } from './resource-limits.ts';

/** The minimum size of a large node in bytes, and the distance between checkpoints. */
export const INDEX_BLOCK_SIZE = 32 * 1024;

/** Builds the index of a transcript's JSON during serialization, so that no scan is needed. */
class TranscodedIndexBuilder {
  readonly nodeCountsByDepth = new Int32Array(MAX_DEPTH + 2);
  private readonly extents: number[][] = [];
  private readonly checkpoints: number[][] = [];
  private maxCopiedSize = 0;

  /** Records a container or string of at least `INDEX_BLOCK_SIZE` bytes. */
  addExtent(start: number, end: number, childCount: number): void {
    this.extents.push([start, end, childCount, 0]);
  }

  addCheckpoint(nodeStartOffset: number, containerOffset: number, childIndex: number): void {
    this.checkpoints.push([nodeStartOffset, containerOffset, childIndex]);
  }

  /** Records that a container of `size` bytes was copied, so its descendants are not indexed. */
  recordCopy(size: number): void {
    this.maxCopiedSize = Math.max(this.maxCopiedSize, size);
  }

  /** Returns undefined if a copied container is large, because the index would be incomplete. */
  buildIndex(size: number): IndexData | undefined {
    if (this.maxCopiedSize >= INDEX_BLOCK_SIZE) return undefined;
    const { nodeCountsByDepth } = this;
    const index = new SparseIndex();
    index.lines.push(0, 0, 0);
    index.extents.push(TOP_LEVEL, size, 1, 0);
    for (const row of this.extents.sort((left, right) => left[0] - right[0]))
      index.extents.push(...row);
    for (const row of this.checkpoints) index.checkpoints.push(...row);
    if (this.maxCopiedSize === 0)
      index.nodeCountsByDepth = [
        1,
        ...nodeCountsByDepth.subarray(1, nodeCountsByDepth.indexOf(0, 1)),
      ];
    return index.toData();
  }
}

// The flags of a row of `NodeMappings`.
export const VIA_ALIAS = 1;
export const VIA_MERGE = 2;
/** The node or one of its ancestors is an alias target. */
export const SHARED = 4;

/** Maps node start offsets in the JSON to nodes, in ascending order. A node has at most one row. */
export interface NodeMappings {
  count: number;
  jsonOffsets: Int32Array;
  nodes: Int32Array;
  flags: Uint8Array;
  /**
   * A repeated container is copied as bytes, and its descendants get no rows. For such a row, this
   * is the distance in bytes back to the original. For other rows it is 0.
   */
  copyDistances: Int32Array;
}

interface SerializedTree {
  json: Uint8Array;
  mappings: NodeMappings;
  index: IndexData | undefined;
}

/** Above this size, a native call is faster than a loop. */
const MAX_LOOP_COPY_BYTES = 512;

/** Serializes `root` as compact JSON. `size` is the result of `computeJsonSize`. */
export function serializeTree(nodes: NodeTable, root: Node, size: number): SerializedTree {
  const { cells } = nodes;
  const { ranges } = nodes.keys;
  const pool = nodes.pool.bytes;
  const json = Buffer.allocUnsafeSlow(size + WORD_SIZE);
  const poolView = new DataView(pool.buffer, pool.byteOffset, pool.length);
  const jsonView = new DataView(json.buffer, json.byteOffset, json.length);
  const capacity = nodes.length / CELLS_PER_NODE;
  const mappings: NodeMappings = {
    count: 0,
    jsonOffsets: new Int32Array(capacity),
    nodes: new Int32Array(capacity),
    flags: new Uint8Array(capacity),
    copyDistances: new Int32Array(capacity),
  };
  const indexBuilder = new TranscodedIndexBuilder();
  let depth = 0;
  /** The JSON start and end offsets of each alias target that has been written. */
  const aliasTargetRanges = new Int32Array(capacity * 2);

  /** Returns the new row. */
  function addMapping(node: Node, nodeStartOffset: number, flags: number): number {
    const row = mappings.count++;
    mappings.jsonOffsets[row] = nodeStartOffset;
    mappings.nodes[row] = node;
    mappings.flags[row] = flags;
    return row;
  }

  // Each function below takes the offset to write at, and returns the end offset of its output.

  function copyFromPool(start: number, end: number, offset: number): number {
    if (end - start > MAX_LOOP_COPY_BYTES) return offset + pool.copy(json, offset, start, end);
    // The last word may extend past the end, into bytes that are overwritten later.
    for (
      let poolOffset = start, jsonOffset = offset;
      poolOffset < end;
      poolOffset += WORD_SIZE, jsonOffset += WORD_SIZE
    ) {
      jsonView.setInt32(jsonOffset, poolView.getInt32(poolOffset, true), true);
    }
    return offset + end - start;
  }

  function writeNode(
    node: Node,
    nodeStartOffset: number,
    valueOffset: number,
    inheritedFlags: number,
  ): number {
    const kind = cells[node + KIND];
    const target = nodes.resolveAlias(node);
    let flags =
      inheritedFlags | (kind & ALIAS_TARGET ? SHARED : 0) | (kind & MERGED ? VIA_MERGE : 0);
    const row = addMapping(node, nodeStartOffset, flags);
    const targetKind = cells[target + KIND];
    if ((targetKind & KIND_MASK) === SCALAR) {
      const end = copyFromPool(cells[target + FIRST], cells[target + LAST], valueOffset);
      if (end - valueOffset >= INDEX_BLOCK_SIZE && json[valueOffset] === 0x22)
        indexBuilder.addExtent(valueOffset, end, 0);
      return end;
    }
    if (!(targetKind & ALIAS_TARGET)) return writeContainer(target, valueOffset, flags);
    const slot = (target / CELLS_PER_NODE) * 2;
    if (aliasTargetRanges[slot + 1] > 0) {
      mappings.copyDistances[row] = valueOffset - aliasTargetRanges[slot];
      indexBuilder.recordCopy(aliasTargetRanges[slot + 1] - aliasTargetRanges[slot]);
      return (
        valueOffset +
        json.copy(json, valueOffset, aliasTargetRanges[slot], aliasTargetRanges[slot + 1])
      );
    }
    if ((kind & KIND_MASK) === ALIAS && !(kind & MERGED)) flags |= VIA_ALIAS;
    const end = writeContainer(target, valueOffset, flags);
    aliasTargetRanges[slot] = valueOffset;
    aliasTargetRanges[slot + 1] = end;
    return end;
  }

  function writeContainer(node: Node, offset: number, flags: number): number {
    const isObject = (cells[node + KIND] & KIND_MASK) === OBJECT;
    let position = offset;
    let childCount = 0;
    let checkpointOffset = offset;
    depth++;
    json[position++] = isObject ? 0x7b : 0x5b;
    for (let child = cells[node + FIRST]; child; child = cells[child + NEXT]) {
      if (cells[child + KIND] & REMOVED) continue;
      if (childCount > 0) json[position++] = 0x2c;
      const nodeStartOffset = position;
      if (nodeStartOffset - checkpointOffset >= INDEX_BLOCK_SIZE) {
        indexBuilder.addCheckpoint(nodeStartOffset, offset, childCount);
        checkpointOffset = nodeStartOffset;
      }
      childCount++;
      if (isObject) {
        const keyId = cells[child + KEY];
        position = copyFromPool(ranges[keyId], ranges[keyId + 1], position);
        json[position++] = 0x3a;
      }
      const kind = cells[child + KIND] & (KIND_MASK | ALIAS_TARGET);
      const first = cells[child + FIRST];
      const last = cells[child + LAST];
      if (kind > ARRAY || (kind === SCALAR && last - first >= INDEX_BLOCK_SIZE)) {
        position = writeNode(child, nodeStartOffset, position, flags);
        continue;
      }
      // The common cases of `writeNode`: a container or small scalar that no alias references.
      addMapping(child, nodeStartOffset, flags);
      position =
        kind === SCALAR
          ? copyFromPool(first, last, position)
          : writeContainer(child, position, flags);
    }
    json[position++] = isObject ? 0x7d : 0x5d;
    indexBuilder.nodeCountsByDepth[depth--] += childCount;
    if (position - offset >= INDEX_BLOCK_SIZE) indexBuilder.addExtent(offset, position, childCount);
    return position;
  }

  writeNode(root, 0, 0, 0);
  return { json: json.subarray(0, size), mappings, index: indexBuilder.buildIndex(size) };
}
