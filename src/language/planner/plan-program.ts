/**
 * The planner. It replaces each expression that reads an array only through aggregates with a call
 * of a plan step. The call is conditional on its input being a large array, so planning does not
 * depend on the data.
 */
import type { Definition, Expression, ProgramTree } from '../syntax/syntax-tree.ts';
import { Decomposer } from './decompose.ts';
import { HOST_FUNCTIONS, type PlanStep, type StepScope } from './plan.ts';
import {
  createCall,
  createExpression,
  createNumber,
  forEachNode,
  IDENTITY,
  ITERATE,
  joinStages,
  listNames,
  splitStages,
  transformOperands,
} from './stages.ts';
import { findAggregateFields, findUsedFields } from './used-fields.ts';

/** Their results or effects depend on the order of evaluation, or on the main thread. */
export const ORDER_DEPENDENT_BUILTINS: ReadonlySet<string> = new Set(
  'input inputs debug stderr halt halt_error input_line_number input_filename location'.split(' '),
);
/** The planner assumes the standard meaning of these names. */
const ASSUMED_BUILTINS = new Set(
  `map select empty not length add min max min_by max_by top any all sort sort_by reverse first last
   nth limit skip isempty unique unique_by group_by count_by inputs`.split(/\s+/),
);

export interface ProgramPlan {
  tree: ProgramTree;
  steps: PlanStep[];
  /** True if the program reads its input only through steps, so it need not be materialized. */
  isInputStreamed: boolean;
}

export interface PlanOptions {
  /** The variables that the host defines, such as those of `--arg`. */
  variables: readonly string[];
  /** Whether the host can print outputs that a worker serialized. */
  canPrint: boolean;
}

class Planner {
  readonly steps: PlanStep[] = [];

  constructor(
    private readonly tree: ProgramTree,
    private readonly options: PlanOptions,
  ) {}

  /** Returns the planned form of `expression` as a whole, for an input that is a record array. */
  planOverRecords(
    expression: Expression,
    variables: readonly string[],
    isOutput: boolean,
  ): Expression | undefined {
    const [first, ...rest] = splitStages(expression);
    if (first?.type === 'iterate' && isOutput && this.options.canPrint) {
      const body = joinStages(rest);
      const scope = this.createScope(body, variables);
      if (scope)
        return this.addStep({
          type: 'print',
          expression: body,
          fields: findUsedFields(body, undefined),
          ...scope,
        });
    }
    const [resultsName, arrayName] = [`#results${this.steps.length}`, `#array${this.steps.length}`];

    const decomposer = new Decomposer(resultsName, arrayName);
    const residual = decomposer.decompose(expression);
    const { aggregates, retainedFields } = decomposer;
    const scope = residual && this.createScope(aggregates, variables);
    if (!scope) return undefined;
    const fields = findAggregateFields(aggregates, retainedFields);
    const run =
      aggregates.length > 0
        ? this.addStep({ type: 'aggregate', aggregates, fields, ...scope })
        : IDENTITY;
    return bindVariable(IDENTITY, arrayName, bindVariable(run, resultsName, residual));
  }

  /** Plans the first suffix of each pipeline that starts with a full scan. `isOutput` is for its outputs. */
  planExpression(
    expression: Expression,
    variables: readonly string[],
    isOutput: boolean,
  ): Expression {
    const stages = splitStages(expression);
    for (const [index, stage] of stages.entries()) {
      const suffix = joinStages(stages.slice(index));
      const stepCount = this.steps.length;
      const planned = this.planOverRecords(suffix, variables, isOutput);
      const startsWithFullScan =
        planned && this.steps.length > stepCount && isFullScan(this.steps[stepCount]);
      if (!startsWithFullScan) this.steps.length = stepCount;
      const isLast = index === stages.length - 1;
      if (planned && startsWithFullScan) {
        // If the input is not a record array, a later stage may still produce one.
        const alternateStepIndex = this.steps.length;
        const alternate = joinStages([
          stage,
          this.planExpression(joinStages(stages.slice(index + 1)), variables, isOutput),
        ]);
        for (const step of this.steps.slice(alternateStepIndex)) step.isAlternate = true;
        const condition = createCall(HOST_FUNCTIONS.isRecords);
        return joinStages([
          ...stages.slice(0, index),
          createExpression({ type: 'if', condition, consequent: planned, alternate }),
        ]);
      }
      stages[index] = this.planOperands(stage, variables, isOutput && isLast);
    }
    return joinStages(stages);
  }

  private planOperands(
    stage: Expression,
    variables: readonly string[],
    isOutput: boolean,
  ): Expression {
    if (stage.type === 'bind') {
      const bodyVariables = [...variables, ...listNames(stage.patterns, 'variable')];
      const source = this.planExpression(stage.source, variables, false);
      // With `?//`, an error in the body restarts it.
      const body = this.planExpression(
        stage.body,
        bodyVariables,
        isOutput && stage.patterns.length === 1,
      );
      return { ...stage, source, body };
    }
    const planOperand = (operand: Expression): Expression =>
      this.planExpression(operand, variables, isOutput && stage.type === 'comma');
    return transformOperands(stage, planOperand) ?? stage;
  }

  /** Returns what `code` needs from its scope, or undefined if it cannot run on a worker. */
  private createScope(code: unknown, variables: readonly string[]): StepScope | undefined {
    const { definitions } = this.tree;
    const calls = listNames([code, listUsedDefinitions(code, definitions)], 'call');
    if (calls.some((name) => ORDER_DEPENDENT_BUILTINS.has(name))) return undefined;
    const usedNames = new Set(listNames([code, definitions], 'variable'));
    const usedVariables = variables.filter((name) => usedNames.has(name));
    // A definition may reference a variable that the program has since shadowed.
    return new Set(usedVariables).size === usedVariables.length
      ? { definitions, variables: usedVariables }
      : undefined;
  }

  private addStep(step: PlanStep): Expression {
    const items = step.variables.map((name) => createExpression({ type: 'variable', name }));
    const body = items.length > 0 ? createExpression({ type: 'comma', items }) : undefined;
    return createCall(
      HOST_FUNCTIONS.run,
      createNumber(this.steps.push(step) - 1),
      createExpression({ type: 'array', body }),
    );
  }
}

function bindVariable(source: Expression, name: string, body: Expression): Expression {
  return createExpression({ type: 'bind', source, patterns: [{ type: 'variable', name }], body });
}

function listUsedDefinitions(code: unknown, definitions: readonly Definition[]): Definition[] {
  const names = new Set(listNames(code, 'call'));
  const usedDefinitions: Definition[] = [];
  for (const definition of definitions.toReversed()) {
    if (!names.has(definition.name)) continue;
    usedDefinitions.push(definition);
    for (const name of listNames(definition.body, 'call')) names.add(name);
  }
  return usedDefinitions;
}

/** False if `step` can be evaluated from the index without a scan, as for `length` and `.[0]`. */
function isFullScan(step: PlanStep): boolean {
  return (
    step.type === 'print' ||
    step.aggregates.some(
      ({ mapping, reducer }) => mapping || !['count', 'first', 'last'].includes(reducer.type),
    )
  );
}

function canPlan(tree: ProgramTree): boolean {
  let redefinesBuiltin = false;
  forEachNode(tree, (node) => {
    const { name, parameters } = node as Partial<Definition>;
    if (parameters && ASSUMED_BUILTINS.has(name as string)) redefinesBuiltin = true;
  });
  return !redefinesBuiltin && tree.imports.length === 0;
}

/**
 * Plans `tree`. If `isInputRecords`, its input is known to be a record array, and is streamed if the
 * program allows that.
 */
export function planProgram(
  tree: ProgramTree,
  isInputRecords: boolean,
  options: PlanOptions,
): ProgramPlan {
  const { body = IDENTITY } = tree;
  if (!canPlan(tree)) return { tree, steps: [], isInputStreamed: false };
  const planner = new Planner(tree, options);
  const streamedBody = isInputRecords
    ? planner.planOverRecords(body, options.variables, true)
    : undefined;
  const plannedBody = streamedBody ?? planner.planExpression(body, options.variables, true);
  return {
    tree: { ...tree, body: plannedBody },
    steps: planner.steps,
    isInputStreamed: streamedBody !== undefined,
  };
}

/** Returns a plan that prints the outputs of `tree` for each record, or undefined if it has none. */
export function planForEachRecord(
  tree: ProgramTree,
  options: PlanOptions,
): ProgramPlan | undefined {
  const body = joinStages([ITERATE, tree.body ?? IDENTITY]);
  const plan = planProgram({ ...tree, body }, true, options);
  return plan.isInputStreamed && plan.steps[0]?.type === 'print' ? plan : undefined;
}

/**
 * Rewrites `[inputs | f] | g` as `[.[] | f] | g`, whose input is the array of all inputs. Returns
 * undefined for another program, or if it also reads inputs or their positions elsewhere.
 */
export function rewriteInputsAsArray(tree: ProgramTree): ProgramTree | undefined {
  const [first, ...rest] = splitStages(tree.body ?? IDENTITY);
  const [source, ...mapping] = first?.type === 'array' && first.body ? splitStages(first.body) : [];
  const readCount = listNames(tree, 'call').filter((name) => name.startsWith('input')).length;
  if (source?.type !== 'call' || source.name !== 'inputs' || readCount > 1 || !canPlan(tree))
    return undefined;
  const array = createExpression({ type: 'array', body: joinStages([ITERATE, ...mapping]) });
  return { ...tree, body: joinStages([array, ...rest]) };
}
