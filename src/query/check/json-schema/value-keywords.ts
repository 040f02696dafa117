/** The assertions that apply to every type: `type`, `const` and `enum`. */
import type { Cursor } from '../../../engine/cursor/cursor.ts';
import { KINDS } from '../../../engine/cursor/node-kind.ts';
import { NUMBER, STRING } from '../../../engine/kernels/tape.ts';
import { areEqual } from '../../../value/compare-values.ts';
import { toCanonicalNumber } from '../../../value/decimal.ts';
import { type DecodedValue, getValueType } from '../../../value/value.ts';
import { stringifyValue, toCanonicalJson } from '../../../value/value-json.ts';
import type { KeywordReader } from './keyword-reader.ts';
import { isInteger } from './number-keywords.ts';
import { getText } from './string-keywords.ts';

const TYPE_NAMES: readonly DecodedValue[] = [...KINDS, 'integer'];
const MAX_LISTED_VALUES_LENGTH = 200;

/** In draft 4, `1.0` is not an integer. */
function hasIntegerLiteral(node: Cursor): boolean {
  return !/[.eE]/.test(node.getJson());
}

function compileType(reader: KeywordReader): void {
  const value = reader.getValue('type');
  if (value === undefined) return;
  const names = Array.isArray(value) ? value : [value];
  if (names.length === 0 || !names.every((name) => TYPE_NAMES.includes(name)))
    throw reader.createError('type', `one or several of ${TYPE_NAMES.join(', ')}`);
  const location = reader.locateKeyword('type');
  const message = `must be ${names.join(',')}`;
  // OpenAPI 3.0 has `nullable` instead of the type `null`.
  const isNullable = reader.getValue('nullable') === true;
  const isIntegerType = reader.draft === 4 ? hasIntegerLiteral : isInteger;
  for (const [type, kind] of KINDS.entries()) {
    if (names.includes(kind) || (kind === 'null' && isNullable)) continue;
    const allowsIntegers = type === NUMBER && names.includes('integer');
    reader.addTypeCheck(
      type,
      (instance, evaluation) =>
        (allowsIntegers && isIntegerType(instance)) || evaluation.fail(location, message),
    );
  }
}

/** Returns a test for equality with one of `values`, which have the type constant `type`. */
function createMembershipTest(type: number, values: DecodedValue[]): (node: Cursor) => boolean {
  if (type === STRING && values.length > 0) {
    const strings = new Set(values);
    return (instance) => strings.has(getText(instance));
  }
  if (type === NUMBER) {
    const literals = new Set(values.map(toCanonicalJson));
    return (node) => literals.has(toCanonicalNumber(node.getJson()));
  }
  return (node) => values.some((value) => areEqual(node, value));
}

function compileAllowedValues(
  reader: KeywordReader,
  keyword: string,
  values: DecodedValue[],
  description: string,
): void {
  const location = reader.locateKeyword(keyword);
  const valuesText = stringifyValue(values).slice(1, -1).slice(0, MAX_LISTED_VALUES_LENGTH);
  const message = `must be equal to ${description}: ${valuesText}`;
  for (const type of KINDS.keys()) {
    const isAllowed = createMembershipTest(
      type,
      values.filter((value) => getValueType(value) === type),
    );
    reader.addTypeCheck(
      type,
      (instance, evaluation) => isAllowed(instance) || evaluation.fail(location, message),
    );
  }
}

export function compileValueKeywords(reader: KeywordReader): void {
  compileType(reader);
  const constant = reader.getValue('const');
  if (constant !== undefined) compileAllowedValues(reader, 'const', [constant], 'constant');
  const values = reader.getArray('enum');
  if (values) compileAllowedValues(reader, 'enum', values, 'one of the allowed values');
}
