import type { Cursor } from '../engine/cursor/cursor.ts';
import type { ShadowedIndexes } from '../formats/format.ts';
import { findShadowedMembers } from '../formats/shared/duplicate-keys.ts';

/** Above these limits duplicates are not marked, because that would scan the whole object. */
const MAX_MEMBER_COUNT = 10_000;
const MAX_OBJECT_BYTES = 4 * 1024 * 1024;

/** Detects members that a later member with the same key shadows. */
export class DuplicateKeyTracker {
  /** By depth: the most recently visited object, and its shadowed members. */
  private readonly objects: Array<{ start: number; shadowedIndexes: ShadowedIndexes }> = [];

  isShadowed(cursor: Cursor): boolean {
    if (!cursor.hasKey || cursor.siblingCount === 1 || cursor.siblingCount > MAX_MEMBER_COUNT)
      return false;
    const { index, depth, parentStart } = cursor;
    if (this.objects[depth]?.start !== parentStart) {
      cursor.gotoParent();
      const isTooLarge = cursor.length > 16 && cursor.end - cursor.start > MAX_OBJECT_BYTES;
      this.objects[depth] = {
        start: parentStart,
        shadowedIndexes: isTooLarge ? undefined : findShadowedMembers(cursor),
      };
      cursor.gotoChild(index);
    }
    return this.objects[depth].shadowedIndexes?.has(index) ?? false;
  }
}
