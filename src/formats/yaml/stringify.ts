import type { Cursor } from '../../engine/cursor/cursor.ts';
import { COLON, LF, MINUS, QUOTE, SPACE } from '../../engine/kernels/ascii.ts';
import { ARRAY, NUMBER, STRING } from '../../engine/kernels/tape.ts';
import type { OutputBuffer } from '../../engine/printer/output-buffer.ts';
import type { EnterResult, Writer, WriterFactory } from '../format.ts';
import {
  containsAnyByte,
  createByteSet,
  shouldWriteInChunks,
  writeStringChunks,
} from '../shared/writing/string-output.ts';
import {
  formatDoubleQuoted,
  formatStringLiteral,
  isBlockScalarSafe,
  isFloatTagRequired,
  isPlainLine,
} from './literals.ts';

/** The lead bytes of characters that may be unprintable or non-ASCII whitespace. */
const SLOW_PATH_BYTES = createByteSet('\x7f\xc2\xe1\xe2\xe3\xef');
/** A key of more than 1,024 characters requires the explicit key indicator `?`. */
const MAX_IMPLICIT_KEY_LENGTH = 1000;
/** Beyond this column, a block scalar's indentation could be many times larger than its content. */
const MAX_BLOCK_SCALAR_COLUMN = 128;

/** Writes block style. Each node starts a line, except the first child of a `-` or of the root. */
class YamlWriter implements Writer {
  state = { isOnSameLine: true };

  constructor(
    private readonly output: OutputBuffer,
    private readonly baseDepth: number,
    private readonly indent: number,
  ) {}

  enter(cursor: Cursor): EnterResult {
    const { output, indent, state } = this;
    const level = cursor.depth - this.baseDepth;
    const hasChildren = cursor.length > 0;
    if (level === 0) return hasChildren || this.writeLeaf(cursor, indent);
    const column = (level - 1) * indent;
    if (!state.isOnSameLine) output.writeNewline(column);
    state.isOnSameLine = hasChildren && !cursor.hasKey;
    if (cursor.hasKey) this.writeKey(cursor, column);
    else output.writeByte(MINUS);
    if (state.isOnSameLine)
      for (let spaceCount = 1; spaceCount < indent; spaceCount++) output.writeByte(SPACE);
    if (hasChildren) return true;
    output.writeByte(SPACE);
    return this.writeLeaf(cursor, column + indent);
  }

  end(): void {
    this.output.writeByte(LF);
  }

  private writeKey(cursor: Cursor, column: number): void {
    const { output } = this;
    const { keyFrom, keyTo } = cursor;
    const canExceedKeyLimit = keyTo - keyFrom > MAX_IMPLICIT_KEY_LENGTH;
    if (canExceedKeyLimit || cursor.isKeyEscaped || !this.tryCopyString(cursor, keyFrom, keyTo)) {
      const literal = formatStringLiteral(cursor.getKey());
      const isExplicitKey = literal.length > MAX_IMPLICIT_KEY_LENGTH;
      output.writeText(isExplicitKey ? `? ${literal}` : literal);
      if (isExplicitKey) output.writeNewline(column);
    }
    output.writeByte(COLON);
  }

  private writeLeaf(cursor: Cursor, column: number): EnterResult {
    const { output } = this;
    const { type, from, to } = cursor;
    if (type === STRING) return this.writeString(cursor, column);
    if (type === NUMBER && isFloatTagRequired(cursor.bytes, from, to)) output.writeText('!!float ');
    if (type < ARRAY) output.writeRange(cursor.view, from, to);
    else output.writeText(type === ARRAY ? '[]' : '{}');
    return false;
  }

  private writeString(cursor: Cursor, column: number): EnterResult {
    const { output } = this;
    if (cursor.isPlainString && this.tryCopyString(cursor, cursor.from, cursor.to)) return false;
    if (shouldWriteInChunks(cursor)) {
      output.writeByte(QUOTE);
      return writeStringChunks(
        output,
        cursor,
        (part) => formatDoubleQuoted(part).slice(1, -1),
        '"',
      );
    }
    const text = cursor.getString();
    if (column <= MAX_BLOCK_SCALAR_COLUMN && isBlockScalarSafe(text)) {
      const lines = `\n${text}`.replace(/\n(?=.)/g, `\n${' '.repeat(column)}`);
      output.writeText(text.endsWith('\n') ? `|${lines.slice(0, -1)}` : `|-${lines}`);
    } else output.writeText(formatStringLiteral(text));
    return false;
  }

  /**
   * Copies an escape-free JSON string, without its quotes if it is a valid plain scalar. Returns
   * false and writes nothing if it contains any of `SLOW_PATH_BYTES`.
   */
  private tryCopyString({ bytes, view }: Cursor, from: number, to: number): boolean {
    if (containsAnyByte(SLOW_PATH_BYTES, bytes, from, to)) return false;
    const quoteLength = isPlainLine(bytes, from + 1, to - 1) ? 1 : 0;
    this.output.writeRange(view, from + quoteLength, to - quoteLength);
    return true;
  }
}

export const createWriter: WriterFactory = (output, { baseDepth, indent }) =>
  new YamlWriter(output, baseDepth, Math.max(2, indent));
