/** The compiler's selector mode: lowers conditions and fields to terms with selector semantics. */
import type { Cursor } from '../../engine/cursor/cursor.ts';
import { getNodeOrigin } from '../../value/node-origin.ts';
import { readTransientValue } from '../../value/node-reference.ts';
import type { Value } from '../../value/value.ts';
import { compileTerm } from '../compiler/executable.ts';
import {
  createConditional,
  createConstant,
  createPipe,
  EMPTY,
  IDENTITY,
  type Native,
  type Term,
} from '../compiler/term.ts';
import type { Expression } from '../syntax/syntax-tree.ts';
import {
  getConstant,
  isIterationOfSlice,
  splitPipeline,
  toSegment,
} from './selector-expressions.ts';
import {
  createComparison,
  createHasNative,
  createSegmentNative,
  createTestNative,
  OperandFault,
  SELECTOR_NATIVES,
} from './selector-natives.ts';
import { createSelectorFault } from './selector-parser.ts';
import { rejectExpression } from './selector-syntax-error.ts';

type ExpressionOf<Type> = Extract<Expression, { type: Type }>;

const [TRUE, FALSE] = [true, false].map(createConstant);

function createNativeTerm(native: Native, ...args: Term[]): Term {
  return { type: 'native', name: '', native, args };
}

/** Returns a term with one output: whether any output of `term` is truthy. */
function createAnyTest(term: Term): Term {
  const left: Term = { type: 'first', body: createConditional(term, TRUE, EMPTY) };
  return { type: 'alternative', left, right: FALSE };
}

/** Translates an escape sequence of a jq regular expression to JavaScript's Unicode-mode syntax. */
function translateEscape(escapeSequence: string): string {
  const anchor = { '\\A': '^', '\\z': '$' }[escapeSequence];
  if (anchor || /\w/.test(escapeSequence)) return anchor ?? escapeSequence;
  return `\\u{${escapeSequence.codePointAt(1)?.toString(16)}}`;
}

function compilePattern(pattern: string, flags: string, text: string): RegExp {
  if (/[^ig]/.test(flags))
    throw createSelectorFault(text, `unsupported test() flags "${flags}"; expected "i"`);
  const source = pattern.replace(/^\(\?i\)/, '');
  const isCaseInsensitive = flags.includes('i') || source !== pattern;
  try {
    return new RegExp(source.replace(/\\./gsu, translateEscape), isCaseInsensitive ? 'iu' : 'u');
  } catch (error) {
    const cause = (error as Error).message.split(': ').at(-1)?.toLowerCase();
    const reason = `${JSON.stringify(pattern)} is not a regular expression (${cause})`;
    throw createSelectorFault(text, reason);
  }
}

function lowerCall(call: ExpressionOf<'call'>, isOptional: boolean, text: string): Term {
  const signature = `${call.name}/${call.args.length}`;
  const [first, second = ''] = call.args.map((argument) => getConstant(argument) ?? null);
  if (signature === 'not/0') return createConditional(IDENTITY, FALSE, TRUE);
  if (signature === 'has/1' && (typeof first === 'string' || Number.isInteger(first)))
    return createNativeTerm(createHasNative(first as string | number));
  if (/^test\/[12]$/.test(signature) && typeof first === 'string' && typeof second === 'string')
    return createNativeTerm(createTestNative(compilePattern(first, second, text), isOptional));
  const createNative = SELECTOR_NATIVES.get(signature) ?? rejectExpression(call, text);
  return createNativeTerm(createNative(isOptional));
}

function lowerBinary(expression: ExpressionOf<'binary'>, text: string): Term {
  const { operator } = expression;
  const [left, right] = [expression.left, expression.right].map((operand) =>
    lowerExpression(operand, text),
  );
  if (operator === 'and')
    return createConditional(createAnyTest(left), createAnyTest(right), FALSE);
  if (operator === 'or') return createConditional(createAnyTest(left), TRUE, createAnyTest(right));
  const comparison = createComparison(operator) ?? rejectExpression(expression, text);
  return createAnyTest(createNativeTerm(comparison, left, right));
}

function lowerStage(stage: Expression, text: string): Term {
  const segment = toSegment(stage);
  if (segment) return createNativeTerm(createSegmentNative(segment));
  if (stage.type === 'binary') return lowerBinary(stage, text);
  if (stage.type === 'call') return lowerCall(stage, false, text);
  if (stage.type === 'try' && stage.body.type === 'call' && !stage.handler)
    return lowerCall(stage.body, true, text);
  const constant = getConstant(stage);
  return constant === undefined ? rejectExpression(stage, text) : createConstant(constant);
}

/** Throws `bad_path` for syntax that selectors do not have. `text` is the source of `expression`. */
export function lowerExpression(expression: Expression, text: string): Term {
  const stages = splitPipeline(expression);
  return stages.reduce((term, stage, index) => {
    if (stage.type === 'slice' && !isIterationOfSlice(stages, index + 1))
      throw createSelectorFault(text, 'a slice inside select() or {} must be followed by []');
    return isIterationOfSlice(stages, index) ? term : createPipe(term, lowerStage(stage, text));
  }, IDENTITY);
}

/** Returns a function that passes each output of a valid `expression` on its input to `emit`. */
export function compileExpression(
  expression: Expression,
  emit: (output: Value) => void,
): (input: Value) => void {
  const evaluate = compileTerm(lowerExpression(expression, ''));
  return (input) => evaluate(input, emit);
}

/** Returns a predicate that is true if any output of a valid `condition` is truthy. */
export function compileCondition(condition: Expression): (input: Value) => boolean {
  const evaluate = compileTerm(createAnyTest(lowerExpression(condition, '')));
  let result: Value = false;
  const setResult = (output: Value): void => {
    result = output;
  };
  return (input) => {
    evaluate(input, setResult);
    return result === true;
  };
}

/**
 * Adapts `evaluate` to the node of `cursor`. A decoded scalar has no position, so after an error it
 * is evaluated again with references to scalars, and the second error identifies its operand.
 */
export function bindToCursor<Result>(
  cursor: Cursor,
  evaluate: (input: Value) => Result,
): () => Result {
  const origin = getNodeOrigin(cursor.tree);
  return () => {
    try {
      return evaluate(readTransientValue(cursor, origin));
    } catch (error) {
      const { keepsScalars } = origin;
      origin.keepsScalars = true;
      try {
        if (error instanceof OperandFault) evaluate(readTransientValue(cursor, origin));
      } finally {
        origin.keepsScalars = keepsScalars;
      }
      throw error;
    }
  };
}
