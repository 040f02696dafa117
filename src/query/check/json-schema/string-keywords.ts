/** The keywords for strings, and `format`. */
import { fullFormats } from 'ajv-formats/dist/formats.js';
import type { Cursor } from '../../../engine/cursor/cursor.ts';
import { getStringLength } from '../../../engine/cursor/string-content.ts';
import { NUMBER, STRING } from '../../../engine/kernels/tape.ts';
import { isContinuationByte } from '../../../engine/utf8.ts';
import { Fault } from '../../../errors.ts';
import { assertHeapAvailable } from '../../../formats/shared/transcript/resource-limits.ts';
import { compareValues } from '../../../value/compare-values.ts';
import { NumberLiteral } from '../../../value/decimal.ts';
import type { KeywordReader } from './keyword-reader.ts';
import { isInteger } from './number-keywords.ts';
import type { Instance } from './schema-evaluation.ts';

/** A string is decoded from its literal, and each of the two has up to 2 bytes per character. */
const HEAP_BYTES_PER_STRING_BYTE = 4;
/** Below V8's maximum string length. */
const MAX_STRING_BYTES = 500 * 2 ** 20;
/** OpenAPI's integer formats, by bit count. */
const INTEGER_FORMATS = new Map([
  ['int32', 32n],
  ['int64', 64n],
]);

type TextTest = RegExp | ((text: string) => boolean);
type FormatDefinition = TextTest | true | { type?: string; validate: TextTest };

/** Returns the content of a string instance. */
export function getText(instance: Instance): string {
  if (typeof instance === 'string') return instance;
  if (instance.isPlainString)
    return instance.snapshot.decodeText(instance.from + 1, instance.to - 1);
  const { start, end } = instance;
  if (end - start > MAX_STRING_BYTES) {
    throw new Fault({
      kind: 'too_large',
      code: 'too_long',
      message: 'The string exceeds the 500 MB limit of pattern, format, const and enum',
      size: end - start,
      limit: MAX_STRING_BYTES,
    });
  }
  assertHeapAvailable((end - start) * HEAP_BYTES_PER_STRING_BYTE, start, 'The string');
  return instance.getString();
}

function countCodePoints(instance: Instance): number {
  if (typeof instance === 'string') return [...instance].length;
  if (!instance.isPlainString) return getStringLength(instance);
  const { bytes, from, to } = instance;
  let count = 0;
  for (let offset = from + 1; offset < to - 1; offset++)
    if (!isContinuationByte(bytes[offset])) count++;
  return count;
}

function createIntegerTest(bitCount: bigint): (node: Cursor) => boolean {
  const limit = 2n ** (bitCount - 1n);
  const [minimum, maximum] = [-limit, limit - 1n].map((bound) => new NumberLiteral(String(bound)));
  return (node) =>
    isInteger(node) && compareValues(node, minimum) >= 0 && compareValues(node, maximum) <= 0;
}

/** Returns the type that `format` applies to and its test, or undefined if it constrains nothing. */
function findFormat(format: string): [type: number, test: (node: Cursor) => boolean] | undefined {
  const bitCount = INTEGER_FORMATS.get(format);
  if (bitCount) return [NUMBER, createIntegerTest(bitCount)];
  if (!Object.hasOwn(fullFormats, format)) return undefined;
  const definition = fullFormats[format as keyof typeof fullFormats] as FormatDefinition;
  if (definition === true || ('type' in definition && definition.type === 'number'))
    return undefined;
  const test = 'validate' in definition ? definition.validate : definition;
  return [
    STRING,
    test instanceof RegExp ? (node) => test.test(getText(node)) : (node) => test(getText(node)),
  ];
}

function compilePattern(reader: KeywordReader): void {
  const pattern = reader.getString('pattern');
  if (pattern === undefined) return;
  const regex = reader.compilePattern('pattern', pattern);
  const location = reader.locateKeyword('pattern');
  const message = `must match pattern "${pattern}"`;
  reader.addTypeCheck(
    STRING,
    (instance, evaluation) => regex.test(getText(instance)) || evaluation.fail(location, message),
  );
}

function compileFormat(reader: KeywordReader): void {
  const name = reader.getString('format');
  const format = name === undefined ? undefined : findFormat(name);
  if (!format) return;
  const [type, test] = format;
  const location = reader.locateKeyword('format');
  const message = `must match format "${name}"`;
  reader.addTypeCheck(
    type,
    (instance, evaluation) => test(instance) || evaluation.fail(location, message),
  );
}

export function compileStringKeywords(reader: KeywordReader): void {
  reader.addSizeChecks(STRING, 'Length', 'characters', countCodePoints);
  compilePattern(reader);
  compileFormat(reader);
}
