/** Prints values as JSON into an `OutputBuffer`, without recursion. */

import { KINDS, type Kind } from '../../engine/cursor/node-kind.ts';
import {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
  SPACE,
} from '../../engine/kernels/ascii.ts';
import { STRING } from '../../engine/kernels/tape.ts';
import type { OutputBuffer } from '../../engine/printer/output-buffer.ts';
import { isSmallSlot, type Palette, Printer } from '../../engine/printer/printer.ts';
import { compareText } from '../../value/compare-values.ts';
import { NodeReference } from '../../value/node-reference.ts';
import { getValueType, type Value } from '../../value/value.ts';
import { formatScalar, type ObjectValue, quoteString, unwrapValue } from './coercion.ts';

export interface ValuePrintOptions {
  /** Spaces per nesting level. 0 prints one line. */
  indent: number;
  /** Indents with one tab per level instead. */
  usesTabs?: boolean;
  sortsKeys?: boolean;
  /** Escapes all non-ASCII characters. */
  isAscii?: boolean;
  /** Prints a top-level string without quotes or escapes. */
  isRaw?: boolean;
  palette?: Palette;
}

/** Up to this length, encoding in a loop is faster than `Buffer.write`. */
const MAX_LOOP_WRITE_LENGTH = 96;
const DELETE = 0x7f;
const MIN_SURROGATE = 0xd800;

export class ValuePrinter {
  /** Undefined if the options require decoding source nodes. */
  private readonly nodePrinter: Printer | undefined;
  private readonly stack: OpenContainer[] = [];

  /** `writeChunk` receives the content of `output` when it is full, and must not retain it. */
  constructor(
    readonly output: OutputBuffer,
    private readonly options: ValuePrintOptions,
    private readonly writeChunk: (chunk: Buffer) => void,
  ) {
    const copiesSource = !(options.usesTabs || options.sortsKeys || options.isAscii);
    this.nodePrinter = copiesSource ? new Printer(output, options) : undefined;
  }

  /** Prints `root` with no terminator. The caller flushes `output` after the last value. */
  print(root: Value): void {
    const { output, options } = this;
    if (options.isRaw && !options.isAscii && getValueType(root) === STRING) {
      this.writeText(unwrapValue(root) as string);
      if (output.isFull) this.writeChunk(output.flush());
      return;
    }
    const { stack } = this;
    stack.length = 0;
    this.printShallow(root, stack);
    for (;;) {
      if (output.isFull) this.writeChunk(output.flush());
      if (stack.length === 0) return;
      const parent = stack[stack.length - 1];
      const { items, keys } = parent;
      const index = parent.index++;
      if (index === items.length) {
        stack.pop();
        if (index > 0) this.writeLineBreak(stack.length);
        output.writeByte(keys ? CLOSE_BRACE : CLOSE_BRACKET);
        continue;
      }
      if (index > 0) output.writeByte(COMMA);
      this.writeLineBreak(stack.length);
      if (keys) {
        this.writeString(keys[index], 'key');
        output.writeByte(COLON);
        if (options.indent > 0 || options.usesTabs) output.writeByte(SPACE);
      }
      this.printShallow(items[index], stack);
    }
  }

  /** Prints a scalar or a source node, or opens a container and pushes it on `stack`. */
  private printShallow(value: Value, stack: OpenContainer[]): void {
    if (typeof value === 'string') {
      this.writeString(value, 'string');
      return;
    }
    const { nodePrinter } = this;
    if (nodePrinter && value instanceof NodeReference) {
      if (value.isOnTape && isSmallSlot(value)) nodePrinter.printSmall(value, stack.length);
      else {
        value.withCursor((cursor) => {
          for (const chunk of nodePrinter.print(cursor, stack.length)) this.writeChunk(chunk);
        });
      }
      return;
    }
    const shallow = unwrapValue(value);
    if (Array.isArray(shallow)) {
      this.output.writeByte(OPEN_BRACKET);
      stack.push({ items: shallow, keys: undefined, index: 0 });
    } else if (shallow instanceof Map) {
      this.output.writeByte(OPEN_BRACE);
      const members = this.options.sortsKeys
        ? new Map([...shallow].sort(([left], [right]) => compareText(left, right)))
        : shallow;
      stack.push(openObject(members));
    } else this.writeToken(formatScalar(shallow), KINDS[getValueType(shallow)]);
  }

  private writeString(text: string, role: 'string' | 'key'): void {
    const { output } = this;
    const { length } = output;
    if (!this.options.palette) {
      output.writeByte(QUOTE);
      const isWritten = this.tryWriteUnescaped(text);
      output.writeByte(QUOTE);
      if (isWritten) return;
      output.length = length;
    }
    this.writeToken(quoteString(text), role);
  }

  /** Writes nothing and returns false unless `text` is short, and JSON escapes none of it. */
  private tryWriteUnescaped(text: string): boolean {
    const { output } = this;
    if (text.length > MAX_LOOP_WRITE_LENGTH) return false;
    output.reserve(text.length * 3);
    const { bytes } = output;
    let { length } = output;
    for (let index = 0; index < text.length; index++) {
      const unit = text.charCodeAt(index);
      if (unit < DELETE) {
        if (unit < SPACE || unit === QUOTE || unit === BACKSLASH) return false;
        bytes[length++] = unit;
        continue;
      }
      if (unit === DELETE || unit >= MIN_SURROGATE || this.options.isAscii) return false;
      if (unit >= 0x800) bytes[length++] = 0xe0 | (unit >> 12);
      bytes[length++] = (unit >= 0x800 ? 0x80 : 0xc0) | ((unit >> 6) & 0x3f);
      bytes[length++] = 0x80 | (unit & 0x3f);
    }
    output.length = length;
    return true;
  }

  private writeToken(json: string, role: Kind | 'key'): void {
    const { palette, isAscii } = this.options;
    const text = isAscii
      ? json.replace(
          /[\x80-\uffff]/g,
          (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
        )
      : json;
    this.writeText(palette?.[role] ? palette[role] + text + palette.reset : text);
  }

  private writeText(text: string): void {
    const { output } = this;
    if (!this.tryWriteUnescaped(text)) output.writeText(text);
  }

  private writeLineBreak(level: number): void {
    const { indent, usesTabs } = this.options;
    if (usesTabs) this.writeText(`\n${'\t'.repeat(level)}`);
    else if (indent > 0) this.output.writeNewline(level * indent);
  }
}

function openObject(members: ObjectValue): OpenContainer {
  const keys: string[] = [];
  const items: Value[] = [];
  for (const key of members.keys()) keys.push(key);
  for (const item of members.values()) items.push(item);
  return { items, keys, index: 0 };
}

/** A container whose children before `index` have been printed. `keys` is absent for an array. */
interface OpenContainer {
  items: Value[];
  keys: string[] | undefined;
  index: number;
}
