/** `ctx.approve` and `ctx.ask`, which fail closed: a handler cannot continue past a closed gate. */

import type { Context } from '../define/definition-types.ts';
import type { Awaitable } from '../define/runtime-types.ts';
import type { CommandRun } from '../run/command-run.ts';
import { requireApproval } from './approval-gate.ts';
import { askQuestion } from './prompt-for-inputs.ts';

export type Gates = Pick<Context, 'approve' | 'ask'>;

/**
 * Resolves to the value of `check`. If `check` throws or ends the run, the promise never settles,
 * because a handler could catch a rejection. A host that owns its process exits before this returns.
 */
function runGateCheck<T>(run: CommandRun, check: () => Awaitable<T>): Promise<T> {
  return new Promise((resolve) => {
    const resumeHandler = (value: T): void => void (run.hasEnded || resolve(value));
    const stopRun = (error: unknown): void => run.stopAtGate(error);
    try {
      // An aborted handler may clean up, but not start new side effects.
      if (run.isStopping) return stopRun(run.signal.reason);
      const result = check();
      if (result instanceof Promise) run.pendingGates.push(result.then(resumeHandler, stopRun));
      else resumeHandler(result);
    } catch (error) {
      stopRun(error);
    }
  });
}

export function createGates(run: CommandRun): Gates {
  return {
    approve: (gate) => runGateCheck(run, () => requireApproval(run, gate)),
    ask: (question) => runGateCheck(run, () => askQuestion(run, question)) as never,
  };
}
