/** Reads an XML property list as its values. A date, data or real has its element name as its tag. */

import { Fault, type ParseErrorCode } from '../../errors.ts';
import { createDepthLimitError, MAX_DEPTH } from '../shared/transcript/resource-limits.ts';
import {
  type MappedTranscript,
  type Node,
  TranscriptBuilder,
} from '../shared/transcript/transcript-builder.ts';
import { type ElementHandler, parseElements } from '../xml/parse.ts';
import {
  EXPECTED_CONTENT,
  isBase64Text,
  isDateText,
  parseInteger,
  parseReal,
} from './scalar-elements.ts';

const TEXT_ELEMENT_NAMES = ['key', 'string', 'integer', 'real', 'date', 'data', 'true', 'false'];
const TAGGED_ELEMENT_NAMES = ['real', 'date', 'data'];

interface OpenElement {
  name: string;
  start: number;
  /** Set for a `<dict>` or an `<array>`. */
  container?: Node;
  /** In a `<dict>`, the key whose value has not been read yet. */
  pendingKey?: { text: string; start: number; end: number } | undefined;
}

/** Creates the error for well-formed XML that is not a property list. */
function createStructureFault(
  message: string,
  offset: number,
  code: ParseErrorCode = 'unexpected',
): Fault {
  return new Fault({
    code,
    message,
    offset,
    hint: (formatOption) =>
      `To read the file as XML elements, pass ${formatOption('kind', 'xml')}.`,
  });
}

class ValueTreeBuilder implements ElementHandler {
  root: Node | undefined;
  private readonly openElements: OpenElement[] = [];
  private text = '';
  private closedStart = 0;
  private lastTagEnd = 0;

  constructor(private readonly builder: TranscriptBuilder) {}

  openElement({ name }: { name: string }, tagEnd: number): void {
    const { builder, openElements } = this;
    const element: OpenElement = { name, start: builder.source.lastIndexOf('<', tagEnd - 1) };
    if (openElements.length > MAX_DEPTH) throw createDepthLimitError(element.start);
    this.assertAllowedHere(element);
    if (name === 'dict') element.container = builder.object(element.start);
    if (name === 'array') element.container = builder.array(element.start);
    openElements.push(element);
    this.text = '';
    this.lastTagEnd = tagEnd;
  }

  addText(text: string): void {
    const element = this.openElements.at(-1);
    if (!element) return;
    if (TEXT_ELEMENT_NAMES.includes(element.name)) this.text += text;
    else if (/\S/.test(text)) {
      const offset = this.lastTagEnd + this.builder.source.slice(this.lastTagEnd).search(/\S/);
      throw createStructureFault(`Expected an element in <${element.name}>, not text`, offset);
    }
  }

  closeElement(_: unknown, end: number): void {
    const { builder, openElements } = this;
    const element = openElements.pop() as OpenElement;
    const { name, start, container, pendingKey } = element;
    this.closedStart = start;
    this.lastTagEnd = end;
    // The XML parser reports a mismatched end tag only after this call.
    const endTag = builder.source.slice(builder.source.lastIndexOf('<', end - 1), end);
    if (endTag.startsWith('</') && endTag.slice(2, -1).trim() !== name) return;
    if (pendingKey) throw createStructureFault('This <key> has no value', pendingKey.start);
    if (name === 'key')
      openElements[openElements.length - 1].pendingKey = { text: this.text, start, end };
    else if (container !== undefined) this.addValue(builder.setValueEnd(container, end));
    else if (name !== 'plist') this.addValue(this.createScalar(element, end));
  }

  getErrorOffsets(): ReturnType<ElementHandler['getErrorOffsets']> {
    const { closedStart, lastTagEnd } = this;
    return { closedStart, lastTagEnd, openStart: this.openElements.at(-1)?.start ?? 0 };
  }

  private assertAllowedHere({ name, start }: OpenElement): void {
    const parent = this.openElements.at(-1);
    const isValue =
      name === 'dict' || name === 'array' || (name !== 'key' && TEXT_ELEMENT_NAMES.includes(name));
    let expected: string | undefined;
    if (!parent) expected = isValue || name === 'plist' ? undefined : '<plist>';
    else if (parent.name === 'dict' && !parent.pendingKey)
      expected = name === 'key' ? undefined : '<key>';
    else if (TEXT_ELEMENT_NAMES.includes(parent.name) || this.root !== undefined)
      expected = `</${parent.name}>`;
    else if (!isValue) expected = 'a property list value';
    if (expected)
      throw createStructureFault(`Expected ${expected}, not <${name.slice(0, 80)}>`, start);
  }

  private createScalar({ name, start }: OpenElement, end: number): Node {
    const node = this.parseContent(name, start, end);
    if (node === undefined) {
      const message = `The content of <${name}> must be ${EXPECTED_CONTENT[name] ?? 'empty'}`;
      throw createStructureFault(message, start, 'invalid_value');
    }
    if (TAGGED_ELEMENT_NAMES.includes(name)) this.builder.setTag(node, name);
    return node;
  }

  /** Returns undefined if the text is invalid for the element `name`. */
  private parseContent(name: string, start: number, end: number): Node | undefined {
    const { builder } = this;
    if (name === 'string') return builder.string(this.text, start, end);
    const text = name === 'data' ? this.text.replace(/\s+/g, '') : this.text.trim();
    if (name === 'true' || name === 'false')
      return text === '' ? builder.literal(name === 'true', start, end) : undefined;
    if (name === 'date' || name === 'data') {
      const isValid = name === 'date' ? isDateText(text) : isBase64Text(text);
      return isValid ? builder.string(text, start, end) : undefined;
    }
    const json = name === 'integer' ? parseInteger(text) : parseReal(text);
    // NaN and the infinities are JSON strings, which the builder derives from the literal.
    return json === undefined
      ? undefined
      : builder.number(json[0] === '"' ? text : json, start, end);
  }

  private addValue(value: Node): void {
    const parent = this.openElements.at(-1);
    if (parent?.container === undefined) this.root = value;
    else if (!parent.pendingKey) this.builder.push(parent.container, value);
    else {
      const { text, start, end } = parent.pendingKey;
      this.builder.set(parent.container, text, value, start, end);
      parent.pendingKey = undefined;
    }
  }
}

export function read(source: string): MappedTranscript {
  if (/^\s*(?:[{(]|\/[/*])/.test(source)) {
    throw new Fault({
      code: 'unsupported',
      message: 'The file is an OpenStep or JSON property list, not an XML one',
      hint: 'Convert it with plutil -convert xml1.',
      offset: 0,
    });
  }
  const builder = new TranscriptBuilder(source);
  const treeBuilder = new ValueTreeBuilder(builder);
  parseElements(source, treeBuilder);
  if (treeBuilder.root === undefined)
    throw createStructureFault('<plist> contains no value', source.lastIndexOf('<plist'), 'empty');
  return builder.finish(treeBuilder.root);
}
