/** Measures text in terminal cells. Only `escapeControls` accepts text with control characters. */
import stringWidth from 'fast-string-width';
import { escapeInvisible } from '../../engine/cursor/path.ts';

/** The width of printable ASCII is its length. */
const PRINTABLE_ASCII = /^[ -~]*$/;
/** In text without these, each code point is a grapheme, and the slow segmenter is unnecessary. */
const GRAPHEME_EXTENDER = /[\p{M}\p{Cf}\p{Emoji_Modifier}\p{Regional_Indicator}\u1160-\u11ff]/u;
/**
 * Format characters other than the soft hyphen, and conjoining Hangul vowels and finals. Terminals
 * give them no cell, but `stringWidth` does.
 */
const ZERO_WIDTH_CHARACTERS = /(?!\xad)[\p{Cf}\u1160-\u11ff]/gu;
/** Spacing combining marks: terminals give each a cell, but `stringWidth` does not. */
const SPACING_MARKS = /\p{Mc}/gu;
/** East Asian Wide scripts that `stringWidth` measures as narrow. */
const UNLISTED_WIDE_CHARACTERS =
  /(?!\p{Mn})[\p{Script=Yi}\p{Script=Nushu}\p{Script=Khitan_Small_Script}\u4dc0-\u4dff]/gu;
const EMOJI_START = /^\p{Emoji_Presentation}|^\p{Emoji}\ufe0f/u;

/** Widths of the graphemes that are one code unit, so at most 65,536 entries. */
const widthCache = new Map<string, number>();
let segmenter: Intl.Segmenter | undefined;

/** Replaces every character that a terminal would interpret with its JSON escape. */
export function escapeControls(text: string): string {
  if (PRINTABLE_ASCII.test(text)) return text;
  return escapeInvisible(text).replace(/\p{Cc}/gu, (control) =>
    JSON.stringify(control).slice(1, -1),
  );
}

function* segmentGraphemes(text: string): Generator<string> {
  segmenter ??= new Intl.Segmenter();
  for (const { segment } of segmenter.segment(text)) yield segment;
}

export function splitGraphemes(text: string): Iterable<string> {
  return GRAPHEME_EXTENDER.test(text) ? segmentGraphemes(text) : text;
}

function measureGrapheme(grapheme: string): number {
  // An emoji sequence is one glyph, even if it is not one that `stringWidth` recognizes.
  if (EMOJI_START.test(grapheme)) return Math.min(2, stringWidth(grapheme));
  const text = grapheme.replace(ZERO_WIDTH_CHARACTERS, '').replace(SPACING_MARKS, ' ');
  return stringWidth(text.replace(UNLISTED_WIDE_CHARACTERS, '  '));
}

function getGraphemeWidth(grapheme: string): number {
  const cachedWidth = widthCache.get(grapheme);
  if (cachedWidth !== undefined) return cachedWidth;
  const width = measureGrapheme(grapheme);
  if (grapheme.length === 1) widthCache.set(grapheme, width);
  return width;
}

/** Sums the grapheme widths, so that the result agrees with `takePrefix` and `takeSuffix`. */
export function getDisplayWidth(text: string): number {
  if (PRINTABLE_ASCII.test(text)) return text.length;
  let width = 0;
  for (const grapheme of splitGraphemes(text)) width += getGraphemeWidth(grapheme);
  return width;
}

/** Returns the longest prefix of `text` that fits in `width` cells. */
export function takePrefix(text: string, width: number): string {
  if (width <= 0) return '';
  // Bounds the cost on long text. Few graphemes have more than 16 code units.
  const boundedText = text.slice(0, width * 16);
  if (PRINTABLE_ASCII.test(boundedText.slice(0, width + 1))) return text.slice(0, width);
  let prefix = '';
  let usedWidth = 0;
  for (const grapheme of splitGraphemes(boundedText)) {
    usedWidth += getGraphemeWidth(grapheme);
    if (usedWidth > width) break;
    prefix += grapheme;
  }
  return prefix;
}

/** Returns the longest suffix of `text` that fits in `width` cells. */
export function takeSuffix(text: string, width: number): string {
  if (width <= 0) return '';
  let suffix = '';
  let usedWidth = 0;
  for (const grapheme of [...splitGraphemes(text.slice(-width * 4))].reverse()) {
    usedWidth += getGraphemeWidth(grapheme);
    if (usedWidth > width) break;
    suffix = grapheme + suffix;
  }
  return suffix;
}

/**
 * Wraps `text` to at most `maxLineCount` lines, breaking after a space in the second half of a line
 * if there is one.
 */
export function wrapText(
  text: string,
  width: number,
  maxLineCount = Number.POSITIVE_INFINITY,
): string[] {
  const lines: string[] = [];
  let rest = text;
  do {
    let line = takePrefix(rest, width) || ([...rest.slice(0, 2)][0] ?? '');
    const spaceIndex = line.length < rest.length ? line.lastIndexOf(' ') : -1;
    if (spaceIndex >= line.length / 2) line = line.slice(0, spaceIndex + 1);
    lines.push(line);
    rest = rest.slice(line.length);
  } while (rest !== '' && lines.length < maxLineCount);
  return lines;
}
