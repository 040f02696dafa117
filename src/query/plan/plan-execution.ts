/** Chooses the plan of a program for its inputs, and runs or describes it. */

import { describeStep } from '../../language/planner/describe-plan.ts';
import { HOST_FUNCTIONS, type PlanStep } from '../../language/planner/plan.ts';
import {
  type PlanOptions,
  type ProgramPlan,
  planForEachRecord,
  planProgram,
  rewriteInputsAsArray,
} from '../../language/planner/plan-program.ts';
import { acceptsWeights } from '../../language/planner/replay-analysis.ts';
import { listNames } from '../../language/planner/stages.ts';
import type { Value } from '../../value/value.ts';
import { isSmallParquetColumn } from '../count/parquet-column.ts';
import type { Execution } from '../program/execution.ts';
import type { ProgramInput } from '../program/program-input.ts';
import { PlannedProgram } from './planned-program.ts';

/** Whether the records of `input` can be read in byte ranges without further indexing. */
function hasRecords({ rows, source }: ProgramInput): boolean {
  return (
    rows !== undefined || source.canUseApproximateIndex || (source.isIndexed && source.isSequence)
  );
}

function* iterateRecords(inputs: readonly ProgramInput[]): Generator<Value> {
  for (const input of inputs) {
    const records = input.readRecords();
    for (let record = records.readNext(); record !== undefined; record = records.readNext())
      yield record;
  }
}

export class PlanExecution {
  private readonly planOptions: PlanOptions;
  private valueProgram: PlannedProgram | undefined;

  constructor(private readonly execution: Execution) {
    const variables = Object.keys(execution.compileOptions.variables ?? {});
    this.planOptions = { variables, canPrint: execution.output.serialized !== undefined };
  }

  /** Runs the program on a value, with a step for each pass over a large array of `inputs`. */
  runOnValue(value: Value, inputs: readonly ProgramInput[]): boolean {
    this.valueProgram ??= this.compilePlan(this.planValue());
    return this.valueProgram.runOnValue(value, inputs);
  }

  /** Returns the plan that runs the program on each record of `input`, if there is one. */
  planEachRecord(input: ProgramInput): ProgramPlan | undefined {
    return hasRecords(input) ? planForEachRecord(this.execution.tree, this.planOptions) : undefined;
  }

  /** Returns the plan that reads all records of `inputs` without collecting them, if there is one. */
  planAllRecords(inputs: readonly ProgramInput[], ignoresIndex = false): ProgramPlan | undefined {
    const {
      options: { slurp, nullInput, rawInput },
      tree: original,
    } = this.execution;
    const isSlurped = slurp && !nullInput && !rawInput && !this.execution.usage.readsInputs;
    const rewritten = nullInput && !slurp ? rewriteInputsAsArray(original) : undefined;
    const tree = isSlurped ? original : rewritten;
    if (!tree || inputs.length === 0) return undefined;
    const [{ rows, source }] = inputs;
    // The root of an indexed sequence is an array already, whose index gives its length and items.
    const hasRootArray = inputs.length === 1 && !rows && source.isIndexed && !ignoresIndex;
    if ((hasRootArray && isSlurped) || !inputs.every(hasRecords)) return undefined;
    const plan = planProgram(tree, true, this.planOptions);
    return plan.isInputStreamed ? plan : undefined;
  }

  async runOnRecords(plan: ProgramPlan, inputs: readonly ProgramInput[]): Promise<boolean> {
    const { recordReader, options } = this.execution;
    recordReader.bypassInputs(
      inputs,
      options.slurp || options.nullInput ? inputs.at(-1) : undefined,
    );
    for (const { source } of inputs) {
      const isLowCostStep = (step: PlanStep): boolean =>
        step.isAlternate ||
        (step.type === 'aggregate' &&
          acceptsWeights(step.aggregates) &&
          isSmallParquetColumn(source, step.fields));
      if (source.parquetFile && !plan.steps.every(isLowCostStep)) await source.startWorkers();
    }
    const isSequential = listNames(plan.tree.body, 'call').includes(HOST_FUNCTIONS.iterate);
    for (const { source, rows } of inputs)
      if (isSequential && !rows) await source.withChangeDetection(() => source.buildIndex());
    return this.compilePlan(plan).runOnRecords(inputs, () => iterateRecords(inputs));
  }

  /** Returns the lines that describe the plan for `inputs`. */
  describePlan(inputs: readonly ProgramInput[]): string[] {
    const { options, usage } = this.execution;
    const isPerInput = !options.slurp && !options.nullInput && !usage.readsInputs;
    const recordPlan = isPerInput
      ? inputs[0] && this.planEachRecord(inputs[0])
      : this.planAllRecords(inputs, true);
    const valueName = options.nullInput ? 'null' : options.slurp ? 'all inputs' : 'each input';
    const { steps, tree } = recordPlan ?? this.planValue();
    const inputDescription = recordPlan ? 'the records' : 'the items of a large array';
    const lines = steps
      .filter((step) => !step.isAlternate)
      .flatMap((step) => describeStep(step, inputDescription, tree.text));
    if (!recordPlan) return [`evaluate the program on ${valueName}`, ...lines];
    if (listNames(tree.body, 'call').includes(HOST_FUNCTIONS.iterate))
      lines.push('read the records one at a time');
    return steps[0]?.type === 'print' ? lines : [...lines, 'evaluate the rest of the program'];
  }

  private planValue(): ProgramPlan {
    return planProgram(this.execution.tree, false, this.planOptions);
  }

  private compilePlan(plan: ProgramPlan): PlannedProgram {
    const { tree, runtime, output, compileOptions, options } = this.execution;
    const host = { tree, globalNames: [...this.planOptions.variables], runtime, output };
    return new PlannedProgram(plan, host, compileOptions, options.minPlannedBytes);
  }
}
