import { openSync } from 'node:fs';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { ReadStream, WriteStream } from 'node:tty';
import { decodeEvents, type TerminalEvent } from './terminal-events.ts';

/**
 * Temporarily replaces the listeners of `signals`. Without `onSignal`, they terminate the process.
 */
export interface SignalOverride {
  signals: readonly NodeJS.Signals[];
  onSignal?: () => void;
}

async function runWithSignalOverride<Result>(
  { signals, onSignal }: SignalOverride,
  callback: () => Promise<Result>,
): Promise<Result> {
  const savedListeners = signals.map((signal) => ({
    signal,
    listeners: process.listeners(signal),
  }));
  for (const { signal, listeners } of savedListeners) {
    if (onSignal) process.on(signal, onSignal);
    for (const listener of listeners) process.off(signal, listener);
  }
  try {
    return await callback();
  } finally {
    for (const { signal, listeners } of savedListeners) {
      for (const listener of listeners) process.on(signal, listener);
      if (onSignal) process.off(signal, onSignal);
    }
  }
}

/** Enables the alternate screen and bracketed paste, hides the cursor, and disables auto-wrap. */
const ENTER_SCREEN = '\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h';
const LEAVE_SCREEN = '\x1b[0m\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l';
const MOUSE_ON = '\x1b[?1000h\x1b[?1006h';
const MOUSE_OFF = '\x1b[?1006l\x1b[?1000l';
const QUERY_BACKGROUND = '\x1b]11;?\x1b\\';
const ERASE_LINE = '\r\x1b[K';
const ESCAPE_TIMEOUT_MS = 25;
const KEYBOARD_DEVICE = process.platform === 'win32' ? 'CONIN$' : '/dev/tty';

export interface Size {
  columns: number;
  rows: number;
}

export interface TerminalListener {
  onEvents(events: TerminalEvent[]): void;
  /** The screen needs a full redraw: it was resized, or another program used it. */
  onInvalidate(): void;
  onClose(): void;
}

/** The user's screen and keyboard. Keys are read from the TTY device, since stdin may be a pipe. */
export class Terminal {
  /** The stdin of a child process that uses the terminal. */
  readonly keyboardFd = openSync(KEYBOARD_DEVICE, 'r+');
  private input: ReadStream | undefined;
  private readonly output = new WriteStream(1);
  private isActive = false;
  /** Settles when the last operation passed to `enqueueOperation` has finished. */
  private operationQueue: Promise<unknown> = Promise.resolve();
  private pendingInput = '';
  private escapeTimer: NodeJS.Timeout | undefined;
  private onKey: (() => void) | undefined;

  constructor(
    private readonly listener: TerminalListener,
    private readonly isMouseEnabled: boolean,
  ) {
    this.output.on('error', listener.onClose);
    process
      .on('SIGWINCH', listener.onInvalidate)
      .on('SIGCONT', listener.onInvalidate)
      .on('SIGQUIT', listener.onClose);
  }

  get size(): Size {
    // A stream reads the size only when it is created.
    const stream = new WriteStream(1);
    const { columns, rows } = stream;
    stream.destroy();
    return { columns: columns || 80, rows: rows || 24 };
  }

  /** Writes `text` only while the alternate screen is active. */
  write(text: string): void {
    if (this.isActive) this.output.write(text);
  }

  start(): Promise<void> {
    return this.enqueueOperation(() => this.enterScreen());
  }

  /** The reply, if the terminal sends one, is a `background` event. */
  queryBackground(): void {
    this.write(QUERY_BACKGROUND);
  }

  /**
   * Uses both OSC 52, which works over SSH, and the system clipboard, since some terminals ignore
   * OSC 52.
   */
  copyText(text: string): void {
    this.write(`\x1b]52;c;${Buffer.from(text).toString('base64')}\x07`);
    import('tinyclip').then(({ writeText }) => writeText(text)).catch(() => {});
  }

  /** Restores the original terminal modes. Synchronous, so that an exit hook can call it. */
  restore(): void {
    this.write((this.isMouseEnabled ? MOUSE_OFF : '') + LEAVE_SCREEN);
    this.isActive = false;
    // A paused stream would still consume keys that are intended for another program.
    this.input?.setRawMode(false).destroy();
    this.input = undefined;
  }

  /**
   * Restores the original terminal modes while `callback` runs. Control keys then generate signals,
   * so `signalOverride` applies from before raw mode is disabled until after it is enabled again.
   */
  runWithRestoredTerminal<Result>(
    callback: () => Result | Promise<Result>,
    signalOverride?: SignalOverride,
  ): Promise<Result> {
    const runRestored = async (): Promise<Result> => {
      const { isActive } = this;
      this.restore();
      try {
        return await callback();
      } finally {
        if (isActive) this.enterScreen();
      }
    };
    return this.enqueueOperation(() =>
      signalOverride ? runWithSignalOverride(signalOverride, runRestored) : runRestored(),
    );
  }

  /**
   * Runs a `callback` that blocks the event loop, and shows `notice` meanwhile. No key or signal
   * listener could run, so the terminal is restored first and SIGINT terminates the process.
   */
  async runBlocking<Result>(notice: string, callback: () => Promise<Result>): Promise<Result> {
    // The kit adds its signal listeners on the first event loop iteration, which must precede the
    // override.
    await yieldToEventLoop();
    const runWithNotice = async (): Promise<Result> => {
      // Auto-wrap is disabled so that there is only one line to erase.
      this.output.write(`\x1b[?7l${notice}\x1b[?7h`);
      try {
        return await callback();
      } finally {
        this.output.write(ERASE_LINE);
      }
    };
    return this.runWithRestoredTerminal(runWithNotice, { signals: ['SIGINT'] });
  }

  /** Sends SIGTSTP to the process group, as the terminal would. Resolves after SIGCONT. */
  suspend(): Promise<unknown> {
    return this.runWithRestoredTerminal(
      () => process.platform !== 'win32' && process.kill(0, 'SIGTSTP'),
    );
  }

  /** Prints `text` on the normal screen, where it can be selected, and waits for a key. */
  printText(text: string): Promise<void> {
    return this.runWithRestoredTerminal(async () => {
      this.output.write(`${text}\n\nPress any key to return.`);
      this.openInput();
      await new Promise<void>((resolve) => {
        this.onKey = resolve;
      });
      this.onKey = undefined;
      this.output.write(ERASE_LINE);
    });
  }

  private enqueueOperation<Result>(callback: () => Result | Promise<Result>): Promise<Result> {
    const result = this.operationQueue.then(callback);
    this.operationQueue = result.catch(() => {});
    return result;
  }

  private enterScreen(): void {
    this.openInput();
    this.isActive = true;
    this.write(ENTER_SCREEN + (this.isMouseEnabled ? MOUSE_ON : ''));
    this.listener.onInvalidate();
  }

  private openInput(): void {
    const { onClose } = this.listener;
    this.input ??= new ReadStream(openSync(KEYBOARD_DEVICE, 'r+'))
      .setRawMode(true)
      .setEncoding('utf8')
      .on('data', (text: string) => this.handleInput(text, false))
      .on('end', onClose)
      .on('error', onClose);
  }

  private handleInput(text: string, isFinal: boolean): void {
    clearTimeout(this.escapeTimer);
    const { events, rest } = decodeEvents(this.pendingInput + text, isFinal);
    this.pendingInput = rest;
    if (rest !== '' && !isFinal)
      this.escapeTimer = setTimeout(() => this.handleInput('', true), ESCAPE_TIMEOUT_MS);
    if (events.length === 0) return;
    if (this.onKey) this.onKey();
    else this.listener.onEvents(events);
  }
}
