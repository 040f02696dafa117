import type { View } from 'bifocal/kit';
import type {
  EditFilesPlan,
  EditFilesResult,
  EditPlan,
  EditResult,
  FileEdits,
} from '../../edit/edit-result.ts';
import type { EditSummary } from '../../edit/edit-summary.ts';
import { renderOmissions } from './render-listing.ts';

const MAX_VALUE_LENGTH = 60;
const MAX_ALIASED_PATH_COUNT = 8;

function renderChange({ before, after }: EditSummary, { paint, escape: escapeText }: View): string {
  const renderValue = (value: EditSummary['before']): string => {
    const json = [...escapeText(typeof value === 'string' ? JSON.stringify(value) : String(value))];
    return json.slice(0, MAX_VALUE_LENGTH).join('') + (json.length > MAX_VALUE_LENGTH ? '…' : '');
  };
  if (before === undefined) return paint.green(`+ ${renderValue(after)}`);
  if (after === undefined) return paint.red(`- ${renderValue(before)}`);
  return `${paint.red(renderValue(before))} → ${paint.green(renderValue(after))}`;
}

function renderUnifiedDiff(diff: string, { paint, escape: escapeText }: View): string {
  const colors = { '@': paint.cyan, '-': paint.red, '+': paint.green };
  const lines = diff.split(/\r?\n/).slice(0, -1);
  const rendered = lines.map((line, index) => {
    const color = index < 2 ? paint.bold : colors[line[0] as keyof typeof colors];
    const text = line.split('\t').map(escapeText).join('\t');
    return `${color ? color(text) : text}\n`;
  });
  return rendered.join('');
}

function renderAliasedPaths(paths: readonly string[], { paint, escape: escapeText }: View): string {
  const rendered = paths
    .slice(0, MAX_ALIASED_PATH_COUNT)
    .map((path) => paint.blue(escapeText(path)));
  if (paths.length > MAX_ALIASED_PATH_COUNT) rendered.push(paint.dim('and more'));
  return `Through aliases, also:\n  ${rendered.join('\n  ')}\n`;
}

function renderEditList(result: FileEdits, view: View): string {
  const { paint, escape: escapeText } = view;
  const { file, edits } = result;
  const rows = edits.map((edit) => [
    paint.dim(escapeText(`${file}:${edit.line}`)),
    paint.blue(escapeText(edit.path)),
    renderChange(edit, view),
  ]);
  return `${view.table(rows)}\n${renderOmissions(result, edits.length, view)}`;
}

/** `isCheck` is true if the edits were not written. */
export function renderFilesResult(
  result: EditFilesResult | EditFilesPlan,
  view: View,
  isCheck = false,
): string {
  const { files, total } = result;
  if (!result.changed) return 'Nothing to change.\n';
  const alsoChanged = files.flatMap((file) => file.alsoChanged ?? []);
  const aliasedPaths = alsoChanged.length > 0 ? renderAliasedPaths(alsoChanged, view) : '';
  const isPlan = 'diff' in result;
  if (isPlan && !result.diffTruncated) return renderUnifiedDiff(result.diff, view) + aliasedPaths;
  const lists = files
    .filter(({ edits }) => edits.length > 0)
    .map((file) => renderEditList(file, view));
  const fileCount = `${total.toLocaleString('en')} ${total === 1 ? 'file' : 'files'}`;
  const summary = isCheck || isPlan ? `${fileCount} would change.` : `Changed ${fileCount}.`;
  return `${lists.join('')}${aliasedPaths}${summary}${isPlan ? ' The diff is too long to show.' : ''}\n`;
}

/** A plan is rendered as its diff, or as a list if the diff is truncated. */
export function renderEditResult(result: EditResult | EditPlan, view: View): string {
  const { escape: escapeText } = view;
  const { file, alsoChanged } = result;
  if (!result.changed) return `Nothing to change in ${escapeText(file)}.\n`;
  const aliasedPaths = alsoChanged ? renderAliasedPaths(alsoChanged, view) : '';
  if (!('diff' in result)) return renderEditList(result, view) + aliasedPaths;
  if (!result.diffTruncated) return renderUnifiedDiff(result.diff, view) + aliasedPaths;
  return `${renderEditList(result, view)}${aliasedPaths}Nothing has been written. The diff is too long to show.\n`;
}
