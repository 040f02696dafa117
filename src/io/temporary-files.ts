/**
 * Temporary files in the target's directory, which also act as its write lock.
 *
 * A writer creates its own file and then lists the others, so of two writers at least one detects
 * the other. It proceeds only if there are none. Removing a file that appears stale is safe even if
 * its writer is alive, because that writer's rename then fails. A lock therefore expires soon after
 * its owner exits, and breaking a lock cannot lose a write.
 */
import { lstatSync, readdirSync, rmSync, statSync, utimesSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

/** Process ids are reused, so a file that is unmodified for this long is stale whatever its pid. */
const STALE_LOCK_MS = 60_000;
const MIN_WRITTEN_BYTES_PER_MS = 1000;
/** In code points of up to 4 bytes. A file name has at most 255 bytes. */
const MAX_NAME_PREFIX_LENGTH = 48;
const TEMPORARY_NAME = /^(\..*\.bifocal-)(\d+)-[a-z0-9]*\.tmp$/s;
const JOURNAL_NAME = /^\.bifocal-(\d+)-[a-z0-9]*\.journal$/;

/** The hard links of a file in one directory share a prefix, and therefore a lock. */
function getTemporaryPrefix(target: string): string {
  const stat = statSync(target, { bigint: true, throwIfNoEntry: false });
  if (stat && stat.nlink > 1n) return `.${stat.ino}.bifocal-`;
  return `.${[...basename(target)].slice(0, MAX_NAME_PREFIX_LENGTH).join('')}.bifocal-`;
}

function createOwnerSuffix(): string {
  return `${process.pid}-${Math.random().toString(36).slice(2, 10)}`;
}

export function createTemporaryPath(target: string): string {
  return join(dirname(target), `${getTemporaryPrefix(target)}${createOwnerSuffix()}.tmp`);
}

export function isTemporaryPathOf(target: string, path: string): boolean {
  return dirname(path) === dirname(target) && TEMPORARY_NAME.test(basename(path));
}

export function createJournalName(): string {
  return `.bifocal-${createOwnerSuffix()}.journal`;
}

/** The file that exists while the file `inode`, at the real path `target`, is written in place. */
export function getRecoveryPath(target: string, inode: bigint): string {
  return join(dirname(target), `.bifocal-${inode}.recovery`);
}

/** Keeps the lock `temporaryPath` from expiring while `byteCount` bytes are written elsewhere. */
export function extendLock(temporaryPath: string, byteCount: number): void {
  const time = new Date(Date.now() + byteCount / MIN_WRITTEN_BYTES_PER_MS);
  utimesSync(temporaryPath, time, time);
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

function isAbandoned(path: string, ownerPid: string): boolean {
  const modifiedAtMs = lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return !isRunning(Number(ownerPid)) || Date.now() - modifiedAtMs >= STALE_LOCK_MS;
}

/** Returns the paths of the journals in `directory` whose transactions were interrupted. */
export function listAbandonedJournals(directory: string): string[] {
  return readdirSync(directory).flatMap((name) => {
    const [, ownerPid] = JOURNAL_NAME.exec(name) ?? [];
    return ownerPid && isAbandoned(join(directory, name), ownerPid) ? [join(directory, name)] : [];
  });
}

/**
 * Returns one of `targets` that another process is writing, and reads each directory once. Removes
 * their stale temporary files, except those that a journal still needs.
 */
export function findBusyTarget(
  targets: readonly string[],
  ownPaths: ReadonlySet<string>,
): string | undefined {
  const targetsByPrefix = new Map(
    targets.map((target) => [join(dirname(target), getTemporaryPrefix(target)), target]),
  );
  let busyTarget: string | undefined;
  for (const directory of new Set(targets.map((target) => dirname(target)))) {
    const names = readdirSync(directory).filter((name) => name.includes('.bifocal-'));
    const journalPids = new Set(names.map((name) => JOURNAL_NAME.exec(name)?.[1]));
    for (const name of names) {
      const [, prefix, ownerPid] = TEMPORARY_NAME.exec(name) ?? [];
      const target = prefix && targetsByPrefix.get(join(directory, prefix));
      const path = join(directory, name);
      if (!target || ownPaths.has(path)) continue;
      if (!isAbandoned(path, ownerPid)) busyTarget = target;
      else if (!journalPids.has(ownerPid)) rmSync(path, { force: true });
    }
  }
  return busyTarget;
}
