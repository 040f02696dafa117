/** The functions of C's math library. Special functions are accurate to about 13 digits. */

import type { Value } from '../../value/value.ts';
import type { Native } from '../compiler/term.ts';
import { requireNumber } from '../runtime/coercion.ts';

const { abs, cos, exp, log, PI, sin, sqrt, trunc } = Math;
const INFINITY = Number.POSITIVE_INFINITY;
/** The coefficients of Stirling's series, which is used from `STIRLING_MINIMUM`. */
const STIRLING_SERIES = [1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188, -691 / 360360];
const STIRLING_MINIMUM = 15;

function isNegative(x: number): boolean {
  return x < 0 || Object.is(x, -0);
}

function roundToEven(x: number): number {
  return abs(x % 1) === 0.5 ? 2 * Math.round(x / 2) : Math.round(x);
}

function scaleByPowerOfTwo(x: number, exponent: number): number {
  const half = trunc(exponent / 2);
  return x === 0 ? x : x * 2 ** half * 2 ** (trunc(exponent) - half);
}

/** Returns a fraction in [0.5, 1) and its binary exponent. */
function splitExponent(x: number): [number, number] {
  if (x === 0 || !Number.isFinite(x)) return [x, 0];
  let exponent = Math.floor(Math.log2(abs(x))) + 1;
  if (abs(scaleByPowerOfTwo(x, -exponent)) < 0.5) exponent--;
  return [scaleByPowerOfTwo(x, -exponent), exponent];
}

function getNextDouble(x: number, target: number): number {
  if (x === target || Number.isNaN(x + target)) return x === target ? target : Number.NaN;
  if (x === 0) return Math.sign(target) * Number.MIN_VALUE;
  const doubles = Float64Array.of(x);
  new BigInt64Array(doubles.buffer)[0] += x < target === x > 0 ? 1n : -1n;
  return doubles[0];
}

function computeRemainder(x: number, y: number): number {
  const reduced = x % (2 * y);
  return Number.isFinite(y) ? reduced - roundToEven(reduced / y) * y : reduced;
}

function computeLogGamma(x: number): number {
  if (!Number.isFinite(x)) return abs(x);
  if (x <= 0)
    return Number.isInteger(x) ? INFINITY : log(PI / abs(sin(PI * x))) - computeLogGamma(1 - x);
  if (x < STIRLING_MINIMUM) return log(computeGamma(x));
  const correction =
    STIRLING_SERIES.reduceRight((sum, coefficient) => sum / (x * x) + coefficient) / x;
  return (x - 0.5) * log(x) - x + log(2 * PI) / 2 + correction;
}

function computeGamma(x: number): number {
  if (x === 0) return 1 / x;
  if (x < 0) return Number.isInteger(x) ? Number.NaN : PI / (sin(PI * x) * computeGamma(1 - x));
  let product = 1;
  if (Number.isInteger(x) && x < 172) {
    for (let factor = 2; factor < x; factor++) product *= factor;
    return product;
  }
  let shifted = x;
  while (shifted < STIRLING_MINIMUM) product *= shifted++;
  return exp(computeLogGamma(shifted)) / product;
}

/** Uses a series below 2, and the complement's continued fraction above. */
function computeErf(x: number): number {
  if (abs(x) >= 2) return Math.sign(x) * (1 - computeErfc(abs(x)));
  let sum = 0;
  for (let index = 0, term = x; index < 60; term *= (2 * x * x) / (2 * ++index + 1)) sum += term;
  return (2 / sqrt(PI)) * exp(-x * x) * sum;
}

function computeErfc(x: number): number {
  if (x < 2) return 1 - computeErf(x);
  let fraction = x;
  for (let index = 200; index > 0; index--) fraction = x + index / 2 / fraction;
  return exp(-x * x) / (sqrt(PI) * fraction);
}

/** Integrates over [0, `end`] with the tanh-sinh rule. */
function integrate(integrand: (t: number) => number, end: number, frequency: number): number {
  const step = 1 / (64 + 2 * Math.min(frequency, 1e5));
  let sum = 0;
  for (let index = -Math.ceil(3.5 / step); index * step < 3.5; index++) {
    const u = (PI / 2) * Math.sinh(index * step);
    sum += (integrand(end / (1 + exp(-2 * u))) * Math.cosh(index * step)) / Math.cosh(u) ** 2;
  }
  return (sum * step * end * PI) / 4;
}

function computeBesselJ(order: number, x: number): number {
  const n = trunc(order);
  return x === 0
    ? Number(n === 0)
    : integrate((t) => cos(n * t - x * sin(t)), PI, abs(x) + abs(n)) / PI;
}

function computeBesselY(order: number, x: number): number {
  if (x <= 0) return x === 0 ? -INFINITY : Number.NaN;
  const n = trunc(order);
  const oscillating = integrate((t) => sin(x * sin(t) - n * t), PI, x + abs(n));
  const decaying = integrate(
    (t) => exp(n * t - x * Math.sinh(t)) + (-1) ** n * exp(-n * t - x * Math.sinh(t)),
    Math.asinh((750 + 50 * abs(n)) / x),
    abs(n),
  );
  return (oscillating - decaying) / PI;
}

const STANDARD_NAMES = [
  'acos',
  'acosh',
  'asin',
  'asinh',
  'atan',
  'atanh',
  'cbrt',
  'cos',
  'cosh',
  'exp',
  'expm1',
  'log',
  'log10',
  'log1p',
  'log2',
  'sin',
  'sinh',
  'tan',
  'tanh',
  'trunc',
] as const;

const UNARY: Record<string, (x: number) => Value> = {
  ...Object.fromEntries(STANDARD_NAMES.map((name) => [name, Math[name]])),
  erf: computeErf,
  erfc: computeErfc,
  exp10: (x) => (Number.isInteger(x) && abs(x) < 400 ? Number(`1e${x}`) : 10 ** x),
  exp2: (x) => 2 ** x,
  frexp: splitExponent,
  gamma: computeLogGamma,
  lgamma: computeLogGamma,
  lgamma_r: (x) => [
    computeLogGamma(x),
    x < 0 && Math.floor(x) % 2 !== 0 && !Number.isInteger(x) ? -1 : 1,
  ],
  tgamma: computeGamma,
  j0: (x) => computeBesselJ(0, x),
  j1: (x) => computeBesselJ(1, x),
  y0: (x) => computeBesselY(0, x),
  y1: (x) => computeBesselY(1, x),
  logb: (x) => (x === 0 || !Number.isFinite(x) ? log(abs(x)) : splitExponent(x)[1] - 1),
  modf: (x) => [abs(x) === INFINITY ? 0 : x % 1, trunc(x)],
  nearbyint: roundToEven,
  rint: roundToEven,
  significand: (x) => splitExponent(x)[0] * 2,
};

const BINARY: Record<string, (x: number, y: number) => number> = {
  atan2: Math.atan2,
  copysign: (x, y) => (isNegative(y) ? -abs(x) : abs(x)),
  drem: computeRemainder,
  remainder: computeRemainder,
  fdim: (x, y) => Math.max(x - y, 0),
  fmax: (x, y) => (x > y || Number.isNaN(y) ? x : y),
  fmin: (x, y) => (x < y || Number.isNaN(y) ? x : y),
  fmod: (x, y) => x % y,
  hypot: Math.hypot,
  jn: computeBesselJ,
  yn: computeBesselY,
  ldexp: scaleByPowerOfTwo,
  scalb: scaleByPowerOfTwo,
  scalbln: scaleByPowerOfTwo,
  nextafter: getNextDouble,
  nexttoward: getNextDouble,
  // Node 20's `**` is inexact for some integer powers of ten.
  pow: (x, y) => (x === 10 ? (UNARY.exp10(y) as number) : x === 1 ? 1 : x ** y),
};

export const NATIVES: Record<string, Native> = {
  'fma/3': { call: (_, x, y, z) => requireNumber(x) * requireNumber(y) + requireNumber(z) },
};
for (const [name, compute] of Object.entries(UNARY))
  NATIVES[`${name}/0`] = { call: (input) => compute(requireNumber(input)) };
for (const [name, compute] of Object.entries(BINARY))
  NATIVES[`${name}/2`] = {
    call: (_, x, y) => compute(requireNumber(x), requireNumber(y)),
    isScalar: true,
  };
