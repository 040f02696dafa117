/** The public interface of the jq language. */

import { Fault } from '../errors.ts';
import type { Value } from '../value/value.ts';
import { loadNatives } from './builtins/native-registry.ts';
import { type Evaluator, Executable } from './compiler/executable.ts';
import { Linker, type LinkOptions } from './compiler/linker.ts';
import type { Term } from './compiler/term.ts';
import { toJsonText, unwrapValue } from './runtime/coercion.ts';
import {
  createDepthFault,
  DEPTH_SIGNAL,
  type HeapFrame,
  runHeapFrames,
} from './runtime/heap-frames.ts';
import { createMemoryFault, ProgramError, type Runtime, STOP_SIGNAL } from './runtime/runtime.ts';
import { parseProgram } from './syntax/parser.ts';
import type { ProgramTree } from './syntax/syntax-tree.ts';
import { createSyntaxFault } from './syntax/tokenizer.ts';

export type { ModuleLoader, ModuleRequest } from './compiler/linker.ts';
export type { Runtime } from './runtime/runtime.ts';
export { parseProgram };

export interface CompileOptions extends LinkOptions {
  /** Generates the calls of `Runtime.onMissingKey`. */
  reportsMissingKeys?: boolean;
}

/** Receives one output. Returning false stops the run. */
export type Emit = (output: Value) => unknown;

export interface Program {
  /**
   * Returns false if `emit` or `halt` stopped the run. Throws a `RuntimeFault` for an uncaught
   * error. Pass the same `runtime` object for all inputs, because the code is specialized for it.
   */
  run(input: Value, emit: Emit, runtime?: Runtime): boolean;
  /** Returns the program as a part of another, whose `run` translates its errors. */
  bindRuntime(runtime: Runtime): Evaluator;
}

/** An error that the program did not catch. `value` is what `catch` would have received. */
export class RuntimeFault extends Fault {
  /** `location` identifies the record, if a plan step raised the error. */
  constructor(
    readonly value: Value,
    readonly location?: Value,
  ) {
    const text = unwrapValue(value);
    const message = typeof text === 'string' ? text : `${toJsonText(value)} (not a string)`;
    super({ kind: 'failed', code: 'runtime_error', message });
  }
}

const DEFAULT_RUNTIME: Runtime = {};
const SIDE_EFFECTS = ['input/0', 'inputs/0', 'debug/0', 'stderr/0'];

/**
 * Compiles program text or a tree; throws `syntax_error`. To compile a subexpression with the
 * program's imports and definitions, pass `{...tree, body: subexpression}`.
 */
export async function compileProgram(
  source: string | ProgramTree,
  options: CompileOptions = {},
): Promise<Program> {
  try {
    const linker = new Linker(options);
    const term = linker.linkProgram(typeof source === 'string' ? parseProgram(source) : source);
    await loadNatives(linker.natives);
    return createProgram(term, linker, options);
  } catch (error) {
    if (!isStackOverflow(error)) throw error;
    const text = typeof source === 'string' ? source : source.text;
    throw createSyntaxFault(text, { start: 0, end: 0 }, 'The program is nested too deeply');
  }
}

/** Compiles a tree synchronously. This thread must have compiled a program with the same builtins. */
export function compileFragment(tree: ProgramTree, options: CompileOptions): Program {
  const linker = new Linker(options);
  return createProgram(linker.linkProgram(tree), linker, options);
}

/**
 * A run uses the call stack. If its recursion is too deep, it is repeated with heap frames, and the
 * outputs that were already emitted are skipped. A recursive program with side effects cannot be
 * repeated, so it always uses heap frames.
 */
function createProgram(term: Term, linker: Linker, options: CompileOptions): Program {
  const { reportsMissingKeys = false } = options;
  const compileVariant = (usesHeapFrames: boolean): Executable =>
    new Executable(term, linker.definitions, { usesHeapFrames, reportsMissingKeys });
  const direct = compileVariant(false);
  const requiresHeapFrames =
    direct.hasRecursion &&
    (options.natives !== undefined || SIDE_EFFECTS.some((name) => linker.natives.has(name)));
  let heap: Executable | undefined;

  function bindRuntime(runtime: Runtime): Evaluator {
    const entryPoint = direct.getEntryPoint(runtime);
    if (!direct.hasRecursion) return (input, emit) => void entryPoint(0, input, emit);
    return (input, emit) => {
      let emittedCount = 0;
      if (!requiresHeapFrames) {
        try {
          entryPoint(0, input, (output) => {
            emittedCount++;
            emit(output);
          });
          return;
        } catch (error) {
          if (error !== DEPTH_SIGNAL && !isStackOverflow(error)) throw error;
        }
      }
      heap ??= compileVariant(true);
      const root = heap.getEntryPoint(runtime)(0, input, (output) => {
        if (--emittedCount < 0) emit(output);
      });
      runHeapFrames(root as HeapFrame);
    };
  }

  return {
    bindRuntime,
    run(input, emit, runtime = DEFAULT_RUNTIME) {
      try {
        bindRuntime(runtime)(input, (output) => {
          if (emit(output) === false) throw STOP_SIGNAL;
        });
        return true;
      } catch (error) {
        if (error === STOP_SIGNAL) return false;
        throw translateError(error);
      }
    },
  };
}

function isStackOverflow(error: unknown): boolean {
  return error instanceof RangeError && error.message.includes('call stack');
}

/** Converts an exception from an `Evaluator` to the `Fault` that `run` throws. */
export function translateError(error: unknown): unknown {
  if (error instanceof ProgramError) return new RuntimeFault(error.value, error.location);
  if (isStackOverflow(error))
    return createDepthFault('The program exceeds the size of the call stack');
  if (
    error instanceof RangeError &&
    /Invalid (?:string|array) length|maximum size/.test(error.message)
  ) {
    return createMemoryFault('A string, array or object');
  }
  return error;
}
