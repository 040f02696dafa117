/** Replaces or creates a file from a temporary file, in steps that a transaction can interleave. */
import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { resolvePath } from 'bifocal/kit';
import { Fault } from '../errors.ts';
import {
  attachFile,
  createBusyFault,
  createSystemFault,
  createWriteConflictFault,
  isSystemError,
} from './file-error.ts';
import {
  type AttributeCopy,
  copyAttributes,
  getOutputModeMask,
  UNRESTRICTED_MODE_MASK,
} from './file-permissions.ts';
import { isSameFileVersion, type OpenFile } from './file-version.ts';
import { copyRange, recoverInterruptedWrite, withOpenFile } from './in-place-write.ts';
import { FileReplacer, renameTemporaryFile, type StagedFile } from './replace-file.ts';
import { createTemporaryPath, findBusyTarget } from './temporary-files.ts';

const LOCK_TIMEOUT_MS = 20_000;
const BACKGROUND_SYNC_BYTES = 16 * 1024 * 1024;
const MAX_RETRY_DELAY_MS = 60;

export interface AtomicFileOptions {
  /** The base directory of a relative path. */
  cwd?: string | undefined;
  /** The file's name in errors. Defaults to its path. */
  name?: string | undefined;
  signal?: AbortSignal | undefined;
  /** The file that the content comes from. The target becomes no more readable than it. */
  input?: OpenFile | undefined;
  /** Whether the format is one that programs append to, such as JSON Lines. */
  isAppendable?: boolean | undefined;
  /** Makes `prepare` copy the old content, which `rollback` requires. */
  isReversible?: boolean | undefined;
}

function createWriteFault(message: string, hint: string): Fault {
  return new Fault({ kind: 'io', code: 'io', message, hint });
}

export function toWriteFault(error: unknown, file: string): unknown {
  const hint =
    'A temporary file is written first, so the directory must be writable and have free space.';
  const fault = isSystemError(error)
    ? createSystemFault(error, 'Cannot write the file', hint)
    : error;
  return fault instanceof Fault && fault.init.file === undefined ? attachFile(fault, file) : fault;
}

/** Resolves the symbolic links in `path`, even if the final target does not exist. */
function resolveTarget(path: string): string {
  if (fs.statSync(path, { throwIfNoEntry: false })) return fs.realpathSync.native(path);
  // A trailing slash requires a directory.
  const directory = fs.realpathSync.native(path.endsWith('/') ? path : dirname(path));
  const isLink = fs.lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  return isLink
    ? resolveTarget(resolvePath(directory, fs.readlinkSync(path)))
    : join(directory, basename(path));
}

/** `rename` checks only the directory's permissions, so this checks the file's. */
function assertReplaceable(target: string, stat: fs.BigIntStats): void {
  if (!stat.isFile())
    throw createWriteFault('The path is not a regular file', 'Specify a regular file.');
  if ((stat.mode & 0o222n) === 0n)
    throw createWriteFault('The file is read-only', 'Make it writable first.');
  fs.accessSync(target, fs.constants.W_OK);
}

function statFile(path: string): fs.BigIntStats | undefined {
  return fs.statSync(path, { bigint: true, throwIfNoEntry: false });
}

/**
 * A pending write, which holds the target's write lock. The order of calls is `open`, `write`,
 * `prepare`, `commit`, optionally `rollback`, and `discard`. Methods throw a `Fault` that names the
 * file.
 */
export class AtomicFile {
  private fd: number | undefined;
  /** Has the new content until `commit`. */
  temporaryPath: string;
  private modeMask = UNRESTRICTED_MODE_MASK;
  /** The target's version at `prepare`, then after `commit`. Undefined if it does not exist. */
  private expectedStat: fs.BigIntStats | undefined;
  private staged: StagedFile | undefined;
  /** Has the old content after `prepare`, if `isReversible`. */
  backupPath: string | undefined;
  private isCommitted = false;
  private unsyncedByteCount = 0;

  private constructor(
    /** The name as the caller gave it. */
    readonly file: string,
    /** The absolute path, with links resolved. */
    readonly target: string,
    private readonly options: AtomicFileOptions,
  ) {
    this.temporaryPath = createTemporaryPath(target);
  }

  /**
   * Waits for the write lock, and recovers from an interrupted write. The caller must call
   * `discard` on every exit path.
   */
  static async open(path: string, options: AtomicFileOptions = {}): Promise<AtomicFile> {
    return (await AtomicFile.openAll([{ ...options, path }]))[0];
  }

  /** Like `open`, for distinct files. It takes all locks or none, so it cannot deadlock. */
  static async openAll(
    requests: ReadonlyArray<AtomicFileOptions & { path: string }>,
  ): Promise<AtomicFile[]> {
    const files = requests.map((request) => {
      const { path, cwd, name = path } = request;
      try {
        return new AtomicFile(name, resolveTarget(resolvePath(cwd, path)), request);
      } catch (error) {
        throw toWriteFault(error, name);
      }
    });
    const deadline = Date.now() + LOCK_TIMEOUT_MS;
    for (let busyFile = AtomicFile.lockAll(files); busyFile; busyFile = AtomicFile.lockAll(files)) {
      if (Date.now() > deadline) throw attachFile(createBusyFault(), busyFile.file);
      await new Promise((resume) => setTimeout(resume, Math.random() * MAX_RETRY_DELAY_MS));
      busyFile.options.signal?.throwIfAborted();
    }
    return files;
  }

  /** Returns a file that another process is writing, in which case no lock is held. */
  private static lockAll(files: readonly AtomicFile[]): AtomicFile | undefined {
    let isLocked = false;
    try {
      for (const file of files) file.runOrDiscard(() => file.createLock());
      const ownPaths = new Set(files.map(({ temporaryPath }) => temporaryPath));
      const targets = files.map(({ target }) => target);
      const busyTarget = files[0].runOrDiscard(() => findBusyTarget(targets, ownPaths));
      if (busyTarget !== undefined) return files[targets.indexOf(busyTarget)];
      for (const file of files) file.runOrDiscard(() => file.prepareLockedTarget());
      isLocked = true;
      return undefined;
    } finally {
      if (!isLocked) for (const file of files) file.discard();
    }
  }

  /** Syncs `files` concurrently, so that a file system can commit them together before `prepareAll`. */
  static async syncAll(files: readonly AtomicFile[]): Promise<void> {
    const errors = await Promise.all(
      files.map((file) => new Promise((resolve) => fs.fsync(file.getDescriptor(), resolve))),
    );
    const index = errors.findIndex(Boolean);
    if (index >= 0) throw toWriteFault(errors[index], files[index].file);
  }

  /** Like `prepare` on each of `files`, with one process to copy all their attributes. */
  static prepareAll(files: readonly AtomicFile[]): void {
    for (const file of files) file.runOrDiscard(() => file.saveContents());
    const copies = files.flatMap((file) =>
      file.listAttributeCopies(file.temporaryPath, file.modeMask),
    );
    const completePaths = files[0].runOrDiscard(() => copyAttributes(copies));
    for (const file of files) {
      const { temporaryPath, modeMask } = file;
      file.staged = {
        temporaryPath,
        modeMask,
        hasFinalAttributes: completePaths.has(temporaryPath),
      };
    }
  }

  write(chunk: string | Uint8Array): void {
    this.runOrDiscard(() => fs.writeFileSync(this.getDescriptor(), chunk));
    this.unsyncedByteCount += chunk.length;
    if (this.unsyncedByteCount >= BACKGROUND_SYNC_BYTES) this.startBackgroundSync();
  }

  /** Reads the content that has been written so far. */
  read(buffer: Uint8Array, position: number): number {
    return fs.readSync(this.getDescriptor(), buffer, 0, buffer.length, position);
  }

  /** Makes the new content durable, with the target's attributes. The target is unchanged. */
  prepare(): void {
    AtomicFile.prepareAll([this]);
  }

  /**
   * Changes the target, after `prepare` if that has not been called. Throws `conflict` if the target
   * changed since `prepare`. If that happens or `assertPrecondition` throws, the target is unchanged.
   * A caller that passes `replacer` finishes it after the last file.
   */
  commit(assertPrecondition?: () => void, replacer?: FileReplacer): void {
    if (!this.staged) this.prepare();
    this.runOrDiscard(() => {
      this.installFile(this.staged as StagedFile, assertPrecondition, replacer);
      this.isCommitted = true;
    });
  }

  /**
   * Reverts `commit`, and is a no-op before it. Throws `conflict` and keeps the target if another
   * process has changed it since.
   */
  rollback(): void {
    if (!this.isCommitted) return;
    if (!this.options.isReversible) throw new Error('rollback requires the isReversible option');
    this.runOrDiscard(() => {
      this.isCommitted = false;
      if (this.backupPath) return this.restoreBackup(this.backupPath);
      this.assertExpectedVersion();
      fs.rmSync(this.target);
    });
  }

  /** Removes the temporary files, which releases the lock. Idempotent. */
  readonly discard = (): void => {
    this.close();
    this.isCommitted = false;
    fs.rmSync(this.temporaryPath, { force: true });
    if (this.backupPath) fs.rmSync(this.backupPath, { force: true });
  };

  private createLock(): void {
    const { target } = this;
    const stat = statFile(target);
    if (stat) assertReplaceable(target, stat);
    this.temporaryPath = createTemporaryPath(target);
    this.createTemporaryFile(stat ? 0o600 : 0o666);
  }

  private prepareLockedTarget(): void {
    const { target } = this;
    const stat = statFile(target);
    if (stat) recoverInterruptedWrite(target, stat.ino);
    const { input } = this.options;
    if (input) this.modeMask = getOutputModeMask(input, stat ? target : this.temporaryPath);
    if (!stat && this.modeMask !== UNRESTRICTED_MODE_MASK) {
      // `chmod` would not revoke a descriptor that another user has opened meanwhile.
      this.discard();
      this.createTemporaryFile(0o666 & this.modeMask);
    }
  }

  private createTemporaryFile(mode: number): void {
    this.fd = fs.openSync(this.temporaryPath, 'wx+', mode);
  }

  /**
   * Runs `fdatasync` concurrently with later writes, on a separate descriptor, so that `prepare`
   * still receives any error.
   */
  private startBackgroundSync(): void {
    this.unsyncedByteCount = 0;
    const fd = this.runOrDiscard(() => fs.openSync(this.temporaryPath, 'r'));
    fs.fdatasync(fd, () => fs.closeSync(fd));
  }

  private saveContents(): void {
    fs.fsyncSync(this.getDescriptor());
    this.expectedStat = statFile(this.target);
    this.close();
    if (!this.options.isReversible || !this.expectedStat) return;
    const backupPath = createTemporaryPath(this.target);
    this.backupPath = backupPath;
    withOpenFile(this.target, 'r', (fd) =>
      withOpenFile(backupPath, 'wx', (backupFd) =>
        copyRange({ fd, start: 0, size: fs.fstatSync(fd).size }, backupFd, null),
      ),
    );
  }

  /** Returns the copy that gives `temporaryPath` the target's attributes, if it may have them. */
  private listAttributeCopies(temporaryPath: string, modeMask: number): AttributeCopy[] {
    if (!this.expectedStat || !fs.existsSync(temporaryPath)) return [];
    // Copying a wider mode would expose the content, so such a target is restricted in place.
    const exceedsModeMask = (Number(this.expectedStat.mode) & 0o777 & ~modeMask) !== 0;
    return exceedsModeMask ? [] : [[this.target, temporaryPath]];
  }

  /** A backup is rarely needed, so it is made durable and given its attributes only here. */
  private restoreBackup(temporaryPath: string): void {
    const modeMask = UNRESTRICTED_MODE_MASK;
    withOpenFile(temporaryPath, 'r', fs.fsyncSync);
    const { size } = copyAttributes(this.listAttributeCopies(temporaryPath, modeMask));
    this.installFile({ temporaryPath, modeMask, hasFinalAttributes: size > 0 });
  }

  private installFile(
    staged: StagedFile,
    assertCallerPrecondition?: () => void,
    sharedReplacer?: FileReplacer,
  ): void {
    const { target, options } = this;
    const assertPrecondition = (): void => {
      assertCallerPrecondition?.();
      this.assertExpectedVersion();
    };
    const { size } = statFile(staged.temporaryPath) ?? {};
    assertPrecondition();
    if (this.expectedStat) {
      const isAppendable = options.isAppendable ?? false;
      const replacer = sharedReplacer ?? new FileReplacer();
      replacer.replaceFile({
        ...staged,
        target,
        file: this.file,
        isAppendable,
        assertPrecondition,
      });
      if (!sharedReplacer) replacer.finish();
    } else renameTemporaryFile(staged.temporaryPath, target);
    // With the staged size, bytes that another process has already appended count as a change.
    const stat = statFile(target);
    this.expectedStat = stat && Object.assign(stat, { size });
  }

  private assertExpectedVersion(): void {
    const [expected, actual] = [this.expectedStat, statFile(this.target)];
    if (expected && actual ? !isSameFileVersion(expected, actual) : expected !== actual)
      throw createWriteConflictFault();
  }

  private getDescriptor(): number {
    if (this.fd === undefined) throw new Error(`${this.file} was already prepared or discarded`);
    return this.fd;
  }

  private runOrDiscard<Result>(operation: () => Result): Result {
    try {
      return operation();
    } catch (error) {
      this.discard();
      throw toWriteFault(error, this.file);
    }
  }

  private close(): void {
    const { fd } = this;
    this.fd = undefined;
    if (fd !== undefined) fs.closeSync(fd);
  }
}
