/** Runs a plan step over record sets, and merges the results of their byte ranges in order. */
import { Fault } from '../../errors.ts';
import type { PlanStep } from '../../language/planner/plan.ts';
import { assertHeapCapacity, ProgramError, type Runtime } from '../../language/runtime/runtime.ts';
import type { ProgramTree } from '../../language/syntax/syntax-tree.ts';
import { decodeTransferredValue, encodeValue } from '../../value/transfer-value.ts';
import type { Value } from '../../value/value.ts';
import type { ProgramOutput } from '../program/program-output.ts';
import type { RecordScan, ScanRequest } from '../records/record-scan.ts';
import { StepEvaluator } from './step-evaluator.ts';
import {
  createRangePrinter,
  releaseChunks,
  type StepJobInput,
  type StepResult,
  stepJob,
} from './step-job.ts';

/** Loading `node:v8` for the heap check is slow, so only a large input is checked. */
const RANGES_PER_HEAP_CHECK = 16;

export interface StepHost {
  tree: ProgramTree;
  globalNames: string[];
  runtime: Runtime;
  output: ProgramOutput;
}

type RangeHandlers = Pick<ScanRequest<StepResult>, 'consume' | 'repeat'> & {
  merge(result: StepResult): void;
};

export class StepRunner {
  private readonly evaluator: StepEvaluator;

  /** `scans` is the list of all record sets of the run, which the locations of errors index. */
  constructor(
    private readonly host: StepHost,
    private readonly step: PlanStep,
    private readonly variableValues: Value[],
    private readonly scans: RecordScan[],
  ) {
    this.evaluator = new StepEvaluator(host.tree.text, step, variableValues, host.runtime);
  }

  /** Yields its scan after each range. Returns the results of the aggregates, or undefined after printing. */
  *runStep(scans: readonly RecordScan[]): Generator<RecordScan, Value | undefined> {
    const { step, evaluator } = this;
    if (step.type === 'print') return yield* this.scanAll(scans, this.createPrintHandlers(step));
    const createState = evaluator.compileAggregates(step.aggregates);
    const total = createState();
    const consume: RangeHandlers['repeat'] = (reader) => ({
      state: evaluator.aggregateRange(reader, createState()),
    });
    const merge = ({ state, encodedState }: StepResult): void =>
      total.merge(encodedState ? decodeTransferredValue(encodedState) : (state as Value));
    yield* this.scanAll(scans, { consume, repeat: consume, merge });
    return total.finish();
  }

  private createPrintHandlers(step: Extract<PlanStep, { type: 'print' }>): RangeHandlers {
    const { evaluator } = this;
    const { output } = this.host;
    const { printOptions, writeBytes } = output.serialized as NonNullable<typeof output.serialized>;
    return {
      consume: createRangePrinter(evaluator, step, printOptions),
      repeat(reader) {
        const evaluate = evaluator.compileExpression(step.expression);
        try {
          evaluator.evaluateRange(reader, evaluate, (value) => output.emit(value));
        } catch (error) {
          if (!(error instanceof ProgramError)) throw error;
          throw new ProgramError(error.value, evaluator.getRecordLocation());
        }
        return {};
      },
      merge(result) {
        result.chunks?.forEach(writeBytes);
        releaseChunks(result);
      },
    };
  }

  private *scanAll(
    scans: readonly RecordScan[],
    { merge, ...handlers }: RangeHandlers,
  ): Generator<RecordScan, undefined> {
    const { runtime } = this.host;
    for (const scan of scans) {
      this.evaluator.setIndex = this.scans.push(scan) - 1;
      const request = { ...handlers, job: this.createJob(scan), discard: releaseChunks };
      try {
        for (const result of scan.scanRanges(request)) {
          for (const [key, keys] of result.missingKeys ?? [])
            runtime.onMissingKey?.(key, new Map(keys.map((name) => [String(name), null])));
          merge(result);
          runtime.checkLimits?.();
          yield scan;
          if ((scan.doneCount + 1) % RANGES_PER_HEAP_CHECK === 0)
            assertHeapCapacity('The state of the aggregates', 0);
        }
      } catch (error) {
        throw this.addErrorContext(error, scan);
      }
    }
  }

  private createJob({ source }: RecordScan): ScanRequest<StepResult>['job'] {
    const variableValues = source.hasWorkers ? encodeValue(this.variableValues) : undefined;
    if (!variableValues) return undefined;
    const { tree, globalNames, runtime, output } = this.host;
    const input: StepJobInput = {
      tree,
      globalNames,
      step: this.step,
      variableValues,
      setIndex: this.evaluator.setIndex,
      printOptions: output.serialized?.printOptions,
      runtime: { env: { ...runtime.env }, isUntypedText: runtime.isUntypedText },
    };
    return { name: stepJob.name, input };
  }

  private addErrorContext(error: unknown, scan: RecordScan): unknown {
    if (!(error instanceof Fault) || error.code !== 'mixed_types')
      return scan.source.addErrorContext(error);
    return addRecordLocation(error, this.evaluator.getRecordLocation(), this.scans);
  }
}

/** Adds the file and line of a `location` from `StepEvaluator.getRecordLocation`. */
export function addRecordLocation(fault: Fault, location: Value, scans: RecordScan[]): Fault {
  if (!Array.isArray(location)) return fault;
  const [setIndex, offset] = location as number[];
  const { file } = scans[setIndex].source;
  const facts = { file, line: scans[setIndex].getLine(offset), ...fault.init.facts };
  return fault.withDetails({ file, facts });
}
