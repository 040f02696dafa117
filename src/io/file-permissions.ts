/**
 * Owners, modes, ACLs and extended attributes. Node has no API for the last two, so the system's
 * `cp` copies them and its `ls` detects them.
 */
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { OpenFile } from './file-version.ts';

export const UNRESTRICTED_MODE_MASK = 0o7777;
const OWNER_AND_GROUP_MODE_MASK = 0o7770;
const OWNER_MODE_MASK = 0o7700;

const COPY_ARGUMENTS = ['--attributes-only', '--preserve=mode,xattr'];
/** Keeps a command line far below the system's limit. */
const MAX_FILES_PER_COMMAND = 1000;

/** Two absolute paths. */
export type AttributeCopy = readonly [source: string, destination: string];

let hasGnuCp: boolean | undefined;

/** Returns the standard output of `/bin/NAME`, or undefined if it is missing or fails. */
function runSystemProgram(name: string, args: readonly string[]): string | undefined {
  const { status, stdout } = spawnSync(`/bin/${name}`, args, { env: {}, encoding: 'utf8' });
  return status === 0 ? stdout : undefined;
}

/** POSIX specifies a character after the mode for an ACL. On macOS, `@` can hide that `+`. */
function hasAcl(path: string): boolean {
  const flags = process.platform === 'darwin' ? '-ldLe' : '-ldL';
  return /^.{10}\+|\n 0: /.test(runSystemProgram('ls', [flags, path]) ?? '');
}

/** `cp` would ignore a failure to do this, and grant the mode to another owner or group. */
function tryCopyOwner([source, destination]: AttributeCopy): boolean {
  try {
    const { uid, gid } = fs.statSync(source);
    fs.chownSync(destination, uid, gid);
    return true;
  } catch {
    return false;
  }
}

/**
 * Runs one `cp` for all `copies`. It takes several sources only with one target directory, so the
 * files are given to it as symbolic links that have the same names in two private directories.
 */
function tryCopyThroughLinks(copies: readonly AttributeCopy[]): boolean {
  let directory: string | undefined;
  try {
    directory = fs.mkdtempSync(join(tmpdir(), 'bifocal-'));
    const [sourceDirectory, destinationDirectory] = [directory, join(directory, 'destinations')];
    fs.mkdirSync(destinationDirectory);
    const links = copies.map(([source, destination], index) => {
      fs.symlinkSync(destination, join(destinationDirectory, String(index)));
      fs.symlinkSync(source, join(sourceDirectory, String(index)));
      return join(sourceDirectory, String(index));
    });
    const args = [...COPY_ARGUMENTS, '--dereference', '-t', destinationDirectory, '--', ...links];
    return runSystemProgram('cp', args) !== undefined;
  } catch {
    return false;
  } finally {
    if (directory) fs.rmSync(directory, { recursive: true, force: true });
  }
}

/**
 * Gives each destination the owner, mode, ACL and extended attributes of its source, and removes an
 * ACL that it inherited from its directory. Returns the destinations for which that succeeded.
 */
export function copyAttributes(copies: readonly AttributeCopy[]): Set<string> {
  const destinations = new Set<string>();
  if (copies.length === 0) return destinations;
  hasGnuCp ??= runSystemProgram('cp', ['--version'])?.includes('GNU coreutils') ?? false;
  const ownedCopies = hasGnuCp ? copies.filter(tryCopyOwner) : [];
  while (ownedCopies.length > 0) {
    const batch = ownedCopies.splice(0, MAX_FILES_PER_COMMAND);
    const isBatchCopied = batch.length > 1 && tryCopyThroughLinks(batch);
    for (const [source, destination] of batch) {
      const isCopied =
        isBatchCopied ||
        runSystemProgram('cp', [...COPY_ARGUMENTS, source, destination]) !== undefined;
      if (isCopied && fs.statSync(destination).mode === fs.statSync(source).mode)
        destinations.add(destination);
    }
  }
  return destinations;
}

/** Returns the mode bits that the file at `outputPath` can have and be no more readable than `input`. */
export function getOutputModeMask(input: OpenFile, outputPath: string): number {
  const output = fs.statSync(outputPath, { bigint: true });
  const { dev, ino, gid, mode } = input.stat;
  if (output.dev === dev && output.ino === ino) return UNRESTRICTED_MODE_MASK;
  // With an ACL, the mode does not show who is denied.
  if (!(mode & 0o040n) || hasAcl(input.path)) return OWNER_MODE_MASK;
  if (mode & 0o004n) return UNRESTRICTED_MODE_MASK;
  return output.gid === gid && !hasAcl(outputPath) ? OWNER_AND_GROUP_MODE_MASK : OWNER_MODE_MASK;
}

/** Clears the mode bits of `path` that are not in `modeMask`. */
export function restrictMode(path: string, modeMask: number): void {
  const mode = fs.statSync(path).mode & UNRESTRICTED_MODE_MASK;
  if ((mode & modeMask) !== mode) fs.chmodSync(path, mode & modeMask);
}
