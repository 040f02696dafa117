/**
 * Hashes that are equal for equal values, regardless of formatting. They only guide alignment:
 * paired items are then compared exactly, so a collision never hides a change.
 */
import type { Cursor } from '../../engine/cursor/cursor.ts';
import { getStringPrefix, readStringChunks } from '../../engine/cursor/string-content.ts';
import { hashBytes } from '../../engine/kernels/key.ts';
import { ARRAY, NUMBER, OBJECT, STRING } from '../../engine/kernels/tape.ts';
import { parseDecimal, parseShortNumber } from '../../value/decimal.ts';

/**
 * Deeper nodes are not hashed, which bounds the stack depth and the number of reads of each node.
 */
const MAX_HASHED_DEPTH = 24;
/** An object with more distinct keys is hashed by its type only. */
const MAX_HASHED_KEY_COUNT = 4096;
const MAX_LINEAR_SEARCH_KEY_COUNT = 24;
const MAX_HASHED_STRING_BYTES = 2048;
const MAX_HASHED_CHILD_INDEX = 64;

const doubleBuffer = new Float64Array(1);
const doubleWords = new Int32Array(doubleBuffer.buffer);

function mixHash(hash: number, value: number): number {
  const mixed = Math.imul(hash ^ 0x5bd1e995, 0x2c1b3c6d) ^ value;
  const spread = Math.imul(mixed ^ (mixed >>> 15), 0x297a2d39);
  return spread ^ (spread >>> 13);
}

/** Returns a 53-bit hash, so that collisions are unlikely even among millions of keys. */
export function hashBytesWide(bytes: Uint8Array, from: number, to: number): number {
  let [low, high] = [0, 1];
  for (let offset = from; offset < to; offset++) {
    low = mixHash(low, bytes[offset]);
    high = mixHash(high, low);
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}

function hashNumber(node: Cursor): number {
  const shortValue = parseShortNumber(node.bytes, node.from, node.to);
  // Adding zero converts -0 to 0.
  doubleBuffer[0] = (Number.isNaN(shortValue) ? Number(node.getJson()) : shortValue) + 0;
  const hash = mixHash(doubleWords[0], doubleWords[1]);
  // Distinct long identifiers can round to the same double, so their digits are also hashed.
  return Math.abs(doubleBuffer[0]) > Number.MAX_SAFE_INTEGER
    ? mixHash(hash, hashDigits(node.getJson()))
    : hash;
}

function hashDigits(json: string): number {
  const digits = Buffer.from(parseDecimal(json).digits);
  return hashBytes(digits, 0, digits.length);
}

/** Hashes the byte length and the first `MAX_HASHED_STRING_BYTES` bytes. */
function hashString(node: Cursor): number {
  if (node.isPlainString) {
    const [from, to] = [node.from + 1, node.to - 1];
    return hashBytes(node.bytes, from, Math.min(to, from + MAX_HASHED_STRING_BYTES), to - from);
  }
  const prefix = Buffer.from(getStringPrefix(node, MAX_HASHED_STRING_BYTES));
  let length = 0;
  for (const chunk of readStringChunks(node)) length += Buffer.byteLength(chunk);
  return hashBytes(prefix, 0, Math.min(prefix.length, MAX_HASHED_STRING_BYTES), length);
}

function hashArray(node: Cursor, depth: number): number {
  let hash = ARRAY;
  do hash = mixHash(hash, computeFingerprint(node, depth));
  while (node.gotoNextSibling());
  return hash;
}

/**
 * Sums the member hashes, so key order has no effect. The last duplicate of a key takes precedence.
 */
function hashObject(node: Cursor, depth: number): number {
  const keyHashes: number[] = [];
  const memberHashes: number[] = [];
  const indexByKeyHash =
    node.siblingCount > MAX_LINEAR_SEARCH_KEY_COUNT ? new Map<number, number>() : undefined;
  do {
    const keyHash = node.hashKey();
    const duplicateIndex = indexByKeyHash
      ? (indexByKeyHash.get(keyHash) ?? -1)
      : keyHashes.indexOf(keyHash);
    const index = duplicateIndex < 0 ? keyHashes.push(keyHash) - 1 : duplicateIndex;
    if (index >= MAX_HASHED_KEY_COUNT) return OBJECT;
    indexByKeyHash?.set(keyHash, index);
    memberHashes[index] = mixHash(keyHash, computeFingerprint(node, depth));
  } while (node.gotoNextSibling());
  return memberHashes.reduce((sum, memberHash) => (sum + memberHash) | 0, OBJECT);
}

export function computeFingerprint(node: Cursor, depth = 0): number {
  const { type } = node;
  if (type === STRING) return hashString(node);
  if (type === NUMBER) return hashNumber(node);
  if (type < ARRAY) return mixHash(type, node.bytes[node.from]);
  if (depth === MAX_HASHED_DEPTH || !node.gotoFirstChild()) return type;
  const hash = type === ARRAY ? hashArray(node, depth + 1) : hashObject(node, depth + 1);
  node.gotoParent();
  return hash;
}

/**
 * Returns the hashes of the first children of `node`. The overlap of two such sets measures
 * similarity.
 */
export function computeChildHashes(node: Cursor): Set<number> {
  const hashes = new Set<number>();
  if (!node.gotoFirstChild()) return hashes;
  do hashes.add(mixHash(node.hasKey ? node.hashKey() : 0, computeFingerprint(node)));
  while (node.index < MAX_HASHED_CHILD_INDEX && node.gotoNextSibling());
  node.gotoParent();
  return hashes;
}
