/** Combines splices that were computed independently. */

import { createInsertion, createUnwritableFault, type Splice } from '../../format.ts';
import type { TextLayout } from './text-layout.ts';

function sortSplices(splices: readonly Splice[]): Splice[] {
  return splices.toSorted((left, right) => left.start - right.start || left.end - right.end);
}

/** Sorts `splices`, merges adjacent or overlapping deletions, and removes duplicates. */
export function normalizeSplices(splices: readonly Splice[]): Splice[] {
  const merged: Splice[] = [];
  for (const splice of sortSplices(splices)) {
    const { start, end, text } = splice;
    const last = merged.at(-1);
    if (last && start <= last.end && !last.text && !text) last.end = Math.max(last.end, end);
    else if (last?.start === start && last.end === end && last.text === text) continue;
    else if (last && start < last.end)
      throw createUnwritableFault('The changes overlap', 'Apply them in separate edits.');
    else merged.push({ ...splice });
  }
  return merged;
}

/** Concatenates the insertions at each offset, so that equal ones are not removed as duplicates. */
export function mergeInsertions(splices: readonly Splice[]): Splice[] {
  const merged: Splice[] = [];
  for (const splice of sortSplices(splices)) {
    const last = merged.at(-1);
    if (last?.start === splice.end) last.text += splice.text;
    else merged.push({ ...splice });
  }
  return merged;
}

/** Moves each insertion whose adjacent sibling is deleted to the start of that deletion. */
export function relocateInsertions(layout: TextLayout, splices: readonly Splice[]): Splice[] {
  const { lineBreak } = layout;
  const deletions = normalizeSplices(
    splices.filter(({ start, end, text }) => !text && start < end),
  );
  const relocated: Splice[] = [];
  let deletionIndex = 0;
  /** The deletion of an unterminated last line, if it has been given an insertion. */
  let lastLineDeletion: Splice | undefined;
  for (const splice of sortSplices(splices.filter(({ text }) => text))) {
    const { start, end, text } = splice;
    while (deletions[deletionIndex]?.end < start) deletionIndex++;
    const deletion = deletions.at(deletionIndex);
    if (!deletion || start < end || start <= deletion.start) {
      relocated.push(splice);
      continue;
    }
    const followsDeletedLine = text.startsWith(lineBreak) && layout.getColumn(deletion.start) === 0;
    const isUnterminated =
      !layout.slice(deletion.end, deletion.end + 1) && !layout.isAtLineStart(deletion.end);
    if (followsDeletedLine && isUnterminated) {
      relocated.push(
        createInsertion(deletion.start, lastLineDeletion ? text : text.slice(lineBreak.length)),
      );
      lastLineDeletion = deletion;
    } else if (start === deletion.end) relocated.push(splice);
    else
      relocated.push(
        createInsertion(
          deletion.start,
          followsDeletedLine ? text.slice(lineBreak.length) + lineBreak : text,
        ),
      );
  }
  return [...relocated, ...deletions];
}

/** Returns `text`, which starts at `textStart`, with `splices` applied. */
export function applySplices(text: string, textStart: number, splices: readonly Splice[]): string {
  let result = '';
  let offset = 0;
  for (const splice of normalizeSplices(splices)) {
    result += text.slice(offset, splice.start - textStart) + splice.text;
    offset = splice.end - textStart;
  }
  return result + text.slice(offset);
}
