/** The keywords for numbers, in exact decimal arithmetic. */
import type { Cursor } from '../../../engine/cursor/cursor.ts';
import { NUMBER } from '../../../engine/kernels/tape.ts';
import { compareValues } from '../../../value/compare-values.ts';
import { type NumberLiteral, parseDecimal, parseShortNumber } from '../../../value/decimal.ts';
import type { KeywordReader } from './keyword-reader.ts';

/** Decimals of up to this many digits convert to distinct doubles. */
const MAX_EXACT_DIGIT_COUNT = 15;
const MAX_EXACT_INTEGER = 10 ** MAX_EXACT_DIGIT_COUNT;

/** Returns the magnitude as `coefficient * 10 ** power`. A nonzero coefficient never ends in 0. */
function splitDecimal(json: string): { coefficient: bigint; power: bigint } {
  const { digits, exponent } = parseDecimal(json);
  return { coefficient: BigInt(digits), power: exponent - BigInt(digits.length) };
}

export function isInteger(node: Cursor): boolean {
  const value = parseShortNumber(node.bytes, node.from, node.to);
  if (!Number.isNaN(value)) return Number.isInteger(value);
  const { digits, exponent } = parseDecimal(node.getJson());
  return exponent >= digits.length;
}

function createMultipleTest({ json }: NumberLiteral): (node: Cursor) => boolean {
  const divisor = splitDecimal(json);
  // Further factors of 10 cannot help: the divisor has fewer than 4 factors of 2 or 5 per digit.
  const maxShift = BigInt(4 * String(divisor.coefficient).length);
  const fractionDigitCount = Math.max(0, -Number(divisor.power));
  const scale = Number(`1e${fractionDigitCount}`);
  const scaledDivisor = Math.round(Number(json) * scale);
  const isShortDivisor =
    fractionDigitCount <= MAX_EXACT_DIGIT_COUNT && scaledDivisor < MAX_EXACT_INTEGER;
  return (node) => {
    const value = parseShortNumber(node.bytes, node.from, node.to);
    const scaled = Math.round(value * scale);
    if (isShortDivisor && Math.abs(scaled) < MAX_EXACT_INTEGER)
      return scaled / scale === value && scaled % scaledDivisor === 0;
    const { coefficient, power } = splitDecimal(node.getJson());
    const shift = power - divisor.power;
    if (shift < 0n) return coefficient === 0n;
    return (
      (coefficient * 10n ** (shift < maxShift ? shift : maxShift)) % divisor.coefficient === 0n
    );
  };
}

/** `sign` is 1 for an upper bound and -1 for a lower bound. */
function compileBound(
  reader: KeywordReader,
  keyword: string,
  sign: 1 | -1,
  isExclusive: boolean,
): void {
  const bound = reader.getNumber(keyword);
  if (!bound) return;
  const location = reader.locateKeyword(keyword);
  const message = `must be ${sign > 0 ? '<' : '>'}${isExclusive ? '' : '='} ${bound.json}`;
  reader.addTypeCheck(NUMBER, (node, evaluation) => {
    const order = sign * compareValues(node, bound);
    return order < 0 || (order === 0 && !isExclusive) || evaluation.fail(location, message);
  });
}

export function compileNumberKeywords(reader: KeywordReader): void {
  for (const [keyword, exclusiveKeyword, sign] of [
    ['maximum', 'exclusiveMaximum', 1],
    ['minimum', 'exclusiveMinimum', -1],
  ] as const) {
    const isExclusive = reader.draft === 4 && reader.getBoolean(exclusiveKeyword) === true;
    compileBound(reader, keyword, sign, isExclusive);
    if (reader.draft > 4) compileBound(reader, exclusiveKeyword, sign, true);
  }
  const divisor = reader.getNumber('multipleOf');
  if (!divisor) return;
  if (parseDecimal(divisor.json).sign <= 0) throw reader.createError('multipleOf', 'positive');
  const isMultiple = createMultipleTest(divisor);
  const location = reader.locateKeyword('multipleOf');
  const message = `must be multiple of ${divisor.json}`;
  reader.addTypeCheck(
    NUMBER,
    (node, evaluation) => isMultiple(node) || evaluation.fail(location, message),
  );
}
