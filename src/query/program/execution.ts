import type { CompileOptions, Runtime } from '../../language/compile-program.ts';
import type { ProgramTree } from '../../language/syntax/syntax-tree.ts';
import type { TaskContext } from '../../task-context.ts';
import type { ProgramInputs } from './input-files.ts';
import type { InputRecordReader } from './input-record-reader.ts';
import type { ProgramOptions } from './program-options.ts';
import type { ProgramOutput } from './program-output.ts';
import type { ProgramUsage } from './program-usage.ts';

/** A parsed program, with everything that it reads and writes. */
export interface Execution {
  tree: ProgramTree;
  compileOptions: CompileOptions;
  /** Complete after compilation, which loads the modules. */
  usage: ProgramUsage;
  options: Pick<ProgramOptions, 'slurp' | 'nullInput' | 'rawInput' | 'minPlannedBytes'>;
  inputs: ProgramInputs;
  /** Provides the position for a runtime error that has no `file`, and for `input_filename`. */
  recordReader: InputRecordReader;
  runtime: Runtime;
  output: ProgramOutput;
  context: TaskContext;
}
