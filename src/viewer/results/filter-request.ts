/** Interprets the text of the filter prompt as a call of `query`. */

import { formatPath } from '../../engine/cursor/path.ts';
import { Key } from '../../engine/kernels/key.ts';
import { ARRAY, OBJECT } from '../../engine/kernels/tape.ts';
import { Fault } from '../../errors.ts';
import { parseSelector } from '../../language/selector/parse-selector.ts';
import { parseProgram } from '../../language/syntax/parser.ts';
import type { Expression } from '../../language/syntax/syntax-tree.ts';
import { expectsArrayInput, ProgramUsage } from '../../query/program/program-usage.ts';
import type { ResultRequest } from '../model/result-request.ts';
import { isSelector } from '../model/search-query.ts';
import type { Pane } from '../model/viewer-state.ts';
import type { ProgramCall } from '../subprocess/task-protocol.ts';

const PREDICATE_OPERATORS = new Set(['==', '!=', '<', '<=', '>', '>=', 'and', 'or']);
const PREDICATE_FUNCTIONS = new Set(
  'IN contains endswith has in inside not startswith test'.split(' '),
);

/** Returns undefined if `parse` finds a syntax error. */
function tryParse<Tree>(parse: () => Tree): Tree | undefined {
  try {
    return parse();
  } catch (error) {
    if (error instanceof Fault) return undefined;
    throw error;
  }
}

function isPredicate(expression: Expression | undefined): boolean {
  if (expression?.type === 'pipe') return isPredicate(expression.right);
  if (expression?.type === 'call') return PREDICATE_FUNCTIONS.has(expression.name);
  return expression?.type === 'binary' && PREDICATE_OPERATORS.has(expression.operator);
}

/** Returns `program` with `select` around its predicate, which is `body` or its first stage. */
function wrapPredicate(program: string, body: Expression | undefined): string {
  if (isPredicate(body)) return `select(${program}${program.includes('#') ? '\n' : ''})`;
  if (body?.type !== 'pipe' || !isPredicate(body.left)) return program;
  const pipeIndex = program.indexOf('|', body.left.end);
  return `select(${program.slice(0, pipeIndex).trim()}) ${program.slice(pipeIndex)}`;
}

/** Joins the non-empty `stages` to a pipeline. */
export function joinStages(...stages: string[]): string {
  return stages.filter((stage) => stage !== '').join(' | ');
}

/**
 * Returns the call that emits the rows of the pane's table, or else the items of its root. The
 * program is empty if those are the inputs of `query` already.
 */
export function createRecordsCall({ document, table }: Pane): ProgramCall {
  const { cursor, loadedSource } = document;
  const { path: viewPath = [], indexPath = [] } = table?.container ?? {};
  const path = document.toCommandLinePath(viewPath);
  const { isSequence } = loadedSource;
  if (isSequence && path.length === 0) return { program: '' };
  cursor.seek(indexPath);
  const program =
    cursor.type === OBJECT
      ? `${formatPath(path)} | to_entries[] | {key} + (.value | objects // {value: .})`
      : `${formatPath(path)}[]`;
  return { program, slurp: isSequence || undefined };
}

/** Whether a program that reads `keys` applies to the records in the pane instead of its root. */
function readsRecords({ document: { cursor }, table }: Pane, keys: ReadonlySet<string>): boolean {
  cursor.gotoDepth(0);
  if (cursor.type === ARRAY) return keys.size > 0;
  const hasRootKey = [...keys].some((key) => cursor.seek([]) && cursor.gotoMember(new Key(key)));
  return table !== undefined && keys.size > 0 && !hasRootKey;
}

function createFilterCall(pane: Pane, program: string): { call: ProgramCall; isList: boolean } {
  const { cursor, loadedSource } = pane.document;
  const { isSequence } = loadedSource;
  const tree = tryParse(() => parseProgram(program));
  // The task reports the syntax error.
  if (!tree) return { call: { program }, isList: isSequence };
  const usage = new ProgramUsage();
  usage.addTree(tree);
  if (usage.functionNames.has('inputs'))
    return { call: { program, nullInput: true }, isList: false };
  const hasArrayRecords = cursor.seek([0]) && cursor.type === ARRAY;
  if (expectsArrayInput(tree.body) && !(isSequence && hasArrayRecords))
    return { call: { program, slurp: isSequence || undefined }, isList: false };
  const canWrap = tree.imports.length === 0;
  if (!isSequence && !(canWrap && readsRecords(pane, usage.keys)))
    return { call: { program }, isList: false };
  const recordsCall = canWrap ? createRecordsCall(pane) : { program: '' };
  const stage = canWrap ? wrapPredicate(program, tree.body) : program;
  return {
    call: { ...recordsCall, program: joinStages(recordsCall.program, stage) },
    isList: true,
  };
}

/** Returns the program in the text of a filter prompt, without the `|` that may mark it as one. */
export function getProgramText(text: string): string {
  return text.replace(/^\s*\|/, '').trim();
}

/**
 * On records, a program runs on each record, and a predicate selects records. A program that needs
 * an array runs on all of them.
 */
export function createFilterRequest(pane: Pane, text: string): ResultRequest {
  return { type: 'filter', title: text, ...createFilterCall(pane, getProgramText(text)) };
}

/** Distinguishes a program from a search pattern. A single word such as `error` is a pattern. */
export function isProgramText(text: string): boolean {
  if (/^\s*(?:\.(?![*+])|\||\$[.[]|\$ENV|def |(?:select|map)\s*\()/.test(text)) return true;
  const hasProgramSyntax =
    /[\s([{:]\.(?![*+?])|\s\|\s|^\s*\{|\binputs\b.|^[\s[]*[a-z_]+\((?:\d+[e;)]|["$])/.test(text);
  return hasProgramSyntax && tryParse(() => parseProgram(text)) !== undefined;
}

/** Whether `text` is a selector in a syntax that only `--path` accepts, such as `$.items[*]`. */
export function isLenientSelector(text: string): boolean {
  if (!isSelector(text)) return false;
  const tree = tryParse(() => parseProgram(text));
  const usage = new ProgramUsage();
  if (tree) usage.addTree(tree);
  // As a program, `.content-type` would subtract the result of a function.
  const hasHyphenatedKey = [...usage.functionNames].some((name) =>
    new RegExp(`\\.\\w[\\w-]*-${name}\\b`).test(text),
  );
  return (!tree || hasHyphenatedKey) && tryParse(() => parseSelector(text)) !== undefined;
}

export function hasSyntaxError(text: string): boolean {
  return tryParse(() => parseProgram(getProgramText(text))) === undefined;
}
