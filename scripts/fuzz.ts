/**
 * Mutation fuzzing of a parser against its oracle: `npm run fuzz -- json|csv|jq|yaml SECONDS [SEED]`.
 * It exits with the first input that fails, and is not part of the test suite.
 */
import { deepStrictEqual, ok } from 'node:assert';
import { parse as parseCsv } from 'csv-parse/sync';
import { CORE_SCHEMA, loadAll, mergeTag } from 'js-yaml';
import { isScalar, parseAllDocuments, visit } from 'yaml';
import { Fault } from '../src/errors.ts';
import { compileProgram } from '../src/language/compile-program.ts';
import { parseSelector } from '../src/language/selector/parse-selector.ts';
import { printTarget } from '../src/query/get.ts';
import { openSource } from '../src/source/open.ts';
import type { SourceOptions } from '../src/source/read-options.ts';

interface FuzzTarget {
  seeds: string[];
  /** Throws if the result on `bytes` is wrong, or if the parser throws anything but a `Fault`. */
  checkInput(bytes: Buffer): Promise<void>;
}

const [targetName, seconds = '600', seed = '1'] = process.argv.slice(2);
let randomState = Number(seed);

function getRandomInteger(bound: number): number {
  randomState = (Math.imul(randomState, 1664525) + 1013904223) >>> 0;
  return Math.floor((randomState / 2 ** 32) * bound);
}

function mutateInput(seeds: Buffer[]): Buffer {
  let bytes = seeds[getRandomInteger(seeds.length)];
  for (let count = 1 + getRandomInteger(4); count > 0; count--) {
    const fragmentSource = seeds[getRandomInteger(seeds.length)];
    const fragmentStart = getRandomInteger(fragmentSource.length);
    const fragment = fragmentSource.subarray(fragmentStart, fragmentStart + getRandomInteger(6));
    const repeatCount = getRandomInteger(8) === 0 ? getRandomInteger(70) : 1;
    const inserted =
      getRandomInteger(20) === 0
        ? [Buffer.of(getRandomInteger(256))]
        : Array(repeatCount).fill(fragment);
    const start = getRandomInteger(bytes.length + 1);
    bytes = Buffer.concat([
      bytes.subarray(0, start),
      ...inserted,
      bytes.subarray(start + getRandomInteger(4)),
    ]);
  }
  return bytes;
}

async function ignoreFault<Result>(
  run: () => Result | Promise<Result>,
): Promise<Result | undefined> {
  try {
    return await run();
  } catch (error) {
    if (error instanceof Fault) return undefined;
    throw error;
  }
}

/** Returns the parsed value, or undefined if the input is rejected. */
function readValue(bytes: Buffer, options: SourceOptions): Promise<unknown> {
  return ignoreFault(async () => {
    const source = await openSource({ name: '-', chunks: [bytes] }, options);
    const chunks: Buffer[] = [];
    for await (const chunk of printTarget(source, { indent: getRandomInteger(3) }))
      chunks.push(Buffer.from(chunk));
    source.close();
    return JSON.parse(Buffer.concat(chunks).toString());
  });
}

function parseWithOracle(bytes: Buffer, parse: (text: string) => unknown): unknown {
  try {
    return parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes));
  } catch {
    return undefined;
  }
}

/**
 * Returns the value according to js-yaml. Throws if the `yaml` package disagrees, because each has
 * its own deviations, or if a key is not a string, because we read a key as its source text.
 */
function parseYamlWithOracles(text: string): unknown {
  const options = { merge: true, logLevel: 'silent' } as const;
  const documents = loadAll(text, { schema: CORE_SCHEMA.withTags(mergeTag) });
  const otherDocuments = parseAllDocuments(text, options).map((document) => {
    ok(document.errors.length === 0);
    visit(document, {
      Pair: (_, { key }) =>
        ok(isScalar(key) && (typeof key.value === 'string' || key.source === '<<')),
    });
    return document.toJS();
  });
  deepStrictEqual(otherDocuments, documents);
  const json = JSON.stringify(
    documents.length > 1 ? documents : (documents[0] ?? null),
    (_, value) => {
      // We keep the literal of `-0` and of a number that overflows, and read `.inf` as a string.
      ok(typeof value !== 'number' || (Number.isFinite(value) && !Object.is(value, -0)));
      return value;
    },
  );
  return JSON.parse(json);
}

const TARGETS: Record<string, FuzzTarget> = {
  json: {
    seeds: [
      '{"a":[1,-2.5e+10,true,null,{"b":"x\\"\\\\\\u00e9é😀"}],\n "c": {}, "d":[ ]}',
      '[0.10,"\\n",false]',
    ],
    async checkInput(bytes) {
      const actual = await readValue(bytes, { kind: 'json', strict: true });
      const expected = parseWithOracle(bytes, JSON.parse);
      if (expected !== undefined) deepStrictEqual(actual, expected);
    },
  },
  csv: {
    seeds: ['1,"x ""y"", é\n😀",\\\n"",2,"3"\n,,\n', 'é,"\\",z\n'],
    async checkInput(rows) {
      const bytes = Buffer.concat([Buffer.from('a,b,c\n'), rows]);
      const actual = await readValue(bytes, {
        kind: 'csv',
        separator: ',',
        headerRow: 1,
        quoting: 'standard',
      });
      // The oracle differs on a bare CR, NUL and the end-of-file marker.
      if (rows.some((byte) => byte < 0x20 && byte !== 0x0a)) return;
      // A row of only unquoted blank cells is not a record.
      const expected = parseWithOracle(bytes, (text) =>
        parseCsv<{ record: unknown; raw: string }>(text, { columns: true, raw: true })
          .filter(({ raw }) => /[^, \n]/.test(raw))
          .map(({ record }) => record),
      );
      if (expected !== undefined) deepStrictEqual(actual, expected);
    },
  },
  jq: {
    seeds: [
      'def f($a; g): reduce .[]? as [$x, {b: $y}] ?// $x (0; . + $a) | g; f(1; "\\(.a)" | @base64)',
      'label $l | if .a[1:] then try error catch break $l elif .. then {a, "b": -1.5} else .x |= 2 end',
      '.a[] | select(.b."c" >= 1 and (.d | test("^x"; "i"))) | {id, n: .e..f[*]}',
    ],
    async checkInput(bytes) {
      await ignoreFault(() => parseSelector(bytes.toString()));
      await compileProgram(bytes.toString()).catch((error) =>
        ok(error.code === 'syntax_error', error),
      );
    },
  },
  yaml: {
    seeds: [
      '%TAG !u! x:\n--- !u!1 &a\na: [1, {b: "x\\n"}, \'y\']\n? k\n: - |+\n   t\n  - >-\n   u\nc: *a # d\n<<: {e: ~}\n...\n',
      '- a: b\n  c:\n  - 0x1F\n  - !!str 1\n-\t[x,\ny]\n',
      "a: &b\n  c: \"d\\\n  \\x41 e\"\n  f: g\n\n    h # i\nj: >2+\n   k\n\n  l\nm:\n  <<: *b\n  n: [o: -1.5e3, ? p, 'q''']\r\n",
    ],
    async checkInput(bytes) {
      const actual = await readValue(bytes, { kind: 'yaml', yamlVersion: '1.2' });
      const expected =
        actual === undefined ? undefined : parseWithOracle(bytes, parseYamlWithOracles);
      if (expected !== undefined) deepStrictEqual(actual, expected);
    },
  },
};

const target = TARGETS[targetName];
const seeds = target.seeds.map((text) => Buffer.from(text));
const deadlineMs = Date.now() + Number(seconds) * 1000;
let inputCount = 0;
for (; Date.now() < deadlineMs; inputCount++) {
  const bytes = mutateInput(seeds);
  await target.checkInput(bytes).catch((cause) => {
    throw new Error(`Input ${JSON.stringify(bytes.toString('latin1'))} failed`, { cause });
  });
}
console.log(`${targetName}: ${inputCount} inputs passed`);
