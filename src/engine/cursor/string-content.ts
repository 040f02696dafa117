import { readChunks } from '../byte-source.ts';
import type { NodeReader } from './node.ts';

/** A trailing escape that the next chunk may complete, or a high surrogate that it may pair. */
const INCOMPLETE_ESCAPE = /(?:\\u[dD][89abAB][\da-fA-F]{2})?(?:\\(?:u[\da-fA-F]{0,3})?)?$/;

/**
 * Returns the offset of the incomplete escape at the end of `content`, or its length if there is
 * none.
 */
function findIncompleteEscape(content: string): number {
  const tail = Math.max(0, content.length - 12);
  for (let from = tail; ; ) {
    const offset = from + content.slice(from).search(INCOMPLETE_ESCAPE);
    let backslashCount = 0;
    while (content[offset - 1 - backslashCount] === '\\') backslashCount++;
    if (offset === content.length || backslashCount % 2 === 0) return offset;
    from = offset + 1;
  }
}

/** Yields a string's content in chunks of bounded size, without splitting a code point. */
export function* readStringChunks(node: NodeReader): Generator<string> {
  if (!node.isLarge) {
    yield node.getString();
    return;
  }
  const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  let remainder = '';
  for (const chunk of readChunks(node.source, node.start + 1, node.end - 1, 64 * 1024)) {
    const content = remainder + decoder.decode(chunk, { stream: true });
    const completeLength = findIncompleteEscape(content);
    remainder = content.slice(completeLength);
    yield JSON.parse(`"${content.slice(0, completeLength)}"`);
  }
  if (remainder !== '') yield JSON.parse(`"${remainder}"`);
}

const SURROGATE_PAIRS = /[\ud800-\udbff][\udc00-\udfff]/g;

/** Returns the length in code points, as jq does. */
export function getStringLength(node: NodeReader): number {
  let length = 0;
  for (const chunk of readStringChunks(node)) {
    length += chunk.length - (chunk.match(SURROGATE_PAIRS)?.length ?? 0);
  }
  return length;
}

/** Returns the first `codePointCount` code points of a string. */
export function getStringPrefix(node: NodeReader, codePointCount: number): string {
  let prefix = '';
  for (const chunk of readStringChunks(node)) {
    prefix += chunk;
    if (prefix.length >= codePointCount * 2) break;
  }
  if (prefix.length <= codePointCount) return prefix;
  return [...prefix.slice(0, codePointCount * 2)].slice(0, codePointCount).join('');
}
