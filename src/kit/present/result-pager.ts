import {
  closeSync,
  constants,
  mkdtempSync,
  openSync,
  rmSync,
  writeFile,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import getStringWidth from 'fast-string-width';
import type { Awaitable, Environment } from '../define/runtime-types.ts';
import type { OutputStream } from '../run/cli-host.ts';
import { isBrokenPipe } from './write-result.ts';

interface PagerProcess {
  /** The blocking descriptor of the pager's standard input. */
  descriptor: number;
  exited: Promise<unknown>;
}

/** Quit if the text fits, pass colors through, keep the text on exit, and quit on Ctrl-C. */
const DEFAULT_LESS_OPTIONS = 'FRXK';

/**
 * Starts the shell command `command`. Returns undefined if it is not installed. Its input is a FIFO,
 * because Node cannot write synchronously to a child's pipe, as a synchronous producer requires.
 */
function startPager(
  command: string,
  env: Environment,
  beforeStart: () => void,
): PagerProcess | undefined {
  const { spawn, spawnSync } = process.getBuiltinModule('node:child_process');
  let directory: string | undefined;
  try {
    directory = mkdtempSync(join(process.getBuiltinModule('node:os').tmpdir(), 'pager-'));
    const fifo = join(directory, 'input');
    const script = `set -- ${command.split(/[|;&<>]/)[0]}\ncommand -v "$1" && mkfifo "$0"`;
    if (spawnSync('sh', ['-c', script, fifo], { env, stdio: 'ignore' }).status !== 0)
      return undefined;
    // Opening either end in blocking mode waits until the other end is open.
    const temporaryReader = openSync(fifo, constants.O_RDONLY | constants.O_NONBLOCK);
    const descriptor = openSync(fifo, constants.O_WRONLY);
    const reader = openSync(fifo, constants.O_RDONLY);
    beforeStart();
    const child = spawn('sh', ['-c', command], {
      env: { ...env, LESS: env.LESS === undefined ? DEFAULT_LESS_OPTIONS : `-R ${env.LESS}` },
      stdio: [reader, 'inherit', 'inherit'],
    });
    closeSync(temporaryReader);
    closeSync(reader);
    const exited = new Promise((resolve) => child.on('exit', resolve).on('error', resolve));
    return { descriptor, exited };
  } catch {
    // Without a writable temporary directory, the result is printed directly.
    return undefined;
  } finally {
    if (directory) rmSync(directory, { recursive: true });
  }
}

/**
 * Writes to a terminal until a chunk would exceed its height. It then erases what it wrote, and
 * sends the whole result to a pager. A short result therefore starts no process and is not delayed.
 */
export class ResultPager {
  private pager?: PagerProcess;
  /** Undefined once the result has exceeded the terminal's height. */
  private printedChunks?: Buffer[] = [];
  private printedRowCount = 0;

  constructor(
    private readonly terminal: OutputStream,
    private readonly command: string,
    private readonly env: Environment,
  ) {}

  get isActive(): boolean {
    return this.pager !== undefined;
  }

  /** Fails with EPIPE after the pager has exited. If `isSync`, blocks until `chunk` is written. */
  write(chunk: string | Uint8Array, isSync: boolean): Awaitable<void> {
    const bytes = this.printedChunks ? this.startIfOverflowing(this.printedChunks, chunk) : chunk;
    if (!this.pager) return this.terminal.write(chunk);
    const { descriptor } = this.pager;
    if (isSync) return writeFileSync(descriptor, bytes);
    return new Promise((resolve, reject) => {
      writeFile(descriptor, bytes, (error) => (error ? reject(error) : resolve()));
    });
  }

  /** Shows all of `text`, and resolves when the user has closed the pager. */
  async showText(text: string): Promise<void> {
    // Ctrl-C must end only the pager, which restores the terminal before it exits.
    process.on('SIGINT', () => {});
    try {
      await this.write(text, false);
    } catch (error) {
      if (!isBrokenPipe(error)) throw error;
    }
    await this.close();
  }

  /** Ends the pager's input, and resolves when the user has closed it. */
  async close(): Promise<void> {
    if (!this.pager) return;
    closeSync(this.pager.descriptor);
    await this.pager.exited;
    this.pager = undefined;
  }

  /** Adds `chunk` to `printedChunks`, and returns their concatenation. */
  private startIfOverflowing(printedChunks: Buffer[], chunk: string | Uint8Array): Buffer {
    printedChunks.push(Buffer.from(chunk));
    const bytes = Buffer.concat(printedChunks);
    const rowCount = this.countCompleteRows(bytes);
    if (rowCount < (this.terminal.rows ?? 0)) {
      this.printedRowCount = rowCount;
      return bytes;
    }
    this.printedChunks = undefined;
    const moveUp = this.printedRowCount > 0 ? `\x1b[${this.printedRowCount}A` : '';
    this.pager = startPager(this.command, this.env, () => this.terminal.write(`\r${moveUp}\x1b[J`));
    return bytes;
  }

  /** Returns the number of rows above the cursor after `bytes`, or at least the terminal's height. */
  private countCompleteRows(bytes: Buffer): number {
    const { columns, rows = 0 } = this.terminal;
    const lines = bytes.toString('utf8', 0, 1 << 18).split('\n', rows + 1);
    const countRows = (line: string): number =>
      Math.max(1, Math.ceil(getStringWidth(line) / (columns || 80)));
    return lines.reduce((rowCount, line) => rowCount + countRows(line), -1);
  }
}
