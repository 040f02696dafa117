import type { View } from 'bifocal/kit';
import type { MergeResult } from '../../edit/merge/merge-files.ts';
import type { MergeConflict } from '../../edit/merge/merge-values.ts';
import { formatCount } from '../../format-count.ts';

const DESCRIPTIONS: Record<MergeConflict['reason'], string> = {
  value: 'the sides have different values',
  removal: 'one side removed it, and the other changed it',
  order: 'the sides changed its items or their order incompatibly',
  text: 'the sides have different comments or formatting',
  invalid: 'the combined text is invalid, or has another value',
};

export function renderMergeResult(
  { file, clean, conflicts, total }: MergeResult,
  view: View,
): string {
  const { paint } = view;
  if (clean) return `${paint.dim(`Merged ${view.escape(file)}.`)}\n`;
  const lines = conflicts.map(
    ({ path, reason }) => `  ${paint.bold(view.escape(path))}: ${DESCRIPTIONS[reason]}\n`,
  );
  return `${paint.red(`${formatCount(total, 'conflict')} in ${view.escape(file)}`)}\n${lines.join('')}`;
}
