/** Detects changes to a file by comparing `stat` results. */
import { type BigIntStats, statSync } from 'node:fs';

/** An open file and its `stat` result at the time of opening. */
export interface OpenFile {
  path: string;
  fd: number;
  stat: BigIntStats;
  /** Milliseconds since the epoch. */
  openedAtMs: number;
}

export function isSameFileVersion(before: BigIntStats, after: BigIntStats): boolean {
  return (
    before.size === after.size &&
    before.mtimeNs === after.mtimeNs &&
    before.ino === after.ino &&
    // Renaming another file over this one changes its ctime and nlink, but not its content.
    (before.ctimeNs === after.ctimeNs || after.nlink !== before.nlink)
  );
}

/**
 * Whether the file was modified within the file system's timestamp resolution of being opened. A
 * further write might then leave its timestamps unchanged.
 */
export function isRacy({ stat, openedAtMs }: OpenFile): boolean {
  const resolutionMs = stat.ctimeNs % 10_000_000n === 0n ? 2000 : 20;
  return [stat.mtimeNs, stat.ctimeNs]
    .map((timestamp) => Number(timestamp / 1_000_000n))
    .some(
      (timestamp) => timestamp > openedAtMs - resolutionMs && timestamp < Date.now() + resolutionMs,
    );
}

/** Whether `file.path` still refers to the content that was read. */
export function isCurrent(file: OpenFile): boolean {
  const current = statSync(file.path, { bigint: true, throwIfNoEntry: false });
  return current !== undefined && isSameFileVersion(file.stat, current) && !isRacy(file);
}
