import { type ByteSource, readRange } from '../engine/byte-source.ts';
import type { Position } from '../engine/index/positions.ts';
import type { Input } from '../io/input.ts';

/** The number of characters shown on each side of the error position. */
const CONTEXT_LENGTH = 80;

export interface Excerpt {
  /** The line, or part of it with `…` where it is truncated. */
  line: string;
  /** A code frame with a caret under the position. */
  report: string;
}

/** Whether the file presumably holds secrets: it is a .env file, or only its owner can read it. */
export function isConfidential(format: { name: string } | undefined, { file }: Input): boolean {
  return format?.name === 'env' || (file !== undefined && (file.stat.mode & 0o044n) === 0n);
}

/** Replaces each character with `*`, except white space and delimiters, which show the syntax. */
function maskText(text: string): string {
  return text.replace(/[^\s"'`,:=<>[\]{}]/gu, '*');
}

/** Returns the line around byte `offset`, with bounded length. `isMasked` hides its content. */
export function createExcerpt(
  file: string,
  bytes: ByteSource,
  offset: number,
  position: Position,
  isMasked: boolean,
): Excerpt {
  const contextBytes = (CONTEXT_LENGTH + 1) * 4;
  const readText = (start: number, end: number): string => {
    const text = readRange(bytes, start, end).toString();
    return isMasked ? maskText(text) : text;
  };
  const left = readText(Math.max(0, offset - contextBytes), offset);
  const right = readText(offset, offset + contextBytes);
  const leading = [...(left.split(/[\r\n]/).at(-1) as string)];
  const trailing = [...right.split(/[\r\n]/)[0]];
  const before =
    (leading.length > CONTEXT_LENGTH ? '…' : '') + leading.slice(-CONTEXT_LENGTH).join('');
  const after =
    trailing.slice(0, CONTEXT_LENGTH).join('') + (trailing.length > CONTEXT_LENGTH ? '…' : '');
  const gutter = ' '.repeat(String(position.line).length);
  // Each control character becomes one space, so that the caret aligns.
  const printable = (before + after).replace(/\p{Cc}/gu, ' ');
  const report = [
    `${gutter}--> ${file}:${position.line}:${position.col}`,
    `${position.line} | ${printable}`,
    `${gutter} | ${' '.repeat([...before].length)}^`,
  ].join('\n');
  return { line: before + after, report };
}
