/** Splits the changes of a selector on a large file into batches that are verified separately. */
import { Fault } from '../errors.ts';
import type { Selection } from '../query/selection.ts';
import type { Source } from '../source/source.ts';
import type { Change } from './change-tree.ts';

/**
 * Small enough that a batch's allocations stay in the young generation, and large enough to
 * amortize its seeks.
 */
const MIN_BATCH_SIZE = 512;
/** The limit for interdependent changes, which must all be in memory at once. */
const MAX_BATCH_SIZE = 500_000;

/** Returns true if the splices of two consecutive changes do not affect each other. */
function areIndependent(source: Source, previous: Change, next: Change, isItem: boolean): boolean {
  if (previous.op === 'replace' && next.op === 'replace') return true;
  if (next.op === 'insert' || !isItem) {
    // In a table a member is a column, so the header changes together with all rows.
    if (source.reader.positions !== source.reader.sourcePositions) return false;
    if (next.op !== 'remove') return true;
  }
  const lastDepth = next.indexPath.length - 1;
  const isSibling = next.indexPath.every(
    (index, depth) => depth === lastDepth || index === previous.indexPath[depth],
  );
  return !isSibling || (isItem && next.indexPath[lastDepth] > previous.indexPath[lastDepth] + 1);
}

function createTooManyMatchesError({ metadata }: Source): Fault {
  return new Fault({
    kind: 'too_large',
    code: 'too_many_matches',
    message: `${metadata.file}: The path matches more than ${MAX_BATCH_SIZE} interdependent nodes, the limit for one edit. Restrict it with a slice such as .[0:${MAX_BATCH_SIZE}].`,
    facts: { ...metadata, size: MAX_BATCH_SIZE + 1, limit: MAX_BATCH_SIZE },
  });
}

/** `createChange` may leave the cursor on a descendant of the match. */
export async function* generateChangeBatches(
  source: Source,
  selection: Selection,
  createChange: (cursor: Selection['cursor']) => Change,
): AsyncGenerator<Change[]> {
  const { reader } = source;
  const { isSequence, isLineDelimited } = reader.tree;
  // Matches of `..` can nest, and concatenated values are no longer an array when only one remains.
  const canMatchesNest = selection.plan.stages.some(({ type }) => type === 'descend');
  const canSplit = !source.isInMemory && !canMatchesNest && (isLineDelimited || !isSequence);
  const matches = selection.createIterator();
  const { start, end } = selection.cursor;
  let batch: Change[] = [];
  /** A selector can match one container twice, which must not insert into it twice. */
  const insertionPaths = new Set<string>();
  while (!matches.isDone) {
    while (matches.next()) {
      const isItem = !matches.cursor.hasKey;
      const change = createChange(matches.cursor);
      if (change.op === 'insert' && insertionPaths.has(change.indexPath.join())) continue;
      if (
        canSplit &&
        batch.length >= MIN_BATCH_SIZE &&
        areIndependent(source, batch[batch.length - 1], change, isItem)
      ) {
        yield batch;
        batch = [];
        insertionPaths.clear();
      }
      if (change.op === 'insert') insertionPaths.add(change.indexPath.join());
      if (batch.push(change) > MAX_BATCH_SIZE) throw createTooManyMatchesError(source);
    }
    await source.context.yieldIfDue('Editing', matches.cursor.start - start, end - start);
  }
  yield batch;
}
