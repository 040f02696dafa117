import type { Key } from '../kernels/key.ts';
import {
  ARRAY,
  INFO,
  KEY_END,
  KEY_ESCAPED,
  KEY_START,
  NEXT,
  SLOT_SIZE,
  TYPE_MASK,
} from '../kernels/tape.ts';

/** A window's tape and bytes. */
interface TapeContent {
  tape: Int32Array;
  bytes: Buffer;
  view: DataView;
}

/** Decodes the key in `slot`, which must have `KEY_ESCAPED` set. */
export function decodeEscapedKey({ bytes, tape }: TapeContent, slot: number): string {
  return JSON.parse(bytes.toString('utf8', tape[slot + KEY_START], tape[slot + KEY_END]));
}

/**
 * Searches `siblingCount` siblings from `firstSlot` for the last whose key equals `key`. Sets
 * `node.slot` to it and returns its index, or returns -1 and leaves `node` unchanged.
 */
export function findLastKey(
  node: TapeContent & { slot: number },
  firstSlot: number,
  siblingCount: number,
  key: Key,
): number {
  const { tape, view } = node;
  const { words, lastMask } = key;
  const keyLength = key.bytes.length | 0;
  const lastWord = (words.length - 1) | 0;
  let foundIndex = -1;
  let slot = firstSlot | 0;
  for (let index = 0; index < siblingCount; index = (index + 1) | 0) {
    const info = tape[slot | INFO];
    const start = tape[slot | KEY_START];
    let isEqual = ((tape[slot | KEY_END] - start) | 0) === keyLength;
    if ((info & KEY_ESCAPED) !== 0) isEqual = decodeEscapedKey(node, slot) === key.text;
    else {
      for (let word = 0; isEqual && word <= lastWord; word = (word + 1) | 0) {
        const mask = word === lastWord ? lastMask : -1;
        isEqual = (view.getInt32((start + 1 + (word << 2)) | 0, true) & mask) === words[word];
      }
    }
    if (isEqual) {
      foundIndex = index;
      node.slot = slot;
    }
    slot = (info & TYPE_MASK) >= ARRAY ? tape[slot | NEXT] : (slot + SLOT_SIZE) | 0;
  }
  return foundIndex;
}
