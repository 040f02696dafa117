import { realpathSync } from 'node:fs';
import { isAbsolute, join, resolve } from 'node:path';

/**
 * Returns the absolute path of the file that the kernel opens for `path` in the directory `cwd`.
 * Unlike in `path.resolve`, `..` after a symbolic link is the parent of the link's target, and a
 * trailing slash is kept. If the part before `..` does not resolve, neither does the result.
 */
export function resolvePath(cwd: string | undefined, path: string): string {
  // Windows itself normalizes a path lexically.
  if (process.platform === 'win32') return resolve(cwd ?? '', path);
  const relativeToProcess = isAbsolute(path) || !cwd ? path : `${cwd}/${path}`;
  const absolutePath = isAbsolute(relativeToProcess)
    ? relativeToProcess
    : `${process.cwd()}/${relativeToProcess}`;
  const segments = absolutePath.split('/');
  const prefixLength = segments.lastIndexOf('..') + 1;
  if (prefixLength === 0) return join(absolutePath);
  try {
    const directory = realpathSync.native(segments.slice(0, prefixLength).join('/'));
    return join(directory, segments.slice(prefixLength).join('/'));
  } catch {
    return absolutePath;
  }
}
