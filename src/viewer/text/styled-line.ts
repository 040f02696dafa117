import { escapeControls, getDisplayWidth, takePrefix } from './display-width.ts';
import type { Style } from './theme.ts';

/** Text in one style. `createSpan` guarantees that it contains no control characters. */
export interface Span {
  readonly text: string;
  readonly style: Style;
  /** A second style, applied after `style`. */
  readonly overlay?: Style | undefined;
}

export interface Line {
  spans: Span[];
  background?: Style | undefined;
}

export interface Frame {
  lines: Line[];
  /** The cursor's column on the last line, while a prompt is open. */
  caret?: number | undefined;
}

export function createSpan(text: string, style: Style = 'plain', overlay?: Style): Span {
  return { text: escapeControls(text), style, overlay };
}

export function createPadding(width: number): Span {
  return { text: ' '.repeat(Math.max(0, width)), style: 'plain' };
}

export function measureSpans(spans: readonly Span[]): number {
  return spans.reduce((width, { text }) => width + getDisplayWidth(text), 0);
}

function clipSpans(
  spans: readonly Span[],
  width: number,
): { visibleSpans: Span[]; isComplete: boolean } {
  const visibleSpans: Span[] = [];
  let remainingWidth = width;
  for (const span of spans) {
    // Most spans are short and fit, and need no copy.
    const spanWidth = span.text.length <= remainingWidth ? getDisplayWidth(span.text) : Infinity;
    if (spanWidth <= remainingWidth) {
      visibleSpans.push(span);
      remainingWidth -= spanWidth;
      continue;
    }
    const text = takePrefix(span.text, remainingWidth);
    visibleSpans.push({ ...span, text });
    if (text.length < span.text.length) return { visibleSpans, isComplete: false };
    remainingWidth -= getDisplayWidth(text);
  }
  return { visibleSpans, isComplete: true };
}

/** Truncates `spans` to at most `width` cells, and appends `ellipsis` if any text was removed. */
export function truncateSpans(spans: readonly Span[], width: number, ellipsis: string): Span[] {
  const { visibleSpans, isComplete } = clipSpans(spans, width);
  if (isComplete || width <= ellipsis.length) return visibleSpans;
  return [
    ...clipSpans(visibleSpans, width - ellipsis.length).visibleSpans,
    createSpan(ellipsis, 'muted'),
  ];
}

/** Truncates or pads `spans` to exactly `width` cells. */
export function fitSpans(spans: readonly Span[], width: number, ellipsis: string): Span[] {
  const visibleSpans = truncateSpans(spans, width, ellipsis);
  return [...visibleSpans, createPadding(width - measureSpans(visibleSpans))];
}

/**
 * Aligns `left` and `right` to the two ends of a line. Omits `right` if `left` would otherwise be
 * truncated to less than a third of `width`.
 */
export function justifySpans(left: Span[], right: Span[], width: number, ellipsis: string): Span[] {
  const remainingWidth = width - measureSpans(right);
  const isTooNarrow = remainingWidth < Math.min(measureSpans(left), width / 3);
  return isTooNarrow
    ? fitSpans(left, width, ellipsis)
    : [...fitSpans(left, remainingWidth, ellipsis), ...right];
}

/** Applies the `match` overlay to the matches of `pattern`, which must have the `g` flag. */
export function highlightMatches(spans: Span[], pattern: RegExp | undefined): Span[] {
  if (!pattern) return spans;
  return spans.flatMap((span) => {
    // Counts and indent guides are not document text.
    if (span.style === 'gutter' || span.style === 'faint') return [span];
    const parts: Span[] = [];
    let offset = 0;
    for (const { 0: matchedText, index } of span.text.matchAll(pattern)) {
      if (matchedText === '') continue;
      parts.push({ ...span, text: span.text.slice(offset, index) });
      parts.push({ ...span, text: matchedText, overlay: 'match' });
      offset = index + matchedText.length;
    }
    return [...parts, { ...span, text: span.text.slice(offset) }];
  });
}

export function getLineText({ spans }: Line): string {
  return spans.map(({ text }) => text).join('');
}
