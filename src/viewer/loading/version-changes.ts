import { formatPath, type Path } from '../../engine/cursor/path.ts';
import { TreeDiffer } from '../../query/diff/tree-differ.ts';
import type { Source } from '../../source/source.ts';
import { TaskContext } from '../../task-context.ts';
import type { ChangeType } from '../model/viewer-document.ts';
import { MAX_SNAPSHOT_BYTES } from '../model/viewer-document.ts';

const MAX_CHANGE_COUNT = 10_000;

/**
 * Diffs two versions and returns the changes by formatted path. The result is empty unless both are
 * fully indexed and at most `MAX_SNAPSHOT_BYTES`. Yields to the event loop every `timeSliceMs`.
 */
export async function computeChanges(
  oldSource: Source,
  newSource: Source,
  timeSliceMs: number,
): Promise<Map<string, ChangeType>> {
  const changes = new Map<string, ChangeType>();
  if (
    ![oldSource, newSource].every(
      ({ isIndexed, input }) => isIndexed && input.size <= MAX_SNAPSHOT_BYTES,
    )
  ) {
    return changes;
  }
  const recordChange = (path: Path, change: ChangeType): void => {
    changes.set(formatPath(path), change);
    for (let depth = path.length - 1; depth >= 0; depth--) {
      const ancestor = formatPath(path.slice(0, depth));
      if (changes.has(ancestor)) break;
      changes.set(ancestor, 'descendantChanged');
    }
  };
  const [oldCursor, newCursor] = [oldSource.createCursor(), newSource.createCursor()];
  const context = new TaskContext({ breathMs: timeSliceMs });
  await new TreeDiffer(
    [oldSource.withContext(context), newSource],
    oldCursor,
    newCursor,
    [],
    (operation) => {
      if (changes.size >= MAX_CHANGE_COUNT) return;
      if (operation === 'remove') recordChange(oldCursor.getPath().slice(0, -1), 'memberRemoved');
      else recordChange(newCursor.getPath(), operation === 'add' ? 'added' : 'changed');
    },
  ).compareNodes();
  return changes;
}
