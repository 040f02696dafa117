/**
 * Replaces the content of a file and keeps its inode.
 *
 * A recovery file in the same directory holds the old and the new content until the write is
 * complete. A file grows by one atomic append of zero bytes, which reserves the space, so another
 * process can append at any time. It shrinks only if no process has appended. Recovery writes the
 * longer of the two contents, so it keeps whatever was appended after the interruption.
 */
import fs from 'node:fs';
import { type ByteSource, readChunks, readRange } from '../engine/byte-source.ts';
import { Fault } from '../errors.ts';
import { createFileSource, type FileRange } from './file-byte-source.ts';
import { createWriteConflictFault } from './file-error.ts';
import { createTemporaryPath, getRecoveryPath } from './temporary-files.ts';

/** A recovery file is one line of this length with both sizes, then both contents. */
const HEADER_BYTES = 64;

interface Recovery {
  /** The descriptor of the recovery file. */
  fd: number;
  before: FileRange;
  after: FileRange;
}

/** Writes `range` to `fd` at `position`, or at the descriptor's offset if that is null. */
export function copyRange(range: FileRange, fd: number, position: number | null): void {
  let copiedByteCount = 0;
  for (const chunk of readChunks(createFileSource(range), 0)) {
    for (let offset = 0; offset < chunk.length; ) {
      const target = position === null ? null : position + copiedByteCount + offset;
      offset += fs.writeSync(fd, chunk, offset, chunk.length - offset, target);
    }
    copiedByteCount += chunk.length;
  }
}

export function withOpenFile<Result>(
  path: string,
  flags: string | number,
  operation: (fd: number) => Result,
): Result {
  const fd = fs.openSync(path, flags, 0o600);
  try {
    return operation(fd);
  } finally {
    fs.closeSync(fd);
  }
}

function readRecovery(fd: number): Recovery {
  const header = readRange(createFileSource({ fd, start: 0, size: HEADER_BYTES }), 0, HEADER_BYTES);
  const [beforeSize, afterSize] = header.toString().split(' ').map(Number);
  return {
    fd,
    before: { fd, start: HEADER_BYTES, size: beforeSize },
    after: { fd, start: HEADER_BYTES + beforeSize, size: afterSize },
  };
}

/** Whether `content` starts with `expected`, except for bytes that equal those of `alternative`. */
function hasPrefix(content: ByteSource, expected: FileRange, alternative?: FileRange): boolean {
  let position = 0;
  for (const chunk of readChunks(createFileSource(expected), 0)) {
    const actual = readRange(content, position, position + chunk.length);
    if (!actual.equals(chunk)) {
      if (!alternative || actual.length < chunk.length) return false;
      // Past its end, `alternative` is the reserved zero bytes.
      const other = Buffer.alloc(chunk.length);
      createFileSource(alternative).read(other, position);
      if (actual.some((byte, index) => byte !== chunk[index] && byte !== other[index]))
        return false;
    }
    position += chunk.length;
  }
  return true;
}

/** The steps on one target. The caller holds the write lock. */
class InPlaceWriter {
  readonly recoveryPath: string;
  private readonly content: ByteSource;

  constructor(
    private readonly target: string,
    private readonly fd: number,
  ) {
    this.recoveryPath = getRecoveryPath(target, fs.fstatSync(fd, { bigint: true }).ino);
    this.content = createFileSource({ fd, start: 0, size: Number.POSITIVE_INFINITY });
  }

  /** Creates the recovery file atomically. Each content is the concatenation of its ranges. */
  saveRecovery(before: readonly FileRange[], after: readonly FileRange[]): void {
    const sizes = [before, after].map((ranges) => ranges.reduce((sum, { size }) => sum + size, 0));
    const temporaryPath = createTemporaryPath(this.target);
    try {
      withOpenFile(temporaryPath, 'wx', (fd) => {
        fs.writeFileSync(fd, `${sizes.join(' ').padEnd(HEADER_BYTES - 1)}\n`);
        for (const range of [...before, ...after]) copyRange(range, fd, null);
        fs.fsyncSync(fd);
      });
      fs.renameSync(temporaryPath, this.recoveryPath);
    } finally {
      fs.rmSync(temporaryPath, { force: true });
    }
  }

  /** Changes the content from `before` to `after`. On an error, `recover` must follow. */
  overwrite(before: FileRange, after: FileRange): void {
    const growth = after.size - before.size;
    if (growth > 0) {
      fs.appendFileSync(this.target, Buffer.alloc(growth));
      // The state is now that of an interrupted write, which recovery completes.
      this.recover();
      if (!hasPrefix(this.content, after)) throw createWriteConflictFault();
      return;
    }
    copyRange(after, this.fd, 0);
    if (growth < 0) {
      if (fs.fstatSync(this.fd).size !== before.size) throw createWriteConflictFault();
      fs.ftruncateSync(this.fd, after.size);
    }
    this.finish();
  }

  /** Makes the content one of the two in the recovery file, and removes that file. */
  recover(): void {
    while (!withOpenFile(this.recoveryPath, 'r', (fd) => this.tryRepair(readRecovery(fd))));
    this.finish();
  }

  /** Returns false if it replaced the recovery file, and must be called again. */
  private tryRepair({ fd, before, after }: Recovery): boolean {
    // In a shared directory, another user could create a recovery file with any content.
    const trustedUserIds = [0, process.getuid?.(), fs.fstatSync(this.fd).uid];
    if (!trustedUserIds.includes(fs.fstatSync(fd).uid) || !(after.size >= 0))
      throw this.createUnrecoverableFault();
    const [longer, shorter] = after.size >= before.size ? [after, before] : [before, after];
    if (hasPrefix(this.content, longer, shorter)) {
      copyRange(longer, this.fd, 0);
      return true;
    }
    if (!hasPrefix(this.content, shorter)) throw this.createUnrecoverableFault();
    if (shorter === after) return true;
    const tail = readRange(this.content, before.size, fs.fstatSync(this.fd).size);
    const appendedSize = tail.indexOf(Buffer.alloc(after.size - before.size));
    if (appendedSize > 0) {
      // Another process appended before the reservation, so its bytes become part of both contents.
      const appended = { fd: this.fd, start: before.size, size: appendedSize };
      this.saveRecovery([before, appended], [after, appended]);
      return false;
    }
    // A full disk leaves a partial reservation.
    if (tail.length > 0 && tail.every((byte) => byte === 0)) fs.ftruncateSync(this.fd, before.size);
    return true;
  }

  private finish(): void {
    fs.fsyncSync(this.fd);
    fs.rmSync(this.recoveryPath, { force: true });
  }

  private createUnrecoverableFault(): Fault {
    return new Fault({
      kind: 'conflict',
      code: 'changed',
      message:
        'An edit was interrupted, and its recovery file does not match the file or its owner',
      hint: `${this.recoveryPath} has the content from before and after that edit. Check the file against it, then delete it.`,
    });
  }
}

/**
 * Replaces the first `currentSize` bytes of `target` with `content`. `assertPrecondition` runs
 * immediately before the first change.
 */
export function writeInPlace(
  target: string,
  currentSize: number,
  content: FileRange,
  assertPrecondition: () => void,
): void {
  withOpenFile(target, 'r+', (fd) => {
    const writer = new InPlaceWriter(target, fd);
    const before = { fd, start: 0, size: currentSize };
    writer.saveRecovery([before], [content]);
    try {
      assertPrecondition();
    } catch (error) {
      fs.rmSync(writer.recoveryPath);
      throw error;
    }
    try {
      writer.overwrite(before, content);
    } catch (error) {
      if (fs.existsSync(writer.recoveryPath)) writer.recover();
      throw error;
    }
  });
}

/** Completes or reverts an interrupted `writeInPlace` of `target`, if there is one. */
export function recoverInterruptedWrite(target: string, inode: bigint): void {
  if (!fs.existsSync(getRecoveryPath(target, inode))) return;
  withOpenFile(target, 'r+', (fd) => new InPlaceWriter(target, fd).recover());
}
