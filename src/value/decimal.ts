/** Exact handling of JSON number literals, which may exceed the precision of a double. */
import { DOT, MINUS, ZERO } from '../engine/kernels/ascii.ts';

/** Distinct decimals of at most this many digits convert to distinct doubles. */
const MAX_SHORT_NUMBER_LENGTH = 15;
const POWERS_OF_TEN = Array.from({ length: MAX_SHORT_NUMBER_LENGTH + 1 }, (_, power) =>
  Number(`1e${power}`),
);

/**
 * Parses the JSON number in `bytes[from, to)`. Returns NaN if it has an exponent or is longer than
 * `MAX_SHORT_NUMBER_LENGTH`, so results other than NaN compare exactly.
 */
export function parseShortNumber(bytes: Uint8Array, from: number, to: number): number {
  if (to - from > MAX_SHORT_NUMBER_LENGTH) return Number.NaN;
  const isNegative = bytes[from] === MINUS;
  let value = 0;
  let fractionDigitCount = 0;
  for (let offset = isNegative ? from + 1 : from; offset < to; offset++) {
    const digit = bytes[offset] - ZERO;
    if (digit >= 0 && digit <= 9) value = value * 10 + digit;
    else if (digit === DOT - ZERO) fractionDigitCount = to - offset - 1;
    else return Number.NaN;
  }
  if (fractionDigitCount > 0) value /= POWERS_OF_TEN[fractionDigitCount];
  return isNegative ? -value : value;
}

/** The number `sign * 0.digits * 10 ** exponent`. `digits` has no leading or trailing zero. */
interface Decimal {
  sign: number;
  digits: string;
  exponent: bigint;
}

export function parseDecimal(json: string): Decimal {
  const [, minus, integer = '', fraction = '', power = '0'] =
    /^(-?)(\d*)\.?(\d*)(?:[eE]([+-]?\d+))?$/.exec(json) ?? [];
  const allDigits = integer + fraction;
  const firstNonZeroIndex = allDigits.search(/[1-9]/);
  if (firstNonZeroIndex < 0) return { sign: 0, digits: '', exponent: 0n };
  let end = allDigits.length;
  while (allDigits[end - 1] === '0') end--;
  const exponent = BigInt(power) + BigInt(integer.length - firstNonZeroIndex);
  return { sign: minus ? -1 : 1, digits: allDigits.slice(firstNonZeroIndex, end), exponent };
}

/**
 * Compares two number literals exactly. The result is negative if `left` is less than `right`, and
 * zero if they are equal.
 */
export function compareNumbers(left: string, right: string): number {
  // Rounding is monotonic, so the digits are compared only if the doubles are equal.
  const approximateDifference = Number(left) - Number(right);
  if (approximateDifference < 0 || approximateDifference > 0) return approximateDifference;
  const [leftDecimal, rightDecimal] = [parseDecimal(left), parseDecimal(right)];
  if (leftDecimal.sign !== rightDecimal.sign) return leftDecimal.sign - rightDecimal.sign;
  if (leftDecimal.exponent !== rightDecimal.exponent)
    return leftDecimal.exponent < rightDecimal.exponent ? -leftDecimal.sign : leftDecimal.sign;
  return leftDecimal.digits === rightDecimal.digits
    ? 0
    : leftDecimal.digits < rightDecimal.digits
      ? -leftDecimal.sign
      : leftDecimal.sign;
}

/** Formats a number literal as JavaScript would if its numbers had unlimited precision. */
export function toCanonicalNumber(json: string): string {
  if (/^-?[1-9]\d{0,20}$/.test(json)) return json;
  const { sign, digits, exponent } = parseDecimal(json);
  if (sign === 0) return '0';
  const minus = sign < 0 ? '-' : '';
  const insertPoint = (index: number): string =>
    digits.length > index
      ? `${digits.slice(0, index)}.${digits.slice(index)}`
      : digits.padEnd(index, '0');
  if (exponent > 21 || exponent < -5) {
    return `${minus}${insertPoint(1)}e${exponent > 0 ? '+' : ''}${exponent - 1n}`;
  }
  const pointIndex = Number(exponent);
  return (
    minus + (pointIndex > 0 ? insertPoint(pointIndex) : `0.${'0'.repeat(-pointIndex)}${digits}`)
  );
}

/** A number that keeps its JSON literal, and therefore its precision and notation. */
export class NumberLiteral {
  /** The double, if comparing it with that of another short literal is exact. Otherwise NaN. */
  readonly shortValue: number;

  constructor(readonly json: string) {
    const isShort = json.length <= MAX_SHORT_NUMBER_LENGTH && !/[eE][+-]?\d{3}/.test(json);
    this.shortValue = isShort ? Number(json) : Number.NaN;
  }
}

/** Formats a double as jq does. NaN is `null`, and an infinity is the nearest finite double. */
export function formatNumber(number: number): string {
  const magnitude = Math.abs(number);
  if (magnitude >= 1e-4 && magnitude < 1e16) return String(number);
  if (number === 0) return Object.is(number, -0) ? '-0' : '0';
  if (Number.isNaN(number)) return 'null';
  const minus = number < 0 ? '-' : '';
  const [mantissa, exponent] = Math.min(magnitude, Number.MAX_VALUE).toExponential().split('e');
  const digits = mantissa.replace('.', '');
  const power = Number(exponent);
  if (power > 0 && power < digits.length + 15) return minus + digits.padEnd(power + 1, '0');
  return `${minus}${mantissa}e${exponent[0]}${exponent.slice(1).padStart(2, '0')}`;
}

/** Like `parseNumberLiteral`, for `bytes[from, to)`. It usually allocates no string. */
export function decodeNumberLiteral(
  bytes: Buffer,
  from: number,
  to: number,
): number | NumberLiteral {
  const number = parseShortNumber(bytes, from, to);
  const isCanonical =
    bytes[to - 1] === ZERO
      ? Number.isInteger(number) && !hasDecimalPoint(bytes, from, to)
      : Math.abs(number) >= 1e-4;
  return isCanonical ? number : parseNumberLiteral(bytes.toString('latin1', from, to));
}

function hasDecimalPoint(bytes: Buffer, from: number, to: number): boolean {
  for (let offset = from; offset < to; offset++) if (bytes[offset] === DOT) return true;
  return false;
}

/** Returns a plain number if that preserves both the text and the exact value of `json`. */
export function parseNumberLiteral(json: string): number | NumberLiteral {
  const number = Number(json);
  return Math.abs(number) <= Number.MAX_SAFE_INTEGER && formatNumber(number) === json
    ? number
    : new NumberLiteral(json);
}
