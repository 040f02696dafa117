import type { FailureKind } from '../failure.ts';

/** The error stream, progress policy and exit statuses. Plain data: spread one to customize it. */
export interface Convention {
  errors: 'stdout' | 'stderr';
  progress: 'always' | 'on-request';
  statuses: Readonly<Record<FailureKind, number>>;
  /**
   * A `long` command is an operation without `--async` too. An operation has the fields of its
   * result at the top level.
   */
  foregroundOperations?: boolean;
  /** `--async` waits until the handler has passed its prompts and approval gates. */
  gatesBeforeDetach?: boolean;
  /** In program mode, stderr contains only JSON Lines: progress and log events, and warnings. */
  eventStream?: boolean;
  /** `needs_input` has a retry with a placeholder, and every `conflict` has `agent`. */
  errorGuidance?: boolean;
}

/** For a program in a pipeline: stdout contains only the result. */
export const filter: Convention = {
  errors: 'stderr',
  progress: 'on-request',
  statuses: {
    parse: 1,
    failed: 1,
    usage: 2,
    needs_input: 2,
    io: 3,
    not_found: 4,
    too_large: 5,
    timeout: 6,
    needs_approval: 7,
    conflict: 8,
    pending: 9,
    needs_login: 10,
    internal: 70,
    interrupted: 130,
  },
};

/** For a service client: stdout always contains one document, either the result or the error. */
export const service: Convention = {
  errors: 'stdout',
  progress: 'always',
  foregroundOperations: true,
  gatesBeforeDetach: true,
  eventStream: true,
  errorGuidance: true,
  statuses: {
    parse: 1,
    failed: 1,
    usage: 2,
    needs_input: 2,
    io: 1,
    not_found: 1,
    too_large: 1,
    timeout: 1,
    needs_approval: 3,
    conflict: 1,
    pending: 5,
    needs_login: 4,
    internal: 70,
    interrupted: 130,
  },
};
