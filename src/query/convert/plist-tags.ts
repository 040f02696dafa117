/** Finds the output paths of the dates and data that come from a property list. */

import type { Cursor } from '../../engine/cursor/cursor.ts';
import type { Path } from '../../engine/cursor/path.ts';
import { addSubtreeTags, type TagTable } from '../../formats/plist/tag-table.ts';
import type { Projection } from '../../language/selector/selector-stages.ts';
import type { Source } from '../../source/source.ts';
import { forEachMatch, type Selection } from '../selection.ts';
import { gotoProjectedNode } from './converted-nodes.ts';

export async function collectSelectionTags(
  source: Source,
  selection: Selection,
): Promise<TagTable> {
  const tags: TagTable = new Map();
  const addMatch = (cursor: Cursor, path: Path, projection?: Projection): void => {
    const { depth } = cursor;
    if (!projection) addSubtreeTags(tags, cursor, source.reader.positions, path);
    for (const { name, value } of projection?.fields ?? []) {
      if (value.type === 'projection') addMatch(cursor, [...path, name], value);
      else if (gotoProjectedNode(cursor, value)) addMatch(cursor, [...path, name]);
      cursor.gotoDepth(depth);
    }
  };
  let matchCount = 0;
  await forEachMatch(source, selection, (cursor) =>
    addMatch(cursor, selection.isSingle ? [] : [matchCount++], selection.plan.projection),
  );
  return tags;
}
