/**
 * The most common edit of records is one assignment to a fixed path, such as `.user.age += 1`. If its
 * result depends only on the member at that path, it runs on that member, and copies no object.
 */
import { Key } from '../../engine/kernels/key.ts';
import { findUsedFields } from '../../language/planner/used-fields.ts';
import type { ProgramTree } from '../../language/syntax/syntax-tree.ts';
import { NodeReference } from '../../value/node-reference.ts';
import type { Value } from '../../value/value.ts';
import type { EditEvaluator } from './edit-evaluator.ts';
import { isDifferentPrimitive } from './record-projection.ts';
import type { Primitive } from './record-splicer.ts';

/** Returns the keys of the assigned path, and the program that updates the member at it. */
export function splitAssignment(
  tree: ProgramTree,
): { keys: string[]; memberTree: ProgramTree } | undefined {
  const { definitions, imports, body } = tree;
  if (definitions.length + imports.length > 0 || body?.type !== 'assign') return undefined;
  if (body.operator !== '|=' && findUsedFields(body.right, undefined)?.length !== 0)
    return undefined;
  const keys: string[] = [];
  let { left } = body;
  for (; left.type === 'index'; left = left.target) {
    if (left.key.type !== 'literal' || typeof left.key.value !== 'string') return undefined;
    keys.unshift(left.key.value);
  }
  if (left.type !== 'identity' || keys.length === 0) return undefined;
  return { keys, memberTree: { ...tree, body: { ...body, left } } };
}

export class MemberUpdate {
  private readonly keys: readonly Key[];

  /** `evaluator` runs the `memberTree` of `splitAssignment`. */
  constructor(
    keys: readonly string[],
    private readonly evaluator: EditEvaluator,
  ) {
    this.keys = keys.map((key) => new Key(key));
  }

  /** Returns undefined if `record` lacks the member. */
  findMember(record: NodeReference): NodeReference | undefined {
    let node = record;
    for (const key of this.keys) {
      const member: Value | undefined = node.getMember(key);
      if (!(member instanceof NodeReference)) return undefined;
      node = member;
    }
    return node;
  }

  /** Returns undefined unless `member` is a scalar that gets a different primitive value. */
  computeValue(member: NodeReference): Primitive | undefined {
    const value = this.evaluator.evaluateInput(member);
    return isDifferentPrimitive(member, value) ? (value as Primitive) : undefined;
  }
}
