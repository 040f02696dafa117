/** Copies the source text of a property list's nodes. */

import { TextLayout } from '../shared/editing/text-layout.ts';
import type { Span } from '../shared/transcript/source-map.ts';
import { DOCUMENT_END, DOCUMENT_START } from './stringify.ts';

const OPAQUE_MARKUP = String.raw`<!\[CDATA\[[\s\S]*?\]\]>|<!--[\s\S]*?-->`;
/** A start tag and the content after it, in which whitespace is significant. */
const TEXT_CONTENT = String.raw`<(?:string|key)(?:\s[^>]*)?(?<!/)>[^<]*(?:(?:${OPAQUE_MARKUP})[^<]*)*`;

/** Returns the text of a value, with the indentation of its first line replaced by `newline`. */
export function copyElement(layout: TextLayout, span: Span, newline: string): string {
  const text = layout.slice(span.valueStart, span.valueEnd);
  if (newline === '') return text;
  const { length: indentWidth } = layout.getIndentation(span.valueStart);
  const pattern = `(${TEXT_CONTENT}|${OPAQUE_MARKUP})|\\r?\\n[ \\t]{0,${indentWidth}}(?![\\r\\n])`;
  return text.replace(new RegExp(pattern, 'g'), (_, content?: string) => content ?? newline);
}

/** Returns a UTF-8 document that consists of the value at `span`, or all of `source` without one. */
export function copyDocument(source: string, span?: Span): string {
  if (span)
    return (
      DOCUMENT_START + copyElement(TextLayout.createFromString(source), span, '\n') + DOCUMENT_END
    );
  const text = source.replace(/^(<\?xml\s[^>]*?\bencoding\s*=\s*["'])(?!utf-8)[^"']*/i, '$1UTF-8');
  return text.endsWith('\n') ? text : `${text}\n`;
}
