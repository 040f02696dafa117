/** Compares `edit` with `query` on seeded random programs. */
import fs from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { formatPath, type Path } from '../../src/engine/cursor/path.ts';
import { Fault } from '../../src/errors.ts';
import { SourceMap } from '../../src/formats/shared/transcript/source-map.ts';
import { readResultBatches } from '../../src/library/result-batches.ts';
import type { Source } from '../../src/source/source.ts';
import { TEST_DATA_DIRECTORY } from '../support/sandbox.ts';
import { isContainer } from './edit-model.ts';
import { applyProgram, openText } from './in-memory-edit.ts';

const ROUND_COUNT = Number(process.env.BIFOCAL_EDIT_ROUNDS ?? 1);

/** Updates of a node, by its type. `KEY` is a placeholder for one of an object's keys. */
const UPDATES = {
  string: ['. + "x"', 'ascii_upcase + "1"', '"a: b # c"'],
  number: ['. + 1', '. * 2 + 1'],
  boolean: ['not'],
  null: ['"x"'],
  object: [
    'rename(.[KEY]; "renamed")',
    '.renamed = .[KEY] | del(.[KEY])',
    '.[KEY] |= walk(if type == "string" then . + "x" end) | rename(.[KEY]; "renamed")',
    'del(.[KEY])',
    '.fresh = "new"',
    '{fresh: "new"} + .',
    '.fresh = .[KEY]',
    'to_entries | sort_by(.key) | from_entries',
    'to_entries | reverse | from_entries | walk(if type == "string" then . + "x" end)',
  ],
  array: [
    'reverse',
    'sort',
    '.[1:]',
    '. + .[:1]',
    '.[-1:] + .',
    'reverse | walk(if type == "string" then . + "x" end)',
  ],
};
/** Formats without nesting have no position for a copy of a container. */
const FLAT_FORMATS = new Set(['ini', 'env', 'properties']);

interface NodeSample {
  path: Path;
  kind: keyof typeof UPDATES;
  line: number;
  keys: string[];
  isShared: boolean;
}

function listNodes(source: Source): NodeSample[] {
  const { positions } = source.reader;
  const cursor = source.createCursor();
  const nodes: NodeSample[] = [];
  const ancestors: NodeSample[] = [];
  do {
    const span = positions instanceof SourceMap && positions.getSpan(cursor.nodeStartOffset);
    const isShared = span !== false && Boolean(span.isShared || span.isAlias);
    const { line } = positions.getPosition(cursor.nodeStartOffset);
    const node = { path: cursor.getPath(), kind: cursor.kind, line, keys: [], isShared };
    if (cursor.hasKey) ancestors[cursor.depth - 1].keys.push(cursor.getKey());
    if (isShared) for (const ancestor of ancestors.slice(0, cursor.depth)) ancestor.isShared = true;
    ancestors[cursor.depth] = node;
    nodes.push(node);
  } while (nodes.length < 20_000 && cursor.gotoNextNode(0));
  return nodes;
}

async function runQuery(name: string, text: string, program: string): Promise<unknown> {
  let json = '';
  for await (const lines of readResultBatches(program, await openText(name, text), { slurp: true }))
    json += lines.join();
  return JSON.parse(json);
}

/** XML cannot distinguish a list of one element from that element, nor an empty list from none. */
function normalizeElements(value: unknown): unknown {
  if (Array.isArray(value))
    return value.length === 1 ? normalizeElements(value[0]) : value.map(normalizeElements);
  if (!isContainer(value)) return value;
  const entries = Object.entries(value).map(([key, member]) => [key, normalizeElements(member)]);
  if (entries.length === 1 && entries[0][0] === '#text') return entries[0][1];
  return entries.length > 0 ? Object.fromEntries(entries) : '';
}

/** Asserts that the lines on which only nodes outside `path` start are in `after`, in order. */
function expectOtherLinesUnchanged(
  nodes: NodeSample[],
  path: Path,
  before: string,
  after: string,
): void {
  const isRelated = (node: NodeSample): boolean =>
    path.every((step, depth) => depth >= node.path.length || node.path[depth] === step);
  const changedLines = new Set(nodes.filter(isRelated).map(({ line }) => line));
  const lines = before.split('\n');
  const otherLines = new Set(nodes.map(({ line }) => line).sort((left, right) => left - right));
  let offset = 0;
  for (const line of otherLines) {
    if (changedLines.has(line)) continue;
    offset = after.indexOf(lines[line - 1], offset);
    if (offset < 0) expect.fail(`Line ${line} was changed: ${lines[line - 1]}`);
  }
}

/** Returns the error message of each rejected edit. */
async function runRandomPrograms(name: string, before: string, count: number): Promise<string[]> {
  const source = await openText(name, before);
  const format = source.format.name;
  const nodes = listNodes(source);
  const candidates = nodes.filter(
    ({ isShared, path }) => !isShared && (path.length > 0 || !source.isSequence),
  );
  const containers = candidates.filter(({ kind }) => kind === 'object' || kind === 'array');
  const index = fc.noBias(fc.nat());
  const rejectionMessages: string[] = [];
  for (const [updateSeed, nodeSeed, keySeed] of fc.sample(fc.tuple(index, index, index), {
    numRuns: count,
    seed: 7,
  })) {
    const eligibleNodes = updateSeed % 3 === 0 ? candidates : containers;
    const { path, kind, keys } = eligibleNodes[nodeSeed % eligibleNodes.length];
    const update = UPDATES[kind][(updateSeed % 1009) % UPDATES[kind].length];
    if (update.includes('KEY') && keys.length === 0) continue;
    if (FLAT_FORMATS.has(format) && path.length === 0 && update.includes('"new"')) continue;
    // XML has one root, and an element with text has no child elements.
    const hasFixedKeys = format === 'xml' && (path.length === 0 || keys.includes('#text'));
    if (hasFixedKeys && !(path.length === 0 && /rename/.test(update))) continue;
    const target = formatPath(source.isSequence ? path : [0, ...path]);
    const program = `${target} |= (${update.replaceAll('KEY', JSON.stringify(keys[keySeed % keys.length]))})`;
    // A line-oriented file is edited as a stream only without `slurp`.
    const isStreamed = format === 'jsonl';
    const editProgram = isStreamed
      ? `if .id == ${path[0]} then [range(${path[0]}) | null] + [.] | ${program} | last end`
      : program;
    let after: string;
    try {
      after = await applyProgram(name, before, editProgram, { slurp: !isStreamed });
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      rejectionMessages.push(`${program}: ${error.message}`);
      continue;
    }
    const normalizeValue =
      format === 'xml' ? normalizeElements : (value: unknown): unknown => value;
    const actual = normalizeValue(await runQuery(name, after, '.'));
    const expected = normalizeValue(await runQuery(name, before, program));
    // `toEqual` is slow on a large tree, so it runs only if the stricter comparison fails.
    if (!isDeepStrictEqual(actual, expected)) expect(actual, program).toEqual(expected);
    expectOtherLinesUnchanged(nodes, path, before, after);
  }
  return rejectionMessages;
}

const FIXTURES: Record<string, string> = {
  'a.jsonl': [
    '{"id":0,"tags":["b","a","c"],"user":{"name":"Ann","roles":[{"r":"x"},{"r":"w"}]},"e":{}}',
    '{"id": 1, "n": 1.50, "ok": true, "none": null, "list": [[2, 1], []], "s": "\\u00e9"}',
    '{"id":2, "a":{ "b":[ 3 , 1 ] , "c":"é" }}\n',
  ].join('\n'),
  'a.jsonc':
    '// top\n{\n  // b\n  "b": [2, 1], // end\n  "a": {\n    "y": "1", /* y */\n    "x": [{ "k": "v" }, { "k": "u" }]\n  }\n}\n',
  'a.json5': "{\n  b: ['x', 'a'], // end\n  a: { y: 0x10, x: 'v', },\n}\n",
  'a.yaml':
    '# top\nb: !t # b\n  - name: z # z\n    v: "1"\n  # y\n  - name: y\n    w: [b, a]\na:\n  y: |\n    text\n  x: {q: 1, p: s}\n',
  'a.toml':
    'b = ["y", "x"] # b\na = 0x10\n\n# t\n[t]\nq = "1"\np = { b = "s", a = 2 }\n\n[[r]]\nn = "z"\n\n[[r]]\nn = "y"\n',
  'a.xml': '<r>\n  <!-- b -->\n  <b k="1">x</b>\n  <a>\n    <i>z</i>\n    <i>y</i>\n  </a>\n</r>\n',
  'a.ini': '; top\n[b]\ny = 1\n; x\nx = 2\n\n[a]\nq = 3\n',
  '.env': '# b\nB="two words"\nexport A=1 # a\n',
  'a.properties': '# b\nb.y = 1\na.x: 2\n',
};

test.each(Object.keys(FIXTURES))(
  'random programs give %s the value that query returns',
  async (name) => {
    expect(await runRandomPrograms(name, FIXTURES[name], 40 * ROUND_COUNT)).toEqual([]);
  },
);

describe.skipIf(!TEST_DATA_DIRECTORY)('real files', () => {
  const directory = `${TEST_DATA_DIRECTORY}/real`;
  const names = TEST_DATA_DIRECTORY
    ? fs.readdirSync(directory).filter((name) => name !== 'LICENSES')
    : [];

  test.each(names)('walk(.) changes no byte of %s', async (name) => {
    const before = fs.readFileSync(`${directory}/${name}`, 'utf8');
    expect((await applyProgram(name, before, 'walk(.)')) === before).toBe(true);
  });

  test.each(names.filter((name) => !name.endsWith('.md')))(
    'random programs give %s the value that query returns',
    async (name) => {
      const before = fs.readFileSync(`${directory}/${name}`, 'utf8');
      const count = (before.length > 50_000 ? 1 : 12) * ROUND_COUNT;
      expect(await runRandomPrograms(name, before, count)).toEqual([]);
    },
  );
});
