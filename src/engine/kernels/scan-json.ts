import {
  CLOSE_BRACKET,
  COLON,
  COMMA,
  CR,
  LF,
  LOWER_E,
  NINE,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
  SPACE,
  TAB,
} from './ascii.ts';
import {
  CONTAINER_TYPES_ADDRESS,
  MAX_SLOT_COUNT,
  NODE_COUNTS_ADDRESS,
  OPEN_SLOTS_ADDRESS,
  TAPE_ADDRESS,
  WINDOW_ADDRESS,
} from './layout.ts';
import { acceptPredictedKey, matchPredictedKey, recordUnpredictedKey } from './predict-keys.ts';
import {
  BASE_DEPTH_FIELD,
  CONTAINER_TYPE_FIELD,
  COUNT_FIELD,
  DEPTH_FIELD,
  FLAGS_FIELD,
  IS_LINE_DELIMITED_FIELD,
  KEY_END_FIELD,
  KEY_START_FIELD,
  LINE_FIELD,
  LINE_START_FIELD,
  NON_COMPACT_BYTES_FIELD,
  OFFSET_FIELD,
  SLOT_FIELD,
  SPLIT_OFFSET_FIELD,
  STATE_FIELD,
} from './scan-state.ts';
import {
  AFTER_VALUE,
  ARRAY,
  BOOLEAN,
  COUNT,
  END,
  EXPECT_COLON,
  EXPECT_KEY,
  EXPECT_VALUE,
  INFO,
  KEY_END,
  KEY_ESCAPED,
  KEY_START,
  MAX_DEPTH,
  NEXT,
  NON_COMPACT_BYTES,
  NULL,
  NUMBER,
  OBJECT,
  SLOT_BYTES,
  START,
  STRING,
  TOP_LEVEL_LINES,
  VALUE_ESCAPED,
} from './tape.ts';
import {
  findNumberEnd,
  findSpecialByte,
  findStringEnd,
  NULL_WORD,
  readByte,
  skipSpaces,
} from './tokens.ts';

const TRUE_WORD: i32 = 0x65757274;
const FALS_WORD: i32 = 0x736c6166;

/** @inline */
function addToField(address: i32, increment: i32): void {
  store<i32>(address, load<i32>(address) + increment);
}

/**
 * Writes the fields that every node has. `slot` is a byte offset in the tape.
 * @inline
 */
function writeSlot(slot: i32, type: i32, hasKey: bool, start: i32, end: i32): void {
  store<i32>(
    slot,
    select<i32>(type | load<i32>(FLAGS_FIELD), type, hasKey),
    TAPE_ADDRESS + INFO * 4,
  );
  store<i32>(
    slot,
    select<i32>(load<i32>(KEY_START_FIELD), -1, hasKey),
    TAPE_ADDRESS + KEY_START * 4,
  );
  store<i32>(slot, load<i32>(KEY_END_FIELD), TAPE_ADDRESS + KEY_END * 4);
  store<i32>(slot, start, TAPE_ADDRESS + START * 4);
  store<i32>(slot, end, TAPE_ADDRESS + END * 4);
}

/**
 * The hot loop. Consumes complete tokens of strict JSON and stops before anything else: the end of
 * the window or of the tape, the end of the starting container, a syntax extension or a syntax
 * error. `Scanner.run` distinguishes these cases. Without `isRecording`, the tape holds only the
 * open containers.
 *
 * Invariants: `containerType` is the type at the current depth in the container stack; `count` is the number
 * of children started in that container; the slot of an open container stores its parent's count
 * and the preceding non-compact byte count. Only values that every token needs are locals, so that
 * they stay in registers.
 * @inline
 */
function scanTokens(isRecording: bool): void {
  let offset = load<i32>(OFFSET_FIELD);
  let state = load<i32>(STATE_FIELD);
  let containerType = load<i32>(CONTAINER_TYPE_FIELD);
  let slot = load<i32>(SLOT_FIELD) << 2;
  let count = load<i32>(COUNT_FIELD);
  store<i32>(load<i32>(DEPTH_FIELD) << 2, containerType, CONTAINER_TYPES_ADDRESS);

  for (;;) {
    let byte = readByte(offset);
    if (byte <= SPACE) {
      if (byte === LF) {
        if (load<i32>(IS_LINE_DELIMITED_FIELD) !== 0) {
          if (containerType !== TOP_LEVEL_LINES) break;
          state = EXPECT_VALUE;
        }
        addToField(LINE_FIELD, 1);
        store<i32>(LINE_START_FIELD, offset + 1);
      } else if (byte !== SPACE && byte !== TAB && (byte !== CR || readByte(offset + 1) !== LF)) {
        break;
      }
      const end = skipSpaces(offset + 1);
      addToField(NON_COMPACT_BYTES_FIELD, end - offset);
      offset = end;
      byte = readByte(offset);
    }

    if (state < EXPECT_VALUE) {
      const predictedLength = state === EXPECT_KEY ? matchPredictedKey(offset) : 0;
      if (predictedLength !== 0) {
        store<i32>(FLAGS_FIELD, 0);
        store<i32>(KEY_START_FIELD, offset);
        offset += predictedLength;
        store<i32>(KEY_END_FIELD, offset - 1);
        acceptPredictedKey();
        state = EXPECT_VALUE;
      } else {
        if (state === EXPECT_KEY && byte === QUOTE) {
          let end = findSpecialByte(offset + 1);
          const isEscaped = readByte(end) !== QUOTE;
          if (isEscaped) end = findStringEnd(end);
          if (readByte(end) !== QUOTE) break;
          store<i32>(FLAGS_FIELD, select<i32>(KEY_ESCAPED, 0, isEscaped));
          store<i32>(KEY_START_FIELD, offset);
          if (!isEscaped) recordUnpredictedKey(offset, end + 1);
          offset = end + 1;
          store<i32>(KEY_END_FIELD, offset);
          state = EXPECT_COLON;
        }
        if (state === EXPECT_COLON && readByte(offset) === COLON) {
          state = EXPECT_VALUE;
          offset++;
        }
      }
      byte = readByte(offset);
      if (byte === SPACE && state === EXPECT_VALUE) {
        addToField(NON_COMPACT_BYTES_FIELD, 1);
        byte = readByte(++offset);
      }
    }

    if (state === EXPECT_VALUE && byte !== CLOSE_BRACKET) {
      if (isRecording && slot >= MAX_SLOT_COUNT * SLOT_BYTES) break;
      let type = STRING;
      let end = 0;
      if (byte === QUOTE) {
        end = findSpecialByte(offset + 1);
        if (readByte(end) !== QUOTE) {
          end = findStringEnd(end);
          if (readByte(end) !== QUOTE) break;
          type = STRING | VALUE_ESCAPED;
        }
        end++;
      } else if (byte <= NINE) {
        if (byte <= SPACE) continue;
        type = NUMBER;
        end = findNumberEnd(offset, byte);
        // A number that reaches the end of the window may continue after it.
        if (end < 0 || end === load<i32>(SPLIT_OFFSET_FIELD)) break;
      } else if ((byte | 0x20) === OPEN_BRACE) {
        const depth = load<i32>(DEPTH_FIELD) + 1;
        if (depth > MAX_DEPTH) break;
        type = select<i32>(ARRAY, OBJECT, byte === OPEN_BRACKET);
        writeSlot(slot, type, containerType === OBJECT, offset, -1);
        store<i32>(slot, count + 1, TAPE_ADDRESS + COUNT * 4);
        store<i32>(slot, load<i32>(NON_COMPACT_BYTES_FIELD), TAPE_ADDRESS + NON_COMPACT_BYTES * 4);
        containerType = type;
        store<i32>(DEPTH_FIELD, depth);
        store<i32>(depth << 2, slot >> 2, OPEN_SLOTS_ADDRESS);
        store<i32>(depth << 2, containerType, CONTAINER_TYPES_ADDRESS);
        slot += SLOT_BYTES;
        count = 0;
        state = select<i32>(EXPECT_KEY, EXPECT_VALUE, containerType === OBJECT);
        offset++;
        continue;
      } else {
        const word = load<i32>(offset, WINDOW_ADDRESS);
        const isFalse = i32(word === FALS_WORD) & i32(readByte(offset + 4) === LOWER_E);
        if ((isFalse | i32(word === TRUE_WORD) | i32(word === NULL_WORD)) === 0) break;
        type = select<i32>(NULL, BOOLEAN, word === NULL_WORD);
        end = offset + 4 + isFalse;
      }
      count++;
      if (isRecording) {
        writeSlot(slot, type, containerType === OBJECT, offset, end);
        slot += SLOT_BYTES;
      }
      offset = end;
      state = AFTER_VALUE;
      byte = readByte(offset);
    }

    if (byte === COMMA) {
      if (state !== AFTER_VALUE || containerType > OBJECT) break;
      state = select<i32>(EXPECT_KEY, EXPECT_VALUE, containerType === OBJECT);
      offset++;
      continue;
    }
    if (byte <= SPACE) continue;

    // `}` is `]` + 32, and OBJECT is ARRAY + 1.
    const depth = load<i32>(DEPTH_FIELD);
    const closingBracket = CLOSE_BRACKET + ((containerType - ARRAY) << 5);
    if (byte !== closingBracket || depth === load<i32>(BASE_DEPTH_FIELD)) break;
    if (state !== AFTER_VALUE && (count > 0 || (containerType === OBJECT && state !== EXPECT_KEY)))
      break;
    const containerSlot = load<i32>(depth << 2, OPEN_SLOTS_ADDRESS) << 2;
    const siblingCount = load<i32>(containerSlot, TAPE_ADDRESS + COUNT * 4);
    addToField(NODE_COUNTS_ADDRESS + (depth << 2), count);
    offset++;
    if (isRecording) {
      const precedingBytes = load<i32>(containerSlot, TAPE_ADDRESS + NON_COMPACT_BYTES * 4);
      const nonCompactBytes = load<i32>(NON_COMPACT_BYTES_FIELD) - precedingBytes;
      store<i32>(containerSlot, offset, TAPE_ADDRESS + END * 4);
      store<i32>(containerSlot, slot >> 2, TAPE_ADDRESS + NEXT * 4);
      store<i32>(containerSlot, count, TAPE_ADDRESS + COUNT * 4);
      store<i32>(containerSlot, nonCompactBytes, TAPE_ADDRESS + NON_COMPACT_BYTES * 4);
    } else {
      slot = containerSlot;
    }
    count = siblingCount;
    store<i32>(DEPTH_FIELD, depth - 1);
    containerType = load<i32>((depth - 1) << 2, CONTAINER_TYPES_ADDRESS);
    state = AFTER_VALUE;
  }

  store<i32>(OFFSET_FIELD, offset);
  store<i32>(STATE_FIELD, state);
  store<i32>(CONTAINER_TYPE_FIELD, containerType);
  store<i32>(SLOT_FIELD, slot >> 2);
  store<i32>(COUNT_FIELD, count);
}

export function validateTokens(): void {
  scanTokens(false);
}

export function recordTokens(): void {
  scanTokens(true);
}
