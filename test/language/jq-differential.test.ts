/** Differential tests against jq. `PRELUDE` implements the documented differences in jq. */
import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { getOutputText, openTextSource } from '../support/in-memory-query.ts';
import { createSandbox } from '../support/sandbox.ts';

const hasJq = spawnSync('jq', ['--version']).status === 0;

/** Equivalent expressions in the selector language and in jq. */
type ExpressionPair = { bifocal: string; jq: string };

const PRELUDE = `
def has_step($k): if ($k | type) == "string" then type == "object" and has($k)
  else type == "array" and $k < length and $k >= -length end;
def step($k): select(has_step($k)) | .[$k];
def field($k): if has_step($k) then .[$k] else null end;
def each: iterables | .[];
def ordered($a; $b; condition): ([$a, $b] | map(type) | sort) as $types
  | if $types == ["number", "string"] or ($types[0] == $types[1] and ([$a | iterables] != []))
    then error("usage")
    elif ($a == null) != ($b == null) then false else condition end;
`;

const KEYS = ['a', 'b', 'odd key'];
const scalar = fc.oneof(
  fc.integer({ min: -1, max: 3 }),
  fc.constantFrom(null, true, false, 1.5, '', 'a', 'ab', 'é', '\uff5e', '😀', '"\n'),
);
const { value, record } = fc.letrec<{ value: unknown; record: unknown }>((tie) => ({
  value: fc.oneof({ maxDepth: 2 }, scalar, fc.array(tie('value'), { maxLength: 3 }), tie('record')),
  record: fc.dictionary(fc.constantFrom(...KEYS), tie('value'), {
    minKeys: 2,
    noNullPrototype: true,
  }),
}));
const document = fc.array(fc.oneof(record, record, value), { minLength: 4, maxLength: 8 });

const createIdenticalPair = (text: string): ExpressionPair => ({ bifocal: text, jq: text });
const joinWithPipes = (parts: ExpressionPair[]): ExpressionPair => ({
  bifocal: parts.map((part) => part.bifocal).join(' | '),
  jq: parts.map((part) => part.jq).join(' | '),
});
const createStepArbitrary = (jqFunction: string): fc.Arbitrary<ExpressionPair> =>
  fc.constantFrom<string | number>(...KEYS, ...KEYS, 0, -1).map((key) => {
    const json = JSON.stringify(key);
    return {
      bifocal: /^[ab]$/.test(`${key}`) ? `.${key}?` : `.[${json}]?`,
      jq: `${jqFunction}(${json})`,
    };
  });
const field = fc
  .array(createStepArbitrary('field'), { minLength: 1, maxLength: 2 })
  .map(joinWithPipes);
const call = fc.constantFrom<ExpressionPair>(
  createIdenticalPair('type'),
  createIdenticalPair('not'),
  createIdenticalPair('length'),
  { bifocal: 'has("a")', jq: 'has_step("a")' },
  { bifocal: 'test("^a|é")?', jq: 'if . == null then false else strings | test("^a|é") end' },
);
const operand = fc.oneof(field, field, fc.tuple(field, call).map(joinWithPipes));
const literal = fc
  .oneof(scalar, scalar, value)
  .map((item) => createIdenticalPair(JSON.stringify(item)));
const comparison = fc
  .tuple(operand, fc.constantFrom('==', '!=', '<', '<=', '>', '>='), fc.oneof(literal, field))
  .map(([left, operator, right]): ExpressionPair => {
    const condition = `$a ${operator} $b`;
    const checkedCondition = /[<>]/.test(operator) ? `ordered($a; $b; ${condition})` : condition;
    const jq = `any((${right.jq}) as $b | (${left.jq}) as $a | ${checkedCondition}; .)`;
    return { bifocal: `(${left.bifocal}) ${operator} (${right.bifocal})`, jq };
  });
const simpleCondition = fc.oneof(
  comparison,
  operand.map(({ bifocal, jq }) => ({ bifocal: `(${bifocal})`, jq: `any(${jq}; .)` })),
);
const compoundCondition = fc
  .tuple(
    simpleCondition,
    fc.constantFrom('and', 'or'),
    simpleCondition,
    fc.constantFrom('and', 'or'),
    simpleCondition,
  )
  .map(
    ([first, firstOperator, second, secondOperator, third]): ExpressionPair => ({
      bifocal: `${first.bifocal} ${firstOperator} ${second.bifocal} ${secondOperator} ${third.bifocal}`,
      jq: `${first.jq} ${firstOperator} ${second.jq} ${secondOperator} ${third.jq}`,
    }),
  );
const bound = fc.option(fc.integer({ min: -3, max: 3 }), { nil: '' });
const stage = fc.oneof(
  createStepArbitrary('step'),
  fc.constantFrom({ bifocal: '.[]?', jq: 'each' }, createIdenticalPair('..')),
  fc.tuple(bound, bound).map(([from, to]): ExpressionPair => {
    const slice = `.[${from || 0}:${to}]`;
    return { bifocal: `${slice}?[]`, jq: `arrays | ${slice}[]` };
  }),
  fc
    .oneof(simpleCondition, compoundCondition)
    .map(({ bifocal, jq }) => ({ bifocal: `select(${bifocal})`, jq: `select(${jq})` })),
);
const projection = field.map(({ bifocal, jq }) => ({
  bifocal: `{x: (${bifocal}), y: {a?}}`,
  jq: `{x: (${jq}), y: {a: field("a")}}`,
}));
const selector = fc
  .tuple(fc.array(stage, { minLength: 1, maxLength: 3 }), fc.array(projection, { maxLength: 1 }))
  .map(([stages, last]) => joinWithPipes([createIdenticalPair('.[]'), ...stages, ...last]));

function runJq(programs: string[], documents: unknown[]): unknown[][] {
  const sandbox = createSandbox({
    program: `${PRELUDE} [${programs.map((item) => `(try [${item}] catch "usage")`).join(',\n')}]`,
  });
  const input = documents.map((item) => JSON.stringify(item)).join('\n');
  const options = { input, encoding: 'utf8', maxBuffer: 2 ** 28 } as const;
  const { stdout, stderr } = spawnSync('jq', ['-c', '-f', sandbox.resolvePath('program')], options);
  expect(stderr).toBe('');
  return stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
}

test.skipIf(!hasJq).each([1, 2, 3])(
  'selector results equal jq results (seed %i)',
  async (seed) => {
    const selectors = fc.sample(selector, { seed, numRuns: 150 });
    const documents = fc.sample(document, { seed, numRuns: 5 });
    const expectedResults = runJq(
      selectors.map((item) => item.jq),
      documents,
    );
    let nonEmptyCount = 0;
    for (const [row, item] of documents.entries()) {
      const text = JSON.stringify(item, null, row % 3);
      const source = await openTextSource(text);
      for (const [column, { bifocal }] of selectors.entries()) {
        const actual = await getOutputText(source, { path: bifocal }).then(JSON.parse, (error) =>
          /_types?$/.test(error.code) ? 'usage' : error,
        );
        expect(actual, `${bifocal} on ${text}`).toEqual(expectedResults[row][column]);
        if (Array.isArray(actual) && actual.length > 0) nonEmptyCount++;
      }
    }
    expect(nonEmptyCount).toBeGreaterThan((selectors.length * documents.length) / 3);
  },
  120_000,
);

test.skipIf(!hasJq)(
  'on uniform records, an unmodified selector gives the same result in jq',
  async () => {
    const row = fc.record({
      n: fc.nat(9),
      s: fc.string(),
      d: fc.nat(99).map(String),
      t: fc.array(fc.nat(3)),
    });
    const rows = fc.sample(row, { seed: 1, numRuns: 60 });
    const selectors = [
      '.[] | select(.n >= 5 and .s < "a" or .n == 0) | {n, size: (.t | length)}',
      '.[2:-2][] | select((.d | tonumber) > .n | not).t[]',
      '.[] | select(.s | test("[a-c]"; "i")) | .s',
      '.. | select(type == "array" and length > 3) | .[-1]',
    ];
    const source = await openTextSource(JSON.stringify(rows));
    const bifocal = await Promise.all(
      selectors.map((path) => getOutputText(source, { path }).then(JSON.parse)),
    );
    expect(bifocal).toEqual(runJq(selectors, [rows])[0]);
  },
);
