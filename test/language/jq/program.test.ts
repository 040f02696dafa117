import { expect, it } from 'vitest';
import { OutputBuffer } from '../../../src/engine/printer/output-buffer.ts';
import {
  compileProgram,
  type ModuleLoader,
  parseProgram,
} from '../../../src/language/compile-program.ts';
import {
  ValuePrinter,
  type ValuePrintOptions,
} from '../../../src/language/runtime/value-printer.ts';
import { parseInput, runProgram } from './run-program.ts';

it.each([
  ['def f: if . < 1e6 then . + 1 | f end; 0 | f', '1000000'],
  ['def f: if . > 0 then 1 + (. - 1 | f) end; 1, (50000 | f), 2', '1 50000 2'],
  ['def f: def g: . - 1 | f; if . > 0 then g end; 50000 | f', '0'],
  ['def f: if . > 0 then (. - 1 | f) + 1 else error("end") end; try (5000 | f) catch .', '"end"'],
  ['last(0 | recurse(. + 1; . < 20000))', '19999'],
  ['reduce range(20000) as $i (0; [.]) | walk(.) | flatten', '[0]'],
  ['reduce range(1e5) as $i ({}; .all += [$i] | .["k\\($i)"] += 1) | length', '100001'],
  ['[foreach (1, 2) as $x ([]; . + [$x])]', '[[1],[1,2]]'],
  ['reduce 1 as $x ({}; .a[0].n = 1 | .b = .a[0:] | .a[0].n = 2) | .b', '[{"n":1}]'],
  ['[4, null, 1, 2, 1] | mean, median, percentile(75), top(2; .)', '2 1.5 2.5 [4,2]'],
  ['["b", "a", "b"] | count_by(.)', '[{"value":"b","count":2},{"value":"a","count":1}]'],
  ['{a: 1, b: 2} | rename(.a; "z")', '{"z":1,"b":2}'],
  ['{"__proto__": "`$1\\u2028*/"}', '{"__proto__":"`$1\u2028*/"}'],
])('evaluates %s', async (program, expected) => {
  expect((await runProgram(program)).join(' ')).toBe(expected);
});

it('reports the position of a compile-time error', async () => {
  await expect(compileProgram('.a |\n  lenght')).rejects.toMatchObject({
    code: 'syntax_error',
    message: 'lenght/0 is not defined at line 2, column 3 of the program\n    lenght\n    ^^^^^^',
  });
});

it('compiles a serialized subexpression with the definitions of its program', async () => {
  const tree = JSON.parse(JSON.stringify(parseProgram('def f: . + $n; .a | f')));
  const program = await compileProgram({ ...tree, body: tree.body.right }, { variables: { n: 2 } });
  const outputs: unknown[] = [];
  program.run(1, (output) => outputs.push(output));
  expect(outputs).toEqual([3]);
});

it('imports modules and data through the loader', async () => {
  const loader: ModuleLoader = {
    loadModule: ({ path }) => ({
      file: path,
      text: path === 'cycle' ? 'include "cycle";' : 'module {v: 1}; def f: 7;',
    }),
    loadData: () => [5],
  };
  const program =
    'import "m" as m; include "m"; import "d" as $d; m::f, f, $d[0], ("m" | modulemeta)';
  expect(await runProgram(program, null, { loader })).toEqual([
    '7',
    '7',
    '5',
    '{"v":1,"deps":[],"defs":["f/0"]}',
  ]);
  await expect(compileProgram('include "cycle"; 1', { loader })).rejects.toThrow('Circular import');
});

it('lets the host stop a non-terminating program, even inside try', async () => {
  const checkLimits = (): void => {
    throw new Error('timeout');
  };
  await expect(
    runProgram('try last(repeat(1)) catch 0', null, { runtime: { checkLimits } }),
  ).rejects.toThrow('timeout');
});

it('calls the hooks for missing keys, locations and untyped text', async () => {
  const keys: string[] = [];
  const runtime = {
    onMissingKey: (key: string) => keys.push(key),
    locate: () => 'found',
    isUntypedText: true,
  };
  const input = parseInput('{"a":null,"b":"1"}', 'scalar references');
  const outputs = await runProgram(
    '.a, .c, (to_entries | sort_by(.value)[1].value | location)',
    input,
    { runtime, reportsMissingKeys: true },
  );
  expect([outputs, keys]).toEqual([['null', 'null', '"found"'], ['c']]);
  await expect(runProgram('.b > 0', input, { runtime })).rejects.toMatchObject({
    code: 'mixed_types',
  });
});

it.each<[ValuePrintOptions, string]>([
  [{ indent: 0 }, '[{"é":1.0,"a":[]}]'],
  [{ indent: 1 }, '[\n {\n  "é": 1.0,\n  "a": []\n }\n]'],
  [
    { indent: 0, usesTabs: true, sortsKeys: true, isAscii: true },
    '[\n\t{\n\t\t"a": [],\n\t\t"\\u00e9": 1.0\n\t}\n]',
  ],
])('prints with %j', (options, expected) => {
  for (const representation of ['decoded', 'references'] as const) {
    const output = new OutputBuffer();
    new ValuePrinter(output, options, () => {}).print([
      parseInput('{"é": 1.0, "a": []}', representation),
    ]);
    expect(output.flush().toString()).toBe(expected);
  }
});
