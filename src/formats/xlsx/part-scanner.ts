/**
 * Scans the XML of a workbook's parts. They are machine-written, have no DTD and are protected by a
 * checksum, so this omits the validation, and the objects for each tag, of a general parser.
 */
import { StringDecoder } from 'node:string_decoder';
import { SLASH, SPACE } from '../../engine/kernels/ascii.ts';
import { createCorruptWorkbookFault } from './zip-archive.ts';

const EXCLAMATION_MARK = 0x21;
const DOUBLE_QUOTE = 0x22;
const SINGLE_QUOTE = 0x27;
const NAME_COLON = 0x3a;
const GREATER_THAN = 0x3e;
const QUESTION_MARK = 0x3f;
/** A cell holds at most 32,767 characters. */
const MAX_TOKEN_LENGTH = 16 * 1024 * 1024;

const ENTITY = /&(?:#x([\da-fA-F]+)|#(\d+)|(lt|gt|amp|quot|apos));|\r\n?/g;
const NAMED_ENTITIES: Readonly<Record<string, string>> = {
  lt: '<',
  gt: '>',
  amp: '&',
  quot: '"',
  apos: "'",
};

/** Receives local names. `tag` is valid only during the call. */
export interface PartHandler {
  openElement(name: string, tag: PartScanner): void;
  /** `text` is the character data after the previous tag. */
  closeElement?(name: string, text: string): void;
}

function decodeEntities(text: string): string {
  if (!text.includes('&') && !text.includes('\r')) return text;
  return text.replace(ENTITY, (sequence, hexadecimal, decimal, name) => {
    if (sequence[0] === '\r') return '\n';
    if (name) return NAMED_ENTITIES[name];
    const codePoint = hexadecimal ? Number.parseInt(hexadecimal, 16) : Number(decimal);
    return codePoint <= 0x10ffff ? String.fromCodePoint(codePoint) : sequence;
  });
}

export class PartScanner {
  private decoder: StringDecoder | undefined;
  private xml = '';
  /** The character data before a comment or the end of a CDATA section. */
  private precedingText = '';
  private depth = 0;
  private hasRoot = false;
  /** For each attribute of the current tag: the indexes of its two quotes. */
  private readonly quoteIndexes: number[] = [];
  private quoteCount = 0;

  constructor(
    private readonly partName: string,
    private readonly handler: PartHandler,
  ) {}

  write(chunk: Buffer): void {
    this.decoder ??= new StringDecoder(chunk[0] === 0xff ? 'utf16le' : 'utf8');
    // Unlike `+`, `join` creates a flat string, which is faster to index.
    const xml = [this.xml, this.decoder.write(chunk)].join('');
    this.xml = xml;
    let index = 0;
    for (let start = xml.indexOf('<'); start >= 0; start = xml.indexOf('<', index)) {
      const end = this.scanMarkup(index, start);
      if (end < 0) break;
      index = end;
    }
    this.xml = xml.slice(index);
    if (this.xml.length + this.precedingText.length > MAX_TOKEN_LENGTH)
      throw createCorruptWorkbookFault(`${this.partName} has a tag or text of more than 16 MB`);
  }

  end(): void {
    if (this.depth !== 0 || !this.hasRoot || this.xml.includes('<'))
      throw createCorruptWorkbookFault(`${this.partName} is not well-formed XML`);
  }

  /** Returns the current tag's attribute whose local name is `name`. */
  getAttribute(name: string): string | undefined {
    const { xml, quoteIndexes } = this;
    for (let index = 0; index < this.quoteCount; index += 2) {
      let equalsIndex = quoteIndexes[index] - 1;
      while (xml.charCodeAt(equalsIndex) <= SPACE) equalsIndex--;
      let nameEnd = equalsIndex;
      while (xml.charCodeAt(nameEnd - 1) <= SPACE) nameEnd--;
      const before = xml.charCodeAt(nameEnd - name.length - 1);
      if ((before <= SPACE || before === NAME_COLON) && xml.startsWith(name, nameEnd - name.length))
        return decodeEntities(xml.slice(quoteIndexes[index] + 1, quoteIndexes[index + 1]));
    }
    return undefined;
  }

  /** Returns the index after the markup at `start`, or -1 if the markup is incomplete. */
  private scanMarkup(textStart: number, start: number): number {
    const { xml, handler, quoteIndexes } = this;
    const { length } = xml;
    if (start + 1 === length) return -1;
    const first = xml.charCodeAt(start + 1);
    if (first === EXCLAMATION_MARK || first === QUESTION_MARK)
      return this.scanSection(textStart, start);
    let nameStart = first === SLASH ? start + 2 : start + 1;
    let index = nameStart;
    for (; index < length; index++) {
      const code = xml.charCodeAt(index);
      if (code === GREATER_THAN || code <= SPACE || code === SLASH) break;
      if (code === NAME_COLON) nameStart = index + 1;
    }
    const name = xml.slice(nameStart, index);
    let quoteCount = 0;
    for (; index < length; index++) {
      const code = xml.charCodeAt(index);
      if (code === GREATER_THAN) break;
      if (code !== DOUBLE_QUOTE && code !== SINGLE_QUOTE) continue;
      quoteIndexes[quoteCount++] = index++;
      while (index < length && xml.charCodeAt(index) !== code) index++;
      quoteIndexes[quoteCount++] = index;
    }
    if (index >= length) return -1;
    if (first === SLASH) {
      this.depth--;
      const text = textStart === start ? '' : decodeEntities(xml.slice(textStart, start));
      handler.closeElement?.(name, this.precedingText + text);
    } else {
      this.hasRoot = true;
      this.quoteCount = quoteCount;
      handler.openElement(name, this);
      if (xml.charCodeAt(index - 1) === SLASH) handler.closeElement?.(name, '');
      else this.depth++;
    }
    this.precedingText = '';
    return index + 1;
  }

  /** Scans a comment, a processing instruction or a CDATA section. */
  private scanSection(textStart: number, start: number): number {
    const { xml } = this;
    const isCharacterData = xml.startsWith('<![CDATA[', start);
    if (xml.startsWith('<!DOCTYPE', start))
      throw createCorruptWorkbookFault(`${this.partName} has a DTD, which the format forbids`);
    const terminator = isCharacterData ? ']]>' : xml[start + 1] === '?' ? '?>' : '-->';
    const end = xml.indexOf(terminator, start + 2);
    if (end < 0) return -1;
    this.precedingText += decodeEntities(xml.slice(textStart, start));
    if (isCharacterData) this.precedingText += xml.slice(start + '<![CDATA['.length, end);
    return end + terminator.length;
  }
}
