/** Compiles a program and runs it on its inputs. A large input uses the planner. */
import { compileProgram, type Program } from '../../language/compile-program.ts';
import type { Value } from '../../value/value.ts';
import type { PlanExecution } from '../plan/plan-execution.ts';
import type { Execution } from './execution.ts';
import type { ProgramInput } from './program-input.ts';

const RECORDS_PER_YIELD = 256;

async function indexInput({ source, rows, keepsLocations }: ProgramInput): Promise<void> {
  if (!rows || keepsLocations) await source.withChangeDetection(() => source.buildIndex());
}

/** Each `run` method returns false if the program halted. */
class ProgramExecutor {
  private planner: PlanExecution | undefined;
  private readInput: () => Value | undefined;

  constructor(
    private readonly execution: Execution,
    private readonly program: Program,
  ) {
    this.readInput = () => execution.recordReader.readNext();
    execution.runtime.readInput = () => this.readInput();
  }

  /** Whether a pipe is read as its records arrive. A segment has no path from the stream's root. */
  private get isStreaming(): boolean {
    return !this.execution.options.slurp && !this.execution.usage.readsLocations;
  }

  /** Runs a program that can read any input at any time, so all files are open. */
  async runOnAllFiles(): Promise<boolean> {
    const { options, inputs, recordReader } = this.execution;
    const opened = await inputs.openAll(this.isStreaming);
    const { files } = opened;
    const planner = await this.loadPlanner(files);
    const plan = opened.hasStream ? undefined : planner?.planAllRecords(files);
    if (planner && plan) return planner.runOnRecords(plan, files);
    for (const file of files) await indexInput(file);
    if (options.slurp) {
      const values = [recordReader[options.rawInput ? 'collectText' : 'collectRecords'](files)];
      this.readInput = () => values.pop();
    } else recordReader.setInputs(opened.inputs);
    return options.nullInput
      ? this.createRunner(planner, files)(null)
      : this.runOnEachRecord(planner, files);
  }

  async runOnEachFile(): Promise<boolean> {
    const { inputs, recordReader } = this.execution;
    for await (const input of inputs.openEach(this.isStreaming)) {
      const planner = await this.loadPlanner([input]);
      if (!input.source.canUseApproximateIndex) await indexInput(input);
      const plan = planner?.planEachRecord(input);
      if (planner && plan) {
        await planner.runOnRecords(plan, [input]);
        continue;
      }
      await indexInput(input);
      recordReader.setInputs([input]);
      if (!(await this.runOnEachRecord(planner, [input]))) return false;
    }
    return true;
  }

  createRunner(
    planner?: PlanExecution,
    files: readonly ProgramInput[] = [],
  ): (value: Value) => boolean {
    if (planner) return (value) => planner.runOnValue(value, files);
    const { output, runtime } = this.execution;
    const emit = (value: Value): void => output.emit(value);
    return (value) => this.program.run(value, emit, runtime);
  }

  private async runOnEachRecord(
    planner: PlanExecution | undefined,
    files: readonly ProgramInput[],
  ): Promise<boolean> {
    const { recordReader, context } = this.execution;
    const run = this.createRunner(planner, files);
    for (let value = this.readInput(); value !== undefined; value = this.readInput()) {
      if (!run(value)) return false;
      if (recordReader.recordCount % RECORDS_PER_YIELD === 0)
        await context.yieldIfDue('Reading records', recordReader.recordCount);
    }
    return true;
  }

  /** Returns undefined if `files` are small, or if their nodes must keep their locations. */
  private async loadPlanner(files: readonly ProgramInput[]): Promise<PlanExecution | undefined> {
    const size = files.reduce((total, { source }) => total + source.input.size, 0);
    // The planner saves decoding columns, however well a Parquet file is compressed.
    const plannedSize = files.some(({ source }) => source.parquetFile) ? Number.MAX_VALUE : size;
    if (
      plannedSize < this.execution.options.minPlannedBytes ||
      files.some((file) => file.keepsLocations)
    )
      return undefined;
    // For Parquet, the plan decides whether workers are useful.
    for (const { source } of files) if (!source.parquetFile) await source.startWorkers();
    this.planner ??= new (await import('../plan/plan-execution.ts')).PlanExecution(this.execution);
    return this.planner;
  }
}

export async function executeProgram(execution: Execution): Promise<void> {
  const { tree, compileOptions, usage, options } = execution;
  const executor = new ProgramExecutor(execution, await compileProgram(tree, compileOptions));
  if (usage.readsInputs || (options.slurp && !options.nullInput)) await executor.runOnAllFiles();
  else if (options.nullInput) executor.createRunner()(null);
  else await executor.runOnEachFile();
}

/** Returns the text that describes how `executeProgram` runs the program on large inputs. */
export async function explainProgram(execution: Execution): Promise<string> {
  const { tree, compileOptions, usage, options, inputs } = execution;
  await compileProgram(tree, compileOptions);
  const planner = new (await import('../plan/plan-execution.ts')).PlanExecution(execution);
  const readsFiles = usage.readsInputs || !options.nullInput;
  const { files } = readsFiles ? await inputs.openAll(false) : { files: [] };
  if (
    options.minPlannedBytes === Number.POSITIVE_INFINITY ||
    files.some((file) => file.keepsLocations)
  )
    return 'evaluate the program without the planner\n';
  for (const file of files) if (!file.source.canUseApproximateIndex) await indexInput(file);
  return planner
    .describePlan(files)
    .map((line) => `${line}\n`)
    .join('');
}
