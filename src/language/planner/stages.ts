/** Builds expressions, and views an expression as a pipeline of stages. */
import type { Expression, ExpressionData } from '../syntax/syntax-tree.ts';

export function createExpression(data: ExpressionData): Expression {
  return { ...data, start: 0, end: 0 };
}

export const IDENTITY = createExpression({ type: 'identity' });

export const ITERATE = createExpression({ type: 'iterate', target: IDENTITY, isOptional: false });

export function createCall(name: string, ...args: Expression[]): Expression {
  return createExpression({ type: 'call', name, args });
}

export function createNumber(value: number): Expression {
  return createExpression({ type: 'number', text: String(value) });
}

export function joinStages(stages: readonly Expression[]): Expression {
  if (stages.length === 0) return IDENTITY;
  return stages.reduceRight((right, left) => ({
    type: 'pipe',
    left,
    right,
    start: left.start,
    end: right.end,
  }));
}

/** Returns the value of an integer literal, which may be negated. */
export function getInteger(expression: Expression | undefined): number | undefined {
  if (expression?.type === 'number' && /^\d{1,6}$/.test(expression.text))
    return Number(expression.text);
  const operand = expression?.type === 'negate' ? getInteger(expression.operand) : undefined;
  return operand === undefined ? undefined : 0 - operand;
}

function isConstant(expression: Expression | undefined): boolean {
  return !expression || expression.type === 'literal' || getInteger(expression) !== undefined;
}

/** Whether `stage` is one step of a path, such as `.name` or `.[0]`. */
function isPathStep(stage: Expression): boolean {
  return stage.type === 'index' && !stage.isOptional && isConstant(stage.key);
}

/** Splits at each `|` and before each constant index, slice or `[]`. Omits `.` stages. */
export function splitStages(expression: Expression): Expression[] {
  if (expression.type === 'identity') return [];
  if (expression.type === 'pipe')
    return [...splitStages(expression.left), ...splitStages(expression.right)];
  const isPostfix =
    expression.type === 'iterate' ||
    (expression.type === 'index' && isConstant(expression.key)) ||
    (expression.type === 'slice' && isConstant(expression.from) && isConstant(expression.to));
  if (isPostfix) return [...splitStages(expression.target), { ...expression, target: IDENTITY }];
  if (expression.type === 'array' && expression.body) {
    // `[.items[] | f]` is `.items | [.[] | f]`, because a path step has exactly one output.
    const body = splitStages(expression.body);
    const stepCount = body.findIndex((stage) => !isPathStep(stage));
    if (stepCount > 0 && body[stepCount].type === 'iterate') {
      return [
        ...body.slice(0, stepCount),
        { ...expression, body: joinStages(body.slice(stepCount)) },
      ];
    }
  }
  return [expression];
}

/** Calls `visit` on each object in `tree`, including the nodes of definitions and patterns. */
export function forEachNode(tree: unknown, visit: (node: Partial<Expression>) => void): void {
  if (typeof tree !== 'object' || tree === null) return;
  visit(tree);
  for (const child of Object.values(tree)) forEachNode(child, visit);
}

/** Returns the names in the nodes of `type` anywhere in `tree`. */
export function listNames(tree: unknown, type: 'call' | 'variable' | 'break'): string[] {
  const names: string[] = [];
  forEachNode(tree, (node) => node.type === type && names.push(node.name as string));
  return names;
}

/**
 * Returns `expression` with `transform` applied to each child that is evaluated on the same input,
 * or undefined if `transform` does, or if the expression can use its input in another way.
 */
export function transformOperands(
  expression: Expression,
  transform: (operand: Expression) => Expression | undefined,
): Expression | undefined {
  let isComplete = true;
  const apply = (operand: Expression): Expression => {
    const result = transform(operand);
    if (!result) isComplete = false;
    return result ?? operand;
  };
  const result = mapOperands(expression, apply);
  return isComplete ? result : undefined;
}

function mapOperands(
  expression: Expression,
  apply: (operand: Expression) => Expression,
): Expression | undefined {
  switch (expression.type) {
    case 'literal':
    case 'number':
    case 'variable':
      return expression;
    case 'template':
      return {
        ...expression,
        parts: expression.parts.map((part) => (typeof part === 'string' ? part : apply(part))),
      };
    case 'array':
      return { ...expression, body: expression.body && apply(expression.body) };
    case 'object': {
      const entries = expression.entries.map(({ key, value }) => ({
        key: apply(key),
        value: apply(
          value ?? createExpression({ type: 'index', target: IDENTITY, key, isOptional: false }),
        ),
      }));
      // In `{"\(f)"}` the key is evaluated once, so that form cannot be expanded.
      return expression.entries.every(({ key, value }) => value || key.type === 'literal')
        ? { ...expression, entries }
        : undefined;
    }
    case 'negate':
      return { ...expression, operand: apply(expression.operand) };
    case 'binary':
      return { ...expression, left: apply(expression.left), right: apply(expression.right) };
    case 'comma':
      return { ...expression, items: expression.items.map(apply) };
    case 'if': {
      const { condition, consequent, alternate = IDENTITY } = expression;
      return {
        ...expression,
        condition: apply(condition),
        consequent: apply(consequent),
        alternate: apply(alternate),
      };
    }
    case 'try':
      return { ...expression, body: apply(expression.body) };
    case 'bind':
      return { ...expression, source: apply(expression.source), body: apply(expression.body) };
    case 'reduce':
    case 'foreach':
      return {
        ...expression,
        source: apply(expression.source),
        initial: apply(expression.initial),
      };
    default:
      return undefined;
  }
}

/** Returns the keys of `expression` if it is only a path of constant keys, such as `.a.b` or `.`. */
export function getKeyPath(expression: Expression): string[] | undefined {
  const keys = splitStages(expression).map((stage) => {
    const isMember = stage.type === 'index' && stage.target.type === 'identity';
    return isMember && stage.key.type === 'literal' && stage.itemIndex === undefined
      ? stage.key.value
      : undefined;
  });
  return keys.every((key) => typeof key === 'string') ? keys : undefined;
}
