import type { InputRecord } from '../argv/parse-arguments.ts';
import type { GlobalOptionValues } from '../define/built-in-options.ts';
import type { Command, Program } from '../define/definition-types.ts';
import type { ApprovalGate, Question } from '../define/prompt-definitions.ts';
import type {
  ErrorObject,
  ProgressEvent,
  ResourceLifecycle,
  Warning,
} from '../define/runtime-types.ts';

/** A command and its inputs, independent of the host that supplied them. */
export interface Invocation {
  program: Program;
  /** The full command name, such as `'ticket show'`. */
  name: string;
  command: Command;
  /**
   * Only the inputs that the caller set, so that a retry omits defaults. Prompt answers are added.
   */
  providedInputs: InputRecord;
  /** The inputs that environment variables supplied. A retry passes them as arguments. */
  environmentInputs?: InputRecord;
  globals: GlobalOptionValues;
}

/**
 * Interactive prompts. If a method is undefined, the run fails with `needs_input` or
 * `needs_approval`.
 */
export interface Prompter {
  /** `validateAnswer` returns an error message for an invalid answer. */
  ask?(
    question: Question,
    validateAnswer: (result: unknown) => string | undefined,
  ): Promise<unknown>;
  confirm?(gate: ApprovalGate & { message: string }): Promise<boolean>;
}

/** The cache of `ctx.keep` resources in a long-lived host. */
export interface ResourceCache {
  /** Removes and returns the resource for `key`, or undefined if it is absent or invalid. */
  take<T>(key: string, lifecycle: ResourceLifecycle<T>): T | undefined;
  put<T>(key: string, value: T, lifecycle: ResourceLifecycle<T>): void;
}

export interface ErrorDocument {
  error: ErrorObject;
  [field: string]: unknown;
}

export interface Outcome {
  status: number;
  /** Undefined if the result was written. */
  failure?: ErrorDocument;
  /** The warnings of a run that did not fail. */
  warnings?: readonly Warning[];
  /** The final state of a foreground operation. Program mode prints it, also instead of `failure`. */
  operation?: object;
}

/** The operation that a run reports on. Only a foreground operation has the optional methods. */
export interface RunOperation {
  getSnapshot(): { name: string };
  recordProgress?(event: ProgressEvent): void;
  writeLog?(chunk: string | Uint8Array): void;
  writeResult?(result: unknown): Promise<void>;
  /** Completes the record. `pendingWrite` is defined if the store is asynchronous. */
  finish?(outcome: Outcome): { outcome: Outcome; pendingWrite: Promise<void> | undefined };
}
