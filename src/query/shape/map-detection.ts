/**
 * Distinguishes maps, whose keys are data such as IDs, paths or package names, from records, and
 * limits the size of a field tree.
 */
import { OBJECT } from '../../engine/kernels/tape.ts';
import {
  addMember,
  collapseToMap,
  createField,
  type FieldStats,
  getChildFields,
  getMemberName,
} from './field-stats.ts';

/**
 * An object with fewer distinct keys than the minimum is a record; with more than the maximum, a
 * map.
 */
const MIN_MAP_KEY_COUNT = 12;
const MAX_RECORD_KEY_COUNT = 5000;
/** Key counts that alone imply a map: if the keys vary between objects, and if they do not. */
const VARYING_KEY_THRESHOLD = 50;
const KEY_COUNT_THRESHOLD = 200;
/** Matches IDs, dates, hashes, versions, paths and email addresses. */
const MAP_KEY_PATTERN = /^\d|\d{3}|[/]|.@|^[\da-f-]{16,}$/i;

function sumFields(fields: readonly FieldStats[], getValue: (field: FieldStats) => number): number {
  return fields.reduce((total, field) => total + getValue(field), 0);
}

/** Returns the type of at least 90% of the non-null values, or -1. */
function findDominantType(members: readonly FieldStats[]): number {
  const counts = members[0].countsByType.map(
    (_, type) => type && sumFields(members, (member) => member.countsByType[type]),
  );
  const total = counts.reduce((sum, count) => sum + count);
  return counts.findIndex((count) => count >= 0.9 * total);
}

/** Returns true if the objects in `members` share most of their keys. */
function hasSimilarObjects(members: readonly FieldStats[]): boolean {
  const keys = members.flatMap((member) => member.members.map(getMemberName));
  return new Set(keys).size * 3 <= keys.length && !members.some((member) => member.isTruncated);
}

function isMap({ members, countsByType }: FieldStats): boolean {
  const keyCount = members.length;
  if (keyCount < MIN_MAP_KEY_COUNT || keyCount > MAX_RECORD_KEY_COUNT)
    return keyCount > MAX_RECORD_KEY_COUNT;
  const type = findDominantType(members);
  if (type < 0) return false;
  const objectCount = countsByType[OBJECT];
  const commonMemberCount = sumFields(members, ({ count }) =>
    count * 2 > objectCount ? count : 0,
  );
  const hasVaryingKeys = commonMemberCount * 4 < sumFields(members, ({ count }) => count);
  // Keys that recur in most objects are record fields, even if they match `MAP_KEY_PATTERN`.
  if (objectCount > 1 && !hasVaryingKeys) return false;
  if (type === OBJECT && hasSimilarObjects(members)) return true;
  if (keyCount >= (hasVaryingKeys ? VARYING_KEY_THRESHOLD : KEY_COUNT_THRESHOLD)) return true;
  return (
    sumFields(members, (member) => Number(MAP_KEY_PATTERN.test(getMemberName(member)))) >=
    0.8 * keyCount
  );
}

/** Works top-down, since a nested map is easier to detect after its parent's values are merged. */
export function collapseMaps(field: FieldStats): void {
  if (isMap(field)) collapseToMap(field);
  for (const child of getChildFields(field)) collapseMaps(child);
}

export function countFieldsByDepth(root: FieldStats): number[] {
  const fieldCounts: number[] = [];
  for (let level = [root]; level.length > 0; level = level.flatMap(getChildFields)) {
    fieldCounts.push(level.length);
  }
  return fieldCounts;
}

export function truncateBelow(field: FieldStats, depth: number): void {
  const children = getChildFields(field);
  if (depth > 0) for (const child of children) truncateBelow(child, depth - 1);
  else if (children.length > 0) {
    field.members = [];
    field.memberIndexes = undefined;
    field.items = undefined;
    field.mapKeys = undefined;
    field.isTruncated = true;
  }
}

/**
 * Copies only the maps under `field` and their ancestors, with zero counts. Returns undefined if
 * there is no map.
 */
export function copyMapStructure(field: FieldStats): FieldStats | undefined {
  const copy = createField(field.key?.text);
  copy.mapKeys = field.mapKeys;
  copy.items = field.items && copyMapStructure(field.items);
  for (const member of field.members.flatMap((child) => copyMapStructure(child) ?? []))
    addMember(copy, member);
  return copy.mapKeys || getChildFields(copy).length > 0 ? copy : undefined;
}
