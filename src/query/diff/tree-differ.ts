import type { Cursor } from '../../engine/cursor/cursor.ts';
import type { Path } from '../../engine/cursor/path.ts';
import { ARRAY } from '../../engine/kernels/tape.ts';
import { KeyTable } from '../../formats/shared/key-table.ts';
import type { Source } from '../../source/source.ts';
import { areEqual } from '../../value/compare-values.ts';
import type { NodeList } from '../match-lists.ts';
import { AnnotationComparator } from './annotation-comparator.ts';
import { ByteComparator } from './byte-comparator.ts';
import { ArrayItemList, type Pairing, pairMembers } from './child-pairing.ts';
import type { KeyField } from './item-alignment.ts';
import { ItemPairing, type ItemPairingOptions } from './item-pairing.ts';

const STEPS_PER_YIELD = 1 << 13;

export type DiffOperation = 'add' | 'remove' | 'replace';

/**
 * Called with the cursors on the changed nodes. `isAnnotationOnly` is set if only the node's tag or
 * annotation is reported; changes to its descendants follow. The comparison is suspended until a
 * returned promise settles.
 */
export type ChangeHandler = (
  operation: DiffOperation,
  isAnnotationOnly: boolean,
) => Promise<void> | void;

/** A pair of containers that is being compared. */
interface Frame {
  pairing: Pairing;
  depthA: number;
  depthB: number;
  /** The number of children added so far, minus the number removed. */
  indexShift: number;
}

/** Traverses two trees together with an explicit stack. */
export class TreeDiffer {
  readonly annotations: AnnotationComparator | undefined;
  /** If this returns true for two containers that differ, they are reported as one replacement. */
  isAtomic: ((a: Cursor, b: Cursor) => boolean) | undefined;
  private readonly frames: Frame[] = [];
  /** Two tables per frame, reused for later objects at the same depth. */
  private readonly keyTables: KeyTable[] = [];
  private readonly settings: ItemPairingOptions;

  constructor(
    private readonly sources: readonly [Source, Source],
    readonly a: Cursor,
    readonly b: Cursor,
    fields: readonly KeyField[],
    private readonly onChange: ChangeHandler,
  ) {
    const annotations = AnnotationComparator.create(...sources);
    const byteComparator = new ByteComparator(a.source, b.source);
    this.annotations = annotations;
    this.settings = {
      areIdentical: (nodeA, nodeB) =>
        byteComparator.areIdentical(nodeA, nodeB) &&
        (annotations?.areSubtreesIdentical(nodeA, nodeB) ?? true),
      byteComparator: annotations ? undefined : byteComparator,
      fields,
    };
  }

  /** Compares the nodes that the cursors are positioned on. */
  async compareNodes(): Promise<void> {
    await this.comparePair();
    return this.runToCompletion();
  }

  /** Compares two lists as arrays. They must use the cursors passed to the constructor. */
  compareLists(a: NodeList, b: NodeList): Promise<void> {
    this.pushFrame(new ItemPairing(a, b, this.settings).generateSteps());
    return this.runToCompletion();
  }

  /**
   * Returns the path of the current change in the first tree, after all preceding changes have been
   * applied to it. Valid in `onChange` under `compareNodes`.
   */
  getPatchPath(operation: DiffOperation): Path {
    const { a, b, frames } = this;
    const path = [...a.getPath()];
    for (const { depthA, indexShift } of frames) {
      const step = path[depthA];
      if (typeof step === 'number') path[depthA] = step + indexShift;
    }
    if (operation !== 'add') return path;
    return [...path.slice(0, frames[frames.length - 1].depthA), b.hasKey ? b.getKey() : b.index];
  }

  private async runToCompletion(): Promise<void> {
    while (this.frames.length > 0) {
      await this.runSteps();
      await this.sources[0].context.yieldIfDue('Comparing', this.a.start, this.a.tree.index.size);
    }
  }

  /** Runs at most `STEPS_PER_YIELD` steps. Stops at a promise from `onChange`, and returns it. */
  private runSteps(): Promise<void> | void {
    const { frames } = this;
    for (let stepCount = 0; stepCount < STEPS_PER_YIELD && frames.length > 0; stepCount++) {
      const pendingChange = this.runStep(frames[frames.length - 1]);
      if (pendingChange) return pendingChange;
    }
  }

  private runStep(frame: Frame): Promise<void> | void {
    const { value: step } = frame.pairing.next();
    if (step === 'continue') return;
    if (step === 'pair') return this.comparePair();
    if (step) {
      const pendingChange = this.onChange(step, false);
      frame.indexShift += step === 'add' ? 1 : -1;
      return pendingChange;
    }
    this.a.gotoDepth(frame.depthA);
    this.b.gotoDepth(frame.depthB);
    this.frames.pop();
  }

  private comparePair(): Promise<void> | void {
    const { a, b, settings, annotations } = this;
    if (a.type !== b.type) return this.onChange('replace', false);
    if (settings.areIdentical(a, b)) return;
    if ((!a.isContainer || this.isAtomic?.(a, b)) && !areEqual(a, b))
      return this.onChange('replace', false);
    const pendingChange =
      annotations?.areEqual(a, b) === false ? this.onChange('replace', true) : undefined;
    if (a.type === ARRAY)
      this.pushFrame(
        new ItemPairing(new ArrayItemList(a), new ArrayItemList(b), settings).generateSteps(),
      );
    else if (a.isContainer)
      this.pushFrame(pairMembers(a, b, this.getKeyTable(0), this.getKeyTable(1)));
    return pendingChange;
  }

  private pushFrame(pairing: Pairing): void {
    this.frames.push({ pairing, depthA: this.a.depth, depthB: this.b.depth, indexShift: 0 });
  }

  private getKeyTable(side: 0 | 1): KeyTable {
    const index = this.frames.length * 2 + side;
    this.keyTables[index] ??= new KeyTable();
    return this.keyTables[index];
  }
}
