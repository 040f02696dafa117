/** The messages between the MCP server and its tool processes. */

import type { GlobalOptionValues } from '../define/built-in-options.ts';
import type { Inputs } from '../define/definition-types.ts';
import type { ErrorObject, ProgressEvent } from '../define/runtime-types.ts';
import type { InvokeResult } from '../run/invoke.ts';

/** The maximum size of a result or an error. */
export const MAX_TOOL_OUTPUT_BYTES = 32 * 1024;

/** Sent to a tool process over the IPC channel, one at a time. */
export interface ToolRequest {
  name: string;
  inputs: Inputs;
  globals: Pick<GlobalOptionValues, 'verbose' | 'timeout' | 'cwd'>;
  /** An absolute path without symlinks. */
  root: string;
}

/**
 * One line on `REPORT_FD`, which can be written synchronously while a handler blocks the event
 * loop.
 */
export type ToolMessage =
  | { progress: ProgressEvent }
  /** `isTerminating` is true if the process exits after this message. */
  | { outcome: ToolOutcome; isTerminating: boolean };

export type ToolOutcome = Omit<InvokeResult, 'status'>;

export function createErrorOutcome(error: ErrorObject): ToolOutcome {
  return { failure: { error }, form: 'json', output: '' };
}
