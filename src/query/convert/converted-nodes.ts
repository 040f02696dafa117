/** Finds the source nodes whose values a conversion writes. */

import type { Cursor } from '../../engine/cursor/cursor.ts';
import { followStep } from '../../engine/cursor/parse-path.ts';
import { toSegments } from '../../language/selector/selector-expressions.ts';
import { type Projection, toPathStep } from '../../language/selector/selector-stages.ts';
import type { Source } from '../../source/source.ts';
import { forEachMatch, type Selection } from '../selection.ts';

/**
 * Moves `cursor` from a match to the node of a projection's field. Returns false if `value` is
 * computed or missing. The caller restores the cursor with `gotoDepth`.
 */
export function gotoProjectedNode(
  cursor: Cursor,
  value: Projection['fields'][number]['value'],
): boolean {
  return (
    toSegments(value)?.every(
      (step) => step.type === 'step' && followStep(cursor, toPathStep(step)),
    ) ?? false
  );
}

/** Calls `visit` on each match, or on each source node that the projection takes from it. */
export function forEachConvertedNode(
  source: Source,
  selection: Selection,
  visit: (cursor: Cursor) => void,
): Promise<void> {
  const visitProjection = (cursor: Cursor, { fields }: Projection): void => {
    const { depth } = cursor;
    for (const { value } of fields) {
      if (value.type === 'projection') visitProjection(cursor, value);
      else if (gotoProjectedNode(cursor, value)) visit(cursor);
      cursor.gotoDepth(depth);
    }
  };
  const { projection } = selection.plan;
  return forEachMatch(source, selection, (cursor) => {
    if (projection) visitProjection(cursor, projection);
    else visit(cursor);
  });
}
