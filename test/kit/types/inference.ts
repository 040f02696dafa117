import { bytes, choice, command, flag, integer, RawJson, stream, string, text } from 'bifocal/kit';
import * as v from 'valibot';
import { expectTypeOf } from 'vitest';

const sharedOptions = { kind: choice({ choices: ['json', 'yaml'] }), maxSize: bytes() };

command({
  summary: 'The types of inputs, prompt responses and the argument of present are inferred',
  positionals: { pattern: string({ required: true }), files: string({ many: true }) },
  options: {
    ...sharedOptions,
    all: flag(),
    limit: integer({ default: 200, validate: (limit) => limit.toFixed() }),
    named: choice({ ask: 'Which?', many: true, choices: [{ name: 'One', value: 'one' }] }),
    dynamic: choice({ ask: 'Which?', choices: (_inputs, ctx) => [ctx.cwd] }),
  },
  async run(inputs, ctx) {
    expectTypeOf(inputs).toEqualTypeOf<{
      pattern: string;
      files: string[];
      kind: 'json' | 'yaml' | undefined;
      maxSize: number | undefined;
      all: boolean;
      limit: number;
      named: 'one'[];
      dynamic: string;
    }>();
    const prompt = { name: 'kind', message: '?', choices: ['a', 'b'] } as const;
    expectTypeOf(await ctx.ask({ ...prompt, type: 'list' })).toEqualTypeOf<'a' | 'b'>();
    expectTypeOf(await ctx.ask({ ...prompt, type: 'checkbox' })).toEqualTypeOf<('a' | 'b')[]>();
    expectTypeOf(await ctx.ask({ ...prompt, type: 'confirm' })).toEqualTypeOf<boolean>();
    return inputs.all ? text('all') : { total: inputs.limit };
  },
  present: (result) => String(expectTypeOf(result).toEqualTypeOf<{ total: number }>()),
});

const loadOutputSchema = async () => v.object({ total: v.number() });

command({
  summary: 'RawJson is assignable to any field',
  output: loadOutputSchema,
  run: () => ({ total: new RawJson('1') }),
});
command({
  summary: 'The output schema of a stream describes one item',
  output: loadOutputSchema,
  run: () => stream([{ total: 1 }]),
  present: ({ total }) => total.toFixed(),
});
command({
  summary: 'The result must match the schema',
  output: loadOutputSchema,
  // @ts-expect-error
  run: () => ({ total: 'one' }),
});
command({
  summary: 'A streamed item must match the schema',
  output: loadOutputSchema,
  // @ts-expect-error
  run: () => stream([{}]),
});
// @ts-expect-error
string({ requierd: true });
// @ts-expect-error
integer({ default: 'ten' });
