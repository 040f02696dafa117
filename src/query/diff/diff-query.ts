import type { Cursor } from '../../engine/cursor/cursor.ts';
import { stringifyNode } from '../../engine/printer/printer.ts';
import type { ResultMetadata, Source } from '../../source/source.ts';
import { createEntry, type Entry, estimateCompactSize } from '../entry.ts';
import { Page, type PageInfo, type PageOptions } from '../page.ts';
import { type CompareOptions, compareSources } from './compare-sources.ts';
import type { DiffOperation, TreeDiffer } from './tree-differ.ts';

const MAX_INLINE_JSON_BYTES = 200;

export interface DiffOptions extends PageOptions, CompareOptions {}

export interface DiffEntry extends Entry {
  /** The compact JSON of a container of at most 200 bytes. */
  json?: string;
  /**
   * What the node means beyond its value, if that differs from the other side: the order of an XML
   * element's children, or what a shell expands in a .env value.
   */
  annotation?: string;
}

export interface DiffChange {
  op: DiffOperation;
  /** The path in the second file, or in the first if `op` is `remove`. */
  path: string;
  before: DiffEntry | null;
  after: DiffEntry | null;
}

export interface Diff extends PageInfo {
  a: ResultMetadata;
  b: ResultMetadata;
  path: string;
  equal: boolean;
  changes: DiffChange[];
}

function createDiffEntry(source: Source, node: Cursor): DiffEntry {
  const isSmall = node.isContainer && estimateCompactSize(node) <= MAX_INLINE_JSON_BYTES;
  return {
    ...createEntry(node, source.reader.positions),
    ...(isSmall && { json: stringifyNode(node) }),
  };
}

function createChange(a: Source, b: Source, differ: TreeDiffer, op: DiffOperation): DiffChange {
  const before = op === 'add' ? null : createDiffEntry(a, differ.a);
  const after = op === 'remove' ? null : createDiffEntry(b, differ.b);
  if (before && after && differ.annotations) {
    const [annotationA, annotationB] = differ.annotations.describeDifference(differ.a, differ.b);
    if (annotationA !== undefined) before.annotation = annotationA;
    if (annotationB !== undefined) after.annotation = annotationB;
  }
  return { op, path: ((after ?? before) as DiffEntry).path, before, after };
}

/**
 * Returns the changes that transform tree `a` into tree `b`. Key order and formatting are ignored.
 */
export async function diff(a: Source, b: Source, options: DiffOptions = {}): Promise<Diff> {
  const page = new Page<DiffChange>(options);
  let total = 0;
  const { path } = await compareSources(a, b, options, (comparison) => {
    // The header is written only with a batch of changes.
    page.header = { a: a.metadata, b: b.metadata, path: comparison.path, equal: false };
    return (op) => {
      if (page.acceptsIndex(total++)) page.add(createChange(a, b, comparison.differ, op));
      return page.hasFullBatch ? page.flush() : undefined;
    };
  });
  return {
    a: a.metadata,
    b: b.metadata,
    path,
    equal: total === 0,
    changes: page.items,
    ...page.getInfo(total),
  };
}
