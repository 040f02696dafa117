import { addSubtreeTags, findTag, type TagTable } from '../../formats/plist/tag-table.ts';
import type { Source } from '../../source/source.ts';
import { decodeValue } from '../../value/value-json.ts';
import type { Change } from '../change-tree.ts';
import type { EditTransaction } from '../transaction.ts';
import { gotoPath } from './node-locator.ts';

/** Calls `applyValues`, then gives each scalar the type that it has in the property list `target`. */
export async function applyWithPlistTags(
  transaction: EditTransaction,
  target: Source,
  applyValues: () => Promise<void>,
): Promise<void> {
  const tags: TagTable = new Map();
  const targetCursor = target.createCursor();
  addSubtreeTags(tags, targetCursor, target.reader.positions, []);
  transaction.settings = { ...transaction.settings, tags };
  await applyValues();
  const result = await transaction.getSource();
  const cursor = result.createCursor();
  const changes: Change[] = [];
  do {
    const path = cursor.getPath();
    const tag = result.reader.positions.getTag?.(cursor.nodeStartOffset);
    if (!cursor.isContainer && tag !== findTag(tags, path) && gotoPath(targetCursor, path)) {
      const value = decodeValue(targetCursor);
      changes.push({ op: 'replace', indexPath: cursor.getIndexPath(), value });
    }
  } while (cursor.gotoNextNode(0));
  await transaction.apply(changes);
}
