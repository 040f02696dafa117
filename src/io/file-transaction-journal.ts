/**
 * The record of a transaction whose files are being replaced. It is a file in the directory of the
 * first target, with a symbolic link in each other directory, so an edit of any target finds it.
 * Its first byte is the direction, which changes without needing free space.
 */
import fs from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { withOpenFile } from './in-place-write.ts';
import { createJournalName, isTemporaryPathOf } from './temporary-files.ts';

const COMMIT_PREFIX = '+';
const ROLLBACK_PREFIX = '-';

export interface JournalEntry {
  target: string;
  stagedPath: string;
  backupPath: string;
  /** The results of `describeVersion` for the target, before and after a rename. */
  oldVersion: string;
  newVersion: string;
}

export function describeVersion(path: string): string {
  const stat = fs.statSync(path, { bigint: true, throwIfNoEntry: false });
  return stat ? `${stat.ino}:${stat.size}:${stat.mtimeNs}` : 'missing';
}

/** A journal is untrusted input, so it may name only temporary files in their target's directory. */
function isValidEntry(entry: Partial<JournalEntry> | null): entry is JournalEntry {
  const { target, stagedPath, backupPath } = entry ?? {};
  return (
    typeof target === 'string' &&
    isAbsolute(target) &&
    [stagedPath, backupPath].every(
      (path) => typeof path === 'string' && isTemporaryPathOf(target, path),
    )
  );
}

export class Journal {
  private constructor(
    private readonly name: string,
    readonly entries: readonly JournalEntry[],
    readonly isRollingBack: boolean,
  ) {}

  /** The links come first, so a complete journal can be found from every target. */
  static create(entries: readonly JournalEntry[]): Journal {
    const journal = new Journal(createJournalName(), entries, false);
    const [path, ...linkPaths] = journal.listPaths();
    try {
      for (const linkPath of linkPaths) fs.symlinkSync(path, linkPath);
      withOpenFile(path, 'wx', (fd) => {
        fs.writeFileSync(fd, COMMIT_PREFIX + JSON.stringify(entries));
        fs.fsyncSync(fd);
      });
      return journal;
    } catch (error) {
      journal.remove();
      throw error;
    }
  }

  /**
   * Returns undefined for another user's journal. An incomplete one has no entries, because no
   * target changes before it is complete.
   */
  static read(path: string): Journal | undefined {
    const uid = process.getuid?.();
    const stats = [fs.lstatSync, fs.statSync].map((stat) => stat(path, { throwIfNoEntry: false }));
    if (uid !== undefined && stats.some((stat) => stat && stat.uid !== uid)) return undefined;
    const text = stats[1]?.isFile() ? fs.readFileSync(path, 'utf8') : '';
    let entries: unknown;
    try {
      entries = JSON.parse(text.slice(1));
    } catch {
      entries = [];
    }
    const validEntries = Array.isArray(entries) && entries.every(isValidEntry) ? entries : [];
    return new Journal(basename(path), validEntries, text[0] === ROLLBACK_PREFIX);
  }

  /** The backups become durable first, because recovery then depends on them. */
  startRollback(): void {
    for (const { backupPath } of this.entries)
      if (fs.existsSync(backupPath)) withOpenFile(backupPath, 'r', fs.fsyncSync);
    withOpenFile(this.listPaths()[0], 'r+', (fd) => {
      fs.writeFileSync(fd, ROLLBACK_PREFIX);
      fs.fsyncSync(fd);
    });
  }

  remove(): void {
    for (const path of this.listPaths()) fs.rmSync(path, { force: true });
  }

  private listPaths(): string[] {
    const directories = new Set(this.entries.map(({ target }) => dirname(target)));
    return [...directories].map((directory) => join(directory, this.name));
  }
}
