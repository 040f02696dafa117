/** Derives the columns of a table from the fields of its rows. */

import { formatPath, type Path } from '../../engine/cursor/path.ts';
import { Fault } from '../../errors.ts';
import type { Column } from '../../formats/format.ts';
import type { FieldNode } from '../../formats/shared/table/field-trie.ts';
import type { ResultMetadata } from '../../source/source.ts';

const MAX_LISTED_NAME_COUNT = 20;

function formatColumnName(path: Path): string {
  if (path.length === 0) return 'value';
  return path.map((step) => (typeof step === 'number' ? `column_${step + 1}` : step)).join('.');
}

/** Columns whose names would collide are named by their paths instead: `a.b` and `"a.b"`. */
function createUniqueColumns(paths: readonly Path[]): Column[] {
  const names = paths.map(formatColumnName);
  const nameCounts = new Map<string, number>();
  for (const name of names) nameCounts.set(name, (nameCounts.get(name) ?? 0) + 1);
  const usedNames = new Set(names.filter((name) => nameCounts.get(name) === 1));
  return paths.map((path, index) => {
    if (nameCounts.get(names[index]) === 1) return { name: names[index], path };
    const pathName = formatPath(path).replace(/^\.(?=.)/, '');
    let name = pathName;
    for (let suffix = 2; usedNames.has(name); suffix++) name = `${pathName}_${suffix}`;
    usedNames.add(name);
    return { name, path };
  });
}

/**
 * `fields` maps each field to whether it ever has a value other than `null` or `{}`. A field that
 * has none, and is the parent of another field, gets no column.
 */
export function createColumns(fields: ReadonlyMap<FieldNode, boolean>): Column[] {
  const parents = new Set<FieldNode>();
  for (const field of fields.keys()) {
    for (
      let ancestor = field.parent;
      ancestor && !parents.has(ancestor);
      ancestor = ancestor.parent
    ) {
      parents.add(ancestor);
    }
  }
  const columnFields = [...fields].filter(([field, hasValue]) => hasValue || !parents.has(field));
  return createUniqueColumns(columnFields.map(([field]) => field.path));
}

/** Returns the column called `name`, or else all columns nested under the object called `name`. */
function findColumns(columns: readonly Column[], name: string): Column[] {
  const exactMatches = columns.filter((column) => column.name === name);
  return exactMatches.length > 0
    ? exactMatches
    : columns.filter((column) => column.name.startsWith(`${name}.`));
}

async function createNoColumnFault(
  name: string,
  names: string[],
  metadata: ResultMetadata,
): Promise<Fault> {
  const suggestions = (await import('../not-found.ts')).findSimilarKeys(name, names);
  const suggestionText = suggestions.length > 0 ? ` Did you mean ${suggestions.join(' or ')}?` : '';
  return new Fault({
    kind: 'not_found',
    code: 'no_column',
    message: `${metadata.file}: No row has a field ${JSON.stringify(name)}.${suggestionText}`,
    facts: { ...metadata, column: name, keys: names.slice(0, MAX_LISTED_NAME_COUNT), suggestions },
  });
}

/**
 * Returns the columns in `requestedNames`, in that order. An entry is split at commas unless it is
 * itself a column name.
 */
export async function selectColumns(
  columns: readonly Column[],
  requestedNames: readonly string[],
  metadata: ResultMetadata,
): Promise<Column[]> {
  const isKnown = (name: string): boolean => findColumns(columns, name).length > 0;
  const names = requestedNames
    .flatMap((list) => (isKnown(list) ? [list] : list.split(',')))
    .map((name) => (isKnown(name) ? name : name.trim()));
  // A table with no rows still gets a header of the requested names.
  if (columns.length === 0) return names.map((name) => ({ name, path: [name] }));
  const unknownName = names.find((name) => !isKnown(name));
  if (unknownName === undefined)
    return [...new Set(names.flatMap((name) => findColumns(columns, name)))];
  throw await createNoColumnFault(
    unknownName,
    columns.map(({ name }) => name),
    metadata,
  );
}
