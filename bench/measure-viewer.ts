/** Runs a terminal viewer (bifocal or fx) in a pseudo-terminal, and measures its latencies. */
import { setTimeout as sleep } from 'node:timers/promises';
import { Emulator } from '../test/viewer/emulator.ts';
import { RUN_TIMEOUT_MS, readPeakMegabytes } from './measure-target.ts';

export interface ViewerScenario {
  /** Text on the first screen: a key of the first record. */
  firstScreenText: string;
  /** Text that occurs only in the last record. */
  lastRecordText: string;
  /** The keys that fold and then unfold all nodes: `CE` for bifocal, `Ee` for fx. */
  foldKeys: string;
  env?: Record<string, string>;
}

/** Times are in milliseconds. */
export interface ViewerMetrics {
  firstScreenMs: number;
  /**
   * The latency of `j` and `k` right after the first screen, when the file may still be loading.
   */
  medianKeyMs: number;
  maxKeyMs: number;
  /** The time until `G` shows the last record. Undefined on timeout, and then so is `searchMs`. */
  goToEndMs: number | undefined;
  searchMs: number | undefined;
  /** The maximum input latency during folding, `G` and the search. */
  maxLatencyMs: number;
  megabytes: number;
}

export interface ResultScenario extends Pick<ViewerScenario, 'firstScreenText' | 'env'> {
  /** Typed `SETUP_DURATION_MS` before `keys`, which start the computation. */
  setupKeys: string;
  keys: string;
}

/** Times are in milliseconds. The key latencies are measured while the result is computed. */
export interface ResultMetrics
  extends Pick<ViewerMetrics, 'firstScreenMs' | 'medianKeyMs' | 'maxKeyMs'> {
  firstRowsMs: number;
  totalMs: number;
  /** The sum of the peaks of the viewer and its task process. */
  megabytes: number;
}

export const GO_TO_END_TIMEOUT_MS = 5000;

const TERMINAL_SIZE = { columns: 120, rows: 40 };
/** Less than a person takes to type a filter. */
const SETUP_DURATION_MS = 300;
const MEMORY_SAMPLE_INTERVAL_MS = 200;
const TIMED_KEY_COUNT = 60;
const KEY_INTERVAL_MS = 20;
/** The end of folding is not observable, so latency is probed for this duration. */
const FOLD_PROBE_DURATION_MS = 500;

async function measureDuration(action: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

class ViewerSession {
  constructor(readonly viewer: Emulator) {}

  hasText(text: string): boolean {
    return this.viewer.lines.slice(0, -2).some((line) => line.includes(text));
  }

  waitUntil(condition: () => unknown, timeoutMs = RUN_TIMEOUT_MS): Promise<void> {
    return this.viewer.waitFor(condition, timeoutMs);
  }

  /**
   * Serializes the cell styles of the top two rows, which depend on the focus but not on progress.
   */
  private getTopRowStyles(): string {
    const { active } = this.viewer.terminal.buffer;
    const cells = [0, 1].flatMap((row) =>
      [0, 2, 4, 8, 12].map((column) => active.getLine(row)?.getCell(column)),
    );
    return cells.map((cell) => `${cell?.isInverse()},${cell?.getBgColor()}`).join();
  }

  async measureKeyLatencies(): Promise<number[]> {
    const times: number[] = [];
    for (let index = 0; index < TIMED_KEY_COUNT; index++) {
      const before = this.getTopRowStyles();
      this.viewer.sendKeys(index % 2 === 0 ? 'j' : 'k');
      times.push(
        await measureDuration(() => this.waitUntil(() => this.getTopRowStyles() !== before)),
      );
      await sleep(KEY_INTERVAL_MS);
    }
    return times.sort((left, right) => left - right);
  }

  /**
   * Measures the time to open a prompt. Unlike moving the focus, that cancels no pending operation.
   */
  async probeLatency(): Promise<number> {
    const isPromptOpen = (): boolean => this.viewer.lines.at(-1)?.startsWith(':') ?? false;
    this.viewer.sendKeys(':');
    const latencyMs = await measureDuration(() => this.waitUntil(isPromptOpen));
    this.viewer.sendKeys('\x1b');
    await this.waitUntil(() => !isPromptOpen());
    return latencyMs;
  }

  /** Types `keys`, then probes the input latency until `waitForCompletion` resolves. */
  async measureOperation(
    keys: string,
    waitForCompletion: () => Promise<unknown>,
  ): Promise<{ elapsedMs: number; maxLatencyMs: number }> {
    let maxLatencyMs = 0;
    let isPending = true;
    const probeWhilePending = async (): Promise<void> => {
      do {
        await sleep(KEY_INTERVAL_MS);
        maxLatencyMs = Math.max(maxLatencyMs, await this.probeLatency());
      } while (isPending);
    };
    // fx treats characters that arrive in one read as a single key.
    for (const [index, key] of [...keys].entries()) {
      if (index > 0) await sleep(KEY_INTERVAL_MS);
      this.viewer.sendKeys(key);
    }
    const finished = measureDuration(waitForCompletion).finally(() => {
      isPending = false;
    });
    const [elapsedMs] = await Promise.all([finished, probeWhilePending()]);
    return { elapsedMs, maxLatencyMs };
  }
}

/** Opens `file`, and calls `measure` at its first screen. Rejects if the viewer exits. */
async function runSession<Metrics>(
  command: readonly string[],
  file: string,
  { firstScreenText, env = {} }: Pick<ViewerScenario, 'firstScreenText' | 'env'>,
  measure: (session: ViewerSession, firstScreenMs: number) => Promise<Metrics>,
): Promise<Metrics> {
  const startTime = performance.now();
  const viewer = new Emulator([...command, file], {
    ...TERMINAL_SIZE,
    env,
    background: '0000/0000/0000',
  });
  const session = new ViewerSession(viewer);
  const collectMetrics = async (): Promise<Metrics> => {
    await session.waitUntil(() => session.hasText(firstScreenText));
    return measure(session, performance.now() - startTime);
  };
  const unexpectedExit = viewer.exited.then(() =>
    Promise.reject(new Error(`The viewer exited unexpectedly. Screen:\n${viewer.screen}`)),
  );
  try {
    return await Promise.race([collectMetrics(), unexpectedExit]);
  } finally {
    await viewer.stop();
  }
}

/** Measures bifocal while it computes a result from the whole file. */
export function measureResult(
  command: readonly string[],
  file: string,
  scenario: ResultScenario,
): Promise<ResultMetrics> {
  return runSession(command, file, scenario, async (session, firstScreenMs) => {
    const { viewer } = session;
    const getStatus = (): string => viewer.lines.at(-2) ?? '';
    let megabytes = 0;
    // The peak of a task process is unavailable once it has exited.
    const memoryTimer = setInterval(() => {
      try {
        megabytes = Math.max(megabytes, readPeakMegabytes(viewer.process.pid));
      } catch {
        // A task process exited during the read.
      }
    }, MEMORY_SAMPLE_INTERVAL_MS);
    try {
      viewer.sendKeys(scenario.setupKeys);
      await sleep(SETUP_DURATION_MS);
      const startTime = performance.now();
      viewer.sendKeys(scenario.keys);
      await session.waitUntil(() => /\d results?/.test(getStatus()));
      const firstRows = session
        .waitUntil(() => /[1-9][\d,]* results?/.test(getStatus()))
        .then(() => performance.now() - startTime);
      const latencies: number[] = [];
      do {
        await sleep(KEY_INTERVAL_MS);
        latencies.push(await session.probeLatency());
      } while (getStatus().includes('running') && performance.now() - startTime < RUN_TIMEOUT_MS);
      const totalMs = performance.now() - startTime;
      latencies.sort((left, right) => left - right);
      return {
        firstScreenMs,
        firstRowsMs: await firstRows,
        totalMs,
        medianKeyMs: latencies[latencies.length >> 1],
        maxKeyMs: latencies[latencies.length - 1],
        megabytes,
      };
    } finally {
      clearInterval(memoryTimer);
    }
  });
}

/** Rejects if the viewer exits or a step times out. */
export function measureViewer(
  command: readonly string[],
  file: string,
  scenario: ViewerScenario,
): Promise<ViewerMetrics> {
  const { lastRecordText, foldKeys } = scenario;
  return runSession(command, file, scenario, async (session, firstScreenMs) => {
    const { viewer } = session;
    const keyLatencies = await session.measureKeyLatencies();
    const isFound = (): boolean => session.hasText(lastRecordText);
    const fold = await session.measureOperation(foldKeys, () => sleep(FOLD_PROBE_DURATION_MS));
    const end = await session.measureOperation('G', () =>
      session.waitUntil(isFound, GO_TO_END_TIMEOUT_MS).catch(() => {}),
    );
    const searchFromTop = async (): ReturnType<ViewerSession['measureOperation']> => {
      viewer.sendKeys('g');
      await session.waitUntil(() => !isFound());
      return session.measureOperation(`/${lastRecordText}\r`, () => session.waitUntil(isFound));
    };
    const search = isFound() ? await searchFromTop() : undefined;
    return {
      firstScreenMs,
      medianKeyMs: keyLatencies[keyLatencies.length >> 1],
      maxKeyMs: keyLatencies[keyLatencies.length - 1],
      goToEndMs: search && end.elapsedMs,
      searchMs: search?.elapsedMs,
      maxLatencyMs: Math.max(fold.maxLatencyMs, end.maxLatencyMs, search?.maxLatencyMs ?? 0),
      megabytes: readPeakMegabytes(viewer.process.pid),
    };
  });
}
