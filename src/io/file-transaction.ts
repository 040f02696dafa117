/**
 * Replaces several files as one transaction. All are written and durable before the first is
 * replaced. A failure restores the others, and a journal lets the next edit finish after a crash.
 */
import { Fault, renderMessage } from '../errors.ts';
import { AtomicFile, toWriteFault } from './atomic-file.ts';
import { describeVersion, Journal } from './file-transaction-journal.ts';
import { FileReplacer } from './replace-file.ts';

export interface PendingWrite {
  /** Has all its new content, and was opened with `isReversible`. */
  output: AtomicFile;
  /** Throws if the target is no longer the version from which the content was derived. */
  assertPrecondition(): void;
}

function createJournal(outputs: readonly AtomicFile[]): Journal {
  try {
    return Journal.create(
      outputs.map(({ target, temporaryPath, backupPath }) => ({
        target,
        stagedPath: temporaryPath,
        backupPath: backupPath as string,
        oldVersion: describeVersion(target),
        newVersion: describeVersion(temporaryPath),
      })),
    );
  } catch (error) {
    throw toWriteFault(error, outputs[0].file);
  }
}

/** Runs one step of a rollback, whose failure must not prevent the other steps. */
function tryStep(runStep: () => void): boolean {
  try {
    runStep();
    return true;
  } catch {
    return false;
  }
}

/** Returns `error`, with the names of any files that keep their new content. */
function rollBack(outputs: readonly AtomicFile[], error: unknown): unknown {
  const notRestored = outputs
    .filter((output) => !tryStep(() => output.rollback()))
    .map(({ file }) => file);
  if (notRestored.length === 0 || !(error instanceof Fault)) return error;
  return error.withDetails({
    message: (formatOption) =>
      `${renderMessage(error.init.message, formatOption)}. These files were edited and could not be restored: ${notRestored.join(', ')}`,
    facts: { ...error.init.facts, notRestored },
    correction: undefined,
  });
}

/** The caller discards every output afterward. */
export function commitFiles(writes: readonly PendingWrite[]): void {
  if (writes.length === 1) {
    writes[0].output.commit(writes[0].assertPrecondition);
    return;
  }
  const outputs = writes.map(({ output }) => output);
  AtomicFile.prepareAll(outputs);
  for (const { assertPrecondition } of writes) assertPrecondition();
  const journal = createJournal(outputs);
  const replacer = new FileReplacer();
  try {
    for (const { output, assertPrecondition } of writes)
      output.commit(assertPrecondition, replacer);
  } catch (error) {
    tryStep(() => journal.startRollback());
    tryStep(() => replacer.finish());
    throw rollBack(outputs, error);
  } finally {
    journal.remove();
  }
  try {
    replacer.finish();
  } catch (error) {
    throw toWriteFault(error, outputs[0].file);
  }
}
