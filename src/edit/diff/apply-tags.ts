/** Copies custom YAML tags in `apply`, because `!Ref x` without its tag would mean something else. */
import { formatPath, type Path } from '../../engine/cursor/path.ts';
import {
  createDeletion,
  createInsertion,
  createUnwritableFault,
  type Splice,
} from '../../formats/format.ts';
import type { SourceNode } from '../../formats/shared/editing/source-node.ts';
import { normalizeSplices } from '../../formats/shared/editing/splice-lists.ts';
import type { YamlEditor } from '../../formats/yaml/edit.ts';
import type { Source } from '../../source/source.ts';
import { areEqual } from '../../value/compare-values.ts';
import { toByteOffsets } from '../compute-splices.ts';
import { type EditTransaction, MAX_LISTED_EDIT_COUNT } from '../transaction.ts';
import { gotoPath } from './node-locator.ts';

/** A node whose tag is `before` and must be `after`. Undefined represents no custom tag. */
interface TagChange {
  path: Path;
  before: string | undefined;
  after: string | undefined;
}

/** Returns the custom tags by the JSON text of their paths. */
function listTags(source: Source): Map<string, string> {
  const tags = new Map<string, string>();
  const cursor = source.createCursor();
  do {
    const tag = source.reader.positions.getTag?.(cursor.nodeStartOffset);
    if (tag !== undefined) tags.set(JSON.stringify(cursor.getPath()), tag);
  } while (cursor.gotoNextNode(0));
  return tags;
}

function findTagChanges(source: Source, targetTags: ReadonlyMap<string, string>): TagChange[] {
  const tags = listTags(source);
  return [...new Set([...targetTags.keys(), ...tags.keys()])]
    .filter((path) => tags.get(path) !== targetTags.get(path))
    .map((path) => ({
      path: JSON.parse(path),
      before: tags.get(path),
      after: targetTags.get(path),
    }));
}

function createTagSplice({ syntax, layout }: YamlEditor, node: SourceNode, tag = ''): Splice {
  const tokens = syntax.getLeadingTokens(node);
  const oldTag = tokens.find(({ text }) => text[0] === '!');
  if (oldTag && tag) return { ...oldTag, text: tag };
  if (oldTag) {
    const { start, end } = oldTag;
    if (layout.slice(end, end + 1) === ' ') return createDeletion(start, end + 1);
    return createDeletion(layout.slice(start - 1, start) === ' ' ? start - 1 : start, end);
  }
  const { valueStart, valueEnd } = node.span;
  if (!syntax.isBlockCollection(node))
    return createInsertion(valueStart, valueStart === valueEnd ? ` ${tag}` : `${tag} `);
  const start = syntax.findCollectionStart(node);
  const lastToken = tokens.findLast(({ end }) => end <= start);
  if (lastToken && layout.findLineEnd(lastToken.end) < start)
    return createInsertion(lastToken.end, ` ${tag}`);
  // On the line of the first key, the tag would belong to that key.
  return createInsertion(start, tag + layout.lineBreak + ' '.repeat(layout.getColumn(start)));
}

/**
 * Gives the edited text, which has the values of `targetSource`, its tags too. A source without any
 * tag may come from a tool that drops them, and changes none.
 */
export async function applyTags(transaction: EditTransaction, targetSource: Source): Promise<void> {
  const targetTags = listTags(targetSource);
  if (targetTags.size === 0) return;
  const source = await transaction.getSource();
  const changes = findTagChanges(source, targetTags);
  if (changes.length === 0) return;
  const editor = transaction.rules.createEditor(source.reader, transaction.settings) as YamlEditor;
  const cursor = source.createCursor();
  const splices = changes.flatMap(({ path, before, after }) => {
    if (!gotoPath(cursor, path)) return [];
    const node = editor.getNode(cursor.getIndexPath());
    if (node.span.isAlias || node.span.via) {
      transaction.aliasedPaths.add(formatPath(path));
      return [];
    }
    transaction.editCount++;
    const { line } = source.reader.positions.getPosition(cursor.nodeStartOffset);
    if (transaction.edits.length < MAX_LISTED_EDIT_COUNT)
      transaction.edits.push({
        path: formatPath(path),
        line,
        ...(before && { before }),
        ...(after && { after }),
      });
    return [createTagSplice(editor, node, after)];
  });
  const byteSplices = toByteOffsets(editor.source, normalizeSplices(splices));
  transaction.setText(transaction.text.derive().splice(byteSplices).finish());
  const result = await transaction.getSource();
  const [mismatch] = findTagChanges(result, targetTags);
  if (!mismatch && areEqual(result.createCursor(), source.createCursor())) return;
  throw createUnwritableFault(
    `The tag at ${formatPath((mismatch ?? changes[0]).path)} would not read back as in the source`,
  );
}
