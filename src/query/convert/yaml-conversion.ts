/** The parts of a conversion that are specific to a YAML source, or to YAML front matter. */

import type { Cursor } from '../../engine/cursor/cursor.ts';
import type { InMemoryReader } from '../../formats/shared/in-memory-reader.ts';
import type { CopyTree } from '../../formats/yaml/copy-tree.ts';
import type { YamlTranscript } from '../../formats/yaml/yaml-stream.ts';
import type { Projection } from '../../language/selector/selector-stages.ts';
import type { Source } from '../../source/source.ts';
import { forEachMatch, type Selection } from '../selection.ts';
import { forEachConvertedNode, gotoProjectedNode } from './converted-nodes.ts';

function getTranscript(source: Source): YamlTranscript {
  return (source.reader as InMemoryReader).transcript as YamlTranscript;
}

/** Throws `needs_input` if the value of a converted integer depends on the YAML version. */
export async function assertStatedYamlVersion(source: Source, selection: Selection): Promise<void> {
  const { yaml, positions } = getTranscript(source);
  if (!yaml?.hasAmbiguousInteger) return;
  const nodes: number[] = [];
  await forEachConvertedNode(source, selection, (cursor) => {
    nodes.push(positions.getNode(cursor.nodeStartOffset));
  });
  const { assertUnambiguousIntegers } = await import('../../formats/yaml/ambiguous-integers.ts');
  assertUnambiguousIntegers(yaml, nodes, source.metadata);
}

/** Returns undefined if a selected value has no YAML source text. */
export async function prepareYamlCopy(
  source: Source,
  selection: Selection,
): Promise<(() => Iterable<string>) | undefined> {
  const { yaml, positions } = getTranscript(source);
  if (!yaml) return undefined;
  const { isSingle, plan } = selection;
  const createTree = (cursor: Cursor, projection: Projection | undefined): CopyTree | undefined => {
    if (!projection) {
      const isOutsideFrontMatter =
        source.format.name === 'markdown' && cursor.getIndexPath()[0] !== 0;
      return isOutsideFrontMatter ? undefined : positions.getNode(cursor.nodeStartOffset);
    }
    const { depth } = cursor;
    const members = new Map<string, CopyTree>();
    for (const { name, value } of projection.fields) {
      const nestedProjection = value.type === 'projection' ? value : undefined;
      const hasNode = nestedProjection || gotoProjectedNode(cursor, value);
      const member = hasNode ? createTree(cursor, nestedProjection) : undefined;
      cursor.gotoDepth(depth);
      if (member === undefined) return undefined;
      members.set(name, member);
    }
    return members;
  };
  const trees: CopyTree[] = [];
  let hasSourceText = true;
  await forEachMatch(source, selection, (cursor) => {
    const tree = createTree(cursor, plan.projection);
    if (tree !== undefined) trees.push(tree);
    hasSourceText = tree !== undefined;
    return hasSourceText;
  });
  if (!hasSourceText) return undefined;
  const { formatYamlMatches, formatYamlTree } = await import('../../formats/yaml/copy-nodes.ts');
  const text = isSingle ? formatYamlTree(yaml, trees[0]) : formatYamlMatches(yaml, trees);
  return text === undefined ? undefined : () => [text];
}
