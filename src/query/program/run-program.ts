/** The entry point for running a jq program, shared by all interfaces. */
import { Fault } from '../../errors.ts';
import { isDirectory } from '../../io/directory-walk.ts';
import { type ModuleLoader, parseProgram, type Runtime } from '../../language/compile-program.ts';
import type { Source } from '../../source/source.ts';
import type { TaskContext } from '../../task-context.ts';
import { isTruthy, type Value } from '../../value/value.ts';
import { executeProgram, explainProgram } from './execute-program.ts';
import type { Execution } from './execution.ts';
import { InputFiles } from './input-files.ts';
import { InputRecordReader } from './input-record-reader.ts';
import { rejectIteratedElements } from './iterated-elements.ts';
import { MissingKeyTracker } from './missing-keys.ts';
import { createModuleLoader } from './module-loader.ts';
import { locateNode } from './program-input.ts';
import type { FileAccess, OutputOptions, ProgramOptions } from './program-options.ts';
import type { ProgramOutput } from './program-output.ts';
import { ProgramUsage } from './program-usage.ts';

/** A slow program's results are buffered for at most about this long. */
const FLUSH_INTERVAL_MS = 100;

export interface ProgramRequest {
  program: string;
  /** The names of files and directories, or an open source that the caller closes. */
  origins: readonly string[] | Source;
  access: FileAccess;
  options: ProgramOptions & Pick<OutputOptions, 'exitStatus'>;
  output: ProgramOutput;
  context: TaskContext;
}

/** One run of a program. The constructor throws `syntax_error`. */
export class ProgramRun {
  private readonly usage = new ProgramUsage();
  private readonly recordReader = new InputRecordReader();
  private readonly missingKeys = new MissingKeyTracker(this.usage.keys);
  private readonly inputs: InputFiles;
  private readonly execution: Execution;
  private readonly hasSeveralFiles: boolean;
  private haltStatus: number | undefined;
  private isLastResultTruthy = false;
  private lastFlushMs = Date.now();

  constructor(private readonly request: ProgramRequest) {
    const { program, origins, access, options, output, context } = request;
    const { usage, recordReader } = this;
    const tree = parseProgram(program);
    usage.addTree(tree);
    this.hasSeveralFiles =
      Array.isArray(origins) &&
      (origins.length > 1 || origins.some((name) => isDirectory(name, access.openOptions.cwd)));
    this.inputs = new InputFiles(origins, access, options, {
      context,
      onOpen: (input) => {
        rejectIteratedElements(input.source, usage);
        this.missingKeys.addColumns(input);
        if (usage.readsLocations || input.source.format.name === output.copiedFormat)
          input.keepLocations();
      },
      onClose: (input) => this.missingKeys.addInput(input),
      onWait: () => output.flush(),
    });
    this.execution = {
      tree,
      compileOptions: {
        variables: createGlobals(options),
        loader: createObservedLoader(request, usage),
        reportsMissingKeys: true,
      },
      usage,
      options,
      inputs: this.inputs,
      recordReader,
      runtime: this.createRuntime(),
      output: options.exitStatus ? this.observeResults(output) : output,
      context,
    };
  }

  async explain(): Promise<string> {
    try {
      return await explainProgram(this.execution);
    } finally {
      this.inputs.close();
    }
  }

  /** Writes all results, and returns the exit status. */
  async execute(): Promise<number> {
    const { options, output, context } = this.request;
    try {
      const fault = await this.executeUntilFault();
      const mayBeCausedByTypo = fault === undefined || fault.code === 'runtime_error';
      if (mayBeCausedByTypo) this.missingKeys.reportKeys(context, options.strict ?? false);
      output.flush();
      if (fault) throw fault;
      await output.finish?.();
    } finally {
      output.close?.();
    }
    return this.haltStatus ?? (options.exitStatus && !this.isLastResultTruthy ? 1 : 0);
  }

  private async executeUntilFault(): Promise<Fault | undefined> {
    const { execution, inputs, recordReader, request } = this;
    try {
      await executeProgram(execution);
      inputs.assertUnchanged();
      return undefined;
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      inputs.assertUnchanged();
      const { addRunContext } = await import('./program-errors.ts');
      const exclude = this.hasSeveralFiles ? (request.access.exclude ?? []) : undefined;
      return addRunContext(error, {
        tree: execution.tree,
        recordReader,
        options: request.options,
        exclude,
      });
    } finally {
      await this.missingKeys.findSuggestions(request.options.strict ?? false);
      inputs.close();
    }
  }

  private createRuntime(): Runtime {
    const { recordReader, missingKeys } = this;
    const { options, output } = this.request;
    return {
      env: options.env,
      writeStderr(text) {
        output.flush();
        options.writeStderr(text);
      },
      halt: (status) => {
        this.haltStatus = status;
      },
      getInputFilename() {
        const file = recordReader.input?.source.file;
        return file === undefined || file === '-' ? null : file;
      },
      getInputLineNumber: () => recordReader.line ?? 0,
      locate: locateNode,
      checkLimits: () => {
        options.checkLimits?.();
        if (Date.now() - this.lastFlushMs < FLUSH_INTERVAL_MS) return;
        output.flush();
        this.lastFlushMs = Date.now();
      },
      onMissingKey: (key, object) => missingKeys.addMiss(key, object),
      get isUntypedText() {
        return recordReader.isUntypedText || options.hasUntypedVariables === true;
      },
    };
  }

  /** The result has no `serialized`, because the exit status depends on the last value. */
  private observeResults(output: ProgramOutput): ProgramOutput {
    return {
      emit: (value) => {
        this.isLastResultTruthy = isTruthy(value);
        output.emit(value);
      },
      flush: () => output.flush(),
      copiedFormat: output.copiedFormat,
    };
  }
}

export function createGlobals({
  variables,
  positionalValues,
}: ProgramOptions): Record<string, Value> {
  const members = { positional: positionalValues, named: new Map(variables) };
  return Object.fromEntries([['ARGS', new Map(Object.entries(members))], ...variables]);
}

/** Returns a module loader that adds each module to `usage`. */
export function createObservedLoader(
  { options, access }: Pick<ProgramRequest, 'options' | 'access'>,
  usage: ProgramUsage,
): ModuleLoader {
  const loader = createModuleLoader(options.libraryPath, access.resolvePath);
  const loadModule: ModuleLoader['loadModule'] = (moduleRequest) => {
    const module = loader.loadModule(moduleRequest);
    if (module) usage.addTree(parseProgram(module.text, module.file));
    return module;
  };
  return { ...loader, loadModule };
}
