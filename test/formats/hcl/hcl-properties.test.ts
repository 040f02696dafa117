/** Seeded properties of the parser, writer and editor. OpenTofu is the oracle, if it is installed. */
import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isFailure, open } from '../../../src/index.ts';
import { applyProgram, parseText } from '../../edit/in-memory-edit.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { createValueArbitrary, documentArbitrary, stringArbitrary } from './hcl-arbitraries.ts';

type Path = Array<string | number>;

const SEED = 5;
const RUN_COUNT = 120;
const HAS_TOFU = spawnSync('tofu', ['-help'], { env: { PATH: process.env.PATH } }).status === 0;
/** The edits that HCL cannot represent. */
const EXPECTED_ERROR_PATTERN =
  /not a valid HCL attribute name|^The blocks? .* requires?|root of an HCL/s;

function runTofu(args: string[], files: Record<string, string>, input = '') {
  const { cwd, env } = createSandbox(files);
  return spawnSync('tofu', [...args, '-no-color'], {
    cwd,
    env,
    input,
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  });
}

function createFiles(texts: readonly string[]): Record<string, string> {
  return Object.fromEntries(texts.map((text, index) => [`${index}.tf`, text]));
}

/** Returns the indexes of the texts in which OpenTofu finds a syntax error. */
function findInvalidIndexes(texts: readonly string[]): number[] {
  const { stderr } = runTofu(['fmt', '-write=false'], createFiles(texts));
  const indexes = [...stderr.matchAll(/^ +on (\d+)\.tf line/gm)].map((match) => Number(match[1]));
  return [...new Set(indexes)].sort((left, right) => left - right);
}

async function convertToHcl(value: unknown): Promise<string> {
  return (await open({ text: JSON.stringify(value) }, { kind: 'json' })).convert({ to: 'hcl' });
}

function listPaths(value: unknown): Path[] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, child]) =>
    [[], ...listPaths(child)].map((path) => [Array.isArray(value) ? Number(key) : key, ...path]),
  );
}

/** Lists the scalars by their keys, which is independent of whether a block is repeated. */
function listScalars(value: unknown, keys = ''): string[] {
  if (typeof value !== 'object' || value === null) return [`${keys} ${JSON.stringify(value)}`];
  if (Array.isArray(value)) return value.flatMap((item) => listScalars(item, keys));
  return Object.entries(value)
    .sort(([left], [right]) => (left < right ? -1 : 1))
    .flatMap(([key, child]) => listScalars(child, `${keys}/${key}`));
}

/** Programs over the paths `$p` and `$q`, and the value `$v`. */
const PROGRAMS = [
  'setpath($p; $v)',
  'delpaths([$p])',
  'delpaths([$p, $q])',
  'setpath($p; getpath($q))',
  'setpath($p[:-1] + ["new"]; $v)',
  'setpath($p + ["new"]; {a: $v})',
  'setpath($p; getpath($p) + [$v])',
  'setpath($p; [getpath($q)] + getpath($p))',
  'setpath($p; getpath($p) | reverse)',
  'setpath($p[:-1] + ["renamed"]; getpath($p)) | delpaths([$p])',
  'setpath($p[:-1] + ["renamed"]; getpath($p) | .n = $v) | delpaths([$p, $q])',
  'setpath($p + ["moved"]; getpath($q)) | delpaths([$q])',
  'setpath($p; getpath($q)) | delpaths([$q])',
  'setpath($p[:-1]; getpath($p[:-1]) | to_entries | reverse | from_entries)',
  '.new = $v | delpaths([$p]) | .i = {n: 1}',
];

test('a written value is read back unchanged', async () => {
  const bodies = fc.dictionary(
    fc.constantFrom('a', 'bb', 'locals', 'provider'),
    createValueArbitrary(stringArbitrary),
    { noNullPrototype: true },
  );
  const texts: string[] = [];
  for (const body of fc.sample(bodies, { seed: SEED, numRuns: RUN_COUNT })) {
    const text = await convertToHcl(body);
    expect(await parseText('a.tf', text), text).toEqual(body);
    texts.push(text);
  }
  if (HAS_TOFU) expect(findInvalidIndexes(texts).map((index) => texts[index])).toEqual([]);
});

test.skipIf(!HAS_TOFU)(
  'OpenTofu evaluates written text to that text, and keeps its layout',
  async () => {
    const literals = stringArbitrary.filter((text) => !/^\$\{.*\}$/s.test(text));
    const values = fc.sample(createValueArbitrary(literals), { seed: SEED, numRuns: RUN_COUNT });
    const files = { 'a.tf': await convertToHcl({ locals: { values: { ...values } } }) };
    const { stdout, stderr } = runTofu(
      ['console'],
      files,
      'base64encode(jsonencode(local.values))',
    );
    expect(stdout, stderr).not.toBe('');
    expect(JSON.parse(Buffer.from(JSON.parse(stdout), 'base64').toString())).toEqual({ ...values });
    expect(runTofu(['fmt', '-'], {}, files['a.tf']).stdout).toBe(files['a.tf']);
  },
);

test('a truncated or corrupted document is valid for both parsers or for neither', async () => {
  const corruptedTexts = fc
    .tuple(
      documentArbitrary,
      fc.nat(),
      fc.constantFrom(1, 2, 5, 1e6),
      fc.constantFrom(...' \n,"{}[]().='),
    )
    .map(([text, position, length, character]) => {
      const offset = position % (text.length + 1);
      return `${text.slice(0, offset)}${character}${text.slice(offset + length)}`;
    });
  const texts = fc.sample(corruptedTexts, { seed: SEED, numRuns: RUN_COUNT });
  const invalidIndexes = new Set(HAS_TOFU ? findInvalidIndexes(texts) : []);
  for (const [index, text] of texts.entries()) {
    const result = await open({ text }, { kind: 'hcl' }).catch((error: unknown) => error);
    if (result instanceof Error)
      expect(result, text).toMatchObject({
        kind: 'parse',
        message: expect.stringMatching(/:\d+:\d+: /),
      });
    if (HAS_TOFU)
      expect.soft(isFailure(result), JSON.stringify(text)).toBe(invalidIndexes.has(index));
  }
});

test('an edit gives the value of its program, and valid HCL', async () => {
  const edits = fc.tuple(
    documentArbitrary,
    fc.constantFrom(...PROGRAMS),
    fc.nat(),
    fc.nat(),
    createValueArbitrary(stringArbitrary),
  );
  const texts: string[] = [];
  for (const [text, template, first, second, value] of fc.sample(edits, {
    seed: SEED,
    numRuns: RUN_COUNT * 2,
  })) {
    const document = await open({ text }, { kind: 'hcl' });
    const paths = listPaths(await document.get());
    const [p, q] = [first, second].map((index) =>
      JSON.stringify(paths[index % paths.length] ?? ['a']),
    );
    const program = `${p} as $p | ${q} as $q | ${JSON.stringify(value)} as $v | ${template}`;
    const [expected] = await document.query(`try (${program})`).toArray();
    if (expected === undefined) continue;
    const description = `${JSON.stringify(text)} ${program}`;
    const edited = await applyProgram('a.tf', text, program).catch((error: Error) => {
      expect
        .soft(error.message.replace(/^a\.tf\S*: /, ''), description)
        .toMatch(EXPECTED_ERROR_PATTERN);
    });
    if (edited === undefined) continue;
    expect
      .soft(listScalars(await parseText('a.tf', edited)), description)
      .toEqual(listScalars(expected));
    texts.push(edited);
  }
  expect(texts.length).toBeGreaterThan(RUN_COUNT / 2);
  if (HAS_TOFU) expect(findInvalidIndexes(texts).map((index) => texts[index])).toEqual([]);
});
