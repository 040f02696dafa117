import type { OutputFormatName, WriteSettings } from '../../formats/format.ts';
import type { Target } from '../resolve-target.ts';

/** An array whose items could be the rows of a table. */
export interface RowArray {
  path: string;
  length: number;
}

export interface ConvertOptions extends Target {
  to: OutputFormatName;
  /** Spaces per indentation level. Defaults to 2. */
  indent?: number | undefined;
  /** CSV and TSV input only: writes numeric columns as numbers, and their empty cells as `null`. */
  typed?: boolean | undefined;
  /** With `typed`: the columns that stay text even if they are numeric. */
  text?: readonly string[] | undefined;
  /** Property lists only: the types of the converted strings that are dates or data. @internal */
  tags?: WriteSettings['tags'];
  /** Tables only: the columns to write, in this order. */
  columns?: readonly string[] | undefined;
  /** CSV and TSV only: do not escape cells that a spreadsheet would evaluate as formulas. */
  verbatim?: boolean | undefined;
  /**
   * Returns the path of the candidate to use as the table's rows. Without it, several candidates
   * are a `needs_input` failure.
   */
  promptForRows?(candidates: readonly RowArray[]): Promise<string>;
}

/** A conversion with its target and columns resolved. It can be written any number of times. */
export interface Conversion {
  /** The selector of the converted nodes. */
  path: string;
  table?: { rows: number; columns: number } | undefined;
  /**
   * True if `generateChunks` can throw after some output, on a value that the format cannot
   * represent.
   */
  canFail: boolean;
  /** Each chunk is valid until the next is requested. */
  generateChunks(): AsyncIterable<Uint8Array>;
  close(): void;
}
