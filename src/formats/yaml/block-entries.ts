/** Divides the text of a block collection into entries, each with its comments and blank lines. */
import {
  KIND,
  MERGED,
  type Node,
  VALUE_END,
  VALUE_START,
} from '../shared/transcript/node-table.ts';
import {
  countLeadingSpaces,
  findLineEnd,
  findLineStart,
  LINE_BREAK,
  unindentLines,
} from './line-indentation.ts';
import type { YamlStream } from './yaml-stream.ts';

/** All lines are relative to the column of the collection. */
export interface BlockEntry {
  node: Node;
  /** The range from the `-`, `?`, properties or key to the end of the value's last line. */
  start: number;
  end: number;
  /** The preceding lines up to the last blank one, which are kept if the entry is removed. */
  detachedLines: string[];
  /** The comments directly above the entry. */
  commentsAbove: string[];
  /** The following comments that are indented further than the entry. */
  closingLines: string[];
}

const BLANK_OR_COMMENT = /^[ \t]*(?:#|$)/;
const NEXT_TOKEN = /(?<![^\r\n])[ \t]*[^\s#]/g;

export function getColumn({ builder }: YamlStream, node: Node): number {
  const start = builder.nodes.cells[node + VALUE_START];
  return start - findLineStart(builder.source, start);
}

/** Returns the end of the last line of `node`. */
export function findTextEnd(stream: YamlStream, node: Node): number {
  const { source, nodes } = stream.builder;
  return (
    stream.findFinalBlockScalar(node)?.end ?? findLineEnd(source, nodes.cells[node + VALUE_END])
  );
}

/** Returns the blank and comment lines above `offset`, if it is the first token of its line. */
function listLinesAbove(source: string, offset: number): string[] {
  const lines: string[] = [];
  let lineStart = findLineStart(source, offset);
  if (source.slice(lineStart, offset).trim()) return lines;
  while (lineStart > 0) {
    const lineEnd = lineStart - (source.startsWith('\r\n', lineStart - 2) ? 2 : 1);
    lineStart = findLineStart(source, lineEnd);
    const line = source.slice(lineStart, lineEnd);
    if (!BLANK_OR_COMMENT.test(line)) break;
    lines.push(line);
  }
  return lines.reverse();
}

/** Lists the entries in source order, with those of `<<` keys, and without merged members. */
export function listBlockEntries(stream: YamlStream, collection: Node): BlockEntry[] {
  const { builder } = stream;
  const { source, nodes } = builder;
  const column = getColumn(stream, collection);
  const entries: BlockEntry[] = [];
  const children = builder
    .getChildren(collection)
    .filter((child) => !(nodes.cells[child + KIND] & MERGED))
    .concat(stream.mergeValues.get(collection) ?? [])
    .sort((left, right) => nodes.cells[left + VALUE_START] - nodes.cells[right + VALUE_START]);
  for (const node of children) {
    const previous = entries.at(-1);
    let start = nodes.cells[collection + VALUE_START];
    let lines: string[] = [];
    if (previous) {
      NEXT_TOKEN.lastIndex = previous.end;
      NEXT_TOKEN.test(source);
      start = NEXT_TOKEN.lastIndex - 1;
      lines = source.slice(previous.end, start).split(LINE_BREAK).slice(1, -1);
    } else if (stream.findDocument(collection)?.root !== collection)
      lines = listLinesAbove(source, start);
    lines = unindentLines(lines, column);
    if (previous) {
      const closingCount =
        lines.findLastIndex((line) => line.trim() && countLeadingSpaces(line) > 0) + 1;
      previous.closingLines = lines.splice(0, closingCount);
    }
    const detachedLines = lines.splice(0, lines.findLastIndex((line) => !line.trim()) + 1);
    const end = findTextEnd(stream, node);
    entries.push({ node, start, end, detachedLines, commentsAbove: lines, closingLines: [] });
  }
  return entries;
}
