/** Three-way merges of text. Unlike in git, changes that are adjacent do not conflict. */
import { findCommonSubsequence } from '../../query/diff/sequence-alignment.ts';
import type { Side, Versions } from './merge-node.ts';

/** Returns the text of a region that the two sides changed differently. */
export type ConflictResolver = (region: Versions<string>) => string;

export interface MarkerOptions {
  markerSize: number;
  oursLabel: string;
  theirsLabel: string;
}

/** Replaces the tokens `[start, end)` of the original with `text`. */
interface Hunk {
  start: number;
  end: number;
  text: string;
}

export function splitLines(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

function computeHunks(original: readonly string[], changed: readonly string[]): Hunk[] {
  const numbers = new Map<string, number>();
  const getNumber = (token: string): number =>
    numbers.get(token) ?? numbers.set(token, numbers.size).size - 1;
  const { a, b } = findCommonSubsequence(original.map(getNumber), changed.map(getNumber));
  const hunks: Hunk[] = [];
  for (let gap = 0; gap <= a.length; gap++) {
    const [start, end] = [(a[gap - 1] ?? -1) + 1, a[gap] ?? original.length];
    const text = changed.slice((b[gap - 1] ?? -1) + 1, b[gap]).join('');
    if (start < end || text) hunks.push({ start, end, text });
  }
  return hunks;
}

function applyHunks(tokens: readonly string[], start: number, end: number, hunks: Hunk[]): string {
  let [text, index] = ['', start];
  for (const hunk of hunks) {
    text += tokens.slice(index, hunk.start).join('') + hunk.text;
    index = hunk.end;
  }
  return text + tokens.slice(index, end).join('');
}

/** Returns the changed version, or undefined if the sides made different changes. */
export function chooseVersion<Item>({ base, ours, theirs }: Versions<Item>): Item | undefined {
  if (ours === base) return theirs;
  return theirs === base || theirs === ours ? ours : undefined;
}

/** Returns the result of `transform` for each version. */
export function mapVersions<Item, Result>(
  { base, ours, theirs }: Versions<Item>,
  transform: (item: Item) => Result,
): Versions<Result> {
  return { base: transform(base), ours: transform(ours), theirs: transform(theirs) };
}

/** Merges `texts` in the units that `tokenize` returns, whose concatenation must be its input. */
export function mergeTokens(
  texts: Versions<string>,
  tokenize: (text: string) => string[],
  resolveConflict: ConflictResolver,
): string {
  const chosenText = chooseVersion(texts);
  if (chosenText !== undefined) return chosenText;
  const base = tokenize(texts.base);
  const hunks = (['ours', 'theirs'] as const)
    .flatMap((side) => computeHunks(base, tokenize(texts[side])).map((hunk) => ({ ...hunk, side })))
    .sort((left, right) => left.start - right.start || left.end - right.end);
  const regions: Hunk[] = [];
  for (let index = 0; index < hunks.length; ) {
    const { start } = hunks[index];
    let { end } = hunks[index];
    const group: Record<Side, Hunk[]> = { ours: [], theirs: [] };
    // Two insertions at one position overlap, although both ranges are empty.
    for (
      ;
      index < hunks.length && (hunks[index].start < end || hunks[index].end === start);
      index++
    ) {
      group[hunks[index].side].push(hunks[index]);
      end = Math.max(end, hunks[index].end);
    }
    const region = mapVersions({ ...group, base: [] }, (sideHunks) =>
      applyHunks(base, start, end, sideHunks),
    );
    regions.push({ start, end, text: chooseVersion(region) ?? resolveConflict(region) });
  }
  return applyHunks(base, 0, base.length, regions);
}

/** Merges by line. Within a conflict of equal line counts, indentation is merged separately. */
export function mergeLines(texts: Versions<string>, resolveConflict: ConflictResolver): string {
  return mergeTokens(texts, splitLines, (region) => {
    const lines = mapVersions(region, splitLines);
    const { length } = lines.base;
    if (lines.ours.length !== length || lines.theirs.length !== length)
      return resolveConflict(region);
    const mergedLines = lines.base.map((_, index) => {
      const line = mapVersions(lines, (list) => list[index]);
      const indents = mapVersions(line, (text) => /^[ \t]*/.exec(text)?.[0] ?? '');
      const content = chooseVersion(mapVersions(line, (text) => text.replace(/^[ \t]+/, '')));
      return content === undefined
        ? resolveConflict(line)
        : (chooseVersion(indents) ?? indents.ours) + content;
    });
    return mergedLines.join('');
  });
}

/** Returns the common lines of the two texts, with git's conflict markers around the others. */
export function insertConflictMarkers(
  texts: Record<Side, string>,
  { markerSize, oursLabel, theirsLabel }: MarkerOptions,
): string {
  const newline = /^[^\n]*\r\n/.test(texts.ours) ? '\r\n' : '\n';
  const terminateLine = (text: string): string =>
    text && !text.endsWith('\n') ? text + newline : text;
  const lines = splitLines(texts.ours);
  const regions = computeHunks(lines, splitLines(texts.theirs)).map(({ start, end, text }) => {
    const parts = [
      `${'<'.repeat(markerSize)} ${oursLabel}`,
      lines.slice(start, end).join(''),
      '='.repeat(markerSize),
      text,
      `${'>'.repeat(markerSize)} ${theirsLabel}`,
    ];
    return { start, end, text: parts.map(terminateLine).join('') };
  });
  return applyHunks(lines, 0, lines.length, regions);
}
