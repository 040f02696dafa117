import { type BlockContext, type LeafBlock, type Line, parser, Table } from '@lezer/markdown';
import {
  assertHeapAvailableToParse,
  assertHeapNotExhausted,
  createDepthLimitError,
  MAX_DEPTH,
} from '../shared/transcript/resource-limits.ts';
import { skipMatches } from '../shared/transcript/string-scanning.ts';

/** Small enough that a chunk's tree is collected in the young generation. */
const DEFAULT_CHUNK_SIZE = 1 << 13;
/**
 * The characters that can each produce a node, and the approximate heap usage of one node. Actual
 * usage ranges from zero in code to five times this in nested lists, so the heap is also polled.
 */
const NODE_CHARACTERS = '\n\r|>-*+.)';
const BYTES_PER_NODE = 500;
const NODES_PER_HEAP_CHECK = 4096;
const HEAP_ERROR_SUBJECT = 'The block that starts here';
const BLOCKQUOTE_LINE = />[^\r\n]*(?:\r\n?|\n)/y;

/** A node of the parser's tree, with offsets relative to the whole source. */
export interface SyntaxNode {
  name: string;
  from: number;
  to: number;
  children: SyntaxNode[];
  /** Whether this continues the previous list or table. A continued table repeats its header. */
  isContinuation?: boolean;
}

export function filterChildren(parent: SyntaxNode, name: string): SyntaxNode[] {
  return parent.children.filter((child) => child.name === name);
}

/** Converts an offset in the current chunk to an offset in the source. */
let offsetDelta = 0;
let chunkStart = 0;
let nodesUntilHeapCheck = 0;

function countNode(): void {
  if (--nodesUntilHeapCheck > 0) return;
  nodesUntilHeapCheck = NODES_PER_HEAP_CHECK;
  assertHeapNotExhausted(chunkStart, HEAP_ERROR_SUBJECT);
}

function enforceLimits(context: BlockContext, line: Line): false {
  countNode();
  if (context.depth > MAX_DEPTH)
    throw createDepthLimitError(offsetDelta + context.lineStart + line.pos);
  return false;
}

/** The parser would read a horizontal rule below a table as a setext heading underline. */
function isTableEnd(_: BlockContext, line: Line, leaf: LeafBlock): boolean {
  const isTable = leaf.parsers.some(
    (leafParser) => 'rows' in leafParser && Array.isArray(leafParser.rows),
  );
  return isTable && /^(?:-+|=+)\s*$/.test(line.text.slice(line.pos));
}

// Paragraphs are kept as source text, so link definitions and inline markup are not parsed.
const blockParser = parser.configure([
  Table,
  {
    remove: ['LinkReference'],
    parseBlock: [
      { name: 'Limits', before: 'IndentedCode', parse: enforceLimits },
      { name: 'TableEnd', endLeaf: isTableEnd },
    ],
  },
]);
blockParser.parseInline = () => [];

/**
 * Works around two parser limitations without changing any offset of a line: it recognizes only LF,
 * and it misses a table whose delimiter row has whitespace after the last `|`.
 */
function normalizeSource(text: string): string {
  const lines = text.replaceAll('\r\n', ' \n').replaceAll('\r', '\n');
  if (!lines.includes('|')) return lines;
  return lines.replace(/^([ \t|:-]*)\|([ \t]+)$/gm, '$1$2|');
}

/** Parses the blocks in `from` to `to`, prefixed with `tableHeader` if they continue a table. */
function parseChunk(source: string, from: number, to: number, tableHeader: string): SyntaxNode[] {
  const text = source.slice(from, to);
  assertHeapAvailableToParse(text, NODE_CHARACTERS, BYTES_PER_NODE, from, HEAP_ERROR_SUBJECT);
  chunkStart = from;
  // A default-size chunk always fits, and a heap check would count garbage from earlier chunks.
  nodesUntilHeapCheck =
    text.length > DEFAULT_CHUNK_SIZE * 2 ? NODES_PER_HEAP_CHECK : Number.POSITIVE_INFINITY;
  offsetDelta = from - tableHeader.length;
  const openNodes: SyntaxNode[] = [{ name: '', from, to, children: [] }];
  blockParser.parse(normalizeSource(tableHeader + text)).iterate({
    enter({ name, from, to }) {
      countNode();
      const node = { name, from: from + offsetDelta, to: to + offsetDelta, children: [] };
      openNodes[openNodes.length - 1].children.push(node);
      openNodes.push(node);
    },
    leave: () => void openNodes.pop(),
  });
  return openNodes[0].children[0].children;
}

function findLineStart(source: string, offset: number): number {
  let start = offset;
  while (start > 0 && source[start - 1] !== '\n' && source[start - 1] !== '\r') start--;
  return start;
}

function findNextLineStart(source: string, offset: number): number {
  const lineEnd = /\r\n?|\n/g;
  lineEnd.lastIndex = offset;
  return lineEnd.test(source) ? lineEnd.lastIndex : source.length;
}

/**
 * Removes the last item or row of `block` and returns its start offset. Returns undefined unless
 * `block` is a list or table with at least two.
 */
function removeLastItem(block: SyntaxNode): number | undefined {
  const { children } = block;
  if (!/^(?:ListItem|TableRow)$/.test(children.at(-2)?.name ?? '')) return undefined;
  const { from } = children.pop() as SyntaxNode;
  block.to = children[children.length - 1].to;
  return from;
}

/**
 * Yields the top-level blocks from offset `start`. The parser's tree can be hundreds of times the
 * text's size, so the source is parsed in chunks of whole lines. A chunk boundary can affect only
 * the last block, so the next chunk starts at that block, or at the last item or row of a long list
 * or table.
 */
export function* parseBlocks(
  source: string,
  start: number,
  chunkSize = DEFAULT_CHUNK_SIZE,
): Generator<SyntaxNode> {
  let tableHeader = '';
  let isContinuation = false;
  for (let from = start, size = chunkSize; ; ) {
    const to = findNextLineStart(source, from + size);
    const blocks = parseChunk(source, from, to, tableHeader);
    if (isContinuation) blocks[0].isContinuation = true;
    if (to === source.length) return yield* blocks;
    const [firstBlock] = blocks;
    const isSingleBlock = blocks.length === 1;
    const resumeOffset = isSingleBlock ? removeLastItem(firstBlock) : blocks.pop()?.from;
    if (resumeOffset === undefined) {
      // Include all consecutive `>` lines, so that a huge blockquote is rejected before parsing.
      size = Math.max(size * 4, skipMatches(source, BLOCKQUOTE_LINE, to) - from + chunkSize);
      continue;
    }
    yield* blocks;
    if (isSingleBlock && firstBlock.name === 'Table') {
      tableHeader ||= source.slice(
        firstBlock.from,
        findLineStart(source, firstBlock.children[2].from),
      );
    } else tableHeader = '';
    isContinuation = isSingleBlock;
    from = findLineStart(source, resumeOffset);
    size = chunkSize + tableHeader.length;
  }
}
