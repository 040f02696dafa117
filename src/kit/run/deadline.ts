/**
 * Returns milliseconds on a clock that all threads share. Avoids the cost of loading `performance`.
 */
export function getUptimeMs(): number {
  return process.uptime() * 1000;
}

/**
 * The timeout of a run. The expiry time is in shared memory so that a watchdog thread can read it.
 */
export class Deadline {
  /** One element: the expiry time, or Infinity if there is no timeout or it is paused. */
  sharedExpiry = new Float64Array(new SharedArrayBuffer(8)).fill(Number.POSITIVE_INFINITY);
  kind: 'idle' | 'whole' | 'none' = 'none';
  seconds = 0;
  private pauseCount = 0;

  /**
   * `kind` is `idle` to limit time without progress, or `whole` to limit the run. Zero `seconds`
   * means no limit.
   */
  start(kind: 'idle' | 'whole', seconds: number): void {
    if (seconds === 0) return;
    this.kind = kind;
    this.seconds = seconds;
    this.sharedExpiry[0] = getUptimeMs() + seconds * 1000;
  }

  /** Moves the expiry time to `sharedExpiry`, which a longer-lived watchdog already reads. */
  moveExpiryTo(sharedExpiry: Deadline['sharedExpiry']): void {
    sharedExpiry.set(this.sharedExpiry);
    this.sharedExpiry = sharedExpiry;
  }

  get remainingMs(): number {
    return (this.sharedExpiry[0] as number) - getUptimeMs();
  }

  reset(time: number = getUptimeMs()): void {
    if (this.kind === 'idle' && this.pauseCount === 0)
      this.sharedExpiry[0] = time + this.seconds * 1000;
  }

  /** Pauses the idle timeout until the matching `resume` call. */
  pause(): void {
    this.pauseCount++;
    if (this.kind === 'idle') this.sharedExpiry[0] = Number.POSITIVE_INFINITY;
  }

  resume(): void {
    this.pauseCount--;
    this.reset();
  }

  async pauseDuring<T>(promise: Promise<T>): Promise<T> {
    this.pause();
    try {
      return await promise;
    } finally {
      this.resume();
    }
  }
}
