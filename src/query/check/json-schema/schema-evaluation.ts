/** The compiled form of a schema, and the state of its evaluation on a cursor. */
import type { Cursor } from '../../../engine/cursor/cursor.ts';
import { KINDS } from '../../../engine/cursor/node-kind.ts';
import { STRING } from '../../../engine/kernels/tape.ts';
import type { SchemaLocation } from './schema-registry.ts';

const STEPS_PER_PROGRESS_REPORT = 1 << 16;
/** A result that takes fewer steps is recomputed, which keeps the cache far smaller than the data. */
const MIN_STEPS_FOR_CACHE = 64;

/** A cursor's node or, under `propertyNames`, its key. */
export type Instance = Cursor | string;

/**
 * By child index: 1 if a keyword has evaluated the child. Undefined unless `unevaluatedItems` or
 * `unevaluatedProperties` needs it.
 */
export type EvaluatedChildren = Uint8Array | undefined;

/** Tests one or several keywords, and restores the cursor. */
export type Check<TestedInstance = Instance> = (
  instance: TestedInstance,
  evaluation: Evaluation,
  evaluated: EvaluatedChildren,
) => boolean;

export interface KeywordLocation {
  keyword: string;
  schemaPath: string;
}

export type DynamicAnchors = ReadonlyMap<string, SchemaNode>;

/** A compiled subschema. It is created empty and filled later, because references form cycles. */
export class SchemaNode {
  /** Indexed by the instance's type constant. */
  readonly checksByType: Check[][] = KINDS.map(() => []);
  /** By type constant: whether a check reads `EvaluatedChildren`. */
  readonly tracksEvaluated: boolean[] = KINDS.map(() => false);
  /** Those of the enclosing resource, if it has any. */
  dynamicAnchors: DynamicAnchors | undefined;
  /** The target of `$ref`, and the subschemas of `allOf`, `anyOf` and `oneOf`. */
  readonly branches: SchemaNode[] = [];

  constructor(readonly location: SchemaLocation) {}
}

export interface EvaluationCallbacks {
  /** Called with the cursor on the node that violates the keyword. */
  onViolation(location: KeywordLocation, message: string): void;
  onProgress(): void;
}

/** `reported` is a failure whose violations have been reported. */
type CachedResult = 'valid' | 'invalid' | 'reported';

export class Evaluation {
  /** False while only the outcome matters, so that the first failure ends the evaluation. */
  isReporting = true;
  /** The resources with dynamic anchors that the evaluation is inside, outermost first. */
  readonly dynamicScope: DynamicAnchors[] = [];
  private stepCount = 0;
  /** By reference target, then by the container's offset. */
  private readonly results = new Map<SchemaNode, Map<number, CachedResult>>();

  constructor(private readonly callbacks: EvaluationCallbacks) {}

  /** Reports every violation of `schema` at or under `node`. */
  validateRoot(schema: SchemaNode, node: Cursor): void {
    if (this.results.size > 0) this.results.clear();
    this.validate(schema, node, undefined);
  }

  /** Reports a violation on the cursor's current node, unless `isReporting` is false. */
  fail(location: KeywordLocation, message: string): false {
    if (this.isReporting) this.callbacks.onViolation(location, message);
    return false;
  }

  countStep(): void {
    if (++this.stepCount % STEPS_PER_PROGRESS_REPORT === 0) this.callbacks.onProgress();
  }

  validate(schema: SchemaNode, instance: Instance, parentEvaluated: EvaluatedChildren): boolean {
    this.countStep();
    const type = typeof instance === 'string' ? STRING : instance.type;
    const checks = schema.checksByType[type];
    if (checks.length === 0) return true;
    const { dynamicAnchors } = schema;
    const entersScope = dynamicAnchors !== undefined && !this.dynamicScope.includes(dynamicAnchors);
    if (entersScope) this.dynamicScope.push(dynamicAnchors);
    // An `unevaluated*` keyword ignores the children that the keywords of an enclosing schema evaluated.
    const evaluated = schema.tracksEvaluated[type]
      ? new Uint8Array((instance as Cursor).length)
      : parentEvaluated;
    let isValid = true;
    for (let index = 0; index < checks.length && (isValid || this.isReporting); index++)
      if (!checks[index](instance, this, evaluated)) isValid = false;
    if (evaluated !== parentEvaluated) parentEvaluated?.fill(1);
    if (entersScope) this.dynamicScope.pop();
    return isValid;
  }

  /** Like `validate`, but reports nothing, and updates `evaluated` only if the instance is valid. */
  test(schema: SchemaNode, instance: Instance, evaluated: EvaluatedChildren): boolean {
    const { isReporting } = this;
    const branchEvaluated = evaluated?.slice();
    this.isReporting = false;
    const isValid = this.validate(schema, instance, branchEvaluated);
    this.isReporting = isReporting;
    if (isValid && branchEvaluated) evaluated?.set(branchEvaluated);
    return isValid;
  }

  /**
   * Like `validate`, for the target of a reference. Caches expensive results: otherwise a recursive
   * `anyOf` or `oneOf` takes time exponential in the depth of the data.
   */
  validateReference(target: SchemaNode, instance: Instance, evaluated: EvaluatedChildren): boolean {
    if (typeof instance === 'string' || !instance.isContainer || evaluated || this.dynamicScope[0])
      return this.validate(target, instance, evaluated);
    // A sequence of records starts at the same offset as its first record.
    const offset = instance.depth === 0 ? -1 : instance.start;
    const cached = this.results.get(target)?.get(offset);
    if (cached && !(cached === 'invalid' && this.isReporting)) return cached === 'valid';
    const initialStepCount = this.stepCount;
    const isValid = this.validate(target, instance, undefined);
    if (cached || this.stepCount - initialStepCount >= MIN_STEPS_FOR_CACHE) {
      const failure = this.isReporting ? 'reported' : 'invalid';
      const results = this.results.get(target) ?? new Map<number, CachedResult>();
      this.results.set(target, results.set(offset, isValid ? 'valid' : failure));
    }
    return isValid;
  }
}
