import { fstatSync, readSync, type Stats, statSync } from 'node:fs';
import type { Stdin } from '../define/runtime-types.ts';
import type { Host, OutputStream } from '../run/cli-host.ts';
import { captureOutput, getOriginalStream } from './capture-output.ts';
import { exitProcess, retryWhileBlocked, writeAll } from './node-runtime.ts';
import { superviseProcess } from './process-supervisor.ts';
import { detectUnconvertedPrompts, getOriginalStdin } from './unconverted-prompts.ts';

/**
 * The pipe buffer size. A larger synchronous write could block, and signals would not be handled.
 */
const PIPE_BUFFER_BYTES = 1 << 16;

/** The streams in use, keyed by inode because stdout and stderr may be the same pipe. */
const pipeStreams = new Map<number, NodeJS.WriteStream>();

/** Excludes files, pipes and the null device without loading Node's stream modules. */
function canBeTerminal(stats: Stats): boolean {
  if (!stats.isCharacterDevice()) return false;
  return process.platform === 'win32' || stats.rdev !== statSync('/dev/null').rdev;
}

export function createProcessOutput(descriptor: 1 | 2): OutputStream {
  const name = descriptor === 1 ? 'stdout' : 'stderr';
  const getStream = (): NodeJS.WriteStream => getOriginalStream(name);
  const stats = fstatSync(descriptor);
  const terminal = canBeTerminal(stats) && getStream().isTTY ? getStream() : undefined;
  const isPipe = stats.isFIFO() || stats.isSocket();
  let sentBytes = 0;

  function writeChunk(chunk: string | Uint8Array): void {
    // A Windows console requires the stream to transcode UTF-8.
    if (terminal) terminal.write(Buffer.from(chunk));
    // Only an aborted run writes while an earlier chunk is pending, and it must not block.
    else if (!pipeStreams.get(stats.ino)?.writableLength) {
      writeAll(descriptor, typeof chunk === 'string' ? Buffer.from(chunk) : chunk);
    }
  }

  return {
    isTerminal: terminal !== undefined,
    get columns() {
      return terminal?.columns;
    },
    get rows() {
      return terminal?.rows;
    },
    write(chunk) {
      sentBytes += Buffer.byteLength(chunk);
      // Opening the stream makes the pipe non-blocking, so that a signal can interrupt the wait.
      if (isPipe && sentBytes > PIPE_BUFFER_BYTES) getStream();
      writeChunk(chunk);
    },
    writeAsync(chunk) {
      sentBytes += Buffer.byteLength(chunk);
      if (!isPipe || sentBytes <= PIPE_BUFFER_BYTES) return writeChunk(chunk);
      const pipe = pipeStreams.get(stats.ino) ?? getStream().on('error', () => {});
      pipeStreams.set(stats.ino, pipe);
      return new Promise((resolve, reject) => {
        pipe.write(chunk, (error) => (error ? reject(error) : resolve()));
      });
    },
  };
}

const processStdin: Stdin = {
  readSync() {
    // Opening the stream makes a pipe non-blocking, so that a signal can interrupt the wait.
    if (!fstatSync(0).isFile()) getOriginalStdin();
    const buffer = Buffer.allocUnsafe(PIPE_BUFFER_BYTES);
    const length = retryWhileBlocked(() => readSync(0, buffer));
    return length === 0 ? undefined : buffer.subarray(0, length);
  },
  get isTerminal() {
    return canBeTerminal(fstatSync(0)) && getOriginalStdin().isTTY === true;
  },
  async *readChunks() {
    // A synchronous read from anything but a regular file may block indefinitely and cannot be
    // interrupted.
    if (!fstatSync(0).isFile()) return yield* getOriginalStdin();
    for (;;) {
      const buffer = Buffer.allocUnsafe(1 << 18);
      const length = readSync(0, buffer);
      if (length === 0) return;
      yield buffer.subarray(0, length);
    }
  },
};

export function createProcessHost(): Host {
  const host: Host = {
    argv: process.argv.slice(2),
    env: process.env,
    cwd: process.cwd(),
    stdin: processStdin,
    stdout: createProcessOutput(1),
    stderr: createProcessOutput(2),
    detectAgent: async () => (await import('std-env')).agent,
    changeDirectory: (directory) => process.chdir(directory),
    captureOutput,
    detectPrompts: (onPrompt) => detectUnconvertedPrompts({ hint: 'Use ctx.ask.', onPrompt }),
    supervise: superviseProcess,
    createPrompter: async () =>
      (await import('../interact/terminal-prompter.ts')).createTerminalPrompter(host),
    // All output is written by now, and a handle that the handler left open must not delay the
    // exit.
    exit: exitProcess,
  };
  return host;
}
