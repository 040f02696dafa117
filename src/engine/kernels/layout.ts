/**
 * The layout of the kernels' memory, as byte addresses. The fixed regions come first, so that the
 * kernels address them with constants. The window and the work area after it have variable sizes. Pages that are
 * never written use no physical memory.
 */
import { MAX_DEPTH, SLOT_BYTES } from './tape.ts';

/** The arguments and results of a kernel call: see the `*_FIELD` constants of each kernel. */
export const STATE_ADDRESS: i32 = 1024;
const STATE_BYTES: i32 = 1024;

const STACK_BYTES: i32 = (MAX_DEPTH + 16) * 4;
/** Indexed by depth: the slot and type of each open container, and the count of completed nodes. */
export const OPEN_SLOTS_ADDRESS: i32 = STATE_ADDRESS + STATE_BYTES;
export const CONTAINER_TYPES_ADDRESS: i32 = OPEN_SLOTS_ADDRESS + STACK_BYTES;
export const NODE_COUNTS_ADDRESS: i32 = CONTAINER_TYPES_ADDRESS + STACK_BYTES;

/** Holds a copy of bytes from outside the kernels' memory, without overwriting the window. */
export const SCRATCH_ADDRESS: i32 = 128 * 1024;
export const SCRATCH_BYTES: i32 = 256 * 1024;

/** Enough for any node that is smaller than a block: a node occupies at least two bytes. */
export const MAX_SLOT_COUNT: i32 = 192 * 1024;
export const TAPE_ADDRESS: i32 = SCRATCH_ADDRESS + SCRATCH_BYTES + 1024;
export const TAPE_BYTES: i32 = (MAX_SLOT_COUNT + 2 * MAX_DEPTH) * SLOT_BYTES;

/** The literal filter has, for each position, 16 group masks by low nibble and 16 by high. */
export const FILTER_LENGTH: i32 = 3;
export const FILTER_BYTES: i32 = FILTER_LENGTH * 32;

/** The 64-bit result of `hashKey`. */
export const HASH_FIELD: i32 = STATE_ADDRESS + 192;

/** A cache of short strings, such as keys and group values, so that each is decoded once. */
export const INTERN_TABLE_ADDRESS: i32 = TAPE_ADDRESS + TAPE_BYTES;
export const INTERN_ENTRY_COUNT: i32 = 4096;
export const INTERN_ENTRY_BYTES: i32 = 32;

/** The table of `predict-keys.ts`. */
export const KEY_TABLE_ADDRESS: i32 =
  INTERN_TABLE_ADDRESS + INTERN_ENTRY_COUNT * INTERN_ENTRY_BYTES;
export const KEY_ENTRY_COUNT: i32 = 1024;
export const KEY_ENTRY_BYTES: i32 = 64;

/** The tables of `batch-layout.ts`. */
export const BATCH_ADDRESS: i32 = KEY_TABLE_ADDRESS + KEY_ENTRY_COUNT * KEY_ENTRY_BYTES;

export const WINDOW_ADDRESS: i32 = 8 * 1024 * 1024;
/** The number of zero bytes after a window. They end every token, and allow whole-vector reads. */
export const PADDING_BYTES: i32 = 64;
