import type { DecodedObject, DecodedValue } from '../../value/value.ts';

/** Concatenates adjacent strings in `content`, and drops empty ones. */
function mergeAdjacentText(content: readonly DecodedValue[]): DecodedValue[] {
  const parts: DecodedValue[] = [];
  for (const part of content) {
    const lastPart = parts.at(-1);
    if (typeof part === 'string' && typeof lastPart === 'string')
      parts[parts.length - 1] = lastPart + part;
    else if (part !== '') parts.push(part);
  }
  return parts;
}

/** Returns `value` without the attributes in `defaults`, which maps a key to its default values. */
export function omitDefaultAttributes(
  value: DecodedValue,
  defaults: ReadonlyMap<string, ReadonlySet<DecodedValue>>,
): DecodedValue {
  if (Array.isArray(value)) return value.map((item) => omitDefaultAttributes(item, defaults));
  if (!(value instanceof Map)) return value;
  return new Map(
    [...value]
      .filter(([key, member]) => !defaults.get(key)?.has(member))
      .map(([key, member]) => [key, omitDefaultAttributes(member, defaults)]),
  );
}

function addContent(members: DecodedObject, content: DecodedValue[]): void {
  const parts = mergeAdjacentText(content.map(canonicalizeXml));
  const elements = parts.filter((part) => part instanceof Map);
  if (elements.length === 0) {
    if (parts.length > 0) members.set('#text', parts[0]);
  } else if (parts.some((part) => typeof part === 'string' && /[^ \t\r\n]/.test(part))) {
    members.set('#content', parts);
  } else {
    for (const [name, value] of elements.flatMap((element) => [...element])) {
      const existing = members.get(name);
      members.set(name, existing === undefined ? value : [existing, value].flat());
    }
  }
}

/**
 * Maps all trees that serialize to the same XML to one form. An edit may leave an array with one
 * item, or an element with only text.
 */
export function canonicalizeXml(value: DecodedValue): DecodedValue {
  if (Array.isArray(value)) {
    return value.length === 1 && !Array.isArray(value[0])
      ? canonicalizeXml(value[0])
      : value.map(canonicalizeXml);
  }
  if (!(value instanceof Map)) return value;
  const members: DecodedObject = new Map();
  // Whitespace is text only in an element that has no child elements.
  const hasElements = [...value.keys()].some((key) => !/^[@#]/.test(key));
  for (const [key, member] of value) {
    const isOmitted = Array.isArray(member)
      ? member.length === 0
      : key === '#text' && (hasElements ? /^[ \t\r\n]*$/.test(String(member)) : member === '');
    if (key === '#content' && Array.isArray(member)) addContent(members, member);
    else if (!isOmitted) members.set(key, canonicalizeXml(member));
  }
  if (members.size === 0) return '';
  return (members.size === 1 && members.get('#text')) || members;
}
