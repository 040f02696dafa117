import type { Splice } from '../format.ts';
import type { SourceNode } from '../shared/editing/source-node.ts';
import { applySplices } from '../shared/editing/splice-lists.ts';
import type { InMemoryReader } from '../shared/in-memory-reader.ts';
import { EntryLines } from './entry-lines.ts';
import { HclSource } from './hcl-source.ts';

function computeAlignmentSplices(hcl: HclSource, node: SourceNode): Splice[] {
  const splices = node.children.flatMap((child) => computeAlignmentSplices(hcl, child));
  if (node.kind !== 'object' || hcl.isGroup(node)) return splices;
  return [...splices, ...new EntryLines(hcl, node).alignAllRuns()];
}

/** Returns the source with the `=` of every body and object aligned as by `terraform fmt`. */
export function realignSource(reader: InMemoryReader): string {
  const hcl = new HclSource(reader);
  return applySplices(hcl.source, 0, computeAlignmentSplices(hcl, hcl.root));
}
