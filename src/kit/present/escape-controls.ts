import type { ChunkWriter } from './write-result.ts';

const SHORT_ESCAPES: Readonly<Record<string, string>> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

// Control characters and bidirectional formatting characters.
const UNSAFE_CHARACTER_PATTERN = /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

function escapeCharacter(character: string): string {
  return SHORT_ESCAPES[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Replaces unsafe characters with JSON escapes, so that `text` prints on one terminal line. */
export function escapeLine(text: string): string {
  return text.replace(UNSAFE_CHARACTER_PATTERN, escapeCharacter);
}

/** Like `escapeLine`, but preserves line terminators and tabs. */
export function escapeLines(text: string): string {
  return text.replace(UNSAFE_CHARACTER_PATTERN, (character, index: number) =>
    character === '\n' || character === '\t' || (character === '\r' && text[index + 1] === '\n')
      ? character
      : escapeCharacter(character),
  );
}

/**
 * Wraps `write` to apply `escapeLines` to each chunk. Call the result without a chunk to flush it.
 */
export function createEscapingWriter(
  write: ChunkWriter,
): (chunk?: string | Uint8Array) => ReturnType<ChunkWriter> {
  const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  let pendingText = '';
  return (chunk) => {
    const hasMore = chunk !== undefined;
    const text =
      pendingText +
      (typeof chunk === 'string' ? chunk : decoder.decode(chunk, { stream: hasMore }));
    // A trailing CR is deferred, because it is preserved only if LF follows.
    pendingText = hasMore && text.endsWith('\r') ? '\r' : '';
    return write(escapeLines(pendingText ? text.slice(0, -1) : text));
  };
}
