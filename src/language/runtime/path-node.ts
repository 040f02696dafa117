/** The operations of path mode, in which a term's inputs and outputs are `PathNode`s. */

import type { Value } from '../../value/value.ts';
import { formatExcerpt, unwrapValue } from './coercion.ts';
import { getChildren, getIndex } from './indexing.ts';
import { requirePath } from './mutation.ts';
import { throwError } from './runtime.ts';

/** A value and the path that was traversed before it was produced. */
interface PathNode {
  value: Value;
  /** The value at the path. The node is a valid path only if `value` is identical to it. */
  valueAtPath: Value;
  parent: PathNode | undefined;
  key: Value;
}

function createNode(value: Value, parent: PathNode | undefined, key: Value): PathNode {
  return { value, valueAtPath: value, parent, key };
}

function isValidPath(node: PathNode): boolean {
  return Object.is(node.value, node.valueAtPath);
}

export function createRootNode(value: Value): PathNode {
  return createNode(value, undefined, null);
}

export function replaceNodeValue({ valueAtPath, parent, key }: PathNode, value: Value): PathNode {
  return { value, valueAtPath, parent, key };
}

export function getIndexNode(node: PathNode, key: Value): PathNode {
  if (!isValidPath(node)) {
    throwError(
      `Invalid path expression near attempt to access element ${formatExcerpt(key)} of ${formatExcerpt(node.value)}`,
    );
  }
  return createNode(getIndex(node.value, key), node, key);
}

export function getDescendantNode(node: PathNode, path: Value): PathNode {
  return requirePath(path).reduce(getIndexNode, node);
}

export function getChildNodes(node: PathNode, isOptional: boolean): PathNode[] {
  if (!isValidPath(node))
    throwError(
      `Invalid path expression near attempt to iterate through ${formatExcerpt(node.value)}`,
    );
  const container = unwrapValue(node.value);
  if (!(container instanceof Map))
    return getChildren(container, isOptional).map((child, index) => createNode(child, node, index));
  const children: PathNode[] = [];
  for (const [key, member] of container) children.push(createNode(member, node, key));
  return children;
}

export function pushChildNodes(stack: PathNode[], node: PathNode): void {
  if (typeof node.value !== 'object') return;
  const children = getChildNodes(node, true);
  for (let index = children.length - 1; index >= 0; index--) stack.push(children[index]);
}

export function toPathArray(node: PathNode): Value[] {
  if (!isValidPath(node))
    throwError(`Invalid path expression with result ${formatExcerpt(node.value)}`);
  let length = 0;
  for (let step = node; step.parent; step = step.parent) length++;
  const path = new Array<Value>(length);
  for (let step = node; step.parent; step = step.parent) path[--length] = step.key;
  return path;
}
