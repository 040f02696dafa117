/** Parses and validates the `key` option, whose fields identify array items. */

import type { Cursor } from '../../engine/cursor/cursor.ts';
import { followSteps, parsePath } from '../../engine/cursor/parse-path.ts';
import { OBJECT } from '../../engine/kernels/tape.ts';
import { Fault, type MessageTemplate } from '../../errors.ts';
import type { Source } from '../../source/source.ts';
import { findSimilarKeys, iterateKeys } from '../not-found.ts';
import { resolveNodes } from '../resolve-target.ts';
import type { Selection } from '../selection.ts';
import type { KeyField } from './item-alignment.ts';

const NODES_PER_YIELD = 1 << 13;
const MAX_SAMPLED_KEY_COUNT = 200;
const MAX_REPORTED_KEY_COUNT = 20;

export function parseKeyField(key: string): KeyField {
  // Column names often contain spaces, so an unparsable `key` is retried as a quoted key.
  const steps =
    parsePath(key) ?? (key.startsWith('.') ? undefined : parsePath(JSON.stringify(key)));
  if (steps) return steps;
  const message: MessageTemplate = (formatOption) =>
    `Invalid ${formatOption('key')} ${JSON.stringify(key)}: expected a field path such as id or .metadata.name.`;
  throw new Fault({ kind: 'usage', code: 'bad_path', message });
}

/**
 * Returns true if `isMatch` accepts an array item under `selection`. The matches of a selector also
 * count as items.
 */
async function hasMatchingItem(
  source: Source,
  selection: Selection,
  isMatch: (item: Cursor) => boolean,
): Promise<boolean> {
  const cursor = source.createCursor();
  let nodeCount = 0;
  for (const matches = selection.createIterator(); !matches.isDone; ) {
    while (matches.next()) {
      cursor.seek(matches.cursor.getIndexPath());
      const baseDepth = cursor.depth;
      if (!selection.isSingle && isMatch(cursor)) return true;
      while (cursor.gotoNextNode(baseDepth)) {
        if (!cursor.hasKey && isMatch(cursor)) return true;
        if (++nodeCount % NODES_PER_YIELD === 0)
          await source.context.yieldIfDue('Searching for the key', nodeCount);
      }
    }
    await source.context.yieldIfDue('Searching for the key', nodeCount);
  }
  return false;
}

/**
 * Throws `not_found` if no item in `sources` has the field `key`, unless no item is a container.
 */
export async function assertKeyExists(
  key: string,
  sources: readonly Source[],
  path: string | undefined,
): Promise<void> {
  const field = parseKeyField(key);
  const sampledKeys = new Set<string>();
  let candidateCount = 0;
  const hasField = (item: Cursor): boolean => {
    const { depth } = item;
    const followedStepCount = followSteps(item, field);
    const isPresent = followedStepCount === field.length;
    if (item.isContainer || followedStepCount > 0) candidateCount++;
    if (
      !isPresent &&
      item.type === OBJECT &&
      sampledKeys.size < MAX_SAMPLED_KEY_COUNT &&
      candidateCount < NODES_PER_YIELD
    ) {
      for (const sampledKey of iterateKeys(item, MAX_SAMPLED_KEY_COUNT))
        sampledKeys.add(sampledKey);
    }
    item.gotoDepth(depth);
    return isPresent;
  };
  for (const source of sources) {
    if (await hasMatchingItem(source, await resolveNodes(source, { path }), hasField)) return;
  }
  if (candidateCount === 0) return;
  const suggestions = findSimilarKeys(field.at(-1)?.key?.text ?? '', sampledKeys);
  const suggestionHint = suggestions.length > 0 ? ` Did you mean ${suggestions.join(' or ')}?` : '';
  const keys = [...sampledKeys]
    .slice(0, MAX_REPORTED_KEY_COUNT)
    .map((sampledKey) => sampledKey.slice(0, 200));
  throw new Fault({
    kind: 'not_found',
    code: 'not_found',
    message: (formatOption) =>
      `No item in either file has the ${formatOption('key')} ${key}.${suggestionHint}`,
    facts: { key, keys, suggestions },
  });
}
