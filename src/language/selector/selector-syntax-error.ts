import type { Expression } from '../syntax/syntax-tree.ts';
import { createSelectorFault } from './selector-parser.ts';

const SUPPORTED_SYNTAX =
  'Selectors have [], slices, .., |, a final {id, name: .user.name}, and select() over ' +
  'comparisons, and, or, not, has, test("^regex"), length, tonumber and type. ' +
  '`query` runs any jq program';

/** Throws the error for jq syntax that selectors do not have. */
export function rejectExpression(expression: Expression, text: string): never {
  if (expression.type === 'assign')
    throw createSelectorFault(text, 'unexpected "="; use == to compare, or `set` to assign');
  const { start, end } = expression;
  const isLength = expression.type === 'call' && expression.name === 'length';
  const hint = isLength ? 'Use `count` to get a length or a match count' : SUPPORTED_SYNTAX;
  const reason = `"${text.slice(start, end)}" at column ${start + 1} is not selector syntax. ${hint}`;
  throw createSelectorFault(text, reason);
}
