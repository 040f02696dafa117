/** Commits or rolls back a transaction whose process was killed, as its journal records. */
import fs from 'node:fs';
import { readChunks, readRange } from '../engine/byte-source.ts';
import { AtomicFile, toWriteFault } from './atomic-file.ts';
import { createFileSource } from './file-byte-source.ts';
import { describeVersion, Journal, type JournalEntry } from './file-transaction-journal.ts';
import { withOpenFile } from './in-place-write.ts';

export interface InterruptedTransaction {
  /** Absolute paths. */
  targets: string[];
  isRollingBack: boolean;
  /** Returns the targets that another process has changed since, which are left as they are. */
  finish(): Promise<string[]>;
}

function forEachChunk(path: string, visit: (chunk: Buffer) => void): void {
  withOpenFile(path, 'r', (fd) => {
    const source = createFileSource({ fd, start: 0, size: fs.fstatSync(fd).size });
    for (const chunk of readChunks(source, 0)) visit(chunk);
  });
}

function haveSameContent(target: string, path: string): boolean {
  const { size } = fs.statSync(target);
  if (fs.statSync(path, { throwIfNoEntry: false })?.size !== size) return false;
  return withOpenFile(target, 'r', (fd) => {
    const source = createFileSource({ fd, start: 0, size });
    let offset = 0;
    let isEqual = true;
    forEachChunk(path, (chunk) => {
      isEqual &&= chunk.equals(readRange(source, offset, offset + chunk.length));
      offset += chunk.length;
    });
    return isEqual;
  });
}

/** Returns false if the target has neither of the two contents. */
async function finishEntry(entry: JournalEntry, isRollingBack: boolean): Promise<boolean> {
  const { target } = entry;
  if (!fs.existsSync(target)) return false;
  const states = [
    { path: entry.backupPath, version: entry.oldVersion },
    { path: entry.stagedPath, version: entry.newVersion },
  ];
  const [initial, final] = isRollingBack ? states.reverse() : states;
  const hasState = ({ path, version }: typeof initial): boolean =>
    describeVersion(target) === version || haveSameContent(target, path);
  // `final.path` does not exist if it was already renamed to `target`.
  if (!fs.existsSync(final.path)) return isRollingBack || hasState(final);
  // Opening repairs a write in place that was interrupted.
  const output = await AtomicFile.open(target);
  try {
    if (hasState(final)) return true;
    const version = describeVersion(target);
    if (!hasState(initial)) return false;
    forEachChunk(final.path, (chunk) => output.write(chunk));
    output.prepare();
    if (describeVersion(target) !== version) return false;
    output.commit();
    return true;
  } catch (error) {
    throw toWriteFault(error, target);
  } finally {
    output.discard();
  }
}

async function finishJournal(journal: Journal): Promise<string[]> {
  const skippedTargets: string[] = [];
  for (const entry of journal.entries)
    if (!(await finishEntry(entry, journal.isRollingBack))) skippedTargets.push(entry.target);
  journal.remove();
  for (const { stagedPath, backupPath } of journal.entries)
    for (const path of [stagedPath, backupPath]) fs.rmSync(path, { force: true });
  return skippedTargets;
}

/** Returns undefined if the journal at `path` belongs to another user. */
export function readInterruptedTransaction(path: string): InterruptedTransaction | undefined {
  const journal = Journal.read(path);
  return (
    journal && {
      targets: journal.entries.map(({ target }) => target),
      isRollingBack: journal.isRollingBack,
      async finish() {
        const skippedTargets = await finishJournal(journal);
        fs.rmSync(path, { force: true });
        return skippedTargets;
      },
    }
  );
}
