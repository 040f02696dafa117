import type { Cursor } from '../../engine/cursor/cursor.ts';
import { formatPath, type Path } from '../../engine/cursor/path.ts';
import { Key } from '../../engine/kernels/key.ts';
import { Fault } from '../../errors.ts';
import { isUnwritableFault, type UnwritableNode } from '../../formats/format.ts';
import type { Source } from '../../source/source.ts';
import { forEachMatch, type Selection } from '../selection.ts';

/** Moves `cursor` along the relative `path`, which must exist. */
export function gotoDescendant(cursor: Cursor, path: Path): void {
  for (const step of path) {
    if (typeof step === 'number') cursor.gotoChild(step);
    else cursor.gotoMember(new Key(step));
  }
}

interface ErrorLocation {
  path: Path;
  nodeStartOffset: number;
  /** The path within the object that a final `{...}` projection built from the node. */
  field?: string;
}

/** Maps `path`, which is relative to the matches of `selection`, to the node in `source`. */
async function mapToSourceLocation(
  source: Source,
  selection: Selection,
  path: Path,
): Promise<ErrorLocation> {
  const [matchIndex, ...relativePath] = selection.isSingle ? [0, ...path] : path;
  let { cursor } = selection;
  let visitedCount = 0;
  if (matchIndex !== undefined) {
    await forEachMatch(source, selection, (match) => {
      cursor = match;
      return visitedCount++ !== matchIndex;
    });
  }
  const isProjected = selection.plan.projection !== undefined && relativePath.length > 0;
  if (!isProjected) gotoDescendant(cursor, relativePath);
  return {
    path: cursor.getPath(),
    nodeStartOffset: cursor.nodeStartOffset,
    ...(isProjected && { field: formatPath(relativePath) }),
  };
}

/**
 * Converts a writer's serialization error to a `Fault` with a source position, and returns any
 * other `error` unchanged. `copiedSelection` is given if the writer read a copy of its matches.
 */
export async function toConversionError(
  error: unknown,
  source: Source,
  to: string,
  copiedSelection: Selection | undefined,
): Promise<unknown> {
  if (!isUnwritableFault(error) || !error.init.details) return error;
  const node = error.init.details as UnwritableNode;
  const location: ErrorLocation = copiedSelection
    ? await mapToSourceLocation(source, copiedSelection, node.path)
    : node;
  const { field } = location;
  const path = formatPath(location.path);
  const { line, col } = source.reader.positions.getPosition(location.nodeStartOffset);
  const nodeDescription = field ? `${field} of ${path}` : path === '.' ? 'the top level (.)' : path;
  return new Fault({
    kind: 'failed',
    code: 'unwritable',
    message: `${source.file}:${line}:${col}: Cannot write ${nodeDescription}: ${error.message}.`,
    facts: { ...source.metadata, to, path, field, line, col, hint: null },
    hint: error.init.hint,
  });
}
