import type { Context, Inputs } from 'bifocal/kit';
import type { Cursor } from '../../engine/cursor/cursor.ts';
import { followSteps, type PathStep, parsePath } from '../../engine/cursor/parse-path.ts';
import { ensureLeadingDot, formatStep } from '../../engine/cursor/path.ts';
import { openSource } from '../../source/open.ts';
import type { Source } from '../../source/source.ts';
import { findTrailingPath } from './trailing-path.ts';

const MAX_CANDIDATE_COUNT = 200;
const MAX_INDEX_COUNT = 10;
/** The number of items that `[]` samples, so that an optional field is usually found. */
const MAX_SAMPLE_COUNT = 100;
/** The leading complete steps of a path. A bare key is complete only if another step follows it. */
const COMPLETE_STEPS = /^(?:\.[^."[]+(?=[.[])|\."(?:[^"\\]|\\.)*"|\.?\[[^\]]*\]\??)*/;
const PATH_PART = /\.?\[\]|(?:"(?:[^"\\]|\\.)*"|(?!\.?\[\])[^"])+/g;

/** The steps between two iterations, or `undefined` for `[]`. */
type PathPart = PathStep[] | undefined;

/** Yields `cursor` at each sampled node that `parts` select, and then restores its position. */
function* visitNodes(cursor: Cursor, parts: readonly PathPart[]): Generator<Cursor> {
  if (parts.length === 0) return yield cursor;
  const [steps, ...rest] = parts;
  const { depth } = cursor;
  if (steps) {
    if (followSteps(cursor, steps) === steps.length) yield* visitNodes(cursor, rest);
  } else if (cursor.gotoFirstChild()) {
    do yield* visitNodes(cursor, rest);
    while (cursor.index + 1 < MAX_SAMPLE_COUNT && cursor.gotoNextSibling());
  }
  cursor.gotoDepth(depth);
}

function* findNodes(source: Source, path: string): Generator<Cursor> {
  const parts: PathPart[] = [];
  for (const text of path.replace(/("(?:[^"\\]|\\.)*")|\?/g, '$1').match(PATH_PART) ?? []) {
    const isIteration = /^\.?\[\]$/.test(text);
    const steps = isIteration ? undefined : parsePath(text);
    if (!isIteration && !steps) return;
    parts.push(steps);
  }
  let nodeCount = 0;
  for (const node of visitNodes(source.createCursor(), parts)) {
    if (nodeCount++ === MAX_SAMPLE_COUNT) return;
    yield node;
  }
}

/** Returns the paths one step below `parent` that start with `prefix`. All are relative to `base`. */
function listChildPaths(source: Source, base: string, parent: string, prefix: string): string[] {
  const paths = new Set<string>();
  const quotedPaths = new Set<string>();
  // The user need not know that a key requires quotes.
  const quotedPrefix = `${parent}."${prefix.slice(parent.length + 1)}`;
  for (const cursor of findNodes(source, base + parent)) {
    if (!cursor.gotoFirstChild()) continue;
    do {
      const step = cursor.getPath().at(-1) as string | number;
      if (step === MAX_INDEX_COUNT) break;
      const path = ensureLeadingDot(parent + formatStep(step));
      if (path.startsWith(prefix)) paths.add(path);
      else if (path.startsWith(quotedPrefix) && quotedPaths.size < MAX_CANDIDATE_COUNT)
        quotedPaths.add(path);
    } while (paths.size < MAX_CANDIDATE_COUNT && cursor.gotoNextSibling());
    cursor.gotoParent();
  }
  // A shell inserts the common prefix of the candidates, which mixing the two would shorten.
  return [...(paths.size > 0 ? paths : quotedPaths)];
}

/** Completes the path at the end of `expression`, whose input is at `inputPath`. */
function completeExpression(source: Source, expression: string, inputPath: string): string[] {
  const trailingPath = findTrailingPath(expression, inputPath);
  if (!trailingPath) return [];
  const { base, start } = trailingPath;
  const prefix = expression.slice(start);
  const parent = COMPLETE_STEPS.exec(prefix)?.[0] ?? '';
  const paths = listChildPaths(source, base, parent, prefix);
  if (paths.length === 0 && parent === prefix && !findNodes(source, base + prefix).next().done)
    return [expression];
  // Including a container's children prevents the shell from appending a space after it.
  if (paths.length === 1) paths.push(...listChildPaths(source, base, paths[0], ''));
  return paths.map((path) => expression.slice(0, start) + path);
}

/** Completes `expression` from the keys of the first file that the command line names. */
async function completeFromFile(
  expression: string,
  inputs: Inputs,
  ctx: Context,
  getInputPath: (source: Source) => string | undefined,
): Promise<string[]> {
  const [file] = [inputs.file ?? inputs.files ?? inputs.before ?? []].flat();
  if (typeof file !== 'string' || file === '-') return [];
  const source = await openSource(file, {
    cwd: ctx.cwd,
    kind: inputs.kind as string | undefined,
    encoding: inputs.encoding as string | undefined,
    skipInvalid: inputs.skipInvalid === true,
    cacheFolder: inputs.cache === false ? undefined : ctx.folders.cache,
  });
  ctx.onExit(() => source.close());
  const inputPath = getInputPath(source);
  return inputPath === undefined ? [] : completeExpression(source, expression, inputPath);
}

export function completePath(prefix: string, inputs: Inputs, ctx: Context): Promise<string[]> {
  return completeFromFile(prefix, inputs, ctx, () => '');
}

/** Completes `--by`, which applies to each match of a selector, or to each item of one node. */
export function completeGroupKey(prefix: string, inputs: Inputs, ctx: Context): Promise<string[]> {
  const selector = String(inputs.path ?? '.');
  const items = parsePath(selector) ? `${selector} | .[]` : selector;
  return completeFromFile(prefix, inputs, ctx, () => findTrailingPath(`${items} | .`, '')?.base);
}

/** Completes a jq program, whose input is each record of a sequence unless it is slurped. */
export function completeProgram(prefix: string, inputs: Inputs, ctx: Context): Promise<string[]> {
  return completeFromFile(prefix, inputs, ctx, ({ isSequence }) =>
    isSequence && !inputs.slurp ? '[]' : '',
  );
}
