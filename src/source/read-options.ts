import type { FormatName } from '../formats/registry.ts';
import type { SyntaxOptions } from '../formats/syntax-options.ts';
import type { TaskOptions } from '../task-context.ts';

export interface OpenOptions extends TaskOptions, SyntaxOptions {
  /** The format. Defaults to detection from the file name, then from the content. */
  kind?: FormatName;
  /** A WHATWG encoding label. Defaults to UTF-8. A byte-order mark overrides both. */
  encoding?: string;
  /** Rejects input larger than this many bytes. */
  maxSize?: number;
  /** Skips the lines of JSON Lines that do not parse. */
  skipInvalid?: boolean;

  /** CSV and TSV: the header's line (0 for none), whether there is a header, and the separator. */
  headerRow?: number;
  header?: boolean;
  separator?: string;
  /** Rejects JSON syntax extensions, as `check` does. */
  strict?: boolean;
  /** The directory in which indexes of large files are cached. By default nothing is cached. */
  cacheFolder?: string;
  /** The base directory of a relative path. */
  cwd?: string;
  /**
   * Leaves the validation of a large JSON, JSON Lines, CSV or text file to the first query. One that
   * visits every record then reads the file once instead of twice.
   */
  lazy?: boolean;
}

/** The options that the commands and the viewer pass. They take `kind` from the user. */
export interface SourceOptions extends Omit<OpenOptions, 'kind'> {
  kind?: string | undefined;
  /** Keeps each invalid line of JSON Lines as a placeholder item. */
  keepInvalid?: boolean;
  /** Looks for duplicate keys while indexing, which saves `findDuplicateKeys` a pass. */
  checksKeys?: boolean;
  /** Returns the format when detection fails. Without it, that is a `needs_input` error. */
  promptForKind?(file: string, kinds: readonly string[]): Promise<string>;
}
