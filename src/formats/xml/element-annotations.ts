/** Describes the sibling order, significant whitespace and entity references that the JSON tree omits. */

import { BACKSLASH, COLON, OPEN_BRACE, QUOTE } from '../../engine/kernels/ascii.ts';
import type { MappedTranscript } from '../shared/transcript/transcript-builder.ts';
import type { AttributeDefaults } from './attribute-defaults.ts';
import {
  CONTENT_END,
  CONTENT_START,
  type ElementTable,
  END,
  MIXED,
  START,
} from './element-table.ts';
import { findUnexpandedReferences } from './unexpanded-references.ts';

export interface XmlTranscript extends MappedTranscript {
  elements: ElementTable;
  attributeDefaults: AttributeDefaults;
}

/**
 * Lists the children of the element `index`, as in `key, true, " ", item*3`. Returns undefined if
 * the tree determines that list.
 */
function describeChildren(elements: ElementTable, index: number): string | undefined {
  if (elements.hasAnyFlag(index, MIXED)) return undefined;
  const runs: Array<{ text: string; count: number }> = [];
  const addItem = (text: string): void => {
    const lastRun = runs.at(-1);
    if (lastRun?.text === text) lastRun.count++;
    else runs.push({ text, count: 1 });
  };
  const addSpace = (start: number, end: number): void => {
    const space = elements.getSignificantSpace(index, start, end);
    if (space) addItem(JSON.stringify(space));
  };
  let gapStart = elements.getField(index, CONTENT_START);
  for (const child of elements.iterateChildren(index)) {
    addSpace(gapStart, elements.getField(child, START));
    addItem(elements.getName(child));
    gapStart = elements.getField(child, END);
  }
  if (runs.length > 0) addSpace(gapStart, elements.getField(index, CONTENT_END));
  if (runs.length < 2) return undefined;
  return runs.map(({ text, count }) => (count > 1 ? `${text}*${count}` : text)).join(', ');
}

/** Returns the offset of a node's value. `json` is compact, and an XML name contains no escapes. */
function findValueOffset(json: Uint8Array, nodeStartOffset: number): number {
  if (json[nodeStartOffset] !== QUOTE) return nodeStartOffset;
  let offset = nodeStartOffset + 1;
  while (json[offset] !== QUOTE && json[offset] !== BACKSLASH) offset++;
  return json[offset] === QUOTE && json[offset + 1] === COLON ? offset + 2 : nodeStartOffset;
}

/** Lists the unexpanded references of the JSON string at `offset`, which was read from `sourceText`. */
function describeReferences(
  json: Uint8Array,
  offset: number,
  sourceText: string,
): string | undefined {
  if (!sourceText.includes('&')) return undefined;
  let end = offset + 1;
  while (json[end] !== QUOTE) end += json[end] === BACKSLASH ? 2 : 1;
  const value: string = JSON.parse(Buffer.from(json.subarray(offset, end + 1)).toString());
  const references = [...findUnexpandedReferences(sourceText, value)].map(
    ([reference, isAlsoEscaped]) => (isAlsoEscaped ? `${reference} (also escaped)` : reference),
  );
  return references.length > 0 ? `references ${references.join(' ')}` : undefined;
}

/** Returns `transcript` with `getAnnotation` on its position map. */
export function annotateTranscript(transcript: XmlTranscript, source: string): XmlTranscript {
  const { json, positions, elements } = transcript;
  let hasDoctype: boolean | undefined;
  const getAnnotation = (nodeStartOffset: number): string | undefined => {
    const valueOffset = findValueOffset(json, nodeStartOffset);
    hasDoctype ??= source.includes('<!DOCTYPE');
    if (json[valueOffset] === QUOTE && hasDoctype) {
      const { valueStart, valueEnd } = positions.getSpan(nodeStartOffset);
      return describeReferences(json, valueOffset, source.slice(valueStart, valueEnd));
    }
    if (json[valueOffset] !== OPEN_BRACE) return undefined;
    const index = elements.findElementAt(positions.getSpan(nodeStartOffset).keyStart);
    return index < 0 ? undefined : describeChildren(elements, index);
  };
  return { ...transcript, positions: Object.assign(positions, { getAnnotation }) };
}
