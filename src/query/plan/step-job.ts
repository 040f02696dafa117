/** The part of a plan step that runs on worker threads. */

import { TemplatePrinter } from '../../engine/batch/template-printer.ts';
import { compileProgram } from '../../language/compile-program.ts';
import type { PlanStep } from '../../language/planner/plan.ts';
import { getKeys } from '../../language/runtime/indexing.ts';
import { ProgramError, type Runtime } from '../../language/runtime/runtime.ts';
import type { ProgramTree } from '../../language/syntax/syntax-tree.ts';
import { releaseBuffer, SharedBufferPool } from '../../parallel/buffer-pool.ts';
import {
  decodeTransferredValue,
  type EncodedValue,
  encodeValue,
} from '../../value/transfer-value.ts';
import type { Value } from '../../value/value.ts';
import { JsonOutput, type ResultPrintOptions } from '../program/program-output.ts';
import { defineRecordJob, type RangeConsumer } from '../records/record-scan.ts';
import { StepEvaluator } from './step-evaluator.ts';
import { findStepTemplate } from './step-template.ts';

/** A range with more output than this is repeated on the main thread, which streams it. */
const MAX_RANGE_OUTPUT_BYTES = 16 * 1024 * 1024;
const OVERFLOW_SIGNAL = Symbol('overflow');

export interface StepJobInput {
  tree: ProgramTree;
  /** The names of the variables that the host defines. */
  globalNames: string[];
  step: PlanStep;
  variableValues: EncodedValue;
  setIndex: number;
  printOptions: ResultPrintOptions | undefined;
  runtime: Pick<Runtime, 'env' | 'isUntypedText'>;
}

export interface StepResult {
  /** The output of a print step, in shared buffers that the consumer releases. */
  chunks?: Uint8Array[];
  /** The state of an aggregate step, from the main thread or from a worker. */
  state?: Value;
  encodedState?: EncodedValue;
  /** For each key that a worker missed: the keys of the first object that lacked it. */
  missingKeys?: Map<string, Array<string | number>>;
}

export function releaseChunks({ chunks = [] }: StepResult): void {
  chunks.forEach(releaseBuffer);
}

/** Returns a consumer that prints a range to shared buffers, or returns undefined on an error. */
export function createRangePrinter(
  evaluator: StepEvaluator,
  step: Extract<PlanStep, { type: 'print' }>,
  printOptions: ResultPrintOptions,
): RangeConsumer<StepResult> {
  const evaluate = evaluator.compileExpression(step.expression);
  const bufferPool = new SharedBufferPool();
  let chunks: Uint8Array[] = [];
  let byteCount = 0;
  const createOutput = (): JsonOutput =>
    new JsonOutput(printOptions, (chunk) => {
      byteCount += chunk.length;
      if (byteCount > MAX_RANGE_OUTPUT_BYTES) throw OVERFLOW_SIGNAL;
      chunks.push(bufferPool.acquireCopy(chunk));
    });
  let output = createOutput();
  const emit = (value: Value): void => output.emit(value);
  const template = findStepTemplate(step.expression, printOptions);
  const printer =
    template &&
    TemplatePrinter.create(template, {
      isFull: false,
      writeBytes: (bytes) => output.appendBytes(bytes),
    });
  return (reader) => {
    chunks = [];
    byteCount = 0;
    try {
      evaluator.evaluateRange(reader, evaluate, emit, printer);
      output.flush();
      return { chunks };
    } catch (error) {
      releaseChunks({ chunks });
      output = createOutput();
      if (error === OVERFLOW_SIGNAL || error instanceof ProgramError) return undefined;
      throw error;
    }
  };
}

function createRangeAggregator(
  evaluator: StepEvaluator,
  step: Extract<PlanStep, { type: 'aggregate' }>,
): RangeConsumer<StepResult> {
  const createState = evaluator.compileAggregates(step.aggregates);
  return (reader) => {
    const encodedState = encodeValue(evaluator.aggregateRange(reader, createState()));
    return encodedState && { encodedState };
  };
}

export const stepJob = defineRecordJob('plan-step', async (input: StepJobInput) => {
  const { tree, step } = input;
  // This loads the builtins that the step's expressions use.
  const variables = Object.fromEntries(input.globalNames.map((name) => [name, null]));
  await compileProgram(tree, { variables });
  const missingKeys = new Map<string, Array<string | number>>();
  const runtime: Runtime = {
    ...input.runtime,
    onMissingKey(key, object) {
      if (!missingKeys.has(key)) missingKeys.set(key, getKeys(object));
    },
  };
  const values = decodeTransferredValue(input.variableValues) as Value[];
  const evaluator = new StepEvaluator(tree.text, step, values, runtime);
  evaluator.setIndex = input.setIndex;
  const consume =
    step.type === 'print'
      ? createRangePrinter(evaluator, step, input.printOptions as ResultPrintOptions)
      : createRangeAggregator(evaluator, step);
  return (reader): StepResult | undefined => {
    missingKeys.clear();
    const result = consume(reader);
    return result && { ...result, missingKeys };
  };
});
