/**
 * Finds the descriptors and mounts that refer to a file's inode, and so would not follow a rename.
 * The source is Linux's /proc, which shows descriptors only of the processes that this one may
 * trace. On other systems nothing is found.
 */
import fs from 'node:fs';
import { basename } from 'node:path';

/** A descriptor that is open for writing. */
export interface FileWriter {
  pid: number;
  /** False if it writes at its own offset, which a change of the file's size would invalidate. */
  isAppending: boolean;
}

/** Returns undefined if the /proc entry is inaccessible, or its process has exited. */
function tryRead<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function listProcessIds(): string[] {
  return (tryRead(() => fs.readdirSync('/proc')) ?? []).filter((name) => /^\d+$/.test(name));
}

export function canListWriters(): boolean {
  return fs.existsSync('/proc/self/fdinfo');
}

/** Whether the mode lets another user write, whose descriptors `scanWriters` may not find. */
export function isWritableByOtherUsers({ mode, gid }: fs.BigIntStats): boolean {
  const hasSharedGroup = Number(gid) !== process.getegid?.();
  return (Number(mode) & (hasSharedGroup ? 0o022 : 0o002)) !== 0;
}

function getFileId({ dev, ino }: fs.BigIntStats): string {
  return `${dev}:${ino}`;
}

/** Returns the file and the open flags of descriptor `fd` of process `pid`, if it writes. */
function readWritingDescriptor(
  pid: string,
  fd: string,
): [fileId: string, flags: number] | undefined {
  const link = `/proc/${pid}/fd/${fd}`;
  // Most descriptors are devices, or sockets and pipes, whose link text is not a path.
  if (!/^\/(?!dev\/(?:null|pts|tty))/.test(fs.readlinkSync(link))) return undefined;
  // `stat` can block on a network file system, so read-only descriptors are excluded first.
  const info = fs.readFileSync(`/proc/${pid}/fdinfo/${fd}`, 'latin1');
  const flags = Number.parseInt(/^flags:\s*(\d+)/m.exec(info)?.[1] ?? '0', 8);
  if ((flags & (fs.constants.O_WRONLY | fs.constants.O_RDWR)) === 0) return undefined;
  return [getFileId(fs.statSync(link, { bigint: true })), flags];
}

/** Scans all descriptors once. Returns a function that lists the writers that a file had then. */
export function scanWriters(): (file: fs.BigIntStats) => readonly FileWriter[] {
  const writersByFile = new Map<string, FileWriter[]>();
  for (const pid of listProcessIds()) {
    for (const fd of tryRead(() => fs.readdirSync(`/proc/${pid}/fd`)) ?? []) {
      const [fileId, flags = 0] = tryRead(() => readWritingDescriptor(pid, fd)) ?? [];
      if (fileId === undefined) continue;
      const writer = { pid: Number(pid), isAppending: (flags & fs.constants.O_APPEND) !== 0 };
      writersByFile.set(fileId, [...(writersByFile.get(fileId) ?? []), writer]);
    }
  }
  return (file) => writersByFile.get(getFileId(file)) ?? [];
}

/**
 * Reads all mount namespaces once. Returns a function that tests whether a path may be the source
 * or the mount point of a bind mount. Only base names are compared, because the directories differ
 * between namespaces.
 */
export function scanMounts(): (path: string) => boolean {
  const visitedNamespaces = new Set<string>();
  let mountInfo = '';
  for (const pid of listProcessIds()) {
    const namespace = tryRead(() => fs.readlinkSync(`/proc/${pid}/ns/mnt`)) ?? pid;
    if (visitedNamespaces.has(namespace)) continue;
    visitedNamespaces.add(namespace);
    mountInfo += tryRead(() => fs.readFileSync(`/proc/${pid}/mountinfo`, 'utf8')) ?? '';
  }
  const escapeOctal = (character: string): string =>
    `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`;
  return (path) => mountInfo.includes(`/${basename(path).replace(/[ \t\n\\]/g, escapeOctal)} `);
}
