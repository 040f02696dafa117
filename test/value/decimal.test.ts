import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compareNumbers, parseShortNumber, toCanonicalNumber } from '../../src/value/decimal.ts';

test('number literals compare as exact decimals', () => {
  const digits = fc.oneof(fc.bigInt(-99n, 99n), fc.bigInt(-(10n ** 25n), 10n ** 25n));
  const decimal = fc.tuple(digits, fc.integer({ min: -30, max: 30 }));
  fc.assert(
    fc.property(decimal, decimal, fc.boolean(), ([leftMantissa, leftExponent], other, isNear) => {
      const [rightMantissa, rightExponent] = isNear
        ? [leftMantissa * 10n + (other[0] % 2n), leftExponent - 1]
        : other;
      const difference =
        leftMantissa * 10n ** BigInt(leftExponent + 40) -
        rightMantissa * 10n ** BigInt(rightExponent + 40);
      const [left, right] = [
        `${leftMantissa}e${leftExponent}`,
        `${rightMantissa}e${rightExponent}`,
      ];
      expect(Math.sign(compareNumbers(left, right)) + 0).toBe(Math.sign(Number(difference)));
      const canonical = toCanonicalNumber(left);
      expect(canonical === toCanonicalNumber(right)).toBe(difference === 0n);
      const short = parseShortNumber(Buffer.from(canonical), 0, canonical.length);
      if (!Number.isNaN(short)) expect(short).toBe(Number(left));
    }),
    { seed: 1, numRuns: 2000 },
  );
});
