/**
 * Creates a unified diff from only the lines around each change, so its cost is independent of the
 * file size.
 */
import { structuredPatch } from 'diff';
import { readRange } from '../engine/byte-source.ts';
import { TextPositionMap } from '../engine/index/positions.ts';
import { TextLayout } from '../formats/shared/editing/text-layout.ts';
import { isConfidential } from '../source/excerpt.ts';
import type { ReplacedRange } from './piece-table.ts';
import type { EditTransaction } from './transaction.ts';

const CONTEXT_LINE_COUNT = 3;
export const MAX_DIFF_BYTES = 256 * 1024;

/**
 * Yields the changed ranges, extended to whole lines and context lines, and merged where they
 * overlap.
 */
function* generateContextRanges(
  { original, text }: EditTransaction,
  contextLineCount: number,
): Generator<ReplacedRange> {
  const { size } = original.input;
  // The search for line boundaries is limited to `MAX_DIFF_BYTES`.
  const layout = TextLayout.createFromBytes(original.bytes);
  let pendingRange: ReplacedRange | undefined;
  for (const { oldStart, oldEnd, newStart, newEnd } of text.getReplacedRanges()) {
    const minOffset = Math.max(0, oldStart - MAX_DIFF_BYTES);
    let start = layout.findLineStart(oldStart, minOffset);
    let end = layout.findNextLineStart(oldEnd);
    for (let line = 0; line < contextLineCount; line++) {
      const newlineLength = layout.slice(Math.max(0, start - 2), start) === '\r\n' ? 2 : 1;
      if (start > minOffset) start = layout.findLineStart(start - newlineLength, minOffset);
      if (end < size && end - start <= MAX_DIFF_BYTES) end = layout.findNextLineStart(end);
    }
    if (pendingRange && start > pendingRange.oldEnd) {
      yield pendingRange;
      pendingRange = undefined;
    }
    pendingRange = {
      oldStart: pendingRange?.oldStart ?? start,
      newStart: pendingRange?.newStart ?? newStart - (oldStart - start),
      oldEnd: end,
      newEnd: newEnd + (end - oldEnd),
    };
    if (pendingRange.oldEnd - pendingRange.oldStart > MAX_DIFF_BYTES) break;
  }
  if (pendingRange) yield pendingRange;
}

/**
 * Inserting or deleting a last item also changes the comma or line terminator of the preceding
 * line. Returns `text` with those added wherever `otherText` has them, so that the lines are equal.
 */
function addMissingSeparators(text: string, otherText: string): string {
  const splitLines = (lines: string): string[] => lines.split(/(?<=\n)/);
  const stripSeparators = (line: string): string => line.replace(/,?(?:\r?\n)?$/, '');
  const otherLines = new Set(splitLines(otherText));
  const otherLinesByContent = new Map([...otherLines].map((line) => [stripSeparators(line), line]));
  return splitLines(text)
    .map((line) => {
      const content = stripSeparators(line);
      if (otherLines.has(line) || !/[\p{L}\p{N}]/u.test(content)) return line;
      const otherLine = otherLinesByContent.get(content) ?? line;
      return otherLine.length > line.length ? otherLine : line;
    })
    .join('');
}

/**
 * The diff of a confidential file has no context lines. `diffTruncated` is set if the diff omits
 * changes to stay within `MAX_DIFF_BYTES`, or a confidential line whose separators alone change.
 */
export function createUnifiedDiff(transaction: EditTransaction): {
  diff: string;
  diffTruncated?: true;
} {
  const { original, text } = transaction;
  const positions = new TextPositionMap(original.bytes);
  const name = /[\p{Cc}"\\]/u.test(original.file) ? JSON.stringify(original.file) : original.file;
  let diff = transaction.editCount > 0 ? `--- ${name}\n+++ ${name}\n` : '';
  let lineDelta = 0;
  let hasOmittedLine = false;
  const omitsContextLines = isConfidential(original.format, original.input);
  const contextLineCount = omitsContextLines ? 0 : CONTEXT_LINE_COUNT;
  for (const { oldStart, oldEnd, newStart, newEnd } of generateContextRanges(
    transaction,
    contextLineCount,
  )) {
    const size = diff.length + oldEnd - oldStart + newEnd - newStart;
    if (size > MAX_DIFF_BYTES) return { diff, diffTruncated: true };
    const oldText = readRange(original.bytes, oldStart, oldEnd).toString();
    const newText = readRange(text, newStart, newEnd).toString();
    const before = omitsContextLines ? addMissingSeparators(oldText, newText) : oldText;
    const after = omitsContextLines ? addMissingSeparators(newText, oldText) : newText;
    hasOmittedLine ||= before !== oldText || after !== newText;
    // The byte order mark is part of the file's first line.
    const byteOrderMark = oldStart === 0 && original.input.hasByteOrderMark ? '\ufeff' : '';
    const options = { context: contextLineCount, maxEditLength: 2000 };
    const patch = structuredPatch(
      '',
      '',
      byteOrderMark + before,
      byteOrderMark + after,
      '',
      '',
      options,
    );
    if (!patch) return { diff, diffTruncated: true };
    const precedingLineCount = positions.getPosition(oldStart).line - 1;
    for (const { oldStart: hunkStart, oldLines, newLines, lines } of patch.hunks) {
      const formatRange = (line: number, count: number): string =>
        `${count ? line : line - 1},${count}`;
      const line = precedingLineCount + hunkStart;
      diff += `@@ -${formatRange(line, oldLines)} +${formatRange(line + lineDelta, newLines)} @@\n${lines.join('\n')}\n`;
      lineDelta += newLines - oldLines;
    }
  }
  return hasOmittedLine ? { diff, diffTruncated: true } : { diff };
}
