/** Describes what a result view computes from the document of another pane. */
import type { ProgramCall } from '../subprocess/task-protocol.ts';

interface ProgramRequest {
  title: string;
  /** The equivalent call of `bifocal query`. */
  call: ProgramCall;
}

export type ResultRequest =
  /** `title` is the typed text. Unless `isList`, a single result is the root of the view. */
  | (ProgramRequest & { type: 'filter'; isList: boolean })
  /** `valuePath` is `columnPath` made total, for a record of `recordsCall` that lacks the column. */
  | (ProgramRequest & {
      type: 'frequencies';
      recordsCall: ProgramCall;
      valuePath: string;
      columnPath: string;
    })
  | (ProgramRequest & { type: 'summary' })
  | (ProgramRequest & {
      type: 'sort';
      /** Emits a pair of the sort key and the record, for each child of `containerIndexPath`. */
      keyedCall: ProgramCall;
      containerIndexPath: readonly number[];
      columnId: string;
      isDescending: boolean;
    })
  /** If `before` is undefined, the first side is the pane's document. */
  | { type: 'diff'; title: string; before: string | undefined; after: string };

/** The state of the task that computes a result. */
export interface ResultStatus {
  /** `idle`: the result is complete for the input so far. `stopped`: the user cancelled the task. */
  phase: 'running' | 'idle' | 'stopped';
  /** The fraction of the input that the task has read. */
  progress?: number | undefined;
  warnings: string[];
}
