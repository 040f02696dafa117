/** Formats new XML in the style of the existing file. */

import { createValueCursor } from '../../value/value-json.ts';
import { createUnwritableFault } from '../format.ts';
import {
  decodeEditValue,
  type EditObject,
  type EditValue,
  isDecoded,
  isEditCollection,
  SourceValue,
} from '../shared/editing/source-value.ts';
import type { TextLayout } from '../shared/editing/text-layout.ts';
import type { XmlSourceReader } from './edit-xml-source.ts';
import { escapeAttribute, escapeText, validateName } from './literals.ts';
import { stringifyElement } from './stringify.ts';

const NON_UTF_DECLARATION = /^<\?xml[^>]*encoding\s*=\s*["'](?!utf-)/i;

export function convertToText(editValue: EditValue): string {
  const value = decodeEditValue(editValue);
  if (isEditCollection(value))
    throw createUnwritableFault(
      'An XML attribute or "#text" value must be a scalar, not an object or array',
    );
  return String(value);
}

export class XmlStyle {
  /** An all-ASCII file that declares a non-UTF encoding is read as UTF-8, and must remain ASCII. */
  private readonly isAsciiOnly: boolean;

  constructor(
    source: string,
    private readonly layout: TextLayout,
    private readonly sourceReader: XmlSourceReader,
  ) {
    this.isAsciiOnly = NON_UTF_DECLARATION.test(source) && !/\P{ASCII}/u.test(source);
  }

  getNewline(offset: number): string {
    return this.layout.isAtLineStart(offset) && this.layout.indentUnit
      ? this.layout.getIndentedNewline(offset)
      : '';
  }

  formatElement(name: string, value: EditValue, newline: string): string {
    if (value instanceof SourceValue)
      return (
        this.sourceReader.findElementText(value, name, newline) ??
        this.formatElement(name, value.expand(), newline)
      );
    if (Array.isArray(value) && !isDecoded(value))
      return value.map((item) => this.formatElement(name, item, newline)).join(newline);
    if (value instanceof Map && !isDecoded(value)) return this.formatMembers(name, value, newline);
    const baseIndent = newline.slice(this.layout.lineBreak.length);
    return this.encodeText(
      stringifyElement(createValueCursor(value), name, {
        indentUnit: newline && (this.layout.indentUnit ?? '  '),
        baseIndent,
      }),
    );
  }

  /** Formats an element whose `members` contain a `SourceValue`. */
  private formatMembers(name: string, members: EditObject, newline: string): string {
    const childNewline = newline && newline + (this.layout.indentUnit ?? '  ');
    const isMixed = members.has('#text') || members.has('#content');
    let attributes = '';
    let content = '';
    for (const [key, member] of members) {
      if (key.startsWith('@'))
        attributes += ` ${validateName(key.slice(1))}=${this.formatAttributeValue(member, '"')}`;
      else if (key.startsWith('#')) content += this.formatContent(member);
      else
        content += isMixed
          ? this.formatElement(key, member, '')
          : childNewline + this.formatElement(key, member, childNewline);
    }
    const tag = validateName(name) + attributes;
    return content ? `<${tag}>${content}${isMixed ? '' : newline}</${name}>` : `<${tag}/>`;
  }

  /** Formats mixed content. If `offset` is given, elements are indented as the element there is. */
  formatContent(value: EditValue, offset?: number): string {
    if (value instanceof SourceValue) return this.formatContent(value.expand(), offset);
    if (Array.isArray(value)) return value.map((part) => this.formatContent(part)).join('');
    if (!(value instanceof Map)) return this.formatText(String(value));
    const newline = offset === undefined ? '' : this.getNewline(offset);
    return [...value].map(([name, member]) => this.formatElement(name, member, newline)).join('');
  }

  /** `styleSample` is the source text being replaced. A CDATA section is preserved if possible. */
  formatText(text: string, styleSample = ''): string {
    const escapedText = this.encodeText(escapeText(text));
    // A reference outside the section may have to remain one.
    const wasCdata =
      styleSample.startsWith('<![CDATA[') &&
      !styleSample.slice(styleSample.indexOf(']]>')).includes('&');
    const canUseCdata =
      wasCdata && !/\]\]>|\r/.test(text) && !(this.isAsciiOnly && /\P{ASCII}/u.test(text));
    return canUseCdata ? `<![CDATA[${this.encodeText(text)}]]>` : escapedText;
  }

  formatAttributeValue(value: EditValue, quote: string): string {
    const literal = value instanceof SourceValue && this.sourceReader.findAttributeLiteral(value);
    if (literal) return literal;
    return quote + this.encodeText(escapeAttribute(convertToText(value), quote)) + quote;
  }

  private encodeText(xml: string): string {
    const text = xml.replaceAll('\n', this.layout.lineBreak);
    return this.isAsciiOnly
      ? text.replace(/\P{ASCII}/gu, (character) => `&#${character.codePointAt(0)};`)
      : text;
  }
}
