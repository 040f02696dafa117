import { constants } from 'node:buffer';
import type { SaxesParser } from 'saxes';
import { Fault, type ParseErrorCode } from '../../errors.ts';
import {
  createDepthLimitError,
  createExpansionLimitError,
  getExpansionLimit,
  MAX_DEPTH,
} from '../shared/transcript/resource-limits.ts';

/**
 * Matches a general entity declaration, or a comment, instruction or string that could contain one.
 */
const DECLARATION =
  /<!ENTITY\s+([^\s%"'<>]+)\s+(?:"([^"]*)"|'([^']*)')?|<!--[\s\S]*?(?:-->|$)|<\?[\s\S]*?(?:\?>|$)|"[^"]*"?|'[^']*'?/g;
const CHARACTER_REFERENCE = /&(#x[\da-fA-F]+|#\d+);/g;
const ENTITY_REFERENCE = /&([^\s&;]+);/;

/** Whether `doctype` references an external DTD or a parameter entity, neither of which is read. */
export function hasExternalDeclarations(doctype: string): boolean {
  return (
    /^\s*[^\s[]+\s+(?:SYSTEM|PUBLIC)\s/.test(doctype) ||
    /%[^\s%;]+;/.test(doctype.replace(DECLARATION, ''))
  );
}

/**
 * Registers the entities declared in `doctype` with `parser`. External entities are never fetched.
 * If `allowsUndeclared`, a reference to an undeclared entity expands to its own text.
 */
export function declareEntities(
  parser: Pick<SaxesParser, 'ENTITIES' | 'position'>,
  doctype: string,
  source: string,
  allowsUndeclared: boolean,
): void {
  const parserEntities = parser.ENTITIES;
  const expander = new EntityExpander(source, () => parser.position, allowsUndeclared);
  for (const [, name, doubleQuoted, singleQuoted] of doctype.matchAll(DECLARATION)) {
    // The first declaration of a name takes precedence.
    if (!name || name in parserEntities) continue;
    expander.declarations.set(name, doubleQuoted ?? singleQuoted);
    Object.defineProperty(parserEntities, name, { get: () => expander.resolveReference(name) });
  }
}

class EntityExpander {
  /** The declared text of each entity, or undefined for an external entity. */
  readonly declarations = new Map<string, string | undefined>();
  private readonly expansions = new Map(
    Object.entries({ lt: '<', gt: '>', amp: '&', quot: '"', apos: "'" }),
  );
  private readonly activeNames = new Set<string>();
  private expandedLength = 0;

  constructor(
    private readonly source: string,
    private readonly getPosition: () => number,
    private readonly allowsUndeclared: boolean,
  ) {}

  /**
   * Returns the expansion of one reference to `name`, and counts it against the expansion limit.
   */
  resolveReference(name: string): string {
    const text = this.expandEntity(name);
    this.expandedLength += text.length;
    this.assertWithinLimit(this.expandedLength);
    return text;
  }

  /**
   * V8 concatenates without copying, so exponential expansion is detected before it uses memory.
   */
  private expandEntity(name: string): string {
    const cached = name.startsWith('#') ? this.decodeCharacter(name) : this.expansions.get(name);
    if (cached !== undefined) return cached;
    if (this.allowsUndeclared && !this.declarations.has(name)) return `&${name};`;
    const parts = this.getReplacementText(name).split(ENTITY_REFERENCE);
    this.activeNames.add(name);
    let text = '';
    for (const [index, part] of parts.entries()) {
      const expandedPart = index % 2 === 1 ? this.expandEntity(part) : part;
      this.assertWithinLimit(text.length + expandedPart.length);
      text += expandedPart;
    }
    this.activeNames.delete(name);
    this.expansions.set(name, text);
    return text;
  }

  private getReplacementText(name: string): string {
    if (this.activeNames.size >= MAX_DEPTH) throw createDepthLimitError(this.findReferenceOffset());
    if (this.activeNames.has(name))
      throw this.createEntityError('circular_entity', name, 'refers to itself');
    if (!this.declarations.has(name))
      throw this.createEntityError('unknown_entity', name, 'is not declared');
    const text = this.declarations
      .get(name)
      ?.replace(CHARACTER_REFERENCE, (_, code) => this.decodeCharacter(code));
    if (text === undefined)
      throw this.createEntityError('external_entity', name, 'is external, and is never read');
    if (text.includes('<'))
      throw this.createEntityError('unsupported', name, 'contains markup, which is not supported');
    return text;
  }

  private decodeCharacter(reference: string): string {
    const codePoint = Number(reference.replace('#', '0'));
    if (Number.isInteger(codePoint) && codePoint > 0 && codePoint <= 0x10ffff)
      return String.fromCodePoint(codePoint);
    throw this.createEntityError('unexpected', reference, 'is not a character');
  }

  private assertWithinLimit(size: number): void {
    const limit = Math.min(
      getExpansionLimit(this.source),
      constants.MAX_STRING_LENGTH - this.source.length,
    );
    if (size > limit)
      throw createExpansionLimitError('Entities', this.findReferenceOffset(), size, limit);
  }

  private findReferenceOffset(): number {
    return this.source.lastIndexOf('&', this.getPosition() - 1);
  }

  private createEntityError(code: ParseErrorCode, name: string, reason: string): Fault {
    const message = `The entity &${name.slice(0, 80)}; ${reason}`;
    const hint = 'Replace the entity reference with its text.';
    return new Fault({ code, message, hint, offset: this.findReferenceOffset() });
  }
}
