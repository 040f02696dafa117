/** Resolves the options of a comparison, and runs it. Every output form of `diff` starts here. */
import { readChunks } from '../../engine/byte-source.ts';
import { Tree } from '../../engine/cursor/tree.ts';
import { Spool } from '../../io/spool.ts';
import { Source } from '../../source/source.ts';
import { collectMatches } from '../match-lists.ts';
import { resolveNodes } from '../resolve-target.ts';
import { runQuery } from '../run-query.ts';
import { assertKeyExists, parseKeyField } from './key-fields.ts';
import { type ChangeHandler, TreeDiffer } from './tree-differ.ts';

export interface CompareOptions {
  /** The subtree of each file to compare. The matches of a selector are compared as array items. */
  path?: string | undefined;
  /**
   * Paths from an array item to its identifying field. Each array uses the first path that its
   * items have, and the order of its items is then ignored.
   */
  key?: string | readonly string[] | undefined;
}

export interface Comparison {
  differ: TreeDiffer;
  /** The normalized `path` option. */
  path: string;
  /** False if `path` is a selector. */
  isSingle: boolean;
}

/**
 * Returns `source` with its JSON text in `spool`, if that text is transcoded on demand. Otherwise
 * each row that is read out of order would transcode a whole block.
 */
async function enableRandomAccess(source: Source, spool: Spool): Promise<Source> {
  const { file, format, input, settings, context, reader } = source;
  const { tree } = reader;
  if (source.isInMemory || reader.positions === reader.sourcePositions) return source;
  for (const chunk of readChunks(tree.source, 0, tree.index.size)) {
    spool.append(chunk);
    await context.yieldIfDue('Reading', spool.size, tree.index.size);
  }
  spool.isGrowing = false;
  const value = new Tree(spool, tree.index, { isLineDelimited: tree.isLineDelimited });
  const spooledReader = Object.create(reader, { tree: { value } });
  return new Source({ file, format, input, settings, context, reader: spooledReader });
}

/** Compares `a` with `b`. `createHandler` is called once, before the first change. */
export function compareSources(
  a: Source,
  b: Source,
  { path, key = [] }: CompareOptions,
  createHandler: (comparison: Comparison) => ChangeHandler,
): Promise<Comparison> {
  const runComparison = async (spool: Spool): Promise<Comparison> => {
    const keys = [key].flat();
    const fields = keys.map(parseKeyField);
    for (const keyPath of keys) await assertKeyExists(keyPath, [a, b], path);
    const sourceB = keys.length > 0 ? await enableRandomAccess(b, spool) : b;
    const selectionA = await resolveNodes(a, { path });
    const selectionB = await resolveNodes(sourceB, { path });
    const differ: TreeDiffer = new TreeDiffer(
      [a, b],
      selectionA.cursor,
      selectionB.cursor,
      fields,
      (operation, isAnnotationOnly) => onChange(operation, isAnnotationOnly),
    );
    const comparison = { differ, path: selectionA.path, isSingle: selectionA.isSingle };
    const onChange = createHandler(comparison);
    if (selectionA.isSingle) await differ.compareNodes();
    else
      await differ.compareLists(
        await collectMatches(a, selectionA),
        await collectMatches(sourceB, selectionB),
      );
    return comparison;
  };
  const spool = new Spool();
  return runQuery(b, () => runQuery(a, () => runComparison(spool))).finally(() => spool.close());
}
