import { formatPath } from '../../engine/cursor/path.ts';
import { compareSources } from '../../query/diff/compare-sources.ts';
import type { ProgramOutput } from '../../query/program/program-output.ts';
import type { Source } from '../../source/source.ts';
import { referenceNode } from '../../value/node-reference.ts';
import type { Value } from '../../value/value.ts';

/**
 * Emits `{op, path, before, after}` for each change that `diff` reports. A side is absent if its
 * file lacks the node, and is the annotation if only that differs.
 */
export async function writeChanges(
  before: Source,
  after: Source,
  output: ProgramOutput,
): Promise<void> {
  await compareSources(before, after, {}, ({ differ }) => (op, isAnnotationOnly) => {
    const { a, b, annotations } = differ;
    const path = formatPath((op === 'remove' ? a : b).getPath());
    const change = new Map<string, Value>(Object.entries({ op, path }));
    const [beforeAnnotation, afterAnnotation] =
      (isAnnotationOnly && annotations?.describeDifference(a, b)) || [];
    if (op !== 'add') change.set('before', beforeAnnotation ?? referenceNode(a));
    if (op !== 'remove') change.set('after', afterAnnotation ?? referenceNode(b));
    output.emit(change);
    return undefined;
  });
  output.flush();
}
