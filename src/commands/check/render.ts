import type { ErrorObject, View } from 'bifocal/kit';
import { formatCount } from '../../format-count.ts';
import type { CheckResult, FileCheckResult } from '../../query/check/check.ts';
import type { PageInfo } from '../../query/page.ts';
import type { NextPage } from '../shared/output-limit.ts';
import { renderOmissions } from '../shared/render-listing.ts';

function renderError(
  { message, report, hint }: ErrorObject,
  { paint, escape: escapeText }: View,
): string[] {
  const frame = typeof report === 'string' ? report.split('\n').slice(1) : [];
  const notes = typeof hint === 'string' ? [...frame, hint] : frame;
  return [
    `${paint.red('error')} ${escapeText(message)}`,
    ...notes.map((note) => `  ${escapeText(note)}`),
  ];
}

function renderFileReport(report: FileCheckResult<ErrorObject>, view: View): string {
  const { paint, escape: escapeText } = view;
  const { file, error, warnings, violations = [], totalViolations = 0 } = report;
  const formatLocation = ({ line, col }: { line: number; col: number }): string =>
    `${escapeText(file)}:${line}:${col}:`;
  const unlistedCount = totalViolations - violations.length;
  const lines = [
    ...(error && violations.length === 0 ? renderError(error, view) : []),
    ...violations.map(
      (problem) =>
        `${paint.red('error')} ${formatLocation(problem)} ${paint.blue(escapeText(problem.path))} ${escapeText(problem.message)}`,
    ),
    ...(unlistedCount > 0
      ? [paint.dim(`${formatCount(unlistedCount, 'more violation')}: add --limit 0.`)]
      : []),
    ...(error ? [] : [`${paint.green('ok')}    ${escapeText(file)}`]),
    ...warnings.map(
      (problem) =>
        `${paint.yellow('warn')}  ${formatLocation(problem)} ${escapeText(problem.message)}`,
    ),
  ];
  return `${lines.join('\n')}\n${renderOmissions(report.skipped ? { skipped: report.skipped } : {}, 0, view)}`;
}

export function renderCheckResult(
  report: CheckResult<ErrorObject> & PageInfo & NextPage,
  view: View,
): string {
  const { checked, failed, files } = report;
  const { paint } = view;
  const fileCount = formatCount(checked, 'file');
  const summary =
    failed > 0 ? paint.red(`${failed} of ${fileCount} failed.`) : paint.green(`${fileCount} ok.`);
  const listing =
    files.map((file) => renderFileReport(file, view)).join('') +
    renderOmissions(report, files.length, view);
  return checked === 1 && files.length === 1 ? listing : `${listing}${summary}\n`;
}
