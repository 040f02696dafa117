/**
 * Runs a program in a pseudo-terminal, and exposes its screen through a headless terminal emulator.
 */
import { type IPty, spawn } from '@lydell/node-pty';
import headless from '@xterm/headless';

export interface EmulatorOptions {
  cwd?: string;
  env?: Record<string, string | undefined>;
  columns?: number;
  rows?: number;
  /** The reply to a background color query (OSC 11). If undefined, the query gets no reply. */
  background?: string;
}

const DEFAULT_TIMEOUT_MS = 60_000;

export class Emulator {
  readonly terminal: InstanceType<typeof headless.Terminal>;
  readonly process: IPty;
  readonly exited: Promise<{ exitCode: number; signal?: number | undefined }>;
  /** The program's raw output. */
  output = '';
  clipboard = '';
  private isRunning = true;
  private readonly waiters = new Set<() => void>();

  constructor([command, ...args]: readonly string[], options: EmulatorOptions = {}) {
    const { columns: cols = 80, rows = 24, cwd, env, background } = options;
    this.terminal = new headless.Terminal({ cols, rows, allowProposedApi: true });
    this.process = spawn(command, args, { cols, rows, cwd, env, name: 'xterm-256color' });
    this.process.onData((data) => {
      this.output += data;
      this.terminal.write(data, () => this.notifyWaiters());
    });
    this.terminal.onData((reply) => this.sendKeys(reply));
    this.terminal.parser.registerOscHandler(52, (data) => {
      this.clipboard = Buffer.from(data.split(';')[1], 'base64').toString();
      return true;
    });
    this.terminal.parser.registerOscHandler(11, () => {
      if (background) this.sendKeys(`\x1b]11;rgb:${background}\x1b\\`);
      return true;
    });
    this.exited = new Promise((resolve) =>
      this.process.onExit((status) => {
        this.isRunning = false;
        this.terminal.write('', () => resolve(status));
      }),
    );
  }

  get lines(): string[] {
    const { active } = this.terminal.buffer;
    return Array.from({ length: this.terminal.rows }, (_, row) =>
      (active.getLine(active.viewportY + row)?.translateToString() ?? '').trimEnd(),
    );
  }

  get screen(): string {
    return this.lines.join('\n');
  }

  sendKeys(keys: string): void {
    if (this.isRunning) this.process.write(keys);
  }

  resize(columns: number, rows: number): void {
    this.terminal.resize(columns, rows);
    this.process.resize(columns, rows);
  }

  /**
   * Resolves when the screen contains or matches `expected`, or when that function returns a truthy
   * value.
   */
  waitFor(
    expected: string | RegExp | (() => unknown),
    timeoutMs = DEFAULT_TIMEOUT_MS,
  ): Promise<void> {
    const isSatisfied = (): unknown => {
      if (typeof expected === 'function') return expected();
      return typeof expected === 'string'
        ? this.screen.includes(expected)
        : expected.test(this.screen);
    };
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        this.waiters.delete(checkCondition);
        reject(
          new Error(
            `Timed out after ${timeoutMs} ms waiting for ${expected}. Screen:\n${this.screen}`,
          ),
        );
      }, timeoutMs);
      const checkCondition = (): void => {
        if (!isSatisfied()) return;
        clearTimeout(timer);
        this.waiters.delete(checkCondition);
        resolve();
      };
      this.waiters.add(checkCondition);
      checkCondition();
    });
  }

  async stop(): Promise<void> {
    if (this.isRunning) this.process.kill('SIGKILL');
    await this.exited;
  }

  private notifyWaiters(): void {
    for (const checkCondition of [...this.waiters]) checkCondition();
  }
}
