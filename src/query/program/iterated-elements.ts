/** Applies the rule of selectors to programs: `.d[]` must not iterate over a single XML element. */
import type { Cursor } from '../../engine/cursor/cursor.ts';
import { rejectSingleElement } from '../../formats/xml/single-element.ts';
import type { Source } from '../../source/source.ts';
import type { ProgramUsage } from './program-usage.ts';

/**
 * Throws a usage `Fault` if the path of a single element ends with one of `usage.iteratedPaths`. A
 * path that starts with a key of an object that the program constructs may not be in `source`.
 */
export function rejectIteratedElements(source: Source, usage: ProgramUsage): void {
  if (source.format.name !== 'xml') return;
  const paths = usage.iteratedPaths.filter(([firstKey]) => !usage.constructedKeys.has(firstKey));
  if (paths.length === 0) return;
  const lastKeys = new Set(paths.map((keys) => keys.at(-1)));
  while (source.reader.readNextBlock() === 'continue');
  const cursor = source.createCursor();
  while (cursor.gotoNextNode(0)) {
    if (!cursor.hasKey || cursor.kind === 'array' || !lastKeys.has(cursor.getKey())) continue;
    if (paths.some((keys) => hasPathSuffix(cursor, keys)))
      rejectSingleElement(cursor, source.metadata, source.settings);
  }
}

function hasPathSuffix(cursor: Cursor, keys: readonly string[]): boolean {
  const path = cursor.getPath();
  return keys.every((key, index) => path.at(index - keys.length) === key);
}
