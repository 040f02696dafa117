/** Converts a change tree to splices, using the format's editor. */

import type { Addition, ChildChanges, FormatEditor, Splice } from '../formats/format.ts';
import type { EditValue } from '../formats/shared/editing/source-value.ts';
import {
  mergeInsertions,
  normalizeSplices,
  relocateInsertions,
} from '../formats/shared/editing/splice-lists.ts';
import { TextLayout } from '../formats/shared/editing/text-layout.ts';
import { isInMemoryReader } from '../formats/shared/in-memory-reader.ts';
import type { Source } from '../source/source.ts';
import type { DecodedValue } from '../value/value.ts';
import type { ChangeTree } from './change-tree.ts';

/** `ChangeAdapter` has decoded every value for an editor that has no `editChildren`. */
function editChildren(editor: FormatEditor, indexPath: number[], changes: ChildChanges): Splice[] {
  if ('editChildren' in editor) return editor.editChildren(editor.getNode(indexPath), changes);
  const { removedIndexes, additions } = changes;
  return [
    ...(removedIndexes.length > 0 ? editor.remove(editor.getNode(indexPath), removedIndexes) : []),
    ...mergeInsertions(
      additions.flatMap((addition) =>
        editor.insert(editor.getNode(indexPath), addition as Addition),
      ),
    ),
  ];
}

/**
 * Visits descendants first, because of two insertions at one offset the inner one is written first.
 */
function collectSplices(
  editor: FormatEditor,
  root: ChangeTree<EditValue>,
  movedPaths: ReadonlySet<string>,
): Splice[] {
  const spliceGroups: Splice[][] = [];
  const visitNode = (node: ChangeTree<EditValue>, indexPath: number[]): void => {
    const { replacement, newKey, additions = [], children = [] } = node;
    const removedIndexes: number[] = [];
    for (const [index, child] of children) {
      if (child.isRemoved) removedIndexes.push(index);
      else visitNode(child, [...indexPath, index]);
    }
    if (newKey !== undefined && editor.rename)
      spliceGroups.push(editor.rename(editor.getNode(indexPath), newKey));
    if (replacement)
      spliceGroups.push(
        editor.replace(editor.getNode(indexPath), replacement.value as DecodedValue),
      );
    if (removedIndexes.length + additions.length === 0) return;
    const movedIndexes = new Set(
      movedPaths.size > 0
        ? removedIndexes.filter((index) => movedPaths.has([...indexPath, index].join()))
        : [],
    );
    spliceGroups.push(editChildren(editor, indexPath, { removedIndexes, movedIndexes, additions }));
  };
  visitNode(root, []);
  return [...spliceGroups.flat(), ...(editor.finish?.() ?? [])];
}

export function toByteOffsets(source: string, splices: readonly Splice[]): Splice[] {
  let codeUnitOffset = 0;
  let byteOffset = 0;
  const advanceToOffset = (offset: number): number => {
    byteOffset += Buffer.byteLength(source.slice(codeUnitOffset, offset));
    codeUnitOffset = offset;
    return byteOffset;
  };
  return splices.map(({ start, end, text }) => ({
    start: advanceToOffset(start),
    end: advanceToOffset(end),
    text,
  }));
}

/** If the file has no final newline, deleting its last lines does not leave one. */
function preserveMissingFinalNewline({ input }: Source, splices: Splice[]): Splice[] {
  const last = splices.at(-1);
  if (!last || last.text || last.end < input.size || last.start === 0) return splices;
  const { slice } = TextLayout.createFromBytes(input.bytes);
  const precedingText = slice(Math.max(splices.at(-2)?.end ?? 0, last.start - 2), last.start);
  if (/[\r\n]/.test(slice(last.end - 1, last.end))) return splices;
  last.start -= /\r?\n$|\r$/.exec(precedingText)?.[0].length ?? 0;
  return splices;
}

/** Returns splices with byte offsets, in ascending order. */
export function computeSplices(
  source: Source,
  editor: FormatEditor,
  root: ChangeTree<EditValue>,
  movedPaths: ReadonlySet<string>,
): Splice[] {
  const { reader } = source;
  const layout = isInMemoryReader(reader)
    ? TextLayout.createFromString(reader.source)
    : TextLayout.createFromBytes(source.input.bytes);
  const splices = normalizeSplices(
    relocateInsertions(layout, collectSplices(editor, root, movedPaths)),
  );
  return preserveMissingFinalNewline(
    source,
    isInMemoryReader(reader) ? toByteOffsets(reader.source, splices) : splices,
  );
}
