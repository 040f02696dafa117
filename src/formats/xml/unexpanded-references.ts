/** A reference to an entity of an external DTD has the same value as its escaped text. */

const REFERENCE = /&[^\s&;]+;/g;
const CUSTOM_REFERENCE = /&(?!#|(?:lt|gt|amp|quot|apos);)[^\s&;]+;/g;
const MARKUP_OR_AMPERSAND =
  /<!--[\s\S]*?-->|<\?[\s\S]*?\?>|<!\[CDATA\[([\s\S]*?)\]\]>|&(?:amp|#0*38|#x0*26);/g;

function countReferences(text: string): Map<string, number> {
  const counts = new Map<string, number>();
  for (const [reference] of text.matchAll(REFERENCE))
    counts.set(reference, (counts.get(reference) ?? 0) + 1);
  return counts;
}

/**
 * Maps each unexpanded reference in `value`, such as `&nbsp;`, to whether `value` also has it as
 * escaped text. `sourceText` is the text or attribute literal that `value` was read from.
 */
export function findUnexpandedReferences(sourceText: string, value: string): Map<string, boolean> {
  // NUL cannot occur in XML, so it can represent a literal ampersand.
  const literalText = sourceText
    .replace(MARKUP_OR_AMPERSAND, (match, cdata = '') =>
      match[0] === '&' ? '\0' : cdata.replaceAll('&', '\0'),
    )
    .replace(CUSTOM_REFERENCE, ' ');
  const hasCustomReference = sourceText.search(CUSTOM_REFERENCE) >= 0;
  const literalCounts = countReferences(literalText.replaceAll('\0', '&'));
  const references = new Map<string, boolean>();
  for (const [reference, count] of countReferences(hasCustomReference ? value : '')) {
    const literalCount = literalCounts.get(reference) ?? 0;
    if (count > literalCount) references.set(reference, literalCount > 0);
  }
  return references;
}
