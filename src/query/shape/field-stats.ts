/** Statistics of all nodes at one path. Plain data, so that it can be sent between threads. */
import { Key } from '../../engine/kernels/key.ts';
import { OBJECT } from '../../engine/kernels/tape.ts';
import { compareNumbers } from '../../value/decimal.ts';

const MAX_EXAMPLE_COUNT = 3;

/** A number: a double if that is exact, or else its literal. */
type Bound = number | string;

export interface Example {
  type: number;
  json: string;
}

export interface FieldStats {
  /** Defined for an object member. */
  key: Key | undefined;
  count: number;
  /** For a member, the number of occurrences whose object already had the key. */
  duplicateCount: number;
  /** The start offsets of the first and last objects that have this member. */
  firstParentStart: number;
  lastParentStart: number;
  /** Node counts, indexed by tape type. */
  countsByType: number[];
  examples: Example[];
  min: Bound | undefined;
  max: Bound | undefined;
  /** For a numeric column of a table: true if a cell is not a number. */
  hasTextCell: boolean;
  /** In order of first occurrence. `memberIndexes` maps each key to its index here. */
  members: FieldStats[];
  memberIndexes: Map<string, number> | undefined;
  /**
   * The index of the member that last followed this one. A correct prediction avoids a map lookup.
   */
  nextMemberHint: number;
  /** The items of its arrays, and the values of its objects if they are inferred to be maps. */
  items: FieldStats | undefined;
  /** Sample keys. Defined only if its objects are inferred to be maps. */
  mapKeys: string[] | undefined;
  /** True if it has children below the depth limit. */
  isTruncated: boolean;
}

export function createField(key?: string): FieldStats {
  return {
    key: key === undefined ? undefined : new Key(key),
    count: 0,
    duplicateCount: 0,
    firstParentStart: -1,
    lastParentStart: -1,
    countsByType: [0, 0, 0, 0, 0, 0],
    examples: [],
    min: undefined,
    max: undefined,
    hasTextCell: false,
    members: [],
    memberIndexes: undefined,
    nextMemberHint: 0,
    items: undefined,
    mapKeys: undefined,
    isTruncated: false,
  };
}

export function getMemberName(member: FieldStats): string {
  return member.key?.text ?? '';
}

export function getChildFields({ members, items }: FieldStats): FieldStats[] {
  return items ? [...members, items] : members;
}

/** Returns the index of `member` in `parent.members`. */
export function addMember(parent: FieldStats, member: FieldStats): number {
  parent.memberIndexes ??= new Map();
  parent.memberIndexes.set(getMemberName(member), parent.members.length);
  return parent.members.push(member) - 1;
}

/** Records that the object at offset `start` has `member`. Calls must be in source order. */
export function recordParent(member: FieldStats, start: number): void {
  if (member.lastParentStart === start) member.duplicateCount++;
  else if (member.lastParentStart < 0) member.firstParentStart = start;
  member.lastParentStart = start;
}

/** Keeps up to `MAX_EXAMPLE_COUNT` distinct values, plus one of each further type. */
export function addExample({ examples }: FieldStats, example: Example): void {
  if (examples.some(({ json }) => json === example.json)) return;
  if (examples.length < MAX_EXAMPLE_COUNT || examples.every(({ type }) => type !== example.type)) {
    examples.push(example);
  }
}

function isLess(left: Bound, right: Bound): boolean {
  if (typeof left === 'number' && typeof right === 'number') return left < right;
  return compareNumbers(String(left), String(right)) < 0;
}

export function widenRange(field: FieldStats, value: Bound): void {
  if (field.min === undefined || isLess(value, field.min)) field.min = value;
  if (field.max === undefined || isLess(field.max, value)) field.max = value;
}

function mergeItems(parent: FieldStats, itemField: FieldStats): void {
  if (parent.items) mergeField(parent.items, itemField);
  else parent.items = itemField;
}

/** Marks `field` as a map, and merges all its members into `field.items`. */
export function collapseToMap(field: FieldStats): void {
  field.mapKeys ??= field.members.slice(0, MAX_EXAMPLE_COUNT).map(getMemberName);
  for (const member of field.members) mergeItems(field, member);
  field.members = [];
  field.memberIndexes = undefined;
}

/** Merges `source` into `target`, which takes ownership of its children. */
export function mergeField(target: FieldStats, source: FieldStats): void {
  target.count += source.count;
  target.duplicateCount += source.duplicateCount;
  if (source.firstParentStart >= 0) {
    recordParent(target, source.firstParentStart);
    target.lastParentStart = source.lastParentStart;
  }
  target.isTruncated ||= source.isTruncated;
  target.hasTextCell ||= source.hasTextCell;
  for (const [type, count] of source.countsByType.entries()) target.countsByType[type] += count;
  for (const example of source.examples) addExample(target, example);
  for (const bound of [source.min, source.max]) if (bound !== undefined) widenRange(target, bound);
  for (const member of source.members) {
    const memberIndex = target.memberIndexes?.get(getMemberName(member));
    if (memberIndex === undefined) addMember(target, member);
    else mergeField(target.members[memberIndex], member);
  }
  if (source.mapKeys && target.members.length === 0) target.mapKeys ??= source.mapKeys;
  if (target.mapKeys || source.mapKeys) collapseToMap(target);
  if (source.items) mergeItems(target, source.items);
}

/** Returns true if every object of `parent` has `member`. */
export function isRequired(parent: FieldStats, member: FieldStats): boolean {
  return member.count - member.duplicateCount === parent.countsByType[OBJECT];
}
