/** Literal extraction: finds text that a node's JSON must contain for a pattern to match it. */
import { type AST, RegExpParser } from '@eslint-community/regexpp';
import type { Needle } from '../../engine/literal-search.ts';
import { escapeCharacter } from './compile-pattern.ts';
import type { RequiredLiterals } from './literal-prefilter.ts';

const MAX_LITERAL_COUNT = 32;
const MAX_LITERAL_LENGTH = 24;
/**
 * Text that the matcher tests but the source may not contain verbatim: quotes, the colon, brackets,
 * and characters that are always escaped.
 */
const NON_VERBATIM_TEXT = /^(?:: ?| )|"(?:: ?)?|[[\]{}\\\p{Cc}\p{Cs}]/u;
/** No higher code point has a case mapping. */
const MAX_CASED_CODE_POINT = 0x1ffff;

/** Every match contains at least one of these. Empty if no literal is known to be required. */
type Literals = readonly string[];

function getMinLength(literals: Literals): number {
  return literals.length === 0 ? 0 : Math.min(...literals.map((literal) => literal.length));
}

function extractFromAlternatives(alternatives: readonly AST.Alternative[]): Literals {
  const literalsByAlternative = alternatives.map(({ elements }) => extractFromSequence(elements));
  const union = literalsByAlternative.flat();
  return literalsByAlternative.every((literals) => literals.length > 0) &&
    union.length <= MAX_LITERAL_COUNT
    ? union
    : [];
}

function extractFromElement(element: AST.Element): Literals {
  if (element.type === 'Quantifier')
    return element.min > 0 ? extractFromSequence([element.element]) : [];
  const isGroup =
    element.type === 'CapturingGroup' || (element.type === 'Group' && !element.modifiers);
  return isGroup ? extractFromAlternatives(element.alternatives) : [];
}

function extractFromSequence(elements: readonly AST.Element[]): Literals {
  const candidates: Literals[] = [];
  let pendingText = '';
  const flushText = (): void => {
    for (const literal of pendingText.split(NON_VERBATIM_TEXT)) candidates.push([literal]);
    pendingText = '';
  };
  for (const element of elements) {
    if (element.type === 'Character') pendingText += String.fromCodePoint(element.value);
    else {
      flushText();
      candidates.push(extractFromElement(element));
    }
  }
  flushText();
  // On a tie, prefers the later candidate, since a value is rarer than its key.
  const best = candidates.reduce((best, candidate) =>
    getMinLength(candidate) >= getMinLength(best) ? candidate : best,
  );
  return getMinLength(best) > 0 ? best : [];
}

let casedCharacters: string | undefined;

/** Returns the characters that match `character` in a case-insensitive regular expression. */
function getCaseVariants(character: string): string[] {
  if (casedCharacters === undefined) {
    const codePoints = Array.from({ length: 4096 }, (_, codePoint) => codePoint);
    casedCharacters = '';
    for (let blockStart = 0; blockStart < MAX_CASED_CODE_POINT; blockStart += codePoints.length) {
      casedCharacters += String.fromCodePoint(
        ...codePoints.map((codePoint) => blockStart + codePoint),
      );
    }
  }
  return casedCharacters.match(new RegExp(escapeCharacter(character), 'giu')) ?? [character];
}

/** Returns the JSON escapes of `character`. For a surrogate pair, the high surrogate suffices. */
function getEscapeNeedles(character: string): Needle[] {
  const hexDigits = [...character.charCodeAt(0).toString(16).padStart(4, '0')];
  const unicode = [['\\'], ['u'], ...hexDigits.map((digit) => [digit, digit.toUpperCase()])];
  return character === '/' ? [unicode, [['\\'], ['/']]] : [unicode];
}

/** Returns undefined if the regular expression requires no literal. */
export function extractRequiredLiterals({
  source,
  ignoreCase,
}: RegExp): RequiredLiterals | undefined {
  const pattern = new RegExpParser().parsePattern(source, 0, source.length, { unicode: true });
  const literals = extractFromAlternatives(pattern.alternatives).map((literal) =>
    [...literal]
      .slice(0, MAX_LITERAL_LENGTH)
      .map((character) => (ignoreCase ? getCaseVariants(character) : [character])),
  );
  if (literals.length === 0) return undefined;
  return { plain: literals, escaped: [...new Set(literals.flat(2))].flatMap(getEscapeNeedles) };
}
