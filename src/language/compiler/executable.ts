/** Turns generated code into a function. */

import type { Value } from '../../value/value.ts';
import { assertHeapCapacity, type Runtime } from '../runtime/runtime.ts';
import type { GeneratorOptions } from './code-generator.ts';
import type { FunctionDefinition, Term } from './term.ts';
import { UpdateGenerator } from './update-generator.ts';

/** Passes each output on `input` to `emit`. An uncaught error is a `ProgramError`. */
export type Evaluator = (input: Value, emit: (output: Value) => void) => void;

type EntryPoint = (depth: number, input: Value, emit: (output: Value) => void) => unknown;

/** The number of loop iterations and calls between calls of `Runtime.checkLimits`. */
const CHECK_INTERVAL = 2048;
const CHECKS_PER_HEAP_CHECK = 4;

/** The compiled code of a term, instantiated for the most recent runtime. */
export class Executable {
  readonly hasRecursion: boolean;
  private readonly constants: unknown[];
  private readonly instantiate: (
    constants: unknown[],
    runtime: Runtime,
    checkLimits: () => number,
  ) => EntryPoint;
  private instance: { runtime: Runtime; entryPoint: EntryPoint } | undefined;

  constructor(term: Term, definitions: readonly FunctionDefinition[], options: GeneratorOptions) {
    const generator = new UpdateGenerator(definitions, options);
    const source = generator.generateProgram(term);
    this.constants = generator.constants;
    this.hasRecursion = generator.hasRecursion;
    this.instantiate = new Function(
      'constants',
      'runtime',
      'checkLimits',
      source,
    ) as Executable['instantiate'];
  }

  getEntryPoint(runtime: Runtime): EntryPoint {
    if (this.instance?.runtime !== runtime) {
      let checkCount = 0;
      const entryPoint = this.instantiate(this.constants, runtime, () => {
        runtime.checkLimits?.();
        if (++checkCount % CHECKS_PER_HEAP_CHECK === 0) assertHeapCapacity('The program', 0);
        return CHECK_INTERVAL;
      });
      this.instance = { runtime, entryPoint };
    }
    return this.instance.entryPoint;
  }
}

/** Compiles a term that calls no function, and needs no host. */
export function compileTerm(term: Term): Evaluator {
  const options = { usesHeapFrames: false, reportsMissingKeys: false };
  const entryPoint = new Executable(term, [], options).getEntryPoint({});
  return (input, emit) => void entryPoint(0, input, emit);
}
