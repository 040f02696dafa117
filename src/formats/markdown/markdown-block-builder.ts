import type { Node, TranscriptBuilder } from '../shared/transcript/transcript-builder.ts';
import { getDefaultColumnName, UniqueNameGenerator } from '../shared/unique-names.ts';
import { filterChildren, type SyntaxNode } from './markdown-block-parser.ts';

type Range = [start: number, end: number];

export function trimRange(source: string, from: number, to: number): Range {
  const text = source.slice(from, to).trimEnd();
  const end = from + text.length;
  return [end - text.trimStart().length, end];
}

/** The keys of a table's rows. */
interface Columns {
  keys: string[];
  names: UniqueNameGenerator;
}

/** A list or a table: `{"list": [...]}` or `{"table": [...]}`. */
interface Collection {
  object: Node;
  items: Node;
  columns: Columns | undefined;
}

/** Builds structured nodes for code, lists and tables. Any other block becomes its source text. */
export class MarkdownBlockBuilder {
  /** The most recent list or table, to which a block with `isContinuation` is appended. */
  private lastCollection: Collection | undefined;

  constructor(private readonly builder: TranscriptBuilder) {}

  appendBlock(content: Node, block: SyntaxNode): void {
    if (block.isContinuation && this.lastCollection) this.appendItems(this.lastCollection, block);
    else this.builder.push(content, this.buildBlock(block));
  }

  private buildBlock(block: SyntaxNode): Node {
    const { builder } = this;
    const range = trimRange(builder.source, block.from, block.to);
    if (block.name === 'FencedCode' || block.name === 'CodeBlock')
      return buildCode(builder, block, range);
    if (block.name === 'BulletList' || block.name === 'OrderedList' || block.name === 'Table') {
      const columns =
        block.name === 'Table' ? parseColumns(builder.source, block.children[0]) : undefined;
      const object = builder.object(...range);
      const items = builder.set(object, columns ? 'table' : 'list', builder.array(...range));
      this.appendItems({ object, items, columns }, block);
      return object;
    }
    const lineBreak = block.name === 'Paragraph' ? /(?:\r\n?|\n)[ \t]*/g : /\r\n?/g;
    return builder.string(builder.source.slice(...range).replace(lineBreak, '\n'), ...range);
  }

  private appendItems(collection: Collection, block: SyntaxNode): void {
    const { builder } = this;
    const { object, items, columns } = collection;
    const children = filterChildren(block, columns ? 'TableRow' : 'ListItem');
    for (const child of children) {
      builder.push(items, columns ? buildRow(builder, child, columns) : this.buildItem(child));
    }
    const [, end] = trimRange(builder.source, (children.at(-1) ?? block).from, block.to);
    builder.setValueEnd(items, end);
    builder.setValueEnd(object, end);
    this.lastCollection = collection;
  }

  private buildItem(item: SyntaxNode): Node {
    const { builder } = this;
    const [listMarker, ...blocks] = item.children;
    if (blocks.length === 0)
      return builder.setKeyRange(
        builder.string('', listMarker.to, listMarker.to),
        listMarker.from,
        listMarker.to,
      );
    if (blocks.length === 1) return this.buildBlock(blocks[0]);
    const array = builder.array(...trimRange(builder.source, item.from, item.to));
    for (const block of blocks) builder.push(array, this.buildBlock(block));
    return array;
  }
}

function buildCode(builder: TranscriptBuilder, block: SyntaxNode, range: Range): Node {
  const { source } = builder;
  const object = builder.object(block.from, Math.max(block.from, range[1]));
  const [info] = filterChildren(block, 'CodeInfo');
  if (info)
    builder.set(
      object,
      'lang',
      builder.string(source.slice(info.from, info.to), info.from, info.to),
    );
  // The CR of a CRLF was normalized to a space, so a segment may end between CR and LF.
  const segments = filterChildren(block, 'CodeText');
  const sourceText = segments.map(({ from, to }) => source.slice(from, to)).join('');
  const end = segments.at(-1)?.to ?? range[1];
  const code = (source.startsWith('\r\n', end - 1) ? sourceText.slice(0, -1) : sourceText).replace(
    /\r\n?/g,
    '\n',
  );
  builder.set(object, 'code', builder.string(code, segments[0]?.from ?? end, end));
  return object;
}

function getCellText(source: string, cell: Range): string {
  return source.slice(...cell).replaceAll('\\|', '|');
}

function parseColumns(source: string, header: SyntaxNode): Columns {
  const names = new UniqueNameGenerator();
  const keys = findCellRanges(source, header).map((cell, index) =>
    names.allocateName(getCellText(source, cell) || getDefaultColumnName(index)),
  );
  return { keys, names };
}

function buildRow(builder: TranscriptBuilder, row: SyntaxNode, { keys, names }: Columns): Node {
  const { source } = builder;
  const object = builder.object(...trimRange(source, row.from, row.to));
  for (const [index, cell] of findCellRanges(source, row).entries()) {
    keys[index] ??= names.allocateName(getDefaultColumnName(index));
    builder.set(object, keys[index], builder.string(getCellText(source, cell), ...cell));
  }
  return object;
}

/** The parser emits no node for an empty cell, so cell ranges are derived from the delimiters. */
function findCellRanges(source: string, row: SyntaxNode): Range[] {
  const [start, end] = trimRange(source, row.from, row.to);
  const cells: Range[] = [];
  let cellStart = start;
  for (const delimiter of filterChildren(row, 'TableDelimiter')) {
    // `normalizeSource` may have moved the last delimiter past its trailing whitespace.
    if (delimiter.from > start)
      cells.push(trimRange(source, cellStart, Math.min(delimiter.from, end - 1)));
    cellStart = delimiter.to;
  }
  if (cellStart < end) cells.push(trimRange(source, cellStart, end));
  return cells;
}
