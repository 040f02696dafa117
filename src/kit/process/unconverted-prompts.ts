/** Detects prompts that do not come from the kit, which would block on terminal input. */

import type { Readable } from 'node:stream';
import { createUsageError, type Failure } from '../failure.ts';

export interface PromptDetection {
  /** The last sentence of the error message, which tells the author how to convert the prompt. */
  hint: string;
  /** If true, any read from a terminal is a prompt. */
  includesTerminalReads?: boolean;
  onPrompt(failure: Failure): void;
}

const stdinDescriptor = Object.getOwnPropertyDescriptor(process, 'stdin');

/** Returns `process.stdin` without starting the detection, for the kit's own reads. */
export function getOriginalStdin(): NodeJS.ReadStream {
  return stdinDescriptor?.get?.call(process) ?? process.stdin;
}

/** Calls `observer` before each call of `target[name]`, with its receiver and first argument. */
function observeMethod<Target extends object>(
  target: Target,
  name: keyof Target,
  observer: (receiver: Target, firstArgument: unknown) => void,
): void {
  const method = target[name] as (...args: unknown[]) => unknown;
  function callObserved(this: Target, ...args: unknown[]): unknown {
    observer(this, args[0]);
    return method.apply(this, args);
  }
  Object.assign(target, { [name]: callObserved });
}

/** Avoids `process.stdin`, whose getter makes a pipe non-blocking and breaks `readFileSync(0)`. */
function isStdin(stream: unknown): stream is NodeJS.ReadStream {
  return (Object(stream) as { fd?: unknown }).fd === 0;
}

function createUnconvertedPromptError(hint: string, query?: unknown): Failure {
  const { stripVTControlCharacters } = process.getBuiltinModule('node:util');
  const text = typeof query === 'string' ? stripVTControlCharacters(query).trim() : '';
  const promptDescription = text
    ? `the interactive prompt ${JSON.stringify(text)}`
    : 'an interactive prompt';
  return createUsageError(
    'unconverted_prompt',
    `The program opened ${promptDescription}, which cannot be answered in JSON mode. ${hint}`,
    { agent: 'Pass the value as an option if there is one, or ask the human to run the command.' },
  );
}

function observePromptMethods({ hint, includesTerminalReads, onPrompt }: PromptDetection): void {
  const { Readable } = process.getBuiltinModule('node:stream');
  // Inquirer and similar libraries listen for `keypress`, even if stdin is not a terminal.
  // On Bun, stdin is a data property, and has its own `on` method.
  observeMethod<Readable>(stdinDescriptor?.value ?? Readable.prototype, 'on', (stream, event) => {
    if (!isStdin(stream)) return;
    const isTerminalRead = stream.isTTY && (event === 'data' || event === 'readable');
    if (event === 'keypress' || (includesTerminalReads && isTerminalRead))
      onPrompt(createUnconvertedPromptError(hint));
  });
  for (const name of ['node:readline', 'node:readline/promises'] as const) {
    const { prototype } = process.getBuiltinModule(name).Interface;
    for (const method of ['question', 'prompt'] as const) {
      observeMethod(prototype, method, (reader, query) => {
        if (isStdin(Reflect.get(reader, 'input')))
          onPrompt(createUnconvertedPromptError(hint, query));
      });
    }
  }
}

/**
 * Calls `detection.onPrompt` before the process waits for keyboard input. Reading data from a piped
 * stdin, also by lines, is not a prompt. The stream modules are slow to load, so unless the program
 * may already reference the stream, the detection starts when it accesses `process.stdin`.
 */
export function detectUnconvertedPrompts(detection: PromptDetection): void {
  const mayReferenceStdin =
    detection.includesTerminalReads ||
    process.getActiveResourcesInfo().some((type) => /^(?:TTYWrap|PipeWrap|FSReq)/.test(type));
  if (mayReferenceStdin || !stdinDescriptor?.get) {
    observePromptMethods(detection);
    return;
  }
  Object.defineProperty(process, 'stdin', {
    configurable: true,
    get() {
      Object.defineProperty(process, 'stdin', stdinDescriptor);
      observePromptMethods(detection);
      return process.stdin;
    },
  });
}
