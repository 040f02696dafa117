import type { Cursor } from '../engine/cursor/cursor.ts';
import { parsePath } from '../engine/cursor/parse-path.ts';
import { Fault, type MessageTemplate } from '../errors.ts';
import type { Source } from '../source/source.ts';
import { createNodeSelection, resolvePath, type Selection } from './selection.ts';

/** The nodes that a query applies to. Defaults to the root. */
export interface Target {
  /** A path or a selector. */
  path?: string | undefined;
  /** `LINE` or `LINE:COL`. */
  at?: string | undefined;
}

/** Whether the target is a selector that starts by iterating over the root. */
export function iteratesRootItems({ path, at }: Target): boolean {
  return at === undefined && path !== undefined && /^\s*\.\[\]/.test(path);
}

/**
 * Throws `not_found` for a missing node, and for a field that no candidate of a selector has. If
 * `path` is jq but not a selector, `toProgram` returns the equivalent `query` program.
 */
export async function resolveTarget(
  source: Source,
  { path, at }: Target,
  toProgram?: (path: string) => string,
): Promise<Selection> {
  if (path !== undefined && at !== undefined) {
    const message: MessageTemplate = (formatOption) =>
      `Specify ${formatOption('path')} or ${formatOption('at')}, not both.`;
    throw new Fault({ kind: 'usage', code: 'conflicting_options', message });
  }
  if (at !== undefined)
    return createNodeSelection(
      source,
      (await import('./resolve-position.ts')).findNodeAtPosition(source, at),
    );
  const selector = path ?? '.';
  const steps = parsePath(selector);
  if (steps) return createNodeSelection(source, await resolvePath(source, steps, selector));
  const { resolveSelector } = await import('./select/resolve-selector.ts');
  return resolveSelector(source, selector).catch(async (error) => {
    if (!toProgram || !(error instanceof Fault) || error.code !== 'bad_path') throw error;
    const { addProgramCorrection } = await import('./select/program-correction.ts');
    throw await addProgramCorrection(error, source, toProgram(selector));
  });
}

/** Like `resolveTarget`, but rejects a final `{...}`, whose results are not source nodes. */
export async function resolveNodes(source: Source, target: Target): Promise<Selection> {
  const selection = await resolveTarget(source, target);
  if (!selection.plan.projection) return selection;
  const message =
    'A final {…} constructs values that are not in the file. Use it with get, or remove it.';
  throw new Fault({ kind: 'usage', code: 'bad_path', message });
}

/** Like `resolveNodes`, but rejects a selector and returns a cursor on the node. */
export async function resolveSingleNode(source: Source, target: Target): Promise<Cursor> {
  const { isSingle, cursor, path } = await resolveNodes(source, target);
  if (isSingle) return cursor;
  const message = `${path} is a selector, but the path of one node is required.`;
  throw new Fault({ kind: 'usage', code: 'bad_path', message });
}
