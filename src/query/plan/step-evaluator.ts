/** Evaluates the expressions of a plan step on the records of a byte range, in any thread. */

import { FilterSkipper } from '../../engine/batch/filter-skipper.ts';
import { RecordBatch } from '../../engine/batch/record-batch.ts';
import { DistinctRecordSkipper, type RecordSkipper } from '../../engine/batch/record-skipper.ts';
import type { TemplatePrinter } from '../../engine/batch/template-printer.ts';
import { compileFragment } from '../../language/compile-program.ts';
import type { Evaluator } from '../../language/compiler/executable.ts';
import type { GroupState } from '../../language/planner/accumulators.ts';
import { compileAggregates } from '../../language/planner/aggregate-state.ts';
import type { Aggregate, PlanStep } from '../../language/planner/plan.ts';
import { createFilterSkipper, splitFilters } from '../../language/planner/record-filter.ts';
import {
  acceptsWeights,
  planReplay,
  type ReplayPlan,
} from '../../language/planner/replay-analysis.ts';
import { ReplaySkipper } from '../../language/planner/replay-skipper.ts';
import { createExpression, joinStages } from '../../language/planner/stages.ts';
import { findUsedFields, mergeFields } from '../../language/planner/used-fields.ts';
import type { Runtime } from '../../language/runtime/runtime.ts';
import type { Expression, ProgramTree } from '../../language/syntax/syntax-tree.ts';
import type { NodeOrigin } from '../../value/node-origin.ts';
import { detachValue } from '../../value/transfer-value.ts';
import type { Value } from '../../value/value.ts';
import { ItemReader, type RecordReader } from '../records/record-set.ts';

export class StepEvaluator {
  /** Identifies the record set in the location of an error, which is `[setIndex, offset]`. */
  setIndex = 0;
  private reader: RecordReader | undefined;
  private skipper: RecordSkipper | undefined;
  /** The multiplicity of the current record from `readDistinct`. */
  private distinctCount = 1;
  private readonly variables: Record<string, Value>;
  private readonly replayPlan: ReplayPlan | undefined;

  /** `text` is the program's, and `values` correspond to the variables of `step`. */
  constructor(
    private readonly text: string,
    private readonly step: PlanStep,
    values: readonly Value[],
    private readonly runtime: Runtime,
  ) {
    this.variables = Object.fromEntries(step.variables.map((name, index) => [name, values[index]]));
    this.replayPlan = step.type === 'aggregate' ? planReplay(step.aggregates) : undefined;
  }

  getRecordLocation(): Value {
    return this.reader ? [this.setIndex, this.reader.offset] : null;
  }

  compileExpression(body: Expression): Evaluator {
    const { text, step, variables } = this;
    const tree: ProgramTree = { text, imports: [], definitions: step.definitions, body };
    return compileFragment(tree, { variables, reportsMissingKeys: true }).bindRuntime(this.runtime);
  }

  /** Returns a function that creates an empty state of `aggregates`. */
  compileAggregates(aggregates: readonly Aggregate[]): () => GroupState {
    return compileAggregates(aggregates, {
      compile: (expression) => this.compileExpression(expression),
      retain: detachValue,
      // The rows of a table's range may be misread, if its start was guessed wrongly.
      sharesBounds: () => this.reader instanceof ItemReader,
      getWeight: () => this.skipper?.weight ?? this.distinctCount,
      onEffect: (aggregate, target) => {
        if (this.skipper instanceof ReplaySkipper)
          this.skipper.addEffect(target, this.replayPlan?.columns.get(aggregate));
      },
      getRecordLocation: () => this.getRecordLocation(),
    });
  }

  /** Returns the exported state of the records of `reader`. */
  aggregateRange(reader: RecordReader, state: GroupState): Value {
    const { step } = this;
    if (reader.readDistinct && step.type === 'aggregate' && acceptsWeights(step.aggregates)) {
      this.reader = reader;
      this.skipper = undefined;
      for (const [record, count] of reader.readDistinct() ?? []) {
        this.distinctCount = count;
        state.add(record);
      }
      this.distinctCount = 1;
    }
    this.evaluateRange(
      reader,
      (record) => state.add(record),
      () => {},
    );
    return state.exportState();
  }

  /** `printer` has the step's template, and prints records in place of `evaluate` where it can. */
  evaluateRange(
    reader: RecordReader,
    evaluate: Evaluator,
    emit: (output: Value) => void,
    printer?: TemplatePrinter,
  ): void {
    if (reader !== this.reader)
      this.skipper = reader.origin && this.createSkipper(reader.origin, printer !== undefined);
    if (this.skipper instanceof FilterSkipper) this.skipper.printer = printer;
    this.reader = reader;
    const { skipper } = this;
    skipper?.reset();
    for (
      let record = reader.readNext(skipper);
      record !== undefined;
      record = reader.readNext(skipper)
    )
      evaluate(record, emit);
  }

  private createSkipper(origin: NodeOrigin, hasPrinter: boolean): RecordSkipper | undefined {
    const { step, replayPlan } = this;
    const batch = RecordBatch.create(replayPlan?.classFields, replayPlan?.valueFields);
    if (batch)
      return batch.valueFieldCount > 0
        ? new ReplaySkipper(batch)
        : new DistinctRecordSkipper(batch);
    const pipelines =
      step.type === 'print' ? [step.expression] : step.aggregates.map(({ mapping }) => mapping);
    const filterLists = pipelines.map((pipeline) => splitFilters(pipeline)[0]);
    if (!hasPrinter && filterLists.some((filters) => filters.length === 0)) return undefined;
    const filters = filterLists.map(joinStages);
    const fields = mergeFields(...filters.map((filter) => findUsedFields(filter, [])));
    const evaluate = this.compileExpression(createExpression({ type: 'comma', items: filters }));
    let passCount = 0;
    const countPass = (): void => {
      passCount++;
    };
    return createFilterSkipper(fields, origin, (record) => {
      passCount = 0;
      evaluate(record, countPass);
      return passCount;
    });
  }
}
