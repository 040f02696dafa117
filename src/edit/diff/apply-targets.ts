/** Turns nodes of a document into target values, through the format's editor. */
import { isUnwritableFault } from '../../formats/format.ts';
import { getTranscriptJson } from '../../formats/shared/in-memory-reader.ts';
import type { ProgramInput } from '../../query/program/program-input.ts';
import { type NodeReference, referenceNode } from '../../value/node-reference.ts';
import type { Value } from '../../value/value.ts';
import { assertAttributesPreserved } from '../change-builders.ts';
import type { EditTransaction } from '../transaction.ts';
import { ChangeReview } from './change-review.ts';
import { ChangedMoves } from './changed-moves.ts';
import { createNodeLocator, mapReferences, type NodeLocator } from './node-locator.ts';
import { mapChangeValue, TreeDiff } from './tree-diff.ts';

/** An input, its index path, and the value that it must have. */
export interface EditTarget {
  original: Value;
  indexPath: readonly number[];
  value: Value;
}

/** A typed row is not in the tree, so its offset comes from the row that it was read from. */
function createRowLocator(input: ProgramInput): NodeLocator {
  const treeLocator = createNodeLocator(input.source.reader.tree);
  return {
    findStart: (value) =>
      treeLocator.findStart(value) === undefined
        ? undefined
        : input.withNodeCursor(value as NodeReference, ({ start }) => start),
    getEnd: (node) => input.withNodeCursor(node, ({ end }) => end),
  };
}

async function diffAndApply(
  transaction: EditTransaction,
  input: ProgramInput,
  targets: readonly EditTarget[],
  ignoresKeyOrder: boolean,
): Promise<void> {
  const { source, rows } = input;
  const { tree, positions } = source.reader;
  const getTag = (node: NodeReference): string | undefined =>
    input.withNodeCursor(node, (cursor) => positions.getTag?.(cursor.nodeStartOffset));
  const treeLocator = createNodeLocator(tree);
  const locator = rows ? createRowLocator(input) : treeLocator;
  const treeDiff = new TreeDiff({
    locator,
    ignoresKeyOrder,
    pairsItemsInOrder: false,
    areDistinct: (original, target) => getTag(original) !== getTag(target),
  });
  const review = new ChangeReview(locator);
  const toTreeNode = (node: NodeReference): Value =>
    locator.findStart(node) === undefined ? node : input.withNodeCursor(node, referenceNode);
  const changes = targets.flatMap(({ original, indexPath, value }) => {
    const targetChanges = treeDiff.computeChanges(original, value, indexPath);
    review.reviewChanges(original, value, targetChanges);
    if (!rows) return targetChanges;
    return targetChanges.map((change) =>
      mapChangeValue(change, (newValue) => mapReferences(newValue, toTreeNode)),
    );
  });
  const cursor = source.createCursor();
  for (const change of transaction.rules.hasElements ? changes : [])
    if (change.op === 'replace' && cursor.seek(change.indexPath))
      assertAttributesPreserved(cursor, change.value);
  const restoreTransaction = transaction.createCheckpoint();
  await new ChangedMoves(transaction, source, treeLocator, treeDiff).applyChanges(changes);
  // A format can force members back to their old order, as TOML does for a table before a pair.
  const transcript = getTranscriptJson(source.reader);
  if (transcript && changes.every(({ siblings }) => siblings?.keys.length)) {
    const newTranscript = getTranscriptJson((await transaction.getSource()).reader);
    if (newTranscript && Buffer.compare(transcript, newTranscript) === 0) restoreTransaction();
  }
  transaction.reviewReason = review.reason;
}

/** If the format cannot write the members in the targets' order, their order is kept instead. */
export async function applyTargets(
  transaction: EditTransaction,
  input: ProgramInput,
  targets: readonly EditTarget[],
  ignoresKeyOrder: boolean,
): Promise<void> {
  const restoreTransaction = transaction.createCheckpoint();
  try {
    await diffAndApply(transaction, input, targets, ignoresKeyOrder);
  } catch (error) {
    if (ignoresKeyOrder || !isUnwritableFault(error)) throw error;
    restoreTransaction();
    await diffAndApply(transaction, input, targets, true);
    const { file, context } = input.source;
    const message = `${file}: The keys keep their order, because the requested one cannot be written. ${error.message}.`;
    context.warn('key_order', message, { file });
  }
}
