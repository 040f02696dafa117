import fc from 'fast-check';
import { parseDocument, stringify } from 'yaml';
import { read } from '../../../src/formats/yaml/parse.ts';
import { tryParse } from '../transcript-inspection.ts';

export const RUN_OPTIONS = { seed: 1, numRuns: Number(process.env.RUNS ?? 160) };

// biome-ignore format: a list of fragments
const STRING_PARTS = [
  'a', 'word', ' ', '  ', '\n', '\n\n', '\t', ': ', ' #', '-', '- ', '"', "'", '\\', '[', '}', ',', '?', '*', '&',
  '!', '|', '%', '---', '...', 'é', '港', '😀', '\x07', '\x85', '0', '1.5', 'e3', 'true', 'null',
];
const stringValue = fc
  .array(fc.constantFrom(...STRING_PARTS), { maxLength: 8 })
  .map((parts) => parts.join(''));

const { value: jsonValue } = fc.letrec<{ value: unknown }>((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(stringValue, stringValue, fc.integer(), fc.constantFrom(null, true, false, 0.25)),
    fc.array(tie('value'), { maxLength: 4 }),
    fc.dictionary(stringValue, tie('value'), { maxKeys: 4, noNullPrototype: true }),
  ),
}));

/** The text that the `yaml` package writes in a random style. A repeated object becomes an alias. */
export const serializedYaml: fc.Arbitrary<string> = fc
  .tuple(
    jsonValue,
    jsonValue,
    fc.record({
      indent: fc.integer({ min: 2, max: 5 }),
      indentSeq: fc.boolean(),
      lineWidth: fc.constantFrom(0, 24, 80),
      minContentWidth: fc.constant(4),
      collectionStyle: fc.constantFrom('any', 'any', 'flow'),
      defaultStringType: fc.constantFrom(
        'PLAIN',
        'QUOTE_SINGLE',
        'QUOTE_DOUBLE',
        'BLOCK_LITERAL',
        'BLOCK_FOLDED',
      ),
      defaultKeyType: fc.constantFrom('PLAIN', 'QUOTE_DOUBLE'),
    }),
  )
  .map(([shared, other, options]) =>
    stringify({ first: shared, second: [other, { shared }] }, options),
  )
  // The package sometimes folds a line inside an escape sequence.
  .filter((text) => parseDocument(text).errors.length === 0);

// biome-ignore format: a list of fragments
const LINE_CONTENTS = [
  'a: 1', 'b:', 'c:', 'd: # c', '- x', '-', '- e: 2', '- - y', '- f:', 'g: |', 'h: |+', '- >-', 'i: |2', 'text', '--- z: 1',
  'j: "open\n  shut"', 'k: [1,\n2\n]', "l: 'x\n\n y'", 'm: {n: [o: p, *x]}', 'q: &x', 'r: &x [1, &y 2]', 's: &y |+', '- &y w',
  '- &x', 't: *x', 'u: *y # c', '- *x', '- [*y, *x]', '<<: *x', '&y v: 1', '- !t', 'w: !!str 1', 'x: !t &x 0644', '# note', '', '---',
  '...', '"y": z', '? k', ': v', '*y : 1', 'z: [a,\tb]', '%TAG !e! tag:e,1:\n---', '- !e!r 1',
];

/** Lines of varied syntax. A line is appended only if the text still parses. */
export const assembledYaml: fc.Arbitrary<string> = fc
  .tuple(
    fc.array(
      fc.tuple(fc.constantFrom('', '', '  ', '  ', '    ', ' '), fc.constantFrom(...LINE_CONTENTS)),
      { maxLength: 50, size: 'max' },
    ),
    fc.constantFrom('\n', '\n', '\r\n'),
  )
  .map(([lines, lineBreak]) =>
    lines
      .reduce((text, [indent, content]) => {
        const candidate = `${text}${indent}${content}\n`;
        return 'json' in tryParse(read, candidate) ? candidate : text;
      }, 'root:\n')
      .replaceAll('\n', lineBreak),
  );
