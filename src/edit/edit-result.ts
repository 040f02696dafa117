import { readChunks } from '../engine/byte-source.ts';
import type { ResultMetadata } from '../source/source.ts';
import type { EditSummary } from './edit-summary.ts';
import { type EditTransaction, MAX_LISTED_EDIT_COUNT } from './transaction.ts';

/** The result of an edit or a dry run. */
export interface EditResult extends ResultMetadata {
  changed: boolean;
  edits: EditSummary[];
  /** The edit count. If `truncated`, `edits` lists only the first 200. */
  total: number;
  truncated: boolean;
  /**
   * Other paths whose values change because a YAML alias or merge key references the edited text.
   */
  alsoChanged?: string[];
}

interface PlanFields {
  diff: string;
  diffTruncated?: true;
  /**
   * A hash of the original and edited text, so that an approval also covers what a truncated `diff`
   * omits.
   */
  digest?: string;
}

export interface EditPlan extends EditResult, PlanFields {}

/** The changes to one file of a transaction. */
export type FileEdits = Omit<EditResult, 'changed'>;

/** The result of `edit` and `apply`. */
export interface EditFilesResult {
  changed: boolean;
  /** The changed files. Together they list at most 200 edits. */
  files: FileEdits[];
  /** The count of changed files. If `truncated`, `files` lists only the first 200. */
  total: number;
  truncated: boolean;
}

export interface EditFilesPlan extends EditFilesResult, PlanFields {}

const MAX_LISTED_FILE_COUNT = 200;

export function createEditResult({
  original,
  edits,
  editCount: total,
  aliasedPaths,
}: EditTransaction): EditResult {
  return {
    ...original.metadata,
    changed: total > 0,
    edits,
    total,
    truncated: total > edits.length,
    ...(aliasedPaths.size > 0 && { alsoChanged: [...aliasedPaths] }),
  };
}

export function createFilesResult(transactions: readonly EditTransaction[]): EditFilesResult {
  const changedTransactions = transactions.filter(({ editCount }) => editCount > 0);
  let remainingEditCount = MAX_LISTED_EDIT_COUNT;
  const files = changedTransactions.slice(0, MAX_LISTED_FILE_COUNT).map((transaction) => {
    const { changed, ...result } = createEditResult(transaction);
    const edits = result.edits.slice(0, remainingEditCount);
    remainingEditCount -= edits.length;
    return { ...result, edits, truncated: result.total > edits.length };
  });
  const { length: total } = changedTransactions;
  return { changed: total > 0, files, total, truncated: total > files.length };
}

async function createPlanFields(transactions: readonly EditTransaction[]): Promise<PlanFields> {
  const { createUnifiedDiff, MAX_DIFF_BYTES } = await import('./unified-diff.ts');
  let diff = '';
  let isTruncated = false;
  for (const transaction of transactions) {
    const fileDiff = createUnifiedDiff(transaction);
    const isOverLimit = diff !== '' && diff.length + fileDiff.diff.length > MAX_DIFF_BYTES;
    isTruncated ||= isOverLimit || fileDiff.diffTruncated === true;
    if (isOverLimit) break;
    diff += fileDiff.diff;
  }
  if (!isTruncated) return { diff };
  const hash = (await import('node:crypto')).createHash('sha256');
  for (const { original, text } of transactions) {
    hash.update(`${original.file}\0${original.input.size}\0${text.size}\0`);
    for (const bytes of [original.bytes, text])
      for (const chunk of readChunks(bytes, 0)) hash.update(chunk);
  }
  return { diff, diffTruncated: true, digest: hash.digest('hex').slice(0, 16) };
}

export async function createEditPlan(transaction: EditTransaction): Promise<EditPlan> {
  return { ...createEditResult(transaction), ...(await createPlanFields([transaction])) };
}

export async function createFilesPlan(
  transactions: readonly EditTransaction[],
): Promise<EditFilesPlan> {
  return { ...createFilesResult(transactions), ...(await createPlanFields(transactions)) };
}

/** Returns the reason why `transactions` require approval, or undefined if they do not. */
export function getApprovalReason(transactions: readonly EditTransaction[]): string | undefined {
  if (transactions.length === 1) return getFileApprovalReason(transactions[0]);
  const flagged = transactions.find(getFileApprovalReason);
  const detail = flagged ? ` ${flagged.original.file}: ${getFileApprovalReason(flagged)}` : '';
  return `The edit changes ${transactions.length.toLocaleString('en')} files.${detail}`;
}

function getFileApprovalReason({
  original,
  matchCount: matches,
  editCount: total,
  aliasedPaths,
  warning,
  reviewReason,
}: EditTransaction): string | undefined {
  if (total === 0) return undefined;
  const [firstAliasedPath] = aliasedPaths;
  const pluralSuffix = aliasedPaths.size > 1 ? ' and more' : '';
  const reasons = [
    reviewReason,
    matches > 1 && `The path matches ${matches.toLocaleString('en')} nodes of ${original.file}.`,
    warning ??
      (firstAliasedPath &&
        `The value is shared through a YAML alias, so ${firstAliasedPath}${pluralSuffix} would change too.`),
  ];
  return reasons.filter(Boolean).join(' ') || undefined;
}
