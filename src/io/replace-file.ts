/**
 * Gives an existing file the content of a temporary file: by a rename if nothing else depends on
 * the inode, and otherwise in place.
 */
import fs from 'node:fs';
import { Fault } from '../errors.ts';
import { attachFile, createBusyFault } from './file-error.ts';
import { restrictMode } from './file-permissions.ts';
import {
  canListWriters,
  type FileWriter,
  isWritableByOtherUsers,
  scanMounts,
  scanWriters,
} from './file-users.ts';
import { copyRange, withOpenFile, writeInPlace } from './in-place-write.ts';
import { extendLock } from './temporary-files.ts';

/** How long a process that opened the file just before the rename can take to close it. */
const LATE_WRITER_TIMEOUT_MS = 5000;
/** Also the time for an `open` call that is in progress to appear in /proc. */
const POLL_INTERVAL_MS = 20;

/** A complete temporary file that can replace the target. */
export interface StagedFile {
  temporaryPath: string;
  /** Whether it has the owner, mode, ACL and extended attributes that the target must have. */
  hasFinalAttributes: boolean;
  /** The mode bits that the target keeps if it is written in place. */
  modeMask: number;
}

interface Replacement extends StagedFile {
  target: string;
  /** The target's name in errors. */
  file: string;
  /** Whether the format is one that programs append to, such as JSON Lines. */
  isAppendable: boolean;
  /** Runs immediately before the target changes. If it throws, the target is unchanged. */
  assertPrecondition(): void;
}

function sleep(durationMs: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, durationMs);
}

export function renameTemporaryFile(temporaryPath: string, target: string): void {
  try {
    fs.renameSync(temporaryPath, target);
  } catch (error) {
    throw fs.existsSync(temporaryPath) ? error : createBusyFault();
  }
}

/** Throws if a change of the size by `growth` bytes could overwrite or truncate a writer's output. */
function assertSafeForWriters(writers: readonly FileWriter[], growth: number): void {
  const writer = writers.find(({ isAppending }) => (isAppending ? growth < 0 : growth !== 0));
  if (!writer) return;
  throw new Fault({
    kind: 'conflict',
    code: 'busy',
    message: `Process ${writer.pid} has the file open for writing, and changing the file's size could lose its output`,
    hint: 'Retry after that process has closed the file.',
    facts: { pid: writer.pid },
    correction: {},
  });
}

/** A file that a rename has replaced, and a descriptor of its old inode. */
interface ReplacedFile extends Replacement {
  fd: number;
  stat: fs.BigIntStats;
}

function overwriteFile(replacement: Replacement, stat: fs.BigIntStats): void {
  const { target, temporaryPath, assertPrecondition } = replacement;
  if (!fs.existsSync(temporaryPath)) throw createBusyFault();
  withOpenFile(temporaryPath, 'r', (fd) => {
    const { size } = fs.fstatSync(fd);
    const growth = size - Number(stat.size);
    assertSafeForWriters(scanWriters()(stat), growth);
    extendLock(temporaryPath, size + Number(stat.size));
    writeInPlace(target, Number(stat.size), { fd, start: 0, size }, () => {
      assertPrecondition();
      restrictMode(target, replacement.modeMask);
    });
  });
}

/** Replaces any number of files, with one scan of /proc before the renames and one after them. */
export class FileReplacer {
  private listWriters: ReturnType<typeof scanWriters> | undefined;
  private mayBeBindMounted: ReturnType<typeof scanMounts> | undefined;
  private replacedFiles: ReplacedFile[] = [];

  /** The caller must call `finish` afterward. */
  replaceFile(replacement: Replacement): void {
    const { target, temporaryPath, assertPrecondition } = replacement;
    const fd = fs.openSync(target, 'r');
    try {
      const stat = fs.fstatSync(fd, { bigint: true });
      if (this.isInodeReplaceable(replacement, stat)) {
        assertPrecondition();
        renameTemporaryFile(temporaryPath, target);
        this.replacedFiles.push({ ...replacement, fd, stat });
      } else overwriteFile(replacement, stat);
    } finally {
      if (this.replacedFiles.at(-1)?.fd !== fd) fs.closeSync(fd);
    }
  }

  /**
   * A process that opened a file between the scan and the rename writes to the replaced inode.
   * Appends those bytes to the new file.
   */
  finish(): void {
    const replacedFiles = this.replacedFiles.splice(0);
    if (replacedFiles.length === 0) return;
    try {
      const lateWrite = waitForLateWriters(replacedFiles);
      for (const { target, fd, stat } of replacedFiles) {
        const start = Number(stat.size);
        const size = fs.fstatSync(fd).size - start;
        if (size > 0)
          withOpenFile(target, 'a', (targetFd) => copyRange({ fd, start, size }, targetFd, null));
      }
      if (lateWrite) throw createLateWriterFault(lateWrite);
    } finally {
      for (const { fd } of replacedFiles) fs.closeSync(fd);
    }
  }

  private isInodeReplaceable(
    { target, hasFinalAttributes, isAppendable }: Replacement,
    stat: fs.BigIntStats,
  ): boolean {
    if (!hasFinalAttributes || stat.nlink !== 1n || !canListWriters()) return false;
    if (isAppendable && isWritableByOtherUsers(stat)) return false;
    this.mayBeBindMounted ??= scanMounts();
    this.listWriters ??= scanWriters();
    return !this.mayBeBindMounted(target) && this.listWriters(stat).length === 0;
  }
}

interface LateWrite {
  file: string;
  pid: number;
}

/** Returns a process that still has a replaced inode open after the timeout. */
function waitForLateWriters(replacedFiles: readonly ReplacedFile[]): LateWrite | undefined {
  const deadline = Date.now() + LATE_WRITER_TIMEOUT_MS;
  if (replacedFiles.some(({ isAppendable }) => isAppendable)) sleep(POLL_INTERVAL_MS);
  for (;;) {
    const listWriters = scanWriters();
    const [lateWrite] = replacedFiles.flatMap(({ file, stat }) =>
      listWriters(stat).map(({ pid }) => ({ file, pid })),
    );
    if (!lateWrite || Date.now() >= deadline) return lateWrite;
    sleep(POLL_INTERVAL_MS);
  }
}

function createLateWriterFault({ file, pid }: LateWrite): Fault {
  const fault = new Fault({
    kind: 'conflict',
    code: 'changed',
    message: `The file was replaced, but process ${pid} opened it at that moment and still writes to the old copy`,
    hint: 'Make that process reopen the file.',
    facts: { pid },
  });
  return attachFile(fault, file);
}
