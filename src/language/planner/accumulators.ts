/** The running state of each reducer. States of consecutive ranges merge in source order. */

import { NUMBER } from '../../engine/kernels/tape.ts';
import { compareValues } from '../../value/compare-values.ts';
import { NumberLiteral } from '../../value/decimal.ts';
import { getValueType, isTruthy, type Value } from '../../value/value.ts';
import { ValueMap } from '../../value/value-map.ts';
import type { Evaluator } from '../compiler/executable.ts';
import { assertCapacity, ProgramError, reserveMemory } from '../runtime/runtime.ts';
import type { Reducer } from './plan.ts';

/** An estimate for a key, its map entry, and a few accumulators. */
const BYTES_PER_GROUP = 512;
/** A row of `GroupAccumulator.finish`. */
const BYTES_PER_GROUP_RESULT = 128;
/** An estimate for a retained record. */
const BYTES_PER_COLLECTED_VALUE = 256;

export type Emit = (output: Value) => void;
/** Returns a value that outlives the record it was read from. */
export type Retain = (value: Value) => Value;

export interface Accumulator {
  readonly add: Emit;
  /** Returns the state, for `merge` in any thread. */
  exportState(): Value;
  /** Adds the state of the records that follow those added so far. */
  merge(state: Value): void;
  finish(): Value;
}

/** An accumulator that can account for a record from one number, without the record's value. */
export interface ReplayTarget {
  /** `number` is NaN if its literal has no exact double. */
  canReplay(number: number): boolean;
  replay(number: number): void;
}

function evaluateOnce(evaluate: Evaluator, input: Value): Value {
  let result: Value = null;
  evaluate(input, (output) => {
    result = output;
  });
  return result;
}

export class CountAccumulator implements Accumulator, ReplayTarget {
  private count = 0;

  constructor(private readonly getWeight: () => number) {}

  readonly add = (): void => {
    this.count += this.getWeight();
  };

  canReplay(): boolean {
    return true;
  }

  replay(): void {
    this.count++;
  }

  exportState(): Value {
    return this.count;
  }

  merge(state: Value): void {
    this.count += state as number;
  }

  finish(): Value {
    return this.count;
  }
}

/** Keeps the first or last `count` values, or all of them. */
export class ListAccumulator implements Accumulator {
  protected values: Value[] = [];

  constructor(
    private readonly retain: Retain,
    private readonly count = Number.POSITIVE_INFINITY,
    private readonly keepsLast = false,
  ) {}

  readonly add = (value: Value): void => {
    if (this.keepsLast || this.values.length < this.count) this.append(this.retain(value));
  };

  exportState(): Value {
    return this.finish();
  }

  merge(state: Value): void {
    const values = state as Value[];
    reserveMemory('Collecting records', values.length * BYTES_PER_COLLECTED_VALUE);
    for (const value of values) this.append(value);
    // Enforces V8's limit on the length of an array.
    assertCapacity('Collecting records', this.values.length, 0);
  }

  finish(): Value {
    const { values, count } = this;
    if (values.length <= count) return values;
    return this.keepsLast ? values.slice(-count) : values.slice(0, count);
  }

  private append(value: Value): void {
    if (this.values.push(value) > 2 * this.count) this.values = this.finish() as Value[];
  }
}

/**
 * A range exports its values instead of their sum, and the merge adds them in source order. A float
 * sum is then identical to a sequential one.
 */
export class SumAccumulator implements Accumulator, ReplayTarget {
  private sum: Value = null;
  /** The added values are `values` and then `numbers`, which V8 stores unboxed. */
  private readonly values: Value[] = [];
  private readonly numbers: number[] = [];
  /** The sum of a single number keeps its literal, so only those after a number are `numbers`. */
  private isAfterNumber = false;

  /** `addItems` evaluates the builtin `add`. */
  constructor(
    private readonly retain: Retain,
    private readonly addItems: Evaluator,
  ) {}

  readonly add = (value: Value): void => {
    const { values, numbers } = this;
    if (value === null) return;
    if (this.isAfterNumber && typeof value === 'number') {
      numbers.push(value);
      return;
    }
    for (const number of numbers.splice(0)) values.push(number);
    values.push(this.retain(value));
    this.isAfterNumber = getValueType(value) === NUMBER;
  };

  canReplay(number: number): boolean {
    return this.isAfterNumber && !Number.isNaN(number);
  }

  replay(number: number): void {
    this.numbers.push(number);
  }

  exportState(): Value {
    return [this.values, this.numbers];
  }

  merge(state: Value): void {
    const [values, numbers] = state as [Value[], number[]];
    this.sum = evaluateOnce(this.addItems, [this.sum].concat(values, numbers.slice(0, 1)));
    if (numbers.length > 1) this.sum = addNumbers(this.sum as number, numbers);
  }

  finish(): Value {
    return this.sum;
  }
}

/** Adds all of `numbers` but the first to `initialSum`, in order. */
function addNumbers(initialSum: number, numbers: readonly number[]): number {
  let sum = initialSum;
  for (let index = 1; index < numbers.length; index++) sum += numbers[index];
  return sum;
}

export class FindAccumulator extends ListAccumulator {
  private isFound = false;

  constructor(
    retain: Retain,
    private readonly condition: Evaluator,
    private readonly expected: boolean,
  ) {
    super(retain, 1);
    this.add = (value) => {
      if (this.isFound) return;
      this.testValue(value);
      if (this.isFound) this.values.push(retain(value));
    };
  }

  override readonly add: Emit;

  private testValue(value: Value): void {
    try {
      this.condition(value, (output) => {
        this.isFound ||= isTruthy(output) === this.expected;
      });
    } catch (error) {
      if (!(error instanceof ProgramError)) throw error;
      // The program evaluates the condition on this value again, and then raises the error.
      this.isFound = true;
    }
  }
}

type KeyedValue = [key: Value, value: Value];

/** A first key that is no better than those of `count` known records, or NaN. */
export interface TopBound {
  number: number;
}

export class TopAccumulator implements Accumulator, ReplayTarget {
  /** The candidates in source order. */
  private entries: KeyedValue[] = [];
  /** The key at rank `count` in sort order, once `count` entries have been added. */
  private threshold: Value | undefined = undefined;

  private readonly direction: number;

  /** `evaluateKey` has one output: the array of the key expression's outputs. */
  constructor(
    private readonly retain: Retain,
    private readonly evaluateKey: Evaluator,
    private readonly reducer: Extract<Reducer, { type: 'top' }>,
    private readonly bound: TopBound,
  ) {
    this.direction = reducer.extreme === 'min' ? 1 : -1;
  }

  readonly add = (value: Value): void => {
    const key = evaluateOnce(this.evaluateKey, value);
    if (this.isCandidate(key)) this.append([this.retain(key), this.retain(value)]);
  };

  /** Only a record that is certainly not a candidate is replayed, which has no effect. */
  canReplay(firstKey: number): boolean {
    return (firstKey - this.bound.number) * this.direction > 0;
  }

  replay(): void {}

  exportState(): Value {
    this.pruneEntries();
    return this.entries;
  }

  merge(state: Value): void {
    for (const entry of state as KeyedValue[]) if (this.isCandidate(entry[0])) this.append(entry);
  }

  finish(): Value {
    this.pruneEntries();
    return this.entries.map(([, value]) => value);
  }

  private isCandidate(key: Value): boolean {
    if (this.threshold === undefined) return true;
    const order = compareValues(key, this.threshold) * this.direction;
    return order < 0 || (order === 0 && this.reducer.tie === 'last');
  }

  private append(entry: KeyedValue): void {
    if (this.entries.push(entry) >= 2 * this.reducer.count) this.pruneEntries();
  }

  private pruneEntries(): void {
    const { entries, direction, reducer } = this;
    if (entries.length < reducer.count) return;
    const topEntries = (reducer.tie === 'last' ? entries.toReversed() : entries)
      .toSorted(([left], [right]) => compareValues(left, right) * direction)
      .slice(0, reducer.count);
    const topEntrySet = new Set(topEntries);
    this.entries = entries.filter((entry) => topEntrySet.has(entry));
    this.threshold = topEntries[topEntries.length - 1][0];
    const [firstKey] = this.threshold as Value[];
    const number = firstKey instanceof NumberLiteral ? firstKey.shortValue : firstKey;
    const isTighter =
      typeof number === 'number' && !Number.isNaN(number) && !this.canReplay(number);
    if (isTighter) this.bound.number = number;
  }
}

/** The aggregates of one group. Their results are an array, which the group's key extends. */
export interface GroupState extends Accumulator {
  finish(): Value[];
}

interface Group {
  /** The array of the key expression's outputs. */
  key: Value[];
  state: GroupState;
}

export class GroupAccumulator implements Accumulator {
  /** The groups whose key expression had one output, by that output; and the others. */
  private readonly singleKeyGroups: ValueMap<Group>;
  private readonly otherGroups: ValueMap<Group>;
  private readonly keyOutputs: Value[] = [];
  private keyOutputCount = 0;

  constructor(
    retain: Retain,
    private readonly evaluateKey: Evaluator,
    createState: () => GroupState,
  ) {
    const createGroup = (key: Value): Group => {
      reserveMemory('Grouping', BYTES_PER_GROUP);
      return { key: retain(key) as Value[], state: createState() };
    };
    this.singleKeyGroups = new ValueMap((key) => createGroup([key]));
    this.otherGroups = new ValueMap(createGroup);
  }

  private readonly addKeyOutput = (output: Value): void => {
    this.keyOutputs[this.keyOutputCount++] = output;
  };

  readonly add = (value: Value): void => {
    this.keyOutputCount = 0;
    this.evaluateKey(value, this.addKeyOutput);
    this.getGroup(this.keyOutputs, this.keyOutputCount).state.add(value);
  };

  exportState(): Value {
    return this.listGroups().map(({ key, state }) => [key, state.exportState()]);
  }

  merge(state: Value): void {
    for (const [key, groupState] of state as Array<[Value[], Value]>)
      this.getGroup(key, key.length).state.merge(groupState);
  }

  finish(): Value {
    const groups = this.listGroups();
    assertCapacity('Grouping', groups.length, BYTES_PER_GROUP_RESULT);
    return groups
      .sort((left, right) => compareValues(left.key, right.key))
      .map(({ key, state }) => [...state.finish(), key]);
  }

  private listGroups(): Group[] {
    return this.singleKeyGroups.entries.concat(this.otherGroups.entries);
  }

  private getGroup(outputs: Value[], count: number): Group {
    return count === 1
      ? this.singleKeyGroups.getEntry(outputs[0])
      : this.otherGroups.getEntry(outputs.slice(0, count));
  }
}
