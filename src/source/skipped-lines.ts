import { InvalidLine } from '../engine/index/sparse-index.ts';
import { Fault } from '../errors.ts';
import { formatCount } from '../format-count.ts';
import type { TaskContext } from '../task-context.ts';
import type { SkippedLines, Source } from './source.ts';

/** Throws if `skipInvalid` skipped every line of the indexed `source`, and warns if it skipped some. */
export function reportSkippedLines(source: Source): void {
  const { file, skipped } = source.metadata;
  if (source.settings.invalid !== 'skip' || !skipped?.count) return;
  const { count } = skipped;
  if (!source.createCursor().gotoFirstChild()) {
    throw new Fault({
      code: 'unexpected',
      message: `No line is valid JSON (${formatCount(count, 'invalid line')})`,
      hint: (formatOption) => `If the file is not JSON Lines, set ${formatOption('kind')}.`,
      offset: source.reader.tree.index.invalidLines.get(0, InvalidLine.START),
    });
  }
  warnOfSkippedLines(source.context, file, skipped);
}

export function warnOfSkippedLines(
  context: TaskContext,
  file: string,
  { count, lines }: SkippedLines,
): void {
  const lineList = lines.join(', ') + (count > lines.length ? ', …' : '');
  const message = `${file}: Skipped ${formatCount(count, 'invalid line')}: ${lineList}.`;
  context.warn('skipped_lines', message, { file, count, lines });
}
