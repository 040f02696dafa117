/** The operation of `edit`: runs a jq program on each input, and applies the differences. */
import { Fault } from '../../errors.ts';
import {
  compileProgram,
  type Program,
  parseProgram,
  type Runtime,
} from '../../language/compile-program.ts';
import { ORDER_DEPENDENT_BUILTINS } from '../../language/planner/plan-program.ts';
import type { ProgramTree } from '../../language/syntax/syntax-tree.ts';
import { InputRecordReader } from '../../query/program/input-record-reader.ts';
import { rejectIteratedElements } from '../../query/program/iterated-elements.ts';
import { MissingKeyTracker } from '../../query/program/missing-keys.ts';
import {
  createProgramInput,
  locateNode,
  type ProgramInput,
  type RecordStream,
} from '../../query/program/program-input.ts';
import { expectsArrayInput, ProgramUsage } from '../../query/program/program-usage.ts';
import {
  createGlobals,
  createObservedLoader,
  type ProgramRequest,
} from '../../query/program/run-program.ts';
import type { TaskContext } from '../../task-context.ts';
import { encodeValue } from '../../value/transfer-value.ts';
import type { Value } from '../../value/value.ts';
import { applyTargets, type EditTarget } from '../diff/apply-targets.ts';
import type { FilesEdit } from '../edit-files.ts';
import { createUsageError } from '../edit-request.ts';
import type { EditTransaction } from '../transaction.ts';
import { EditEvaluator } from './edit-evaluator.ts';
import type { RecordJobInput, RecordSettings } from './record-job.ts';
import { findProjectedFields } from './record-projection.ts';

const RECORDS_PER_YIELD = 256;
const RECORD_ERROR_CODES = new Set(['runtime_error', 'mixed_types']);

export interface ProgramEditRequest extends Pick<ProgramRequest, 'program' | 'access' | 'options'> {
  /** In CSV, writes text unchanged even if a spreadsheet would evaluate it as a formula. */
  verbatim?: boolean | undefined;
}

export class ProgramEdit {
  private readonly evaluator: EditEvaluator;
  private readonly missingKeys: MissingKeyTracker;
  private input: ProgramInput | undefined;
  /** Gives the position of the current input. Undefined if all records are one input. */
  private records: Pick<RecordStream, 'getPosition'> | undefined;

  private constructor(
    private readonly request: ProgramEditRequest,
    private readonly tree: ProgramTree,
    private readonly usage: ProgramUsage,
    program: Program,
  ) {
    this.missingKeys = new MissingKeyTracker(usage.keys);
    this.evaluator = new EditEvaluator(program, this.createRuntime());
  }

  /** Throws a usage `Fault` for an invalid program, before any file is read. */
  static async compile(request: ProgramEditRequest): Promise<ProgramEdit> {
    const tree = parseProgram(request.program);
    const usage = new ProgramUsage();
    usage.addTree(tree);
    const program = await compileProgram(tree, {
      variables: createGlobals(request.options),
      loader: createObservedLoader(request, usage),
      reportsMissingKeys: true,
    });
    if (usage.readsInputs) {
      throw createUsageError(
        'conflicting_options',
        (formatOption) =>
          `An edit cannot use input or inputs. To get all records of a file as one array, pass ${formatOption('slurp', true)}.`,
      );
    }
    return new ProgramEdit(request, tree, usage, program);
  }

  get filesEdit(): Pick<FilesEdit, 'operation' | 'finish' | 'skipsEmptyFiles'> {
    return {
      operation: Object.assign((transaction: EditTransaction) => this.editSource(transaction), {
        acceptsUnindexedSource: true,
      }),
      finish: (context) => this.reportMissingKeys(context),
      skipsEmptyFiles: true,
    };
  }

  /** Whether the program must run exactly once on each record, in order. */
  private get isOrderDependent(): boolean {
    return [...this.usage.functionNames].some((name) => ORDER_DEPENDENT_BUILTINS.has(name));
  }

  private async editSource(transaction: EditTransaction): Promise<void> {
    const { options, verbatim } = this.request;
    const { original } = transaction;
    const hasLineRecords = original.reader.tree.isLineDelimited && original.isSequence;
    const isStreamed = hasLineRecords && !options.slurp && !this.usage.readsLocations;
    // A streamed edit validates JSON Lines with its own scan, which saves a pass.
    if (!(isStreamed && original.canUseApproximateIndex)) await original.buildIndex();
    const source = isStreamed ? original : await transaction.getRandomAccessSource();
    const input = await createProgramInput(source, options.text);
    rejectIteratedElements(source, this.usage);
    this.input = input;
    this.records = undefined;
    transaction.settings = { verbatim };
    try {
      if (isStreamed) await this.editStream(transaction, input);
      else await applyTargets(transaction, input, await this.evaluateInputs(input), false);
    } catch (error) {
      throw error instanceof Fault ? this.addErrorContext(error, input) : error;
    }
    this.missingKeys.addColumns(input);
    this.missingKeys.addInput(input);
  }

  /** Warns of keys that no input had or, with `strict`, throws. */
  private async reportMissingKeys(context: TaskContext): Promise<void> {
    const { strict = false } = this.request.options;
    await this.missingKeys.findSuggestions(strict);
    this.missingKeys.reportKeys(context, strict);
  }

  private async evaluateInputs(input: ProgramInput): Promise<EditTarget[]> {
    const { source } = input;
    input.keepLocations();
    if (this.request.options.slurp) return this.evaluateAllRecords(input);
    const records = input.readRecords();
    this.records = records;
    const targets: EditTarget[] = [];
    let index = 0;
    for (let original = records.readNext(); original !== undefined; original = records.readNext()) {
      const value = this.evaluator.evaluateInput(original);
      if (value !== undefined && value !== original)
        targets.push({ original, indexPath: source.isSequence ? [index] : [], value });
      if (++index % RECORDS_PER_YIELD === 0) await source.context.yieldIfDue('Editing', index);
    }
    this.records = undefined;
    return targets;
  }

  private evaluateAllRecords(input: ProgramInput): EditTarget[] {
    const original = new InputRecordReader().collectRecords([input]);
    const value = this.evaluator.evaluateInput(original);
    if (value === undefined) return [];
    if (input.source.isSequence) return [{ original, indexPath: [], value }];
    if (Array.isArray(value) && value.length === 1)
      return [{ original: (original as Value[])[0], indexPath: [], value: value[0] }];
    throw new Fault({
      kind: 'failed',
      code: 'runtime_error',
      message: (formatOption) =>
        `The file has one document, so with ${formatOption('slurp', true)} the output must be an array of one item`,
    });
  }

  private async editStream(transaction: EditTransaction, input: ProgramInput): Promise<void> {
    const settings = {
      ...transaction.settings,
      columnTypes: input.rows?.columnTypes,
      projectedFields: this.isOrderDependent ? undefined : findProjectedFields(this.tree),
    };
    await (await import('./stream-edit.ts')).editRecords(transaction, {
      evaluator: this.evaluator,
      settings,
      jobInput: this.createJobInput(input, settings),
      onExactRange: (reader) => {
        this.records = reader;
      },
      onMissingKey: (key, presentKeys) =>
        this.missingKeys.addMiss(key, new Map(presentKeys.map((name) => [String(name), null]))),
    });
  }

  private createJobInput(
    { isUntypedText }: ProgramInput,
    settings: RecordSettings,
  ): RecordJobInput | undefined {
    const { tree, request } = this;
    if (this.isOrderDependent || tree.imports.length > 0) return undefined;
    const variables = encodeValue(new Map(Object.entries(createGlobals(request.options))));
    const runtime = {
      env: { ...request.options.env },
      isUntypedText: isUntypedText || request.options.hasUntypedVariables === true,
    };
    return variables && { tree, variables, runtime, settings };
  }

  private addErrorContext(fault: Fault, { source }: ProgramInput): Fault {
    const { options } = this.request;
    if (fault.code === 'column_type') {
      const text = [...(options.text ?? []), String(fault.init.facts?.column)];
      return fault.withDetails({ correction: { text } });
    }
    if (!RECORD_ERROR_CODES.has(fault.code)) return fault;
    const { file } = source;
    const line = this.records?.getPosition().line;
    const positioned = fault.withDetails({ file, facts: { file, line, ...fault.init.facts } });
    const mayNeedSlurp =
      source.isSequence && !options.slurp && !fault.init.hint && expectsArrayInput(this.tree.body);
    if (!mayNeedSlurp) return positioned;
    return positioned.withDetails({
      hint: (formatOption) =>
        `Each record is a separate input. To edit all of them as one array, pass ${formatOption('slurp', true)}.`,
      correction: { slurp: true },
    });
  }

  private createRuntime(): Runtime {
    const { env, writeStderr, checkLimits, hasUntypedVariables = false } = this.request.options;
    const getInput = (): ProgramInput | undefined => this.input;
    return {
      env,
      writeStderr,
      checkLimits: () => checkLimits?.(),
      halt(status) {
        const message = `The program halted with status ${status}, so nothing was changed`;
        throw new Fault({ kind: 'failed', code: 'runtime_error', message, facts: { status } });
      },
      getInputFilename() {
        const file = getInput()?.source.file;
        return file === undefined || file === '-' ? null : file;
      },
      getInputLineNumber: () => this.records?.getPosition().line ?? 0,
      locate: locateNode,
      onMissingKey: (key, object) => this.missingKeys.addMiss(key, object),
      get isUntypedText() {
        return hasUntypedVariables || (getInput()?.isUntypedText ?? false);
      },
    };
  }
}
