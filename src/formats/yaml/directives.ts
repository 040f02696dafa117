import type { YamlVersion } from './core-schema.ts';
import { BYTE_ORDER_MARK, findCharacter, PERCENT } from './yaml-characters.ts';
import { DOCUMENT_BOUNDARY, type YamlScanner } from './yaml-scanner.ts';

const TAG_HANDLE = /^!(?:[\w-]*!)?/;
const INVALID_SUFFIX = /[^\w#;/?:@&=+$.~*'()%-]|%(?![\da-f]{2})/i;
const INVALID_URI = /[^\w#;/?:@&=+$,.!~*'()[\]%-]|%(?![\da-f]{2})/i;
const VERBATIM_TAG = /^!<[^>]+>$/;

/** The `%YAML` and `%TAG` directives that apply to the current document. */
export class Directives {
  version: YamlVersion | undefined = undefined;
  /** The handles that the current document declares. */
  private prefixes = new Map<string, string>();
  /** The handles of all documents so far. Unity declares `!u!` once for a whole file. */
  private readonly streamPrefixes = new Map<string, string>();

  constructor(private readonly scanner: YamlScanner) {}

  /** Reads the directives before a document. Returns whether there are any. */
  readDirectives(): boolean {
    const { scanner } = this;
    this.skipByteOrderMark();
    const hasDirectives = this.isAtDirective();
    // In YAML 1.1, a document without directives has those of the previous one.
    if (!hasDirectives && this.version === '1.1') return false;
    this.version = undefined;
    if (this.prefixes.size > 0) this.prefixes = new Map();
    while (this.isAtDirective()) {
      const lineEnd = findCharacter(scanner.codes, scanner.offset, 0);
      const line = scanner.source.slice(scanner.offset, lineEnd);
      const [name, ...parameters] = line
        .split(/[ \t]#/, 1)[0]
        .trimEnd()
        .split(/[ \t]+/);
      if (name === '%YAML') this.setVersion(parameters);
      else if (name === '%TAG') this.declareHandle(parameters);
      else if (name === '%') throw scanner.createError('A directive must have a name after %');
      scanner.advance(lineEnd);
    }
    return hasDirectives;
  }

  private skipByteOrderMark(): void {
    const { scanner } = this;
    while (scanner.codes[scanner.offset] === BYTE_ORDER_MARK && scanner.indent <= 0)
      scanner.startLine(scanner.offset + 1);
  }

  private isAtDirective(): boolean {
    const { indent, codes, offset } = this.scanner;
    return indent === DOCUMENT_BOUNDARY && codes[offset] === PERCENT;
  }

  private setVersion(parameters: string[]): void {
    const { scanner } = this;
    if (this.version) throw scanner.createError('A document can have only one %YAML directive');
    const match = /^1\.(\d+)(?:$|(#))/.exec(parameters.join(' '));
    if (!match) throw scanner.createError('The %YAML directive requires one version: 1.1 or 1.2');
    if (match[2]) scanner.reportViolation('A comment must be preceded by a space', scanner.offset);
    this.version = Number(match[1]) < 2 ? '1.1' : '1.2';
  }

  private declareHandle(parameters: string[]): void {
    const { scanner } = this;
    const [handle = '', prefix] = parameters;
    if (parameters.length !== 2 || TAG_HANDLE.exec(handle)?.[0] !== handle)
      throw scanner.createError('The %TAG directive requires a handle, such as !e!, and a prefix');
    if (this.prefixes.has(handle))
      throw scanner.createError(`The tag handle ${handle} is declared twice`);
    this.assertUri(prefix);
    this.prefixes.set(handle, prefix);
    this.streamPrefixes.set(handle, prefix);
  }

  private assertUri(uri: string): void {
    if (INVALID_URI.test(uri))
      throw this.scanner.createError(`${JSON.stringify(uri.slice(0, 80))} is not a valid tag URI`);
  }

  /**
   * Validates the tag `literal`, which is the scanner's token. Returns a literal of the same tag
   * that needs no directive.
   */
  resolveTag(literal: string): string {
    const { scanner } = this;
    if (literal === '!') return literal;
    if (VERBATIM_TAG.test(literal)) {
      this.assertUri(literal.slice(2, -1));
      return literal;
    }
    const handle = TAG_HANDLE.exec(literal)?.[0] ?? '!';
    const suffix = literal.slice(handle.length);
    if (suffix === '' || INVALID_SUFFIX.test(suffix)) {
      const message = `Invalid tag ${JSON.stringify(literal.slice(0, 80))}`;
      const hint = 'If the value is a string that starts with !, quote it.';
      const isReadable = suffix !== '' && !INVALID_SUFFIX.test(suffix.replace(/[!,[\]]/g, ''));
      if (!isReadable) throw scanner.createError(message, scanner.offset, hint);
      scanner.reportViolation(message, scanner.offset, hint);
    }
    let prefix = this.prefixes.get(handle);
    if (prefix === undefined) {
      if (handle.length <= 2) return literal;
      prefix = this.streamPrefixes.get(handle);
      const message = `The tag handle ${handle.slice(0, 80)} is not declared in this document`;
      const hint = 'Add a %TAG directive before the document.';
      if (prefix === undefined) throw scanner.createError(message, scanner.offset, hint);
      scanner.reportViolation(message, scanner.offset, hint);
    }
    return `!<${prefix}${suffix}>`;
  }
}
