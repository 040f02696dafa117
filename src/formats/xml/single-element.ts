/** An element is an array only if it repeats, so `.r.d[]` would depend on the number of `d`. */

import type { Cursor } from '../../engine/cursor/cursor.ts';
import { formatPath } from '../../engine/cursor/path.ts';
import { ARRAY } from '../../engine/kernels/tape.ts';
import { Fault } from '../../errors.ts';
import type { SyntaxOptions } from '../syntax-options.ts';

/** Whether the cursor's node is an element that would be an array if its name were repeated. */
function isSingleElement(cursor: Cursor): boolean {
  if (cursor.type === ARRAY || !cursor.hasKey || cursor.depth < 2) return false;
  return !/^[@#]/.test(cursor.getKey()) && cursor.getPath().at(-3) !== '#content';
}

/**
 * Call with the node of an XML document to which `.name[]` applies its `[]`, but not for
 * `.name | .[]`. Throws a usage `Fault` if it is a single element. `settings` are those with which
 * the document was read.
 */
export function rejectSingleElement(
  cursor: Cursor,
  metadata: { file: string; format: string },
  settings: SyntaxOptions,
): void {
  if (!isSingleElement(cursor)) return;
  const name = cursor.getKey();
  const path = formatPath(cursor.getPath());
  throw new Fault({
    kind: 'usage',
    code: 'single_element',
    message: (formatOption) =>
      `${metadata.file}: ${path} is a single element, not an array. Pass ${formatOption('array', [name])} to always read it as an array, or use ${path} | .[] to iterate over its fields.`,
    facts: { ...metadata, path },
    correction: { array: [...(settings.array ?? []), name] },
  });
}
