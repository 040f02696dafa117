/** Lists the duplicate keys of a JSON text, in the parts that indexing could not exclude. */
import type { Cursor } from '../../engine/cursor/cursor.ts';
import { UncheckedRange } from '../../engine/index/sparse-index.ts';
import { NEXT, OBJECT } from '../../engine/kernels/tape.ts';
import type { Diagnostic } from '../../errors.ts';
import {
  canContainDuplicateKeys,
  findShadowedMembers,
} from '../../formats/shared/duplicate-keys.ts';
import { createDuplicateKeyWarning } from '../../formats/shared/input-validation.ts';
import { getPassCount, KeyTable } from '../../formats/shared/key-table.ts';
import type { Job } from '../../parallel/run-job.ts';
import type { Source } from '../../source/source.ts';
import { type OffsetRange, partitionByOffset } from '../offset-ranges.ts';

/** Keeps a fingerprint set under 32 MB. A wider object skips the prefilter. */
const MAX_PREFILTER_KEY_COUNT = 5_500_000;

/** Returns up to `limit` duplicates per pass among the own keys of the object at `cursor`. */
function listObjectDuplicates(cursor: Cursor, limit: number): Diagnostic[] {
  if (cursor.length <= MAX_PREFILTER_KEY_COUNT && !findShadowedMembers(cursor)) return [];
  const duplicates: Diagnostic[] = [];
  const table = new KeyTable();
  const passCount = getPassCount(cursor.length);
  for (let pass = 0; pass < passCount; pass++) {
    const maxLength = duplicates.length + limit;
    table.fill(
      cursor,
      pass,
      passCount,
      () =>
        duplicates.push(createDuplicateKeyWarning(cursor.getKey(), cursor.nodeStartOffset)) <
        maxLength,
    );
  }
  return duplicates;
}

/** Appends the duplicates of the objects whose opening brace is in `[from, to)`. */
function searchRange(
  cursor: Cursor,
  [from, to]: OffsetRange,
  limit: number,
  duplicates: Diagnostic[],
): void {
  cursor.gotoDepth(0);
  while (cursor.start < from && cursor.gotoChildAtOffset(from));
  while (cursor.start < to) {
    const canDescend =
      cursor.isContainer &&
      (cursor.isLarge || canContainDuplicateKeys(cursor, cursor.tape[cursor.slot + NEXT]));
    if (canDescend && cursor.type === OBJECT && cursor.start >= from) {
      duplicates.push(...listObjectDuplicates(cursor, limit));
    }
    if (!cursor.gotoNextNode(0, canDescend ? cursor.depth + 1 : 0)) break;
  }
}

/** A task is a list of unchecked ranges. The job input is the number of duplicates to return. */
export const duplicateKeysJob: Job<number, readonly OffsetRange[], Diagnostic[]> = {
  name: 'duplicate-keys',
  prepare({ reader: { tree } }, limit) {
    const cursor = tree.createCursor();
    return (ranges) => {
      const duplicates: Diagnostic[] = [];
      for (const [from, to] of ranges) {
        if (to >= 0) searchRange(cursor, [from, to], limit, duplicates);
        else duplicates.push(...listObjectDuplicates(tree.createCursor(from), limit));
      }
      return selectFirst(duplicates, limit);
    };
  },
};

function selectFirst(duplicates: Diagnostic[], limit: number): Diagnostic[] {
  const byOffset = new Map(duplicates.map((duplicate) => [duplicate.offset, duplicate]));
  return [...byOffset.values()].sort((left, right) => left.offset - right.offset).slice(0, limit);
}

/** Returns the tasks in ascending order of their lowest offset. */
function listTasks(source: Source): OffsetRange[][] {
  const { uncheckedRanges, invalidLines } = source.reader.tree.index;
  // A range may start in a line that was then skipped.
  if (!source.settings.checksKeys || invalidLines.length > 0) {
    return partitionByOffset(source.createCursor()).map((range) => [range]);
  }
  const ranges = Array.from(
    { length: uncheckedRanges.length },
    (_, row): OffsetRange => [
      uncheckedRanges.get(row, UncheckedRange.START),
      uncheckedRanges.get(row, UncheckedRange.END),
    ],
  ).sort(([left], [right]) => left - right);
  const tasks: OffsetRange[][] = [[]];
  for (const range of ranges) {
    tasks[tasks.length - 1].push(range);
    if (range[1] >= 0) tasks.push([]);
  }
  return tasks;
}

/** Returns a warning for each of the first `limit` duplicate keys, in source order. */
export async function findDuplicateKeys(source: Source, limit: number): Promise<Diagnostic[]> {
  const tasks = listTasks(source);
  let duplicates: Diagnostic[] = [];
  let taskIndex = 0;
  for await (const result of source.runJob('Checking', duplicateKeysJob, limit, tasks)) {
    duplicates = selectFirst([...duplicates, ...result], limit);
    const nextOffset = tasks[++taskIndex]?.[0]?.[0];
    if (duplicates.length === limit && duplicates[limit - 1].offset < nextOffset) break;
  }
  return duplicates;
}
