/** A program whose passes over large arrays are plan steps. It supplies the planner's host functions. */
import { ARRAY } from '../../engine/kernels/tape.ts';
import {
  type CompileOptions,
  compileFragment,
  type Program,
  RuntimeFault,
  translateError,
} from '../../language/compile-program.ts';
import type { Native } from '../../language/compiler/term.ts';
import { readAggregateResult } from '../../language/planner/aggregate-state.ts';
import { HOST_FUNCTIONS, type PlanStep } from '../../language/planner/plan.ts';
import type { ProgramPlan } from '../../language/planner/plan-program.ts';
import type { Source } from '../../source/source.ts';
import { ROOT_OFFSET } from '../../value/node-origin.ts';
import { NodeReference } from '../../value/node-reference.ts';
import type { Value } from '../../value/value.ts';
import type { ProgramInput } from '../program/program-input.ts';
import { RecordScan } from '../records/record-scan.ts';
import { findGroupsSkippedByStep } from '../records/row-group-filter.ts';
import { addRecordLocation, type StepHost, StepRunner } from './step-runner.ts';

/** The input of a program that reads the records of its files only through host functions. */
const STREAMED_RECORDS: Value = [];
const OPERATION_NAME = 'Reading records';

export class PlannedProgram {
  private program: Program | undefined;
  private readonly scans: RecordScan[] = [];
  private inputs: readonly ProgramInput[] = [];
  private readonly approximateSources = new Map<Source, Source>();
  private iterateStreamedRecords: () => Iterable<Value> = () => [];

  /** An array of fewer than `minArrayBytes` is evaluated without a step. */
  constructor(
    readonly plan: ProgramPlan,
    private readonly host: StepHost,
    private readonly options: CompileOptions,
    private readonly minArrayBytes: number,
  ) {}

  /** Runs the program on `value`, whose source nodes belong to the indexed `inputs`. */
  runOnValue(value: Value, inputs: readonly ProgramInput[]): boolean {
    const { output, runtime } = this.host;
    this.inputs = inputs;
    this.program ??= compileFragment(this.plan.tree, {
      ...this.options,
      natives: this.createNatives(),
    });
    try {
      return this.program.run(value, (result) => output.emit(result), runtime);
    } catch (error) {
      throw this.locateError(error);
    } finally {
      this.scans.length = 0;
    }
  }

  /**
   * Runs a plan whose input is streamed on the records of `inputs`, which are sequences.
   * `iterateRecords` yields them in this thread.
   */
  async runOnRecords(
    inputs: readonly ProgramInput[],
    iterateRecords: () => Iterable<Value>,
  ): Promise<boolean> {
    this.approximateSources.clear();
    for (const { source } of inputs) {
      if (source.canUseApproximateIndex)
        this.approximateSources.set(source, await source.withApproximateIndex());
    }
    this.iterateStreamedRecords = iterateRecords;
    const [step] = this.plan.steps;
    if (step?.type !== 'print') return this.runOnValue(STREAMED_RECORDS, inputs);
    this.inputs = inputs;
    await this.printRecords(step);
    return true;
  }

  /** Runs a plan that is one print step, and can pause between ranges, unlike a program. */
  private async printRecords(step: PlanStep): Promise<void> {
    const values = step.variables.map((name) => this.options.variables?.[name] as Value);
    try {
      for (const scan of this.startStep(step, STREAMED_RECORDS, values))
        await scan.source.context.yieldIfDue(OPERATION_NAME, scan.doneCount, scan.rangeCount);
    } catch (error) {
      throw this.locateError(translateError(error));
    }
  }

  private startStep(
    step: PlanStep,
    array: Value,
    variableValues: Value[],
  ): ReturnType<StepRunner['runStep']> {
    return new StepRunner(this.host, step, variableValues, this.scans).runStep(
      this.createScans(array, step, variableValues),
    );
  }

  private locateError(error: unknown): unknown {
    return error instanceof RuntimeFault
      ? addRecordLocation(error, error.location ?? null, this.scans)
      : error;
  }

  private createNatives(): Record<string, Native> {
    const { isRecords, iterate, run, result } = HOST_FUNCTIONS;
    return {
      [`${isRecords}/0`]: { call: (input) => this.findSource(input) !== undefined },
      [`${iterate}/0`]: {
        outputs: 'many',
        call: (input) =>
          input instanceof NodeReference ? input.getChildren() : this.iterateStreamedRecords(),
      },
      [`${run}/2`]: {
        outputs: 'optional',
        call: (input, stepIndex, values) => {
          const step = this.plan.steps[stepIndex as number];
          const ranges = this.startStep(step, input, values as Value[]);
          for (;;) {
            const { done, value } = ranges.next();
            if (done) return value;
            value.source.context.reportProgress(OPERATION_NAME, value.doneCount, value.rangeCount);
          }
        },
      },
      [`${result}/1`]: {
        call: (results, index) => readAggregateResult(results as Value[], index as number),
      },
    };
  }

  /** Returns the source of `value` if it is a large array of one of the inputs. */
  private findSource(value: Value): Source | undefined {
    if (!(value instanceof NodeReference) || value.type !== ARRAY) return undefined;
    if (value.isOnTape && this.minArrayBytes > 0) return undefined;
    const input = this.inputs.find(({ source }) => source.reader.tree === value.origin.tree);
    const isLarge = value.withCursor(({ start, end }) => end - start >= this.minArrayBytes);
    return isLarge ? input?.source : undefined;
  }

  private createScans(array: Value, step: PlanStep, variableValues: Value[]): RecordScan[] {
    const { fields } = step;
    if (array instanceof NodeReference) {
      const offset = array.toOffsetReference().slot;
      return [new RecordScan(this.findSource(array) as Source, { type: 'items', offset })];
    }
    return this.inputs.map(({ source, rows }) => {
      if (source.parquetFile) {
        const isGroupSkipped = findGroupsSkippedByStep(source.parquetFile, step, variableValues);
        return new RecordScan(source, { type: 'columns', fields, isGroupSkipped });
      }
      if (rows)
        return new RecordScan(source, { type: 'rows', columnTypes: rows.columnTypes, fields });
      const offset = source.reader.tree.isSequence ? ROOT_OFFSET : source.createCursor().start;
      return new RecordScan(source, { type: 'items', offset }, this.approximateSources.get(source));
    });
  }
}
