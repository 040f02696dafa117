/** Compiles aggregates, and evaluates all of them in one pass over the records. */
import type { Value } from '../../value/value.ts';
import type { Evaluator } from '../compiler/executable.ts';
import { ProgramError } from '../runtime/runtime.ts';
import type { Expression } from '../syntax/syntax-tree.ts';
import {
  type Accumulator,
  CountAccumulator,
  type Emit,
  FindAccumulator,
  GroupAccumulator,
  type GroupState,
  ListAccumulator,
  type ReplayTarget,
  type Retain,
  SumAccumulator,
  TopAccumulator,
} from './accumulators.ts';
import type { Aggregate, Reducer } from './plan.ts';
import { createCall, createExpression } from './stages.ts';

export interface AggregateHost {
  compile(expression: Expression): Evaluator;
  retain: Retain;
  /** Returns the number of records that the current one represents. */
  getWeight: () => number;
  /** Called whenever a record reaches `target`, which is an accumulator of `aggregate`. */
  onEffect(aggregate: Aggregate, target: ReplayTarget): void;
  /** Whether all states receive records of one sequence, so that one's bound holds for the others. */
  sharesBounds(): boolean;
  /** Identifies the current record in an error. */
  getRecordLocation(): Value;
}

/** Maps a failed aggregate's placeholder result to its error, which is thrown when it is read. */
const deferredErrors = new WeakMap<object, ProgramError>();

export function readAggregateResult(results: Value[], index: number): Value {
  const result = results[index];
  const error = Array.isArray(result) ? deferredErrors.get(result) : undefined;
  if (error) throw error;
  return result;
}

interface CompiledAggregate {
  definition: Aggregate;
  mapping: Evaluator | undefined;
  createAccumulator(): Accumulator;
}

class AggregateState implements GroupState {
  private readonly accumulators: Accumulator[];
  /** By aggregate: receives each output of its mapping. */
  private readonly receivers: Emit[];
  /** By aggregate: its first error. Undefined until there is one. */
  private errors: Array<ProgramError | undefined> | undefined = undefined;

  constructor(
    private readonly aggregates: readonly CompiledAggregate[],
    private readonly host: AggregateHost,
  ) {
    this.accumulators = aggregates.map((aggregate) => aggregate.createAccumulator());
    this.receivers = this.accumulators.map((accumulator, index) => {
      if (!('replay' in accumulator)) return accumulator.add;
      return (value) => {
        host.onEffect(aggregates[index].definition, accumulator as Accumulator & ReplayTarget);
        accumulator.add(value);
      };
    });
  }

  add(record: Value): void {
    const { aggregates, receivers } = this;
    for (let index = 0; index < aggregates.length; index++) {
      if (this.errors?.[index]) continue;
      const { mapping } = aggregates[index];
      try {
        if (mapping) mapping(record, receivers[index]);
        else receivers[index](record);
      } catch (error) {
        this.recordError(index, error, this.host.getRecordLocation());
      }
    }
  }

  /** Each aggregate's state is `[state]`, or `[error, location]`. */
  exportState(): Value {
    return this.accumulators.map((accumulator, index) => {
      const error = this.errors?.[index];
      return error ? [error.value, error.location ?? null] : [accumulator.exportState()];
    });
  }

  merge(state: Value): void {
    for (const [index, [value, location]] of (state as Value[][]).entries()) {
      if (this.errors?.[index]) continue;
      try {
        if (location !== undefined) throw new ProgramError(value);
        this.accumulators[index].merge(value);
      } catch (error) {
        this.recordError(index, error, location ?? null);
      }
    }
  }

  finish(): Value[] {
    return this.accumulators.map((accumulator, index) => {
      const error = this.errors?.[index];
      if (!error) return accumulator.finish();
      const placeholder: Value[] = [];
      deferredErrors.set(placeholder, error);
      return placeholder;
    });
  }

  private recordError(index: number, error: unknown, location: Value): void {
    if (!(error instanceof ProgramError)) throw error;
    this.errors ??= [];
    this.errors[index] = new ProgramError(this.host.retain(error.value), location);
  }
}

function compileReducer(reducer: Reducer, host: AggregateHost): () => Accumulator {
  const { retain } = host;
  switch (reducer.type) {
    case 'count':
      return () => new CountAccumulator(host.getWeight);
    case 'collect':
      return () => new ListAccumulator(retain);
    case 'first':
    case 'last':
      return () => new ListAccumulator(retain, reducer.count, reducer.type === 'last');
    case 'sum': {
      const addItems = host.compile(createCall('add'));
      return () => new SumAccumulator(retain, addItems);
    }
    case 'find': {
      const condition = host.compile(reducer.condition);
      return () => new FindAccumulator(retain, condition, reducer.expected);
    }
    case 'top': {
      const evaluateKey = host.compile(createExpression({ type: 'array', body: reducer.key }));
      const sharedBound = { number: Number.NaN };
      return () =>
        new TopAccumulator(
          retain,
          evaluateKey,
          reducer,
          host.sharesBounds() ? sharedBound : { number: Number.NaN },
        );
    }
    case 'group': {
      const evaluateKey = host.compile(reducer.key);
      const createState = compileAggregates(reducer.aggregates, {
        ...host,
        sharesBounds: () => false,
      });
      return () => new GroupAccumulator(retain, evaluateKey, createState);
    }
  }
}

/** Returns a function that creates an empty state. Only a state that merges others can finish. */
export function compileAggregates(
  aggregates: readonly Aggregate[],
  host: AggregateHost,
): () => GroupState {
  const compiled: CompiledAggregate[] = [];
  for (const definition of aggregates) {
    const { mapping, reducer } = definition;
    compiled.push({
      definition,
      mapping: mapping && host.compile(mapping),
      createAccumulator: compileReducer(reducer, host),
    });
  }
  return () => new AggregateState(compiled, host);
}
