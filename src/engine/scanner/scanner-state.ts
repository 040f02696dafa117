import type { ByteSource } from '../byte-source.ts';
import { getSharedKernels, type KernelInstance } from '../kernel-instance.ts';
import { CLOSE_BRACE, CLOSE_BRACKET, QUOTE } from '../kernels/ascii.ts';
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
} from '../kernels/scan-state.ts';
import {
  ARRAY,
  END,
  EXPECT_COLON,
  EXPECT_VALUE,
  INFO,
  KEY_END,
  KEY_START,
  OBJECT,
  SLOT_SIZE,
  START,
} from '../kernels/tape.ts';

export type SyntaxExtension = 'comment' | 'trailing_comma' | 'non_finite' | 'several_values';

/** The offset of the first use of each syntax extension. */
export type ExtensionOffsets = Partial<Record<SyntaxExtension, number>>;

export interface ScannerOptions {
  /** If true, every node is written to the tape. Otherwise only the open containers are. */
  isRecording: boolean;
  /** True for JSON Lines, in which a value must not contain a line break. */
  isLineDelimited: boolean;
}

/** The state that the hot loop shares with the code that handles extensions and errors. */
export class ScannerState {
  isRecording: boolean;
  readonly isLineDelimited: boolean;
  extensionOffsets: ExtensionOffsets = {};
  /** The instance that holds the current window. */
  kernels: KernelInstance = getSharedKernels();
  hasOwnKernels = false;

  /** Initialized as a double, so that V8 keeps the hidden class when offsets exceed 2 GB. */
  origin = Number.NaN;
  limit = 0;
  /** Equal to `limit`, or -1 if the input ends there. */
  splitOffset = 0;
  /** True if the last read filled the window. */
  isFull = false;
  isAscii = true;

  offset = 0;
  state = EXPECT_VALUE;
  baseDepth = 0;
  depth = 0;
  containerType = ARRAY;
  slot = 0;
  count = 0;
  nonCompactByteCount = 0;
  line = 0;
  lineStart = -1;
  keyStart = 0;
  keyEnd = 0;
  flags = 0;

  constructor(
    readonly source: ByteSource,
    options: ScannerOptions,
  ) {
    this.isRecording = options.isRecording;
    this.isLineDelimited = options.isLineDelimited;
  }

  get bytes(): Buffer {
    return this.kernels.bytes;
  }

  get isAtInputEnd(): boolean {
    return this.splitOffset < 0;
  }

  /** The start of the current node: the offset of its key, if one has been scanned. */
  get nodeStartOffset(): number {
    const hasKey =
      this.state === EXPECT_COLON || (this.state === EXPECT_VALUE && this.containerType === OBJECT);
    return hasKey ? this.keyStart : this.offset;
  }

  /**
   * True if a string value starts at `offset`. After `endOfBuffer`, that string crosses the
   * window's end.
   */
  get isAtStringValue(): boolean {
    return this.state === EXPECT_VALUE && this.bytes[this.offset] === QUOTE;
  }

  /** Runs the hot loop. Several scanners share one instance, so each keeps its state here. */
  scanTokens(): void {
    const { words, functions } = this.kernels;
    words[OFFSET_FIELD >> 2] = this.offset;
    words[STATE_FIELD >> 2] = this.state;
    words[DEPTH_FIELD >> 2] = this.depth;
    words[CONTAINER_TYPE_FIELD >> 2] = this.containerType;
    words[SLOT_FIELD >> 2] = this.slot;
    words[COUNT_FIELD >> 2] = this.count;
    words[KEY_START_FIELD >> 2] = this.keyStart;
    words[KEY_END_FIELD >> 2] = this.keyEnd;
    words[FLAGS_FIELD >> 2] = this.flags;
    words[NON_COMPACT_BYTES_FIELD >> 2] = this.nonCompactByteCount;
    words[LINE_FIELD >> 2] = this.line;
    words[LINE_START_FIELD >> 2] = this.lineStart;
    words[BASE_DEPTH_FIELD >> 2] = this.baseDepth;
    words[SPLIT_OFFSET_FIELD >> 2] = this.splitOffset;
    words[IS_LINE_DELIMITED_FIELD >> 2] = Number(this.isLineDelimited);
    if (this.isRecording) functions.recordTokens();
    else functions.validateTokens();
    this.offset = words[OFFSET_FIELD >> 2];
    this.state = words[STATE_FIELD >> 2];
    this.depth = words[DEPTH_FIELD >> 2];
    this.containerType = words[CONTAINER_TYPE_FIELD >> 2];
    this.slot = words[SLOT_FIELD >> 2];
    this.count = words[COUNT_FIELD >> 2];
    this.keyStart = words[KEY_START_FIELD >> 2];
    this.keyEnd = words[KEY_END_FIELD >> 2];
    this.flags = words[FLAGS_FIELD >> 2];
    this.nonCompactByteCount = words[NON_COMPACT_BYTES_FIELD >> 2];
    this.line = words[LINE_FIELD >> 2];
    this.lineStart = words[LINE_START_FIELD >> 2];
  }

  /** Returns the offset of the closing quote, or first invalid byte, of the string at `offset`. */
  findStringEnd(offset: number): number {
    return this.kernels.functions.findStringEnd(offset);
  }

  /** Starts scanning the children of a container at `depth`. */
  enterContainer(containerType: number, depth: number, hasChildren: boolean): void {
    this.baseDepth = depth;
    this.depth = depth;
    this.containerType = containerType;
    this.count = hasChildren ? 1 : 0;
    this.slot = 0;
    this.nonCompactByteCount = 0;
    this.line = 0;
  }

  /** Writes the slot of a scalar at the current offset that the hot loop did not consume. */
  recordScalar(info: number, end: number): void {
    const { tape } = this.kernels;
    const { slot } = this;
    const hasKey = this.containerType === OBJECT;
    tape[slot + INFO] = hasKey ? info | this.flags : info;
    tape[slot + KEY_START] = hasKey ? this.keyStart : -1;
    tape[slot + KEY_END] = this.keyEnd;
    tape[slot + START] = this.offset;
    tape[slot + END] = end;
    this.slot += SLOT_SIZE;
  }

  get isAtClosingBracket(): boolean {
    const byte = this.bytes[this.offset];
    return this.containerType === OBJECT
      ? byte === CLOSE_BRACE
      : this.containerType === ARRAY && byte === CLOSE_BRACKET;
  }
}
