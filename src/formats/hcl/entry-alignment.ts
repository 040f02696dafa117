/** Aligns the `=` of consecutive lines, as `terraform fmt` does. */

/** An attribute, a block, or a member of an object. */
export interface AlignedEntry {
  /** The key's source text. Undefined for a block. */
  key: string | undefined;
  /** The value's source text. */
  text: string;
}

let segmenter: Intl.Segmenter | undefined;

/** Returns the number of grapheme clusters. */
export function getKeyWidth(key: string): number {
  if (!/[^ -~]/.test(key)) return key.length;
  segmenter ??= new Intl.Segmenter();
  return [...segmenter.segment(key)].length;
}

/** A value of several lines ends a run, unless it is a heredoc. */
function isAlignable({ key, text }: AlignedEntry): boolean {
  return key !== undefined && (text.startsWith('<<') || !text.includes('\n'));
}

/**
 * Partitions `entries` into the runs that share a column. `isAdjacent` returns whether the entry at
 * `index` is on the line after the previous one.
 */
export function groupAlignedRuns<Entry extends AlignedEntry>(
  entries: readonly Entry[],
  isAdjacent: (entry: Entry, index: number) => boolean,
): Entry[][] {
  const runs: Entry[][] = [];
  for (const [index, entry] of entries.entries()) {
    const continuesRun =
      index > 0 &&
      isAlignable(entry) &&
      isAlignable(entries[index - 1]) &&
      isAdjacent(entry, index);
    if (continuesRun) runs[runs.length - 1].push(entry);
    else runs.push([entry]);
  }
  return runs;
}

/** Returns the offset of `=` from the start of the keys in `run`. */
export function getAlignedColumn(run: readonly AlignedEntry[]): number {
  return run.reduce((width, { key = '' }) => Math.max(width, getKeyWidth(key)), 0) + 1;
}

/** Returns the spaces between `key` and an `=` at `column`. */
export function getPadding(key: string, column: number): string {
  return ' '.repeat(Math.max(1, column - getKeyWidth(key)));
}
