/** Completes the last key of a path or a program. */
import type { Cursor } from '../../engine/cursor/cursor.ts';
import { followSteps, parsePath } from '../../engine/cursor/parse-path.ts';
import { formatStep } from '../../engine/cursor/path.ts';
import { ARRAY, OBJECT } from '../../engine/kernels/tape.ts';
import { iterateRecords } from '../model/table-records.ts';
import type { Pane, Prompt } from '../model/viewer-state.ts';

const MAX_SCANNED_KEY_COUNT = 5000;
const MAX_COMPLETION_COUNT = 200;
/** The number of array items whose keys `[]` offers. */
const SAMPLE_ITEM_COUNT = 20;
/** Captures a path and the incomplete key after it: `.na`, `."odd k`, or only a dot. */
const PATH_WITH_PARTIAL_KEY = /^((?:[^"]|"(?:[^"\\]|\\.)*")*)\.("(?:[^"\\]|\\.)*|[^\s.[\]"|()]*)$/s;
const PROGRAM_TOKEN =
  /(?:\.(?:\w+|"(?:[^"\\]|\\.)*")?(?:\[-?\d*\]|\?)*)+|"(?:[^"\\]|\\.)*"|\w*\(|\S/g;
/** The functions that evaluate their argument on each item of their input. */
const ITEM_FUNCTION = /^(?:map|any|all|top|\w+_by)\($/;

/** Returns the path of the input of the expression at the end of `program`, followed by its steps. */
function inferParentPath(program: string): string {
  /** For each open bracket: the path of the current stage's input, and of its output so far. */
  const scopes = [{ input: '', output: '' }];
  let trailingPath: string | undefined;
  for (const { 0: token, index } of program.matchAll(PROGRAM_TOKEN)) {
    const scope = scopes[scopes.length - 1];
    if (token.startsWith('.')) {
      scope.output = scope.input + token.replace(/^\.(?=\[|$)/, '').replace(/(?<!"[^"]*)\?/g, '');
      if (index + token.length === program.length) trailingPath = scope.output;
    } else if (token === '|') scope.input = scope.output;
    else if (/^\w*[([{]$/.test(token)) {
      const input = scope.input + (ITEM_FUNCTION.test(token) ? '[]' : '');
      scopes.push({ input, output: input });
    } else if (/^[)\]}]$/.test(token) && scopes.length > 1) scopes.pop();
  }
  return trailingPath ?? scopes[scopes.length - 1].input;
}

/** Moves `cursor` to each node at `path` below `indexPath`. The first `[]` selects several items. */
function* seekNodes(cursor: Cursor, indexPath: readonly number[], path: string): Generator<void> {
  for (let itemIndex = 0; itemIndex < (path.includes('[]') ? SAMPLE_ITEM_COUNT : 1); itemIndex++) {
    const steps = parsePath(
      path
        .replace('[]', `[${itemIndex}]`)
        .replaceAll('[]', '[0]')
        .replace(/^(?!\.)/, '.'),
    );
    if (steps && cursor.seek(indexPath) && followSteps(cursor, steps) === steps.length) yield;
  }
}

function collectKeys(
  cursor: Cursor,
  indexPath: readonly number[],
  path: string,
  keys: Set<string>,
): void {
  for (const _ of seekNodes(cursor, indexPath, path)) {
    if (cursor.type !== OBJECT) continue;
    for (const _ of iterateRecords(
      cursor,
      cursor.getIndexPath(),
      0,
      MAX_SCANNED_KEY_COUNT - keys.size,
    ))
      keys.add(cursor.getKey());
  }
}

/**
 * Returns the completions of the last key in `text`: prefix matches, then substring matches. If
 * `isProgram`, the keys of the pane's records are offered too.
 */
export function getCompletions(
  { document: { cursor }, table }: Pane,
  text: string,
  isProgram: boolean,
): Prompt['completions'] {
  const [, pathPrefix, partialKey] = PATH_WITH_PARTIAL_KEY.exec(text) ?? [];
  if (pathPrefix === undefined || /(?:^|[\s(<>=])\d+$/.test(pathPrefix)) return [];
  const parentPath =
    isProgram || pathPrefix.includes('select(') ? inferParentPath(pathPrefix) : pathPrefix;
  const keys = new Set<string>();
  if (isProgram && table) collectKeys(cursor, table.container.indexPath, `[]${parentPath}`, keys);
  else if (isProgram) collectKeys(cursor, [], `[]${parentPath}`, keys);
  collectKeys(cursor, [], parentPath, keys);
  if (keys.size === 0 && partialKey === '') {
    for (const _ of seekNodes(cursor, [], parentPath)) {
      if (cursor.type !== ARRAY || cursor.length === 0) break;
      return [{ text: `${pathPrefix || '.'}[0]`, label: `[0] to [${cursor.length - 1}]` }];
    }
  }
  const searchText = partialKey.replace(/^"/, '').toLowerCase();
  const getMatchIndex = (key: string): number => Math.min(1, key.toLowerCase().indexOf(searchText));
  return [...keys]
    .filter((key) => getMatchIndex(key) >= 0)
    .sort((first, second) => getMatchIndex(first) - getMatchIndex(second))
    .slice(0, MAX_COMPLETION_COUNT)
    .map((key) => ({ text: pathPrefix + formatStep(key), label: key.slice(0, 60) }));
}
