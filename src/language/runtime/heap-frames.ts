/** Runs recursion that is too deep for the call stack, with one generator per call. */

import { Fault } from '../../errors.ts';

/** Yields the frame of each call and is resumed with its result. */
export type HeapFrame<Result = unknown> = Generator<HeapFrame<Result>, Result, Result>;

/** The call depth at which ordinary code throws `DEPTH_SIGNAL`. */
export const MAX_NATIVE_DEPTH = 1000;
export const DEPTH_SIGNAL = Symbol('depth');
const MAX_CALL_DEPTH = 5_000_000;

/** Returned by a frame to be replaced by `frame`. */
export class TailCall {
  constructor(readonly frame: HeapFrame) {}
}

export function createDepthFault(message: string): Fault {
  return new Fault({ kind: 'too_large', code: 'too_deep', message });
}

export function runHeapFrames<Result>(root: HeapFrame<Result>): Result {
  const stack: HeapFrame[] = [root];
  let result: unknown;
  let isThrowing = false;
  while (stack.length > 0) {
    if (stack.length > MAX_CALL_DEPTH)
      throw createDepthFault(`The recursion depth exceeds the limit of ${MAX_CALL_DEPTH} calls`);
    const frame = stack[stack.length - 1];
    try {
      const step: IteratorResult<HeapFrame, unknown> = isThrowing
        ? frame.throw(result)
        : frame.next(result);
      isThrowing = false;
      result = step.value;
      if (!step.done) stack.push(step.value);
      else if (result instanceof TailCall) stack[stack.length - 1] = result.frame;
      else stack.pop();
    } catch (error) {
      if (error instanceof Fault) throw error;
      stack.pop();
      result = error;
      isThrowing = true;
    }
  }
  if (isThrowing) throw result;
  return result as Result;
}
