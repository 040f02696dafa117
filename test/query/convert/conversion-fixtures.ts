import fc from 'fast-check';
import { toCliError } from '../../../src/commands/shared/cli-failure.ts';
import type { OutputFormatName } from '../../../src/formats/format.ts';
import { convertSource } from '../../../src/query/convert/convert.ts';
import type { ConvertOptions } from '../../../src/query/convert/convert-types.ts';
import { openSource } from '../../../src/source/open.ts';

/**
 * Converts `text` to the format `to` in this process. `from` is the file extension of the input
 * format.
 */
export async function convertText(
  text: string | Uint8Array,
  to: OutputFormatName,
  { from = 'json', ...options }: Partial<ConvertOptions> & { from?: string } = {},
): Promise<string> {
  const source = await openSource({ name: `in.${from}`, chunks: [Buffer.from(text)] });
  try {
    const chunks: Buffer[] = [];
    for await (const chunk of convertSource(source, { ...options, to }))
      chunks.push(Buffer.from(chunk));
    return Buffer.concat(chunks).toString();
  } catch (error) {
    throw toCliError(error);
  } finally {
    source.close();
  }
}

/** Parses `text` in the format `from` and returns compact JSON. */
export async function parseToJson(text: string | Uint8Array, from: string): Promise<string> {
  return (await convertText(text, 'json', { from, indent: 0 })).trimEnd();
}

const SPECIAL_FRAGMENTS = [
  ...' \t\n\r"\'\\,;|:#&*!<>=+-@_~`[]{}?%$./0159eExé\u00a0\u0085\u2028\u3000\ufeff\x7f😀',
  ...['NO', 'off', 'y', 'null', 'true', '.inf', '1e3', '0x1F', '0o7', '1_000', '12:30', '<<'],
  ...['2001-01-01', '---', '...', ': ', ' #', '- ', ']]>', '&amp;', 'sep=', 'word', '1.2.3'],
];

export const stringArbitrary = fc.string({
  unit: fc.constantFrom(...SPECIAL_FRAGMENTS),
  maxLength: 5,
});

export const numberArbitrary = fc.oneof(
  fc.integer(),
  fc.constantFrom(1.5, -0.25, 1e21, 1e-7, 2.5e-9, 1.5e300),
);

/** Generates trees without integer keys, so that JavaScript objects preserve their key order. */
export function createTreeArbitrary(
  leaf: fc.Arbitrary<unknown>,
  key = stringArbitrary,
): fc.Arbitrary<unknown> {
  return fc.letrec((tie) => ({
    tree: fc.oneof(
      { maxDepth: 4, depthSize: 'large' },
      leaf,
      fc.array(tie('tree'), { maxLength: 3 }),
      createObjectArbitrary(tie('tree'), key),
    ),
  })).tree;
}

export function createObjectArbitrary<Value>(
  value: fc.Arbitrary<Value>,
  key = stringArbitrary,
): fc.Arbitrary<Record<string, Value>> {
  const nonIntegerKey = key.filter((text) => !/^\d+$/.test(text));
  return fc.dictionary(nonIntegerKey, value, { maxKeys: 4, noNullPrototype: true });
}
