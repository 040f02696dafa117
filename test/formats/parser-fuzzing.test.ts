import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import JSON5 from 'json5';
import { parse } from 'smol-toml';
import { getStaticTOMLValue, parseTOML } from 'toml-eslint-parser';
import { expect, test, vi } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { loadDecodedCases } from '../support/conformance-suites.ts';
import { TEST_DATA_DIRECTORY } from '../support/sandbox.ts';
import {
  getJsonText,
  listNodes,
  PARSERS,
  type ParserName,
  tryParse,
} from './transcript-inspection.ts';

const options = { seed: 1, numRuns: Number(process.env.RUNS ?? 1200) };

// biome-ignore format: one sample per line
const SAMPLES: Record<ParserName, string> = {
  yaml: 'a: &x\n  b: [1, {c: }, "d"]\n  e: |\n    f\ng:\n  <<: *x\n  ? h\n  : !t i\n---\n-\n- j\n',
  toml: 'a.b = [1_0, 0x1, 1.5e3, {c = "d\\n"}]\n[e.f]\ng = """h\\\n i"""\n[[e.j]]\nk = 2031-03-09 06:45:00Z\n[e]\nl.m = \'n\'\n',
  json5: "// a\n{b: [+1, .5, 0x1, NaN], 'c': \"d\\\n\", /* e */}",
  xml: '<!DOCTYPE a [<!ENTITY e "f&#33;">]><a b="&e;"><c>d</c><c/>\n<g>h<i j=\'\'/><![CDATA[k]]></g><!-- l --></a>',
  ini: 'a = "b" ; c\n[d "e"]\n\tf\n\tg[] = h \\\n\t\ti\n[options]\nj =\n  k\n',
  env: 'export A="b\\n\nc" # d\nE=\'f\'\nG= # h\nI\n',
  properties: '# a\nb\\ c = d\\u00e9\\\n  e\nf:g\n',
  markdown: '---\na: 1\n---\n# *b* [c](d)\n- e\n  1. f\n\n```g\nh\n```\ni | j\n-|-\nk | l\n\nm\n==\n> n\n',
};

const fragment = fc.constantFrom(
  '',
  '',
  '\r\n',
  '😀',
  '"""',
  '\0',
  '\u2028',
  ...'\n\r \t"\'\\[]{}<>&*#;:=,.-+_|!?`/01aejxé',
);

function createMutationArbitrary(sample: fc.Arbitrary<string>): fc.Arbitrary<string> {
  const edits = fc.array(fc.tuple(fc.noBias(fc.nat()), fc.nat(3), fragment), { maxLength: 4 });
  return fc.tuple(sample, edits).map(([original, mutations]) =>
    mutations.reduce((text, [offset, deleteCount, inserted]) => {
      const characters = Array.from(text);
      characters.splice(offset % (characters.length + 1), deleteCount, inserted);
      return characters.join('');
    }, original),
  );
}

test.each(Object.keys(SAMPLES) as ParserName[])(
  'mutated %s produces valid JSON or a parse error',
  (name) => {
    const texts = fc.oneof(
      createMutationArbitrary(fc.constant(SAMPLES[name])),
      fc.string({ unit: fragment, maxLength: 20 }),
    );
    const property = fc.property(texts, (source) => {
      const isInBounds = (offset: number): boolean => offset >= 0 && offset <= source.length;
      const result = tryParse(PARSERS[name], source);
      if (!('json' in result)) return isInBounds(result.offset) && result.message.length > 0;
      JSON.parse(getJsonText(result));
      return listNodes(result).every(({ startOffset }) => {
        const { valueStart, valueEnd } = result.positions.getSpan(startOffset);
        return isInBounds(valueStart) && isInBounds(valueEnd) && valueStart <= valueEnd;
      });
    });
    fc.assert(property, options);
  },
);

/**
 * Replaces dates and non-finite numbers with a placeholder, because parsers represent them
 * differently.
 */
function normalizeValue(value: unknown): unknown {
  return JSON.parse(JSON.stringify(value), (_, item) => {
    const isSpecial =
      item === null ||
      /^(?:\d\d:\d\d|\d{4}-\d\d-|NaN$|-?Infinity$)/.test(typeof item === 'string' ? item : '');
    return isSpecial ? 'special' : item;
  });
}

test('TOML validity and values agree with the reference parsers', () => {
  const validCases = TEST_DATA_DIRECTORY
    ? loadDecodedCases('toml-test').filter((entry) => entry.valid)
    : [];
  const samples = fc.oneof(
    fc.constant(SAMPLES.toml),
    fc.constantFrom(SAMPLES.toml, ...validCases.map(({ source }) => source)),
  );
  const property = fc.property(createMutationArbitrary(samples), (source) => {
    const result = tryParse(PARSERS.toml, source);
    const parseWithReference = (): unknown =>
      getStaticTOMLValue(parseTOML(source.replaceAll('\r\n', '\n')));
    // Each reference parser accepts some invalid input, so only one must throw.
    if (!('json' in result)) expect(() => [parseWithReference(), parse(source)]).toThrow();
    else
      expect(normalizeValue(JSON.parse(getJsonText(result)))).toEqual(
        normalizeValue(parseWithReference()),
      );
  });
  fc.assert(property, options);
});

test('JSON5 validity and values agree with the reference parser', () => {
  // JSON5.parse logs a warning for U+2028 in a string.
  vi.spyOn(console, 'warn').mockReturnValue();
  const validCases = TEST_DATA_DIRECTORY
    ? loadDecodedCases('json5-tests').filter((entry) => entry.valid)
    : [];
  const escapes = String.raw`{é\u0061: '\x41\u00e9\0\v\a', $_: -1.e2}`;
  const samples = fc.constantFrom(
    SAMPLES.json5,
    escapes,
    ...validCases.map(({ source }) => source),
  );
  const property = fc.property(
    createMutationArbitrary(fc.oneof(samples, fc.constant(escapes))),
    (source) => {
      const result = tryParse(PARSERS.json5, source);
      if (!('json' in result)) expect(() => JSON5.parse(source)).toThrow();
      else
        expect(normalizeValue(JSON.parse(getJsonText(result)))).toEqual(
          normalizeValue(JSON5.parse(source)),
        );
    },
  );
  fc.assert(property, options);
});

test('Markdown values and spans are independent of the chunk size', () => {
  // biome-ignore format: a list of lines
  const line = fc.constantFrom('', '', '# h', 'p', '---', '- a', '- b', '-', '  - c', '   d', '    e', '1. f', ' 2. g', '* h', '> q', '```', '<div>', 'a | b', '| c | d |', '-|-', 'a | b\n-|-');
  const texts = fc
    .tuple(fc.array(line, { size: 'medium' }), fc.constantFrom('\n', '\r\n'))
    .map(([lines, lineEnd]) => lines.join('\n').replaceAll('\n', lineEnd));
  const property = fc.property(texts, fc.integer({ min: 1, max: 30 }), (source, size) => {
    const summarizeParse = (chunkSize?: number): unknown => {
      const result = PARSERS.markdown(source, {}, chunkSize);
      return [
        getJsonText(result),
        listNodes(result).map(({ startOffset }) => result.positions.getSpan(startOffset)),
      ];
    };
    expect(summarizeParse(size)).toEqual(summarizeParse());
  });
  fc.assert(property, { ...options, numRuns: Math.ceil(options.numRuns / 3) });
});

test
  .skipIf(!TEST_DATA_DIRECTORY)
  .each([
    'docker-compose.yaml',
    'kubernetes-manifests.yaml',
    'github-workflow.yml',
    'pnpm-lock.yaml',
  ])('%s parses to the same value as with the yaml package', (file) => {
  const source = readFileSync(`${TEST_DATA_DIRECTORY}/real/${file}`, 'utf8');
  const documents = parseAllDocuments(source, { merge: true }).map((document) => document.toJS());
  expect(JSON.parse(getJsonText(PARSERS.yaml(source)))).toEqual(
    documents.length > 1 ? documents : documents[0],
  );
});
