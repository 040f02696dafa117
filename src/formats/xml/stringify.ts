import type { Cursor } from '../../engine/cursor/cursor.ts';
import { LF, QUOTE, SLASH, SPACE } from '../../engine/kernels/ascii.ts';
import { Key } from '../../engine/kernels/key.ts';
import { ARRAY, OBJECT } from '../../engine/kernels/tape.ts';
import type { OutputBuffer } from '../../engine/printer/output-buffer.ts';
import type {
  EnterResult,
  ShadowedIndexes,
  Writer,
  WriterFactory,
  WriteSettings,
} from '../format.ts';
import {
  type EncodedText,
  encodeText,
  setEncodedText,
  writeEncodedText,
  writeStringChunks,
} from '../shared/writing/string-output.ts';
import { serializeFragment } from '../shared/writing/writer-traversal.ts';
import { escapeAttribute, escapeText, validateName } from './literals.ts';
import {
  ATTRIBUTE,
  CONTENT,
  collectMemberRoles,
  ELEMENT,
  getMemberRole,
  isEmpty,
  storeKey,
  TEXT,
  tryCopyScalar,
} from './stringify-members.ts';

const LESS_THAN = 0x3c;
const EQUALS = 0x3d;
const GREATER_THAN = 0x3e;
const ITEM_NAME = encodeText('item');
const DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n';
/** Indentation stops growing at this level, so that output size stays linear in input size. */
export const MAX_INDENT_LEVEL = 64;

// The output styles of a container.
/** One element. The items of an array become `<item>` children. */
const SINGLE_ELEMENT = 0;
/** An array whose items each become an element named after the array's key. */
const REPEATED_ELEMENTS = 1;
/** `#content`, or an object in it: only its children are written. */
const CHILDREN_ONLY = 2;

interface Frame {
  style: number;
  name: EncodedText;
  /**
   * The number of elements enclosing its children, or -1 in mixed content, which is not indented.
   */
  indentLevel: number;
}

interface XmlLayout {
  /** The indentation per level. If empty, no line breaks are written either. */
  indentUnit: string;
  /** The prefix of every line except the first. */
  baseIndent?: string;
}

class XmlWriter implements Writer {
  /** `frames` has one entry per nesting level. */
  state = { frames: [] as Frame[], hasLines: false };
  private readonly linePrefixes: EncodedText[];
  private readonly attributeName = encodeText();

  constructor(
    private readonly output: OutputBuffer,
    private readonly baseDepth: number,
    { indentUnit, baseIndent = '' }: XmlLayout,
    /** The name of the top-level element when writing a fragment; undefined for a document. */
    private readonly rootName?: string,
    private readonly namespaces?: WriteSettings['namespaces'],
  ) {
    this.linePrefixes = Array.from({ length: MAX_INDENT_LEVEL + 1 }, (_, indentLevel) =>
      encodeText(indentUnit && `\n${baseIndent}${indentUnit.repeat(indentLevel)}`),
    );
  }

  enter(cursor: Cursor, shadowedIndexes: ShadowedIndexes): EnterResult {
    const { frames } = this.state;
    const level = cursor.depth - this.baseDepth;
    frames[level] ??= { style: SINGLE_ELEMENT, name: encodeText(), indentLevel: 0 };
    const frame = frames[level];
    if (level === 0) return this.enterRoot(cursor, frame, shadowedIndexes);
    const parent = frames[level - 1];
    frame.indentLevel = parent.indentLevel;
    if (!cursor.hasKey) {
      if (parent.style === CHILDREN_ONLY) return this.enterContent(cursor, frame);
      const { bytes, length } = parent.style === REPEATED_ELEMENTS ? parent.name : ITEM_NAME;
      setEncodedText(frame.name, bytes, 0, length);
      return this.enterElement(cursor, frame, shadowedIndexes);
    }
    const role = getMemberRole(cursor);
    if (role === ATTRIBUTE && parent.style === SINGLE_ELEMENT) return false;
    if (role === TEXT || role === CONTENT) return this.enterContent(cursor, frame);
    storeKey(frame.name, cursor, 0);
    return this.enterNamedValue(cursor, frame, shadowedIndexes);
  }

  leave(cursor: Cursor): void {
    const { style, name, indentLevel } = this.state.frames[cursor.depth - this.baseDepth];
    if (style !== SINGLE_ELEMENT) return;
    this.startLine(indentLevel - 1);
    this.writeEndTag(name);
  }

  end(): void {
    this.output.writeByte(LF);
  }

  private enterRoot(cursor: Cursor, frame: Frame, shadowedIndexes: ShadowedIndexes): EnterResult {
    setEncodedText(frame.name, Buffer.from(validateName(this.rootName ?? 'root')));
    if (this.rootName !== undefined) return this.enterNamedValue(cursor, frame, shadowedIndexes);
    this.output.writeText(DECLARATION);
    frame.style = CHILDREN_ONLY;
    return hasSingleRootElement(cursor) || this.enterElement(cursor, frame, shadowedIndexes);
  }

  private enterNamedValue(
    cursor: Cursor,
    frame: Frame,
    shadowedIndexes: ShadowedIndexes,
  ): EnterResult {
    frame.style = REPEATED_ELEMENTS;
    return cursor.type === ARRAY || this.enterElement(cursor, frame, shadowedIndexes);
  }

  private enterContent(cursor: Cursor, frame: Frame): EnterResult {
    frame.style = CHILDREN_ONLY;
    if (cursor.isContainer) return true;
    return (
      !tryCopyScalar(this.output, cursor) && writeStringChunks(this.output, cursor, escapeText)
    );
  }

  private enterElement(
    cursor: Cursor,
    frame: Frame,
    shadowedIndexes: ShadowedIndexes,
  ): EnterResult {
    const { output } = this;
    const isRootElement = !this.state.hasLines;
    this.startLine(frame.indentLevel);
    output.writeByte(LESS_THAN);
    writeEncodedText(output, frame.name);
    if (isRootElement) this.writeNamespaces(cursor);
    if (isEmpty(cursor)) return this.finishStartTag(frame, 0);
    if (cursor.type === ARRAY) return this.finishStartTag(frame, ELEMENT);
    if (cursor.type === OBJECT) {
      const roles = collectMemberRoles(cursor, shadowedIndexes);
      return roles & ATTRIBUTE
        ? this.writeAttributes(cursor, frame, shadowedIndexes, roles)
        : this.finishStartTag(frame, roles);
    }
    output.writeByte(GREATER_THAN);
    if (!tryCopyScalar(output, cursor)) return this.writeTextAndEndTag(cursor, frame);
    return this.writeEndTag(frame.name);
  }

  /** Writes the declarations that are not attributes of the cursor's node. */
  private writeNamespaces(cursor: Cursor): void {
    for (const [name, text] of this.namespaces ?? []) {
      if (cursor.type === OBJECT && cursor.gotoMember(new Key(`@${name}`))) cursor.gotoParent();
      else this.output.writeText(text);
    }
  }

  private *writeTextAndEndTag(cursor: Cursor, { name }: Frame): Generator<Buffer, boolean> {
    yield* writeStringChunks(this.output, cursor, escapeText);
    return this.writeEndTag(name);
  }

  private *writeAttributes(
    cursor: Cursor,
    frame: Frame,
    shadowedIndexes: ShadowedIndexes,
    roles: number,
  ): Generator<Buffer, boolean> {
    const { output } = this;
    cursor.gotoFirstChild();
    do {
      if (getMemberRole(cursor) !== ATTRIBUTE || shadowedIndexes?.has(cursor.index)) continue;
      output.writeByte(SPACE);
      writeEncodedText(output, storeKey(this.attributeName, cursor, 1));
      output.writeByte(EQUALS);
      output.writeByte(QUOTE);
      if (!tryCopyScalar(output, cursor)) yield* writeStringChunks(output, cursor, escapeAttribute);
      output.writeByte(QUOTE);
      if (output.isFull) yield output.flush();
    } while (cursor.gotoNextSibling());
    cursor.gotoParent();
    return this.finishStartTag(frame, roles);
  }

  /** Writes the `>` or `/>` of a start tag. Returns whether the element has content. */
  private finishStartTag(frame: Frame, roles: number): boolean {
    const hasContent = (roles & ~ATTRIBUTE) !== 0;
    if (!hasContent) this.output.writeByte(SLASH);
    this.output.writeByte(GREATER_THAN);
    frame.style = SINGLE_ELEMENT;
    frame.indentLevel =
      frame.indentLevel < 0 || roles & (TEXT | CONTENT) ? -1 : frame.indentLevel + 1;
    return hasContent;
  }

  private writeEndTag(name: EncodedText): false {
    const { output } = this;
    output.writeByte(LESS_THAN);
    output.writeByte(SLASH);
    writeEncodedText(output, name);
    output.writeByte(GREATER_THAN);
    return false;
  }

  private startLine(indentLevel: number): void {
    if (indentLevel >= 0 && this.state.hasLines) {
      writeEncodedText(this.output, this.linePrefixes[Math.min(indentLevel, MAX_INDENT_LEVEL)]);
    }
    this.state.hasLines = true;
  }
}

/** Whether the cursor's node is an object whose only member can be the root element. */
export function hasSingleRootElement(cursor: Cursor): boolean {
  if (!cursor.isContainer || cursor.length !== 1) return false;
  cursor.gotoFirstChild();
  const isRoot = cursor.hasKey && getMemberRole(cursor) === ELEMENT && cursor.type !== ARRAY;
  cursor.gotoParent();
  return isRoot;
}

export const createWriter: WriterFactory = (output, { baseDepth, indent, namespaces }) =>
  new XmlWriter(output, baseDepth, { indentUnit: ' '.repeat(indent) }, undefined, namespaces);

/**
 * Serializes the cursor's node as an element `name`, or an array as one such element per item.
 * Throws if XML cannot represent it.
 */
export function stringifyElement(
  cursor: Cursor,
  name: string,
  layout: XmlLayout = { indentUnit: '  ' },
): string {
  return serializeFragment(cursor, (output) => new XmlWriter(output, cursor.depth, layout, name));
}
