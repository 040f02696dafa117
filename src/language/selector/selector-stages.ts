/** A planned selector. It is plain data, so it can be posted to workers, which each compile it. */
import type { PathStep } from '../../engine/cursor/parse-path.ts';
import { Key } from '../../engine/kernels/key.ts';
import type { Expression } from '../syntax/syntax-tree.ts';

/** Selects one child. `span` is the range of the step in the selector text. */
export interface StepStage {
  type: 'step';
  key?: string | undefined;
  index?: number | undefined;
  span: readonly [start: number, end: number];
  /** True if the step has a `?` suffix, which suppresses the missing-field error. */
  isOptional?: boolean;
}

/** Selects every child, or every item of `slice`. */
export interface IterateStage {
  type: 'iterate';
  slice?: readonly [from: number | undefined, to: number | undefined];
  isOptional?: boolean;
}

/** Selects the node and then its descendants, in preorder. */
export interface DescendStage {
  type: 'descend';
}

/** A `select()`, which starts at the offset `start` of the selector text. */
export interface FilterStage {
  type: 'filter';
  condition: Expression;
  start?: number;
}

export type PathSegment = StepStage | IterateStage | DescendStage;
export type Stage = PathSegment | FilterStage;

export interface Projection {
  type: 'projection';
  fields: Array<{ name: string; value: Expression | Projection }>;
  start: number;
}

export interface Selector {
  /** The selector in jq syntax, including the leading dot. */
  text: string;
  stages: Stage[];
  projection?: Projection | undefined;
}

/** A selector with the data that a worker needs to evaluate it. */
export interface SelectorPlan extends Selector {
  /** The index path of the input node of the first stage. */
  startIndexPath: number[];
  /** Included in errors. */
  metadata: { file: string; format: string };
}

/** The byte offsets that delimit the matches of one task. */
export type ByteRange = readonly [from: number, to: number];

/**
 * Returns a plan that matches the children (`iterate`), or the subtrees' nodes (`descend`), of the
 * matches of `plan`.
 */
export function appendStage(plan: SelectorPlan, type: 'iterate' | 'descend'): SelectorPlan {
  return { ...plan, stages: [...plan.stages, { type }] };
}

export function toPathStep({ key, index }: StepStage): PathStep {
  return { key: key === undefined ? undefined : new Key(key), index };
}

/** Returns the range of indexes that the slice of an `IterateStage` selects among `length` items. */
export function resolveSliceBounds(
  [from = 0, to = Number.POSITIVE_INFINITY]: NonNullable<IterateStage['slice']>,
  length: number,
): [start: number, end: number] {
  const clampIndex = (index: number): number =>
    index < 0 ? Math.max(0, length + index) : Math.min(index, length);
  return [clampIndex(from), clampIndex(to)];
}
