/** Recovers or reports the interrupted transactions of the files that an edit is about to read. */
import { realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { resolvePath } from 'bifocal/kit';
import { Fault } from '../errors.ts';
import type { InterruptedTransaction } from '../io/file-transaction-recovery.ts';
import { listAbandonedJournals } from '../io/temporary-files.ts';
import type { SourceOptions } from '../source/read-options.ts';
import { TaskContext } from '../task-context.ts';

const MAX_LISTED_FILE_COUNT = 200;

/** An inaccessible file is reported when it is opened or locked. */
function listPathsIgnoringErrors(list: () => string[]): string[] {
  try {
    return list();
  } catch {
    return [];
  }
}

async function finishTransaction(
  { targets, isRollingBack, finish }: InterruptedTransaction,
  context: TaskContext,
): Promise<void> {
  const skipped = await finish();
  const facts = {
    total: targets.length,
    files: targets.slice(0, MAX_LISTED_FILE_COUNT),
    ...(skipped.length > 0 && { skipped: skipped.slice(0, MAX_LISTED_FILE_COUNT) }),
  };
  const exception =
    skipped.length > 0 ? `, except in ${skipped.length} that changed since (${skipped[0]})` : '';
  const message = `An interrupted edit of ${targets.length} files has now been ${isRollingBack ? 'reverted' : 'completed'}${exception}.`;
  if (isRollingBack) return context.warn('interrupted_edit', message, facts);
  // The current edit is often a repetition of that one, and `+= 1` must not apply twice.
  throw new Fault({
    kind: 'conflict',
    code: 'interrupted_edit',
    message: `${message} The requested edit was not run.`,
    hint: 'Check the files, and run it again only if it is still needed.',
    facts,
  });
}

/** Finishes each interrupted transaction that includes one of `files`. A dry run only warns. */
export async function recoverInterruptedEdits(
  files: readonly string[],
  options: SourceOptions,
  isDryRun: boolean,
): Promise<void> {
  const paths = new Set(
    files.flatMap((file) =>
      listPathsIgnoringErrors(() => [realpathSync.native(resolvePath(options.cwd, file))]),
    ),
  );
  const directories = new Set([...paths].map((path) => dirname(path)));
  const context = new TaskContext(options);
  for (const directory of directories) {
    for (const journalPath of listPathsIgnoringErrors(() => listAbandonedJournals(directory))) {
      const { readInterruptedTransaction } = await import('../io/file-transaction-recovery.ts');
      const transaction = readInterruptedTransaction(journalPath);
      if (transaction?.targets.length === 0 && !isDryRun) await transaction.finish();
      if (!transaction?.targets.some((target) => paths.has(target))) continue;
      if (!isDryRun) await finishTransaction(transaction, context);
      else {
        const { length: total } = transaction.targets;
        const message = `An edit of ${total} files was interrupted. The next edit of one of them finishes it.`;
        return context.warn('interrupted_edit', message, { total });
      }
    }
  }
}
