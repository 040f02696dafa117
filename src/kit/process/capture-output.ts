/**
 * Intercepts what a handler prints. The runtime's own streams buffer when a pipe is full and lose
 * that buffer at exit, and they would bypass redaction and log events.
 */

export type StreamName = 'stdout' | 'stderr';
type ChunkSink = (chunk: string | Uint8Array) => void;

const CONSOLE_METHODS = [
  'log',
  'info',
  'debug',
  'dir',
  'dirxml',
  'table',
  'warn',
  'error',
  'trace',
  'assert',
  'group',
  'groupCollapsed',
  'groupEnd',
  'count',
  'countReset',
  'time',
  'timeLog',
  'timeEnd',
] as const;

/** Saved before `captureOutput` replaces them. Node opens each stream on first access. */
const originalDescriptors = {
  stdout: Object.getOwnPropertyDescriptor(process, 'stdout'),
  stderr: Object.getOwnPropertyDescriptor(process, 'stderr'),
};

/** Returns the runtime's own stream, which `captureOutput` does not intercept. */
export function getOriginalStream(name: StreamName): NodeJS.WriteStream {
  const descriptor = originalDescriptors[name];
  return descriptor?.get?.call(process) ?? descriptor?.value ?? process[name];
}

/** Returns the stream `name`, with a synchronous `write` method that calls `sink`. */
function createCapturedStream(name: StreamName, sink: ChunkSink): NodeJS.WriteStream {
  const write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean => {
    const [encoding] = rest;
    const isEncoded = typeof chunk === 'string' && typeof encoding === 'string';
    sink(isEncoded ? Buffer.from(chunk, encoding as BufferEncoding) : chunk);
    const callback = rest.at(-1);
    if (typeof callback === 'function') process.nextTick(callback, null);
    return true;
  };
  return new Proxy(getOriginalStream(name), {
    get: (stream, key) => (key === 'write' ? write : Reflect.get(stream, key)),
  });
}

/**
 * Sends writes to `process.stderr` and the console to `writeStderr`, and writes to `process.stdout`
 * to `writeStdout`, or also to `writeStderr` if it is undefined. No stream is opened until it is used.
 */
export function captureOutput(writeStderr: ChunkSink, writeStdout?: ChunkSink): void {
  const streams: Partial<Record<StreamName, NodeJS.WriteStream>> = {};
  const getStderr = (): NodeJS.WriteStream =>
    (streams.stderr ??= createCapturedStream('stderr', writeStderr));
  const getStdout = (): NodeJS.WriteStream =>
    (streams.stdout ??= writeStdout ? createCapturedStream('stdout', writeStdout) : getStderr());
  Object.defineProperty(process, 'stdout', { configurable: true, get: getStdout });
  Object.defineProperty(process, 'stderr', { configurable: true, get: getStderr });

  // The global console may reference the original streams, or write to the descriptors directly.
  let capturedConsole: Console | undefined;
  for (const method of CONSOLE_METHODS) {
    console[method] = (...args: unknown[]): void => {
      const { Console } = process.getBuiltinModule('node:console');
      capturedConsole ??= new Console({
        stdout: getStdout(),
        stderr: getStderr(),
        ignoreErrors: false,
      });
      Reflect.apply(capturedConsole[method], capturedConsole, args);
    };
  }
}
