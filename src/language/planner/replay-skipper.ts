import { RecordSkipper } from '../../engine/batch/record-skipper.ts';
import { END, INFO, NUMBER, START, TYPE_MASK } from '../../engine/kernels/tape.ts';
import { parseShortNumber } from '../../value/decimal.ts';
import type { ReplayTarget } from './accumulators.ts';
import type { ValueColumn } from './replay-analysis.ts';

/** A record reached `target`. `number` holds its value in `column` while a record is replayed. */
interface Effect {
  target: ReplayTarget;
  column: ValueColumn | undefined;
  number: number;
}

/** A class with more effects than this is evaluated, which bounds the memory of a generator's. */
const MAX_EFFECT_COUNT = 64;

/** Repeats the effects of each class's first record for the others; see `replay-analysis.ts`. */
export class ReplaySkipper extends RecordSkipper {
  /** By the position of a class's first record. */
  private readonly effectsByClass: Effect[][] = [];
  /** The list of the first record that is being evaluated. */
  private currentEffects: Effect[] | undefined = undefined;

  /** Called whenever an evaluated record reaches `target`. */
  addEffect(target: ReplayTarget, column: ValueColumn | undefined): void {
    const { currentEffects } = this;
    if (currentEffects && currentEffects.length <= MAX_EFFECT_COUNT)
      currentEffects.push({ target, column, number: 0 });
  }

  protected skipRecords(startPosition: number): number {
    const { firstPositions, recordCount } = this.batch;
    this.currentEffects = undefined;
    for (let position = startPosition; position < recordCount; position++) {
      const firstPosition = firstPositions[position];
      if (firstPosition === position) {
        this.currentEffects = [];
        this.effectsByClass[position] = this.currentEffects;
        return position;
      }
      if (!this.tryReplay(this.effectsByClass[firstPosition], position)) return position;
    }
    return recordCount;
  }

  private tryReplay(effects: Effect[], position: number): boolean {
    const {
      snapshot: { tape, bytes },
      valueSlots,
      valueFieldCount,
    } = this.batch;
    if (effects.length > MAX_EFFECT_COUNT) return false;
    for (let index = 0; index < effects.length; index++) {
      const effect = effects[index];
      const { column } = effect;
      if (column === undefined) continue;
      const slot = valueSlots[position * valueFieldCount + column.index];
      if (slot < 0 || (tape[slot | INFO] & TYPE_MASK) !== NUMBER) return false;
      effect.number = column.sign * parseShortNumber(bytes, tape[slot | START], tape[slot | END]);
      if (!effect.target.canReplay(effect.number)) return false;
    }
    for (let index = 0; index < effects.length; index++)
      effects[index].target.replay(effects[index].number);
    return true;
  }
}
