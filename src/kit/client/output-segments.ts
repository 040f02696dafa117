/** Splits a program's output into the units that can be JSON documents. */

import type { ReportedError } from './client-types.ts';

/** Yields each line of `chunks` with its newline. Only `\n` ends a line, unlike in `readline`. */
async function* splitLines(chunks: AsyncIterable<string>): AsyncGenerator<string> {
  let partialLine = '';
  for await (const chunk of chunks) {
    let start = 0;
    for (let end = chunk.indexOf('\n'); end >= 0; end = chunk.indexOf('\n', start)) {
      yield partialLine + chunk.slice(start, end + 1);
      partialLine = '';
      start = end + 1;
    }
    partialLine += chunk.slice(start);
  }
  if (partialLine) yield partialLine;
}

/**
 * Yields each line of `chunks`, except that an indented object, from a `{` line to a `}` line, is
 * one segment. The concatenation of the segments equals the input.
 */
export async function* splitSegments(chunks: AsyncIterable<string>): AsyncGenerator<string> {
  let objectText = '';
  for await (const line of splitLines(chunks)) {
    if (objectText && /^[\s}]/.test(line)) {
      objectText += line;
      if (!line.startsWith('}')) continue;
      yield objectText;
      objectText = '';
      continue;
    }
    if (objectText) yield objectText;
    objectText = line === '{\n' ? line : '';
    if (!objectText) yield line;
  }
  if (objectText) yield objectText;
}

export function parseObject(segment: string): Record<string, unknown> | undefined {
  try {
    return segment.startsWith('{') ? JSON.parse(segment) : undefined;
  } catch {
    return undefined;
  }
}

/** An error follows partial output on the same line if that output has no final newline. */
export const ERROR_LINE_PREFIX = '{"error":{"kind":"';

export function parseErrorDocument(segment: string): ReportedError | undefined {
  const document =
    parseObject(segment) ?? parseObject(segment.slice(segment.lastIndexOf(ERROR_LINE_PREFIX)));
  const { kind, code, message } = Object(document?.error) as Record<string, unknown>;
  const isError = [kind, code, message].every((field) => typeof field === 'string');
  return isError ? (document as unknown as ReportedError) : undefined;
}
