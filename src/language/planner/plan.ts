/** The parts of a program that run over the records of a large array. All are serializable. */
import type { Definition, Expression } from '../syntax/syntax-tree.ts';

/**
 * Reduces the records to a small value. `first`, `last`, `top` and `find` return a subsequence of
 * the records on which the program's own stages give the same result as on all of them.
 */
export type Reducer =
  | { type: 'count' | 'sum' | 'collect' }
  | { type: 'first' | 'last'; count: number }
  /** The `count` records with the extreme keys. Among equal keys, `tie` says which are kept. */
  | { type: 'top'; key: Expression; count: number; extreme: 'min' | 'max'; tie: 'first' | 'last' }
  /** The first record for which an output of `condition` has the truth value `expected`. */
  | { type: 'find'; condition: Expression; expected: boolean }
  /** For each distinct key, in ascending order: the results of `aggregates`, then the key. */
  | { type: 'group'; key: Expression; aggregates: Aggregate[] };

export interface Aggregate {
  /** Applied to each record. Its outputs are the reducer's inputs. */
  mapping: Expression | undefined;
  reducer: Reducer;
}

/** The names of the members of a record that an expression reads, or undefined for all of them. */
export type FieldSet = readonly string[] | undefined;

/** What the expressions of a step can reference. */
export interface StepScope {
  definitions: Definition[];
  /** Their values are passed to the step as an array. */
  variables: string[];
}

export type PlanStep = StepScope & {
  fields: FieldSet;
  /** True if the step can run only when the input of an earlier step is not a large array. */
  isAlternate?: boolean;
} & (
    | { type: 'aggregate'; aggregates: Aggregate[] }
    /** Prints the outputs of `expression` for each record. */
    | { type: 'print'; expression: Expression }
  );

/** The functions that a planned program calls. No program can define or reference these names. */
export const HOST_FUNCTIONS = {
  /** Whether the input is an array of records. */
  isRecords: '#is_records',
  /** Yields the records of the input. */
  iterate: '#iterate',
  /** `#run(stepIndex; variables)` returns the results of a step's aggregates, or prints. */
  run: '#run',
  /** `#result(index)` returns an item of the input, or throws the error of that aggregate. */
  result: '#result',
} as const;
