/** Resolves the type of a plain scalar: by the core schema of YAML 1.2, or the types of YAML 1.1. */
import { DOT, LOWER_E, MINUS, NINE, PLUS, ZERO } from '../../engine/kernels/ascii.ts';
import { normalizeNumberLiteral } from '../shared/transcript/transcript-builder.ts';

export type YamlVersion = '1.1' | '1.2';

/** A scalar that is not a string. */
export interface TypedScalar {
  type: 'null' | 'bool' | 'int' | 'float';
  json: string;
}

const NULL = /^(?:~|null|Null|NULL|)$/;
const NON_FINITE = /^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;
const PATTERNS = {
  '1.2': {
    true: /^(?:true|True|TRUE)$/,
    false: /^(?:false|False|FALSE)$/,
    int: /^(?:[-+]?\d+|0o[0-7]+|0x[\da-fA-F]+)$/,
    float: /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?$/,
  },
  '1.1': {
    true: /^(?:true|True|TRUE|y|Y|yes|Yes|YES|on|On|ON)$/,
    false: /^(?:false|False|FALSE|n|N|no|No|NO|off|Off|OFF)$/,
    int: /^[-+]?(?:0b_*[01][01_]*|0[0-7_]*|0x_*[\da-fA-F][\da-fA-F_]*|[1-9][\d_]*(?::[0-5]?\d){0,64})$/,
    float:
      /^[-+]?(?:(?:\d[\d_]*\.[\d_]*|\.\d[\d_]*)(?:[eE][-+]\d+)?|\d[\d_]*(?::[0-5]?\d){1,64}\.[\d_]*)$/,
  },
};

/** Rewrites the octal and base 60 numbers of YAML 1.1 for `normalizeNumberLiteral`. */
function convertLegacyNumber(text: string): string {
  const literal = text.replaceAll('_', '');
  if (!literal.includes(':')) return literal.replace(/^([-+]?)0(?=\d+$)/, '$10o');
  return literal.replace(/[\d:]+/, (digits) =>
    String(digits.split(':').reduce((sum, part) => sum * 60n + BigInt(part), 0n)),
  );
}

/** Returns undefined if the plain scalar `text` is a string in `version`. */
export function resolveScalar(text: string, version: YamlVersion): TypedScalar | undefined {
  const patterns = PATTERNS[version];
  if (NULL.test(text)) return { type: 'null', json: 'null' };
  if (patterns.true.test(text)) return { type: 'bool', json: 'true' };
  if (patterns.false.test(text)) return { type: 'bool', json: 'false' };
  const type = patterns.int.test(text) ? 'int' : 'float';
  if (type === 'float' && !patterns.float.test(text) && !NON_FINITE.test(text)) return undefined;
  const literal = version === '1.1' ? convertLegacyNumber(text) : text;
  return { type, json: normalizeNumberLiteral(literal) as string };
}

/** Whether `text` is a decimal integer in YAML 1.2, but has another value in 1.1, such as `0644`. */
export function isAmbiguousInteger(text: string): boolean {
  return /^[-+]?0\d+$/.test(text) && !/^[-+]?0+[0-7]$/.test(text);
}

// The results of `classifyPlainScalar`.
export const PLAIN_STRING = 0;
/** A number, `true`, `false` or `null` whose text is its JSON. */
export const JSON_LITERAL = 1;
/** Requires `resolveScalar`. */
const UNRESOLVED = 2;

/** Classifies the common plain scalars from `start` to `end` without allocating. */
export function classifyPlainScalar(
  codes: Uint16Array,
  start: number,
  end: number,
  isLegacy: boolean,
): number {
  const firstCode = codes[start];
  if (firstCode <= NINE) return classifyNumber(codes, start, end, isLegacy);
  const length = end - start;
  if (length > 5) return PLAIN_STRING;
  if (length < 4) return isLegacy || firstCode === 0x7e ? UNRESOLVED : PLAIN_STRING;
  const keyword = length === 5 ? 'false' : (firstCode | 0x20) === 0x74 ? 'true' : 'null';
  let result = JSON_LITERAL;
  for (let index = 0; index < length; index++) {
    const code = codes[start + index];
    if ((code | 0x20) !== keyword.charCodeAt(index)) return PLAIN_STRING;
    if ((code & 0x20) === 0) result = UNRESOLVED;
  }
  return result;
}

function skipDigits(codes: Uint16Array, start: number): number {
  let offset = start;
  while (codes[offset] >= ZERO && codes[offset] <= NINE) offset++;
  return offset;
}

function classifyNumber(codes: Uint16Array, start: number, end: number, isLegacy: boolean): number {
  const integerStart = codes[start] === MINUS || codes[start] === PLUS ? start + 1 : start;
  let offset = skipDigits(codes, integerStart);
  const digitCount = offset - integerStart;
  let isJson =
    codes[start] !== PLUS && (digitCount === 1 || (digitCount > 1 && codes[integerStart] !== ZERO));
  if (codes[offset] === DOT) {
    const fractionStart = offset + 1;
    offset = skipDigits(codes, fractionStart);
    if (offset === fractionStart) {
      if (digitCount === 0) return end - offset === 3 ? UNRESOLVED : PLAIN_STRING;
      isJson = false;
    }
  } else if (digitCount === 0) return PLAIN_STRING;
  if (offset < end) {
    if (isLegacy) return UNRESOLVED;
    if ((codes[offset] | 0x20) !== LOWER_E)
      return offset === start + 1 && codes[start] === ZERO ? UNRESOLVED : PLAIN_STRING;
    offset += codes[offset + 1] === MINUS || codes[offset + 1] === PLUS ? 2 : 1;
    if (offset === end || skipDigits(codes, offset) < end) return PLAIN_STRING;
  }
  return isJson ? JSON_LITERAL : UNRESOLVED;
}
