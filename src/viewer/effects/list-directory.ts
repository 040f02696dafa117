import { readdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findFormatByFileName } from '../../formats/registry.ts';
import { addFileContext } from '../../source/error-context.ts';
import type { DirectoryList } from '../model/viewer-state.ts';

/** Returns undefined if `stat` fails. The error is reported when `path` is opened. */
export function getFileType(path: string): 'directory' | 'pipe' | 'file' | undefined {
  try {
    const stat = statSync(path);
    return stat.isDirectory() ? 'directory' : stat.isFIFO() ? 'pipe' : 'file';
  } catch {
    return undefined;
  }
}

function readEntries(path: string): DirectoryList['items'] {
  try {
    return readdirSync(path, { withFileTypes: true }).map((entry) => {
      const { name } = entry;
      const isDirectory = entry.isSymbolicLink()
        ? getFileType(join(path, name)) === 'directory'
        : entry.isDirectory();
      return {
        name,
        isDirectory,
        format: isDirectory ? undefined : findFormatByFileName(name)?.name,
      };
    });
  } catch (error) {
    throw addFileContext(error, { file: path });
  }
}

/** Lists `path` with directories first, and focuses the entry named `initialEntry`. */
export function listDirectory(path: string, initialEntry?: string): DirectoryList {
  const { compare } = new Intl.Collator('en', { numeric: true });
  const entries = readEntries(path).sort(
    (first, second) =>
      Number(second.isDirectory) - Number(first.isDirectory) || compare(first.name, second.name),
  );
  const shouldOmitParent = dirname(path) === path && entries.length > 0;
  const items = shouldOmitParent ? entries : [{ name: '..', isDirectory: true }, ...entries];
  const initialIndex = items.findIndex(({ name }) =>
    initialEntry === undefined ? name !== '..' : name === initialEntry,
  );
  return {
    kind: 'directory',
    title: path,
    path,
    items,
    index: Math.max(0, initialIndex),
    scrollTop: 0,
  };
}
