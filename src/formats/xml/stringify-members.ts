/** Maps object members to XML constructs, and writes their keys and scalar values. */

import type { Cursor } from '../../engine/cursor/cursor.ts';
import { BACKSLASH } from '../../engine/kernels/ascii.ts';
import { Key } from '../../engine/kernels/key.ts';
import { ARRAY, NULL, STRING } from '../../engine/kernels/tape.ts';
import type { OutputBuffer } from '../../engine/printer/output-buffer.ts';
import { createUnwritableFault, type ShadowedIndexes } from '../format.ts';
import {
  containsAnyByte,
  containsOnlyBytes,
  createByteSet,
  DIGITS,
  type EncodedText,
  isNullOrEmpty,
  LETTERS,
  setEncodedText,
} from '../shared/writing/string-output.ts';
import { validateName } from './literals.ts';

// Member roles, as bit flags.
export const ELEMENT = 1;
export const ATTRIBUTE = 2;
export const TEXT = 4;
export const CONTENT = 8;

const AT_SIGN = 0x40;
const HASH = 0x23;
const TEXT_KEY = new Key('#text');
const CONTENT_KEY = new Key('#content');
const NAME_START_BYTES = createByteSet(`${LETTERS}_:`);
const NAME_BYTES = createByteSet(`${LETTERS}${DIGITS}_:.-`);
/** Markup characters, and the lead byte of U+FFFE and U+FFFF. */
const SLOW_PATH_BYTES = createByteSet('&<>\xef');

export function getMemberRole(cursor: Cursor): number {
  const firstByte = cursor.bytes[cursor.keyFrom + 1];
  const firstCode = firstByte === BACKSLASH ? cursor.getKey().charCodeAt(0) : firstByte;
  if (firstCode === AT_SIGN) return ATTRIBUTE;
  if (firstCode !== HASH) return ELEMENT;
  if (cursor.matchesKey(TEXT_KEY) && !cursor.isContainer) return TEXT;
  return cursor.matchesKey(CONTENT_KEY) && cursor.type === ARRAY ? CONTENT : ELEMENT;
}

/** Returns the union of the member roles of a non-empty object. An empty array has no role. */
export function collectMemberRoles(cursor: Cursor, shadowedIndexes: ShadowedIndexes): number {
  let roles = 0;
  cursor.gotoFirstChild();
  do {
    const role = shadowedIndexes?.has(cursor.index) ? 0 : getMemberRole(cursor);
    if (role === ATTRIBUTE && cursor.isContainer) {
      throw createUnwritableFault(`An XML attribute value must be a scalar, not an ${cursor.kind}`);
    }
    if (cursor.type !== ARRAY || cursor.length > 0) roles |= role;
  } while (cursor.gotoNextSibling());
  cursor.gotoParent();
  return roles;
}

export function isEmpty(cursor: Cursor): boolean {
  return cursor.isContainer ? cursor.length === 0 : isNullOrEmpty(cursor);
}

/** Stores the cursor's key in `name`, minus `prefixLength` characters. Throws if it is invalid. */
export function storeKey(name: EncodedText, cursor: Cursor, prefixLength: number): EncodedText {
  const { bytes } = cursor;
  const from = cursor.keyFrom + 1 + prefixLength;
  const to = cursor.keyTo - 1;
  const isAsciiName =
    !cursor.isKeyEscaped &&
    NAME_START_BYTES[bytes[from]] === 1 &&
    containsOnlyBytes(NAME_BYTES, bytes, from, to);
  if (isAsciiName) return setEncodedText(name, bytes, from, to);
  return setEncodedText(name, Buffer.from(validateName(cursor.getKey().slice(prefixLength))));
}

/** Writes a scalar and returns true. Returns false for a string that may need escaping. */
export function tryCopyScalar(output: OutputBuffer, cursor: Cursor): boolean {
  const { type, view, from, to } = cursor;
  if (type !== STRING) {
    if (type !== NULL) output.writeRange(view, from, to);
    return true;
  }
  if (!cursor.isPlainString || containsAnyByte(SLOW_PATH_BYTES, cursor.bytes, from, to))
    return false;
  output.writeRange(view, from + 1, to - 1);
  return true;
}
