import { readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { createUsageError } from '../failure.ts';

const MAX_SYMLINK_COUNT = 40;

function tryResolve(resolvePath: () => string): string | undefined {
  try {
    return resolvePath();
  } catch {
    return undefined;
  }
}

/**
 * Joins the paths without normalizing `..`, which after a symlink refers to the parent of its
 * target.
 */
function joinUnnormalized(directory: string, path: string): string {
  return isAbsolute(path) ? path : directory + sep + path;
}

/** Resolves the symlinks in `path`, even if it does not exist or is a dangling symlink. */
function resolveSymlinks(path: string, links = { remainingCount: MAX_SYMLINK_COUNT }): string {
  const realPath = tryResolve(() => realpathSync.native(path));
  if (realPath !== undefined || dirname(path) === path) return realPath ?? path;
  const directory = resolveSymlinks(dirname(path), links);
  const entryPath = join(directory, basename(path));
  const target = tryResolve(() => readlinkSync(entryPath));
  if (target === undefined) return entryPath;
  if (links.remainingCount-- === 0)
    throw createUsageError('outside_root', 'The path contains a symbolic link loop.');
  return resolveSymlinks(joinUnnormalized(directory, target), links);
}

function isWithin(root: string, path: string): boolean {
  const relativePath = relative(root, path);
  return relativePath.split(sep)[0] !== '..' && !isAbsolute(relativePath);
}

/**
 * Throws `outside_root` unless `path` is inside `root`, which must be a real path. Checks both
 * Node's lexical normalization and the kernel's resolution of `path`, because a handler may use
 * either.
 */
export function assertInsideRoot(root: string, cwd: string, path: string): void {
  if (path.includes('\0'))
    throw createUsageError('invalid_value', 'A path cannot contain a NUL character.');
  const interpretations = new Set([resolve(cwd, path), joinUnnormalized(cwd, path)]);
  if ([...interpretations].every((candidate) => isWithin(root, resolveSymlinks(candidate)))) return;
  throw createUsageError(
    'outside_root',
    `${path} is outside ${root}, the root directory of this server.`,
    {
      facts: { path, root },
      agent:
        'Use a file in the root directory, or ask the human to start the server with another --root.',
    },
  );
}
