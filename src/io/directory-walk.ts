/** Expands a list of file and directory names to files. */
import { type Dirent, existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { resolvePath } from 'bifocal/kit';
import { Fault } from '../errors.ts';
import { findFormatByFileName, findFormatByName } from '../formats/registry.ts';
import type { TaskOptions } from '../task-context.ts';
import { attachFile, toReadFault } from './file-error.ts';
import type { IgnoreRules, PathPatterns } from './ignore-rules.ts';

/** A file to read or, with `fault`, a directory that is unreadable or has no matching file. */
export interface WalkEntry {
  file: string;
  fault?: Fault;
}

/** Patterns in the syntax of .gitignore. */
export interface WalkFilter {
  /** In a directory, only the files that match one of these are read. */
  include?: readonly string[] | undefined;
  /** The files and directories that match one of these are skipped, even if they are named. */
  exclude?: readonly string[] | undefined;
}

export interface WalkOptions extends WalkFilter, Pick<TaskOptions, 'progress'> {
  cwd?: string | undefined;
  kind?: string | undefined;
  /** Restricts reads outside the given names: ancestors' ignore rules and referenced schemas. */
  canRead?: ((path: string) => boolean) | undefined;
}

export function isDirectory(name: string, cwd = ''): boolean {
  const path = resolvePath(cwd, name);
  return name !== '-' && existsSync(path) && statSync(path).isDirectory();
}

/**
 * Yields each name that is not a directory. For a directory, yields in name order the files whose
 * names indicate a format (`options.kind`, if set), except those that git ignores.
 */
export async function* walkFiles(
  names: readonly string[],
  options: WalkOptions,
): AsyncGenerator<WalkEntry> {
  const { exclude = [] } = options;
  const excluded =
    exclude.length > 0 ? new (await import('./ignore-rules.ts')).PathPatterns(exclude) : undefined;
  for (const name of names) {
    if (isDirectory(name, options.cwd)) yield* walkDirectory(name, options);
    else if (name === '-' || !excluded?.matchesPath(name, name)) yield { file: name };
  }
}

async function* walkDirectory(name: string, options: WalkOptions): AsyncGenerator<WalkEntry> {
  const { IgnoreRules, PathPatterns } = await import('./ignore-rules.ts');
  const root = realpathSync.native(resolvePath(options.cwd, name));
  let isEmpty = true;
  const loadRules = (): IgnoreRules => IgnoreRules.loadForDirectory(root, options.canRead);
  const { kind, progress, include = [], exclude = [] } = options;
  const included = include.length > 0 ? new PathPatterns(include) : undefined;
  const excluded = exclude.length > 0 ? new PathPatterns(exclude) : undefined;
  const walk = { root, kind, progress, included, excluded };
  for (const entry of listFiles(name, root, loadRules, walk)) {
    isEmpty = false;
    yield entry;
  }
  if (!isEmpty) return;
  const message = `The directory has no file in ${options.kind ?? 'a known format'} that is not ignored or excluded`;
  yield createFailedEntry(name, new Fault({ kind: 'io', code: 'no_files', message }));
}

function createFailedEntry(file: string, error: unknown): WalkEntry {
  const fault = toReadFault(error);
  if (!(fault instanceof Fault)) throw fault;
  return { file, fault: attachFile(fault, file) };
}

/** The settings for listing the directory whose real path is `root`. */
interface DirectoryWalk extends Pick<WalkOptions, 'kind' | 'progress'> {
  root: string;
  included: PathPatterns | undefined;
  excluded: PathPatterns | undefined;
}

function* listFiles(
  name: string,
  path: string,
  loadIgnoreRules: () => IgnoreRules,
  options: DirectoryWalk,
): Generator<WalkEntry> {
  let entries: Dirent[];
  let ignoreRules: IgnoreRules;
  try {
    entries = readdirSync(path, { withFileTypes: true });
    ignoreRules = loadIgnoreRules();
  } catch (error) {
    yield createFailedEntry(name, error);
    return;
  }
  options.progress?.('Listing files', 0);
  const childPrefix = join(path, sep);
  const relativePrefix = path === options.root ? '' : relative(options.root, path) + sep;
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const file = name === '.' ? entry.name : name + (name.endsWith(sep) ? '' : sep) + entry.name;
    const child = childPrefix + entry.name;
    const relativePath = relativePrefix + entry.name;
    const suffix = entry.isDirectory() ? '/' : '';
    if (options.excluded?.matchesPath(relativePath + suffix, file + suffix)) continue;
    if (entry.isDirectory()) {
      if (entry.name === '.git' || ignoreRules.isIgnored(`${entry.name}/`)) continue;
      yield* listFiles(file, child, () => ignoreRules.enterDirectory(entry.name, child), options);
    } else if (isRequestedFile(relativePath, file, options) && !ignoreRules.isIgnored(entry.name)) {
      if (entry.isFile() || isLinkToFileInside(child, options.root)) yield { file };
    }
  }
}

/** With `kind`, an included file needs no known extension. */
function isRequestedFile(
  relativePath: string,
  file: string,
  { kind, included }: DirectoryWalk,
): boolean {
  if (included && !included.matchesPath(relativePath, file)) return false;
  const format = findFormatByFileName(file);
  if (!format) return included !== undefined && kind !== undefined;
  return kind === undefined || format === (findFormatByName(kind) ?? format);
}

function isLinkToFileInside(link: string, root: string): boolean {
  return (
    existsSync(link) &&
    statSync(link).isFile() &&
    realpathSync.native(link).startsWith(join(root, sep))
  );
}
