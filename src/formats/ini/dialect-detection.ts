/** Infers the program that reads an INI file. Every run loads this module, through the registry. */

import path from 'node:path';
import type { SyntaxOptions } from '../syntax-options.ts';

export type IniDialectName = NonNullable<SyntaxOptions['dialect']>;

type DialectPatterns = ReadonlyArray<[IniDialectName, RegExp]>;

/** Matched against the absolute path in lower case, with forward slashes. */
const FILE_PATTERNS: DialectPatterns = [
  ['git', /[/.]git(?:config(?:\.local)?|modules)$|\/\.lfsconfig$/],
  ['git', /[/.]git\/(?:(?:modules|worktrees)\/.+\/)?config(?:\.worktree)?$/],
  ['systemd', /\.(?:service|socket|timer|(?:auto)?mount|target|path|slice|network|netdev|nspawn)$/],
  ['systemd', /\.(?:service|socket|timer|mount|target|slice|network)\.d\/[^/]+\.conf$/],
  ['systemd', /\/systemd\/(?:[^/]+\.conf\.d\/)?[^/]+\.conf$/],
  ['systemd', /\/systemd\/[^/]+\/[^/]+\.(?:link|swap|container|volume)$/],
  ['desktop', /\.(?:desktop|directory)$|[/-]mimeapps\.list$/],
  ['python', /\/(?:setup|\.isort|\.bumpversion)\.cfg$|\/(?:tox|\.?pytest|\.?mypy|alembic)\.ini$/],
  ['python', /\/(?:\.flake8|\.pypirc|\.coveragerc|\.?pylintrc|pip\.(?:conf|ini))$/],
  ['npm', /\/\.?npmrc$/],
  ['mysql', /\/(?:\.?my|mysqld?|mariadb)\.cnf$|\/my\.ini$/],
  ['mysql', /\/(?:mysql|my\.cnf\.d)\/(?:[^/]+\.d\/)?[^/]+\.cnf$/],
  ['php', /\/(?:php(?:-[\w-]+)?|\.user)\.ini$|\/php\.ini-(?:development|production)$/],
  ['php', /\/php\/(?:[^/]+\/){0,2}(?:conf\.d|mods-available)\/[^/]+\.ini$|\/php\.d\/[^/]+\.ini$/],
  ['samba', /\/smb4?\.conf$/],
  ['editorconfig', /\/\.editorconfig$/],
];

/** Many programs have a `[core]` or `[user]` section, so these also need git's tab indentation. */
const SECTION_PATTERNS: DialectPatterns = [
  ['desktop', /^\[Desktop Entry\]/m],
  ['systemd', /^\[(?:Unit|Service|Socket|Timer|Mount)\]/m],
  ['python', /^\[(?:metadata|options|tox|testenv|pytest|tool:pytest)[\].:]/m],
  ['git', /^\[(?:(?:remote|branch|submodule|includeIf) "|(?:core|user|alias)\]\r?\n\t)/m],
  ['mysql', /^\[(?:mysqld|mysqld_safe|mysqldump|mariadb|client-server)\]/m],
  ['php', /^\[PHP\]/m],
];

function findMatchingDialect(patterns: DialectPatterns, text: string): IniDialectName | undefined {
  return patterns.find(([, pattern]) => pattern.test(text))?.[0];
}

function normalizePath(file: string): string {
  const absolutePath = path.resolve(file).toLowerCase().replaceAll('\\', '/');
  return absolutePath.replace(/\.(?:gz|zstd?)$/, '');
}

export function detectDialectByFileName(file: string): IniDialectName | undefined {
  return findMatchingDialect(FILE_PATTERNS, normalizePath(file));
}

/** Whether the program that reads `file` enables the `%` interpolation of `configparser`. */
export function usesPercentInterpolation(file: string): boolean {
  return /\/(?:setup\.cfg|alembic\.ini)$/.test(normalizePath(file));
}

export function detectDialectBySections(source: string): IniDialectName {
  return findMatchingDialect(SECTION_PATTERNS, source) ?? 'generic';
}
