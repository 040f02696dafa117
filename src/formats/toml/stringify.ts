import type { Cursor } from '../../engine/cursor/cursor.ts';
import {
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COMMA,
  DOT,
  LF,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
  SPACE,
} from '../../engine/kernels/ascii.ts';
import { ARRAY, NULL, OBJECT, STRING } from '../../engine/kernels/tape.ts';
import type { OutputBuffer } from '../../engine/printer/output-buffer.ts';
import {
  createUnwritableFault,
  type EnterResult,
  type ShadowedIndexes,
  type Writer,
  type WriterFactory,
} from '../format.ts';
import {
  containsAnyByte,
  containsOnlyBytes,
  createByteSet,
  type EncodedText,
  encodeText,
  setEncodedText,
  writeEncodedText,
  writeStringChunks,
} from '../shared/writing/string-output.ts';
import { BARE_KEY_BYTES, formatBasicString, formatKey, validateNumber } from './literals.ts';

// The output styles of a container.
/** An object under a `[header]`, or the document. */
const SECTION = 0;
/** An object whose members are written as pairs with dotted keys. */
const DOTTED = 1;
/** An array whose items each have a `[[header]]`. */
const ARRAY_OF_TABLES = 2;
/** An array with one item per line. */
const MULTILINE_ARRAY = 3;
const INLINE = 4;

const EQUALS = encodeText(' = ');
const DELETE_CHARACTER = createByteSet('\x7f');
/** An array whose compact JSON is longer than this is written as a `MULTILINE_ARRAY`. */
const MAX_INLINE_ARRAY_BYTES = 72;

/** Every integer with at most this many characters fits in 64 bits. */
const MAX_SAFE_INTEGER_LENGTH = 18;

interface Frame {
  style: number;
  /** Empty for an array item. */
  name: EncodedText;
  /** For a section: the index from which all its members are written as sections. */
  firstSectionIndex: number;
  hasWrittenChild: boolean;
}

function isSectionLike(cursor: Cursor): boolean {
  if (cursor.type !== ARRAY) return cursor.type === OBJECT;
  if (!cursor.gotoFirstChild()) return false;
  while (cursor.kind === 'object' && cursor.gotoNextSibling());
  const hasOnlyObjects = cursor.kind === 'object';
  cursor.gotoParent();
  return hasOnlyObjects;
}

/**
 * Returns the index of the first member to write as a section. A header ends its parent's pairs, so
 * to preserve key order only the trailing tables get headers.
 */
function findFirstSectionIndex(cursor: Cursor, shadowedIndexes: ShadowedIndexes): number {
  let sectionIndex = 0;
  if (!cursor.gotoFirstChild()) return sectionIndex;
  do
    if (!shadowedIndexes?.has(cursor.index) && !isSectionLike(cursor))
      sectionIndex = cursor.index + 1;
  while (cursor.gotoNextSibling());
  cursor.gotoParent();
  return sectionIndex;
}

class TomlWriter implements Writer {
  /** `frames` has one entry per nesting level. */
  state = { frames: [] as Frame[], hasLines: false };

  constructor(
    private readonly output: OutputBuffer,
    private readonly baseDepth: number,
    private readonly indent: number,
  ) {}

  enter(cursor: Cursor, shadowedIndexes: ShadowedIndexes): EnterResult {
    const { frames } = this.state;
    const level = cursor.depth - this.baseDepth;
    frames[level] ??= {
      style: INLINE,
      name: encodeText(),
      firstSectionIndex: 0,
      hasWrittenChild: false,
    };
    const frame = frames[level];
    if (level === 0) return this.enterRoot(cursor, frame, shadowedIndexes);
    const parent = frames[level - 1];
    storeKey(frame.name, cursor);
    if (parent.style >= MULTILINE_ARRAY) {
      this.writeItemPrefix(parent, frame);
      return this.writeValue(cursor, frame, INLINE);
    }
    if (parent.style === ARRAY_OF_TABLES) return this.enterSection(cursor, level, shadowedIndexes);
    if (parent.style === SECTION && cursor.index >= parent.firstSectionIndex) {
      frame.style = ARRAY_OF_TABLES;
      return cursor.type === ARRAY || this.enterSection(cursor, level, shadowedIndexes);
    }
    frame.style = DOTTED;
    return (cursor.type === OBJECT && cursor.length > 0) || this.writePair(cursor, level);
  }

  leave(cursor: Cursor): void {
    const { output } = this;
    const { style, hasWrittenChild } = this.state.frames[cursor.depth - this.baseDepth];
    if (style < MULTILINE_ARRAY) return;
    if (style === MULTILINE_ARRAY) output.writeText(',\n');
    if (cursor.type === OBJECT && hasWrittenChild) output.writeByte(SPACE);
    output.writeByte(cursor.type === OBJECT ? CLOSE_BRACE : CLOSE_BRACKET);
  }

  end(): void {
    if (this.state.hasLines) this.output.writeByte(LF);
  }

  private enterRoot(cursor: Cursor, frame: Frame, shadowedIndexes: ShadowedIndexes): EnterResult {
    if (cursor.type !== OBJECT) {
      throw createUnwritableFault(
        `The root of a TOML document must be an object, not ${cursor.type === ARRAY ? 'an' : 'a'} ${cursor.kind}`,
        (formatOption) =>
          `Select an object with ${formatOption('path')}, or wrap the value in one: ${formatOption('path', '{rows: .}')}.`,
      );
    }
    frame.style = SECTION;
    frame.firstSectionIndex = findFirstSectionIndex(cursor, shadowedIndexes);
    return true;
  }

  private enterSection(cursor: Cursor, level: number, shadowedIndexes: ShadowedIndexes): true {
    const { output, state } = this;
    const frame = state.frames[level];
    frame.style = SECTION;
    frame.firstSectionIndex = findFirstSectionIndex(cursor, shadowedIndexes);
    const isItem = !cursor.hasKey;
    // A table that contains only sections is defined implicitly by their headers.
    if (!isItem && frame.firstSectionIndex === 0 && cursor.length > 0) return true;
    if (state.hasLines) output.writeByte(LF);
    this.startLine();
    output.writeByte(OPEN_BRACKET);
    if (isItem) output.writeByte(OPEN_BRACKET);
    this.writeDottedKey(1, level);
    if (isItem) output.writeByte(CLOSE_BRACKET);
    output.writeByte(CLOSE_BRACKET);
    return true;
  }

  private writePair(cursor: Cursor, level: number): EnterResult {
    const { frames } = this.state;
    let firstLevel = level;
    while (frames[firstLevel - 1].style === DOTTED) firstLevel--;
    this.startLine();
    this.writeDottedKey(firstLevel, level);
    writeEncodedText(this.output, EQUALS);
    const isWide =
      cursor.length > 1 &&
      cursor.end - cursor.start - cursor.nonCompactByteCount > MAX_INLINE_ARRAY_BYTES;
    return this.writeValue(cursor, frames[level], isWide ? MULTILINE_ARRAY : INLINE);
  }

  private startLine(): void {
    if (this.state.hasLines) this.output.writeByte(LF);
    this.state.hasLines = true;
  }

  private writeDottedKey(firstLevel: number, lastLevel: number): void {
    for (let level = firstLevel; level <= lastLevel; level++) {
      const { name } = this.state.frames[level];
      if (level > firstLevel && name.length > 0) this.output.writeByte(DOT);
      writeEncodedText(this.output, name);
    }
  }

  /** Writes the separator and key that precede a value in an array or inline table. */
  private writeItemPrefix(parent: Frame, { name }: Frame): void {
    const { output } = this;
    if (parent.hasWrittenChild) output.writeByte(COMMA);
    if (parent.style === MULTILINE_ARRAY) output.writeNewline(this.indent);
    else if (parent.hasWrittenChild || name.length > 0) output.writeByte(SPACE);
    parent.hasWrittenChild = true;
    if (name.length === 0) return;
    writeEncodedText(output, name);
    writeEncodedText(output, EQUALS);
  }

  private writeValue(cursor: Cursor, frame: Frame, style: number): EnterResult {
    const { output } = this;
    const { type, from, to } = cursor;
    if (type === NULL) {
      throw createUnwritableFault(
        'TOML has no null',
        'Delete the value, or select a subtree that contains no null.',
      );
    }
    if (type >= ARRAY) {
      frame.style = style;
      frame.hasWrittenChild = false;
      output.writeByte(type === OBJECT ? OPEN_BRACE : OPEN_BRACKET);
      return true;
    }
    if (type !== STRING && to - from > MAX_SAFE_INTEGER_LENGTH) validateNumber(cursor.getJson());
    if (
      type !== STRING ||
      (cursor.isPlainString && !containsAnyByte(DELETE_CHARACTER, cursor.bytes, from, to))
    ) {
      output.writeRange(cursor.view, from, to);
      return false;
    }
    output.writeByte(QUOTE);
    return writeStringChunks(output, cursor, (part) => formatBasicString(part).slice(1, -1), '"');
  }
}

function storeKey(name: EncodedText, cursor: Cursor): void {
  const { bytes, keyFrom, keyTo } = cursor;
  if (!cursor.hasKey) name.length = 0;
  else if (
    keyTo - keyFrom > 2 &&
    containsOnlyBytes(BARE_KEY_BYTES, bytes, keyFrom + 1, keyTo - 1)
  ) {
    setEncodedText(name, bytes, keyFrom + 1, keyTo - 1);
  } else setEncodedText(name, Buffer.from(formatKey(cursor.getKey())));
}

export const createWriter: WriterFactory = (output, { baseDepth, indent }) =>
  new TomlWriter(output, baseDepth, indent);
