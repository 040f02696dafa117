import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { compileProgram } from '../../../src/language/compile-program.ts';
import { parseInput, REPRESENTATIONS, runProgram } from './run-program.ts';

const JQ = 'jq';
const hasOracle = /^jq-1\.(?:[89]|\d\d)/.test(
  spawnSync(JQ, ['--version'], { encoding: 'utf8' }).stdout ?? '',
);
const SEED = Number(process.env.BIFOCAL_SEED ?? 1);
const INPUTS = ['{"a":[1,2,{"b":3}],"b":{"a":"x","c":null}}', '[[3,1],{"a":2},"ab",null]', '2'];

/** In a template, `E` is an expression, `P` a path expression and `U` an update. */
const GRAMMAR: Record<string, [leaves: string[], templates: string[]]> = {
  E: [
    '. . .a? .b? .[0]? .[]? $x $x 1 2 "a" null false [] {} [1,2] {a:1} empty length type keys? add? tojson sort? to_entries? unique? flatten? [paths] [tostream] min? not'.split(
      ' ',
    ),
    [
      'E | E',
      'E | E',
      'E, E',
      '[E]',
      '{a: E, b: E}',
      'E + E',
      'E - E',
      'E == E',
      'E < E',
      'E // E',
      'E and E',
      'if E then E else E end',
      'try E catch "caught"',
      'E?',
      'E as $x | E',
      'first(E)',
      '[limit(2; E)]',
      'select(E)',
      'map(E)?',
      '[path(P)]',
      'U',
      'U',
      'reduce E as $x (first(E); U)',
      '[foreach (1, 2, 3) as $x (.; U; E)]',
      'reduce (0, 1, 2) as $x (.; U)',
      'def f(g): [g, E]; f(E)',
      'label $l | E, break $l',
      '"\\(E)-"',
      '[.[]?] | group_by(E)',
      'any(E; E)',
      'E as [$x] ?// $x | [E]',
      'isempty(E)',
      'def f($n; g): if $n > 0 then f($n - 1; g | E), 1 else g end; [limit(9; f(2; E))]',
    ],
  ],
  P: [
    '.a .b .a? .[0]? .[-1]? .[]? .a[1:]? .b.a? .k .k.j .k[0] getpath(["a",0])'.split(' '),
    ['P | P', 'P, P', 'P | select(E)', 'first(P)', 'P // P', 'if E then P else P end'],
  ],
  U: [
    ['.k += [$x]', '.k = .', '.j = .k', '. + {k: [.k]}', '. + [.]', '.k.j += [1]', '.b.k = .b'],
    [
      'P = E',
      'P |= E',
      'P += E',
      'P |= U',
      'del(P)',
      'U | U',
      'U | U',
      'if E then U else U end',
      '. as $x | U',
    ],
  ],
};

function generateProgram(symbol: string, depth: number, choices: Iterator<number>): string {
  const options = GRAMMAR[symbol][depth > 0 && choices.next().value % 5 > 0 ? 1 : 0];
  const template = options[choices.next().value % options.length];
  return `(${template.replace(/[EPU]/g, (child) => generateProgram(child, depth - 1, choices))})`;
}

it.skipIf(!hasOracle)('agrees with jq on generated programs', async () => {
  const choices = fc.sample(fc.noBias(fc.nat(99_999)), { seed: SEED, numRuns: 60_000 }).values();
  const failures: string[] = [];
  for (let batch = 0; batch < 20; batch++) {
    const programs = Array.from(
      { length: 25 },
      () => `[0 as $x | try ${generateProgram('E', 3, choices)} catch "error"]`,
    );
    const input = INPUTS[batch % INPUTS.length];
    const { stdout } = spawnSync(JQ, ['-c', programs.join(',')], { input, encoding: 'utf8' });
    const expected = stdout.trim().split('\n');
    expect(expected.length).toBe(programs.length);
    for (const [index, program] of programs.entries()) {
      const [actual] = await runProgram(
        program,
        parseInput(input, REPRESENTATIONS[index % 3]),
      ).catch((error) => [error.stack]);
      if (actual !== expected[index])
        failures.push(`${program} on ${input}: ${actual}, expected ${expected[index]}`);
    }
  }
  expect(failures.join('\n')).toBe('');
});

it('compiles any token sequence or reports a syntax error', async () => {
  const tokens =
    '. .. .a $x 1 1e "a" " \\( ( ) [ ] { } : ; , | ? ?// // = - # @csv f def if then else end as reduce try catch label break import é \n'.split(
      ' ',
    );
  const texts = fc
    .array(fc.constantFrom(...tokens), { maxLength: 8 })
    .map((parts) => parts.join(' '));
  for (const text of fc.sample(texts, { seed: SEED, numRuns: 3000 })) {
    await compileProgram(text).catch((error) => expect(error.code, text).toBe('syntax_error'));
  }
});
