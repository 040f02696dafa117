/** Saves an edit through the edit engine, and records the bytes that undo it. */
import { statSync } from 'node:fs';
import { type EditOperation, editSource } from '../../edit/edit-file.ts';
import type { TextStore } from '../../edit/piece-table.ts';
import type { EditTransaction } from '../../edit/transaction.ts';
import { readChunks } from '../../engine/byte-source.ts';
import { isSameFileVersion } from '../../io/file-version.ts';
import { Spool } from '../../io/spool.ts';
import type { Source } from '../../source/source.ts';
import type { EditHistory, HistoryEntry } from '../model/edit-history.ts';
import { createUsageError, type EffectJob } from './effect-job.ts';

function isAtRecordedVersion({ fileVersion }: EditHistory, { input }: Source): boolean {
  return Boolean(fileVersion && input.file && isSameFileVersion(fileVersion, input.file.stat));
}

async function recordReplacedBytes(
  { text, original }: EditTransaction,
  entry: HistoryEntry,
): Promise<void> {
  for (const { oldStart, oldEnd, newStart, newEnd } of text.getReplacedRanges()) {
    entry.ranges.push({ start: newStart, end: newEnd, replacedLength: oldEnd - oldStart });
    for (const chunk of readChunks(original.bytes, oldStart, oldEnd)) {
      entry.replacedBytes.append(chunk);
      await original.context.yieldIfDue('Saving', entry.replacedBytes.size);
    }
  }
}

function createRestoreOperation({ ranges, replacedBytes }: HistoryEntry): EditOperation {
  return async (transaction) => {
    const spool = new Spool();
    const store: TextStore = {
      storeText(bytes) {
        spool.append(bytes);
        return spool.size - bytes.length;
      },
      read: (target, position) => spool.read(target, position),
      close: () => spool.close(),
    };
    transaction.store = store;
    const text = transaction.text.derive();
    let offset = 0;
    for (const { start, end, replacedLength } of ranges) {
      text.spliceBytes({ ranges: [start, end, 0], bytes: new Uint8Array() }, store);
      for (const bytes of readChunks(replacedBytes, offset, offset + replacedLength))
        text.spliceBytes({ ranges: [end, end, bytes.length], bytes }, store);
      offset += replacedLength;
    }
    transaction.setText(text.finish());
    transaction.editCount = ranges.length;
  };
}

/** Returns the entry that reverses `operation`, or undefined if the file did not change. */
async function saveOperation(
  job: EffectJob,
  source: Source,
  { operation, description, isApproved }: EditRequest,
): Promise<HistoryEntry | undefined> {
  const entry: HistoryEntry = { description, ranges: [], replacedBytes: new Spool() };
  let isSaved = false;
  try {
    const result = await editSource(
      source,
      async (transaction) => {
        await operation(transaction);
        await recordReplacedBytes(transaction, entry);
      },
      { approve: isApproved, onExit: job.host.onExit },
    );
    isSaved = 'changed' in result && result.changed;
    if (!isSaved) return undefined;
    const history = job.loader.editHistory;
    if (!isAtRecordedVersion(history, source)) history.clear();
    history.fileVersion = statSync(source.input.file?.path as string, {
      bigint: true,
      throwIfNoEntry: false,
    });
    return entry;
  } finally {
    if (!isSaved) entry.replacedBytes.close();
  }
}

/** Runs `edit` on the indexed source, then waits until the saved file is displayed. */
export async function runWithEditableSource(
  job: EffectJob,
  edit: (source: Source) => Promise<void>,
): Promise<void> {
  const { loader, signal } = job;
  job.showIndexingStatus();
  await loader.runWithIndexedSource(signal, async (source) => {
    if (!source.isIndexed)
      throw createUsageError('Cannot edit a growing file. Press r to reload it.');
    job.dispatch({ type: 'setTask', task: { label: 'Saving' } });
    await edit(source);
  });
  loader.checkForChanges?.();
  await loader.waitUntil(() => loader.document.loadState !== 'reading', signal);
}

interface EditRequest {
  operation: EditOperation;
  /** Names the edit in the notice of an undo or a redo. */
  description: string;
  isApproved: boolean;
}

/** Returns false if the file did not change. */
export async function saveUndoableEdit(
  job: EffectJob,
  source: Source,
  request: EditRequest,
): Promise<boolean> {
  const entry = await saveOperation(job, source, request);
  if (!entry) return false;
  job.loader.editHistory.clearRedo();
  job.loader.editHistory.undo.push(entry);
  return true;
}

export async function restoreVersion(job: EffectJob, direction: 'undo' | 'redo'): Promise<void> {
  const history = job.loader.editHistory;
  const entry = history[direction].at(-1);
  if (!entry) throw createUsageError(`Nothing to ${direction}.`);
  const createChangedError = (): Error =>
    createUsageError(`Cannot ${direction}: the file has changed since the viewer saved it.`);
  const { source: displayedSource, failure, loadState } = job.pane.document;
  if (loadState !== 'reading' && (failure || !displayedSource?.isIndexed))
    throw createChangedError();
  await runWithEditableSource(job, async (source) => {
    const { path = '' } = source.input.file ?? {};
    const currentVersion = statSync(path, { bigint: true, throwIfNoEntry: false });
    const isUnchanged =
      currentVersion &&
      history.fileVersion &&
      isSameFileVersion(history.fileVersion, currentVersion);
    if (!isUnchanged || !isAtRecordedVersion(history, source)) throw createChangedError();
    const { description } = entry;
    const operation = createRestoreOperation(entry);
    const inverse = await saveOperation(job, source, { operation, description, isApproved: true });
    history[direction].pop()?.replacedBytes.close();
    if (inverse) history[direction === 'undo' ? 'redo' : 'undo'].push(inverse);
    job.showNotice(`${direction === 'undo' ? 'Undid' : 'Redid'} ${description}`);
  });
}
