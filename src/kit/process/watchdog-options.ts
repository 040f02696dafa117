/** The values of `WatchdogOptions.runState`. */
export const RUN_STATE = { running: 0, ended: 1, aborting: 2 } as const;

/** The data that the main thread passes to the watchdog thread. */
export interface WatchdogOptions {
  /** One shared element: the expiry time in milliseconds, on the main thread's uptime clock. */
  sharedExpiry: Float64Array;
  /** One shared element: a value of `RUN_STATE`. */
  runState: Int32Array;
  /** The maximum sleep, because the thread is not notified when a paused deadline resumes. */
  maxSleepMs: number;
  /**
   * An expression for the main-thread function that aborts the run. Its arguments are the cause,
   * and whether the run must end synchronously.
   */
  stopExpression: string;
  /** A `vm` timeout on the main thread that must be suppressed between `startTime` and `endTime`. */
  pendingGuard?: { startTime: number; endTime: number; guardFlag: Int32Array };
  excludedPids: number[];
  /** One shared element, which the thread sets once it can receive SIGINT. */
  readyFlag?: Int32Array;
  /** The message to write if the main thread cannot be interrupted. */
  fatalMessage: { descriptor: number; text: string };
}

export interface WatchdogData extends WatchdogOptions {
  /** The wall-clock time at which the main thread's uptime was zero. */
  mainStartTimeMs: number;
  /** Whether the inspector can interrupt the main thread. */
  canInterrupt: boolean;
}

export function setRunState(runState: Int32Array, state: keyof typeof RUN_STATE): void {
  Atomics.store(runState, 0, RUN_STATE[state]);
  Atomics.notify(runState, 0);
}
