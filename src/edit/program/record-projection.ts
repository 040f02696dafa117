/**
 * Runs a program on only the members of a record that it uses. That is valid if the program returns
 * its input with some members updated, and saves copying and comparing all the others.
 */
import { findLastKey } from '../../engine/cursor/key-lookup.ts';
import { Key } from '../../engine/kernels/key.ts';
import { ARRAY, OBJECT, SLOT_SIZE } from '../../engine/kernels/tape.ts';
import { TapeSnapshot } from '../../engine/scanner/tape-snapshot.ts';
import type { FieldSet } from '../../language/planner/plan.ts';
import { findUsedFields, mergeFields } from '../../language/planner/used-fields.ts';
import type { Expression, ProgramTree } from '../../language/syntax/syntax-tree.ts';
import { NodeReference, readSlotValue } from '../../value/node-reference.ts';
import type { Value } from '../../value/value.ts';
import type { TreeChange, TreeDiff } from '../diff/tree-diff.ts';

const NO_CHANGES: TreeChange[] = [];
const { tape, bytes, view } = new TapeSnapshot();

function findCallFields(name: string, args: readonly Expression[]): FieldSet {
  if (name === 'empty' && args.length === 0) return [];
  const takesPathOrCondition = (name === 'select' || name === 'del') && args.length === 1;
  return takesPathOrCondition ? findUsedFields(args[0], undefined) : undefined;
}

/** Returns the members that `expression` reads or writes, if it passes all others through. */
function findUpdatedFields(expression: Expression | undefined): FieldSet {
  switch (expression?.type) {
    case undefined:
    case 'identity':
      return [];
    case 'pipe':
      return mergeFields(findUpdatedFields(expression.left), findUpdatedFields(expression.right));
    case 'if':
      return mergeFields(
        findUsedFields(expression.condition, undefined),
        findUpdatedFields(expression.consequent),
        findUpdatedFields(expression.alternate),
      );
    case 'assign':
      return mergeFields(
        findUsedFields(expression.left, undefined),
        expression.operator === '|=' ? [] : findUsedFields(expression.right, undefined),
      );
    case 'call':
      return findCallFields(expression.name, expression.args);
    default:
      return undefined;
  }
}

/** A definition or a module could give a builtin's name another meaning. */
export function findProjectedFields({ definitions, imports, body }: ProgramTree): FieldSet {
  return definitions.length + imports.length > 0 ? undefined : findUpdatedFields(body);
}

/** A field, and its member in the current record. `index` is -1 if the record lacks it. */
interface ProjectedMember {
  key: Key;
  index: number;
  node: Value;
}

/** Returns false also if equality requires the comparator, as for a number literal such as `1.0`. */
export function isDifferentPrimitive(node: NodeReference, value: Value | undefined): boolean {
  if (value === undefined || typeof value === 'object' || node.type >= ARRAY) return false;
  const scalar = node.decodeShallow();
  return (typeof scalar !== 'object' || scalar === null) && scalar !== value;
}

export class RecordProjection {
  private readonly members: ProjectedMember[];
  /** A program never mutates its input, so one object serves all records. */
  private readonly projection = new Map<string, Value>();
  private readonly search = { tape, bytes, view, slot: 0 };

  constructor(
    fields: readonly string[],
    private readonly treeDiff: TreeDiff,
  ) {
    this.members = fields.map((field) => ({ key: new Key(field), index: -1, node: null }));
  }

  /** Returns undefined unless `record` is a small object. */
  projectRecord(record: Value): Map<string, Value> | undefined {
    if (!(record instanceof NodeReference) || record.type !== OBJECT || !record.isOnTape)
      return undefined;
    const { search, projection } = this;
    const { snapshot, origin, length } = record;
    search.tape = snapshot.tape;
    search.bytes = snapshot.bytes;
    search.view = snapshot.view;
    for (const member of this.members) {
      const wasPresent = member.index >= 0;
      member.index = findLastKey(search, record.slot + SLOT_SIZE, length, member.key);
      if (member.index >= 0) {
        member.node = readSlotValue(snapshot, search.slot, origin);
        projection.set(member.key.text, member.node);
      } else if (wasPresent) projection.delete(member.key.text);
    }
    return projection;
  }

  /**
   * The common case of `computeChanges`, without its allocations: if `output` only gives one scalar
   * member a different primitive value, returns that member.
   */
  findReplacedScalar(output: Map<string, Value>): ProjectedMember | undefined {
    if (output.size !== this.projection.size) return undefined;
    let replaced: ProjectedMember | undefined;
    for (const member of this.members) {
      if (member.index < 0) continue;
      const value = output.get(member.key.text);
      if (value === member.node) continue;
      if (replaced || !isDifferentPrimitive(member.node as NodeReference, value)) return undefined;
      replaced = member;
    }
    return replaced;
  }

  /**
   * Returns the changes to `record`, the last projected one. Returns undefined if they depend on the
   * other members: a new key may rename a removed one, and a removed key may have a duplicate.
   */
  computeChanges(record: NodeReference, output: Map<string, Value>): TreeChange[] | undefined {
    let changes: TreeChange[] = NO_CHANGES;
    let removed: ProjectedMember[] | undefined;
    for (const member of this.members) {
      if (member.index < 0) continue;
      const value = output.get(member.key.text);
      if (value === undefined) removed = removed ? [...removed, member] : [member];
      else if (value !== member.node) {
        const memberChanges = this.treeDiff.computeChanges(member.node, value, [member.index]);
        changes = changes.length > 0 ? changes.concat(memberChanges) : memberChanges;
      }
    }
    if (!removed && output.size === this.projection.size) return changes;
    // The keys are not decoded, because only the offsets are needed.
    const siblings = { keys: [], values: record.getChildren() as Value[] };
    changes = changes.slice();
    for (const { key, index, node } of removed ?? []) {
      if (findLastKey(this.search, record.slot + SLOT_SIZE, index, key) >= 0) return undefined;
      changes.push({ op: 'remove', indexPath: [index], node, siblings });
    }
    for (const [key, value] of output) {
      if (this.projection.has(key)) continue;
      if (removed && typeof value === 'object' && value !== null) return undefined;
      const addition = { index: record.length, key, value };
      changes.push({ op: 'insert', indexPath: [], addition, node: record, siblings });
    }
    return changes;
  }
}
