/** Shifts lines of YAML text. An empty line stays empty. */

export const LINE_BREAK = /\r\n?|\n/;

export function findLineStart(source: string, offset: number): number {
  let start = offset;
  while (start > 0 && source[start - 1] !== '\n' && source[start - 1] !== '\r') start--;
  return start;
}

export function findLineEnd(source: string, offset: number): number {
  let end = offset;
  while (end < source.length && source[end] !== '\n' && source[end] !== '\r') end++;
  return end;
}

export function countLeadingSpaces(line: string): number {
  return line.search(/[^ ]|$/);
}

export function indentLines(lines: readonly string[], width: number): string[] {
  const spaces = ' '.repeat(width);
  return lines.map((line) => line && spaces + line);
}

/** Removes at most `width` spaces from the start of each line. */
export function unindentLines(lines: readonly string[], width: number): string[] {
  return lines.map((line) => line.slice(Math.min(width, countLeadingSpaces(line))));
}
