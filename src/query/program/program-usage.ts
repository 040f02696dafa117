/** Static properties of a program, which determine how its inputs are opened and its errors read. */
import type { Expression, ProgramTree } from '../../language/syntax/syntax-tree.ts';

/** The builtins whose input is usually an array. */
const ARRAY_FUNCTIONS = new Set(
  `add all any count_by first flatten group_by join last map max max_by mean median min min_by
   percentile reverse sort sort_by top transpose unique unique_by`.split(/\s+/),
);

/** Returns the constant keys at the end of `expression`: `a` and `b` for `.[0].a.b`. */
function listTrailingKeys(expression: Expression): string[] {
  const keys: string[] = [];
  for (let step = expression; step.type === 'index'; step = step.target) {
    if (step.key.type !== 'literal' || typeof step.key.value !== 'string') break;
    keys.push(step.key.value);
  }
  return keys.reverse();
}

/** The functions and constant keys that a program and its modules use. */
export class ProgramUsage {
  readonly keys = new Set<string>();
  readonly functionNames = new Set<string>();
  /** The constant keys that directly precede each `[]`, as in `.a.b[]`. */
  readonly iteratedPaths: string[][] = [];
  /** The constant keys of object entries that have a value, as in `{a: 1}`. */
  readonly constructedKeys = new Set<string>();

  get readsInputs(): boolean {
    return this.functionNames.has('input') || this.functionNames.has('inputs');
  }

  get readsLocations(): boolean {
    return this.functionNames.has('location');
  }

  addTree(tree: ProgramTree): void {
    const pendingNodes: unknown[] = [tree.definitions, tree.body];
    while (pendingNodes.length > 0) {
      const node = pendingNodes.pop();
      if (typeof node !== 'object' || node === null) continue;
      const expression = node as Expression;
      if (expression.type === 'call') this.functionNames.add(expression.name);
      const iteratedKeys = expression.type === 'iterate' ? listTrailingKeys(expression.target) : [];
      if (iteratedKeys.length > 0) this.iteratedPaths.push(iteratedKeys);
      // These read a key: an index, an entry of an object pattern, and an entry without a value.
      const { key, value } = node as { key?: Expression; value?: unknown };
      if (key?.type === 'literal' && typeof key.value === 'string')
        (value === undefined ? this.keys : this.constructedKeys).add(key.value);
      for (const child of Object.values(node)) pendingNodes.push(child);
    }
  }
}

/** Whether `expression` applies an array operation directly to its input. */
export function expectsArrayInput(expression: Expression | undefined): boolean {
  switch (expression?.type) {
    case 'call':
      return ['limit', 'first', 'last'].includes(expression.name) && expression.args.length > 0
        ? expression.args.some(expectsArrayInput)
        : ARRAY_FUNCTIONS.has(expression.name);
    case 'index':
      return expression.target.type === 'identity'
        ? expression.key.type === 'number' || expression.key.type === 'negate'
        : expectsArrayInput(expression.target);
    case 'iterate':
    case 'slice':
      return expression.target.type === 'identity' || expectsArrayInput(expression.target);
    case 'pipe':
      return expectsArrayInput(expression[expression.left.type === 'identity' ? 'right' : 'left']);
    case 'binary':
    case 'assign':
      return expectsArrayInput(expression.left) || expectsArrayInput(expression.right);
    case 'comma':
      return expression.items.some(expectsArrayInput);
    case 'object':
      return expression.entries.some(({ value }) => expectsArrayInput(value));
    case 'array':
    case 'define':
      return expectsArrayInput(expression.body);
    case 'bind':
      return expectsArrayInput(expression.source) || expectsArrayInput(expression.body);
    case 'reduce':
    case 'foreach':
      return expectsArrayInput(expression.source);
    default:
      return false;
  }
}
