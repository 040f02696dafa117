import { type Context, createContext, runInContext } from 'node:vm';
import { Failure } from 'bifocal/kit';

const REGEX_TIMEOUT_MS = 3000;

let context: Context | undefined;

/**
 * Runs a `callback` that executes a user's regular expression, which can backtrack indefinitely and
 * block input. Throws `slow_pattern` on a timeout or stack overflow; any cursor that `callback`
 * used is then invalid.
 */
export function runWithTimeout<Result>(callback: () => Result): Result {
  context ??= createContext({});
  context.callback = callback;
  try {
    return runInContext('callback()', context, { timeout: REGEX_TIMEOUT_MS });
  } catch (error) {
    const { code } = Object(error) as NodeJS.ErrnoException;
    const isStackOverflow = error instanceof RangeError && /call stack/.test(error.message);
    if (code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT' && !isStackOverflow) throw error;
    const message = `Regular expression exceeded the ${REGEX_TIMEOUT_MS} ms timeout or the stack limit. Search cancelled.`;
    throw new Failure({ kind: 'timeout', code: 'slow_pattern', message });
  } finally {
    context.callback = undefined;
  }
}
