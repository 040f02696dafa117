/** Applies the operations of a JSON Patch (RFC 6902). */

import type { Cursor } from '../engine/cursor/cursor.ts';
import { type PathStep, parsePointer } from '../engine/cursor/parse-path.ts';
import { createUnwritableFault, type EditRules, isUnwritableFault } from '../formats/format.ts';
import { createPathNotFoundFault } from '../query/not-found.ts';
import type { Source } from '../source/source.ts';
import { areEqual } from '../value/compare-values.ts';
import type { Value } from '../value/value.ts';
import {
  assertAttributesPreserved,
  assertEditableDepth,
  assertExpectedValue,
  followExistingSteps,
} from './change-builders.ts';
import type { Change } from './change-tree.ts';
import { ChangedMoves } from './diff/changed-moves.ts';
import { createNodeLocator } from './diff/node-locator.ts';
import { TreeDiff } from './diff/tree-diff.ts';
import { type OverlayContext, OverlayNode } from './overlay-tree.ts';
import type { PatchOperation } from './patch-operations.ts';
import { type EditTransaction, isTextShared } from './transaction.ts';

function resolvePointer(source: Source, pointer: string, steps = parsePointer(pointer)): Cursor {
  const cursor = source.createCursor();
  const missingSteps = followExistingSteps(cursor, steps);
  if (missingSteps.length > 0) throw createPathNotFoundFault(source, cursor, pointer, missingSteps);
  return cursor;
}

/** The node that a pointer addresses, which may not exist, and its container. */
interface PatchTarget {
  /** Undefined for the root. */
  parent: OverlayNode | undefined;
  step: PathStep;
  node: OverlayNode | undefined;
}

/** Applies consecutive operations to an overlay of `source`, without changing any text. */
class PatchOverlay {
  /** True if an operation changed text that a YAML alias shares, which the overlay does not model. */
  hasSharedChange = false;
  private root: OverlayNode;
  private readonly context: OverlayContext;

  constructor(
    private readonly source: Source,
    private readonly rules: EditRules,
  ) {
    this.context = {
      cursor: source.createCursor(),
      originals: new WeakMap(),
      isShared: (cursor) =>
        isTextShared(source, cursor, { op: 'insert', indexPath: cursor.getIndexPath() }),
    };
    this.root = OverlayNode.createRoot(this.context);
  }

  applyTo(transaction: EditTransaction): Promise<void> {
    const { source, context } = this;
    const locator = createNodeLocator(source.reader.tree);
    const treeDiff = new TreeDiff({ locator, ignoresKeyOrder: false, pairsItemsInOrder: false });
    const changedMoves = new ChangedMoves(
      transaction,
      source,
      locator,
      treeDiff,
      context.originals,
    );
    return changedMoves.applyChanges(this.root.collectChanges());
  }

  /**
   * Returns false if `operation` fails, or depends on text that earlier operations have yet to
   * write. The overlay must then be discarded.
   */
  tryOperation({ op, path, from, value }: PatchOperation): boolean {
    const origin = this.findTarget(from);
    if (!origin) return false;
    if (op === 'add') return this.addValue(origin, value);
    const { parent, step, node } = origin;
    if (!node) return false;
    if (op === 'replace') return this.setValue(origin, value);
    if (op === 'remove') return this.removeNode(origin);
    if (op === 'move' && from === path) return true;
    const destination = op === 'move' && parent?.isObject ? this.findTarget(path) : undefined;
    if (parent && destination?.parent === parent && !destination.node) {
      this.recordChange(node, 'remove');
      parent.renameMember(step, node, destination.step);
      return true;
    }
    const currentValue = node.getValue();
    if (op === 'test') return areEqual(currentValue, value);
    if (op === 'move') this.removeNode(origin);
    const target = this.findTarget(path);
    return target !== undefined && this.addValue(target, currentValue);
  }

  private findTarget(pointer: string): PatchTarget | undefined {
    let target: PatchTarget = { parent: undefined, step: {}, node: this.root };
    for (const step of parsePointer(pointer)) {
      const parent = target.node;
      if (!parent?.tryExpand()) return undefined;
      target = { parent, step, node: parent.findChild(step) };
    }
    return target;
  }

  private addValue(target: PatchTarget, value: Value): boolean {
    const { parent, step } = target;
    if (!parent || parent.isObject) return this.setValue(target, value);
    const index = step.key?.text === '-' ? parent.length : step.index;
    if (!parent.isArray || index === undefined || index > parent.length) return false;
    this.recordChange(parent, 'insert');
    parent.insertItem(index, value);
    return true;
  }

  private setValue({ parent, step, node }: PatchTarget, value: Value): boolean {
    if (this.rules.hasElements && node?.isOriginal)
      assertAttributesPreserved(node.seekOriginal(), value);
    this.recordChange(node ?? parent, node ? 'replace' : 'insert');
    if (parent) parent.setChild(step, node, value);
    else this.root = OverlayNode.createRoot(this.context, value);
    return true;
  }

  private removeNode({ parent, step, node }: PatchTarget): boolean {
    if (!parent || !node) throw createUnwritableFault('The whole document cannot be deleted');
    this.recordChange(node, 'remove');
    parent.removeChild(step, node);
    return true;
  }

  private recordChange(node: OverlayNode | undefined, op: Change['op']): void {
    if (!node?.indexPath) return;
    assertEditableDepth(node.indexPath.length);
    this.hasSharedChange ||= isTextShared(this.source, node.seekOriginal(), {
      op,
      indexPath: node.indexPath,
    });
  }
}

/** Throws the error of an `operation` that cannot be applied to the unchanged `source`. */
function throwOperationError(source: Source, { op, path, from, value }: PatchOperation): never {
  if (op !== 'add') {
    const cursor = resolvePointer(source, from);
    if (op === 'test') assertExpectedValue(source, cursor, value);
  }
  const steps = parsePointer(path);
  const missingSteps = steps.splice(-1);
  throw createPathNotFoundFault(source, resolvePointer(source, path, steps), path, missingSteps);
}

/** Returns the overlay of the longest prefix of `operations[start, end)` that is one batch. */
async function buildPatchOverlay(
  transaction: EditTransaction,
  operations: readonly PatchOperation[],
  start: number,
  end: number,
): Promise<{ overlay: PatchOverlay; end: number }> {
  const source = await transaction.getSource();
  const overlay = new PatchOverlay(source, transaction.rules);
  let index = start;
  for (; index < end && !overlay.hasSharedChange; index++) {
    await source.context.yieldIfDue('Patching', index, operations.length);
    if (overlay.tryOperation(operations[index])) continue;
    if (index === start) throwOperationError(source, operations[index]);
    return buildPatchOverlay(transaction, operations, start, index);
  }
  return { overlay, end: index };
}

/**
 * Applies `operations` as one batch of changes if possible. A batch that the format's editor rejects
 * is retried at half its size, so only an operation that is rejected on its own is an error.
 */
export async function applyPatch(
  transaction: EditTransaction,
  operations: readonly PatchOperation[],
): Promise<void> {
  let batchSize = operations.length;
  for (let start = 0; start < operations.length; ) {
    const maxEnd = Math.min(start + batchSize, operations.length);
    const { overlay, end } = await buildPatchOverlay(transaction, operations, start, maxEnd);
    const restoreTransaction = transaction.createCheckpoint();
    try {
      await overlay.applyTo(transaction);
      start = end;
      batchSize = Math.min(batchSize * 2, operations.length);
    } catch (error) {
      if (!isUnwritableFault(error) || end - start === 1) throw error;
      restoreTransaction();
      batchSize = Math.floor((end - start) / 2);
    }
  }
}
