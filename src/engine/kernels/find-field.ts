import { FIELD_PATH_BYTES, FIELD_PATHS_ADDRESS, PATH_KEY_BYTES } from './batch-layout.ts';
import { areBytesEqual } from './hash-keys.ts';
import {
  ARRAY,
  INFO,
  KEY_END,
  KEY_ESCAPED,
  KEY_START,
  NEXT,
  OBJECT,
  SLOT_SIZE,
  TYPE_MASK,
} from './tape.ts';
import { readField } from './tokens.ts';

export const MISSING_FIELD: i32 = -1;
/** The node is not an object, or has an escaped key, whose bytes do not identify it. */
const UNKNOWN_FIELD: i32 = -2;

/** @inline */
function findMember(objectSlot: i32, key: i32, keyLength: i32, textAddress: i32): i32 {
  if ((readField(objectSlot, INFO) & TYPE_MASK) !== OBJECT) return UNKNOWN_FIELD;
  const endSlot = readField(objectSlot, NEXT);
  let memberSlot = MISSING_FIELD;
  let combinedInfo = 0;
  for (let slot = objectSlot + SLOT_SIZE; slot < endSlot; ) {
    const info = readField(slot, INFO);
    const keyStart = readField(slot, KEY_START);
    combinedInfo |= info;
    if (readField(slot, KEY_END) - keyStart === keyLength) {
      if (areBytesEqual(textAddress + keyStart, key, keyLength)) memberSlot = slot;
    }
    if ((info & TYPE_MASK) >= ARRAY) slot = readField(slot, NEXT);
    else slot += SLOT_SIZE;
  }
  return (combinedInfo & KEY_ESCAPED) === 0 ? memberSlot : UNKNOWN_FIELD;
}

/**
 * Returns the slot of the node at path number `field` under `recordSlot`, or a negative number. The
 * tape's offsets are relative to `textAddress`.
 */
export function findField(recordSlot: i32, field: i32, textAddress: i32): i32 {
  const path = FIELD_PATHS_ADDRESS + field * FIELD_PATH_BYTES;
  let slot = recordSlot;
  for (let key = path; slot >= 0 && key < path + FIELD_PATH_BYTES; key += PATH_KEY_BYTES) {
    const keyLength = i32(load<u8>(key, PATH_KEY_BYTES - 1));
    if (keyLength === 0) break;
    slot = findMember(slot, key, keyLength, textAddress);
  }
  return slot;
}
