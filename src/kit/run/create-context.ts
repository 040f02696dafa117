import { serializeCall } from '../argv/serialize-call.ts';
import type { Context } from '../define/definition-types.ts';
import type { Stdin } from '../define/runtime-types.ts';
import type { Gates } from '../interact/gates.ts';
import { resolvePath } from '../resolve-path.ts';
import type { CommandRun } from './command-run.ts';
import { describeFailure } from './describe-failure.ts';
import { getProgramDirectories } from './program-directories.ts';

/**
 * Resets the idle timeout on each stdin chunk. Pauses the timeout during reads only if an input is
 * `-`.
 */
function wrapStdin(stdin: Stdin, run: CommandRun): Stdin {
  const { readSync } = stdin;
  return {
    readSync: readSync && (() => run.runBlocking(readSync, run.hasExplicitStdin)),
    get isTerminal() {
      return stdin.isTerminal;
    },
    async *readChunks() {
      const isExplicit = run.hasExplicitStdin;
      const iterator = stdin.readChunks()[Symbol.asyncIterator]();
      const { phase } = run;
      try {
        for (;;) {
          run.enterPhase('stdin');
          const pendingRead = run.rejectOnAbort(
            Promise.resolve(run.runUnguarded(() => iterator.next())),
          );
          const next = await (isExplicit ? run.deadline.pauseDuring(pendingRead) : pendingRead);
          run.enterPhase(phase);
          run.deadline.reset();
          if (next.done) return;
          yield next.value;
        }
      } finally {
        // After an abort, a read is still pending, and `return` would wait for it.
        if (!run.isStopping) await iterator.return?.();
      }
    },
  };
}

const runsByContext = new WeakMap<Context, CommandRun>();

/** Returns the run that created `ctx`, for the built-in commands. */
export function getRun(ctx: Context): CommandRun {
  return runsByContext.get(ctx) as CommandRun;
}

/** Makes each method of `ctx` throw after a gate has stopped the run. */
function guardMethods(ctx: Context, run: CommandRun): Context {
  for (const [name, { value: method }] of Object.entries(Object.getOwnPropertyDescriptors(ctx))) {
    if (typeof method !== 'function') continue;
    const guardedMethod = (...args: unknown[]): unknown => {
      // Exit hooks run after the gate and before the run is finished, and may use `ctx`.
      if (run.isStoppedAtGate && !run.isRunningExitHooks)
        throw new Error(`ctx.${name} was called after ctx.approve or ctx.ask stopped the run`);
      return (method as (...args: unknown[]) => unknown)(...args);
    };
    Object.assign(ctx, { [name]: guardedMethod });
  }
  return ctx;
}

/** If `gates` is undefined, they are loaded on first use. */
export function createContext(run: CommandRun, gates?: Gates): Context {
  const { caller, invocation } = run;
  const loadGates = (): Promise<Gates> => {
    const loading = import('../interact/gates.ts').then(({ createGates }) => createGates(run));
    run.pendingGates.push(loading);
    return loading;
  };
  const addExitHook: Context['onExit'] = (hook) => {
    const runHook = (): unknown => hook();
    run.exitHooks.add(runHook);
    run.supervisor?.handleExitHookAdded();
    return () => void run.exitHooks.delete(runHook);
  };
  const ctx: Context = {
    program: invocation.program,
    mode: caller.mode,
    modeReason: caller.modeReason,
    compact: invocation.globals.compact ?? false,
    verbose: invocation.globals.verbose ?? false,
    color: caller.color ?? false,
    cwd: caller.cwd,
    env: caller.env,
    stdin: caller.stdin && wrapStdin(caller.stdin, run),
    outputLimit: caller.outputLimit,
    isConfined: caller.confine !== undefined,
    get folders() {
      return getProgramDirectories(invocation.program.name, caller.env);
    },
    get signal() {
      return run.signal;
    },
    resolve(path) {
      caller.confine?.(path);
      return resolvePath(caller.cwd, path);
    },
    async keep(key, lifecycle) {
      const { resourceCache } = caller;
      const value = resourceCache?.take(key, lifecycle) ?? (await lifecycle.open());
      // Bypasses `onExit`, whose signal listener would defer SIGTERM while the handler is blocked.
      run.exitHooks.add(() => {
        lifecycle.release?.(value);
        if (resourceCache) resourceCache.put(key, value, lifecycle);
        else lifecycle.close?.(value);
      });
      return value;
    },
    progress: (operation, done, total) => run.reportProgress(operation, done, total),
    log(message) {
      run.resetIdleTimeout();
      run.writeLog(`${message}\n`);
    },
    phase: (name) => run.enterPhase(name),
    waitFor: (promise) => run.deadline.pauseDuring(run.rejectOnAbort(Promise.resolve(promise))),
    spawn: async (file, args = [], settings = {}) =>
      (await import('../process/spawn-child.ts')).spawnChild(run, ctx, file, args, settings),
    ask: gates?.ask ?? (async (question) => (await loadGates()).ask(question)),
    approve: gates?.approve ?? (async (gate) => (await loadGates()).approve(gate)),
    onExit: addExitHook,
    warn(warning) {
      run.warnings.push(warning);
    },
    setStatus(status) {
      run.status = status;
    },
    spell: (call) => serializeCall(invocation, call),
    describe: (failure) => describeFailure(failure, run),
  };
  runsByContext.set(ctx, run);
  return guardMethods(ctx, run);
}
