import { readdirSync, readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import type { Cursor } from '../../src/engine/cursor/cursor.ts';
import { openSource } from '../../src/source/open.ts';
import { TEST_DATA_DIRECTORY } from '../support/sandbox.ts';

/** The number of characters compared at each position. Exceeds the length of every key. */
const EXCERPT_LENGTH = 300;

/** Returns whether `text`, the remainder of a line, starts with the key or value of `node`. */
function startsWithNode(format: string, text: string, node: Cursor): boolean {
  const unquoted = text.replace(/^["'<]/, '');
  const key = node.hasKey ? node.getKey() : undefined;
  if (format === 'markdown' && text.startsWith('#')) return text.includes(key!);
  const isSyntheticKey = format === 'markdown' || key === '#text' || key === '#content';
  if (key !== undefined && !isSyntheticKey) {
    return unquoted.startsWith(format === 'xml' ? key.replace(/^@/, '') : key);
  }
  if (format.startsWith('json')) {
    return text.startsWith(node.isContainer ? (node.kind === 'array' ? '[' : '{') : node.getJson());
  }
  // An item of a TOML or XML array starts with the name of the array.
  const arrayName = node.getPath().at(-2);
  if (format !== 'yaml' && typeof arrayName === 'string' && unquoted.startsWith(arrayName)) {
    return true;
  }
  if (node.isContainer) {
    if (/^[[{*|-]/.test(text)) return true;
    if (!node.gotoFirstChild()) return false;
    const startsWithChild = startsWithNode(format, text, node);
    node.gotoParent();
    return startsWithChild;
  }
  if (format === 'yaml' && /^[|>*]/.test(text)) return true;
  const [word] = (node.kind === 'string' ? node.getString() : node.getJson()).split(/[\s"'\\]/);
  return text.startsWith(word) || unquoted.startsWith(word);
}

const files = TEST_DATA_DIRECTORY
  ? readdirSync(`${TEST_DATA_DIRECTORY}/real`, { withFileTypes: true }).filter((entry) =>
      entry.isFile(),
    )
  : [{ name: 'the real files' }];

test.skipIf(!TEST_DATA_DIRECTORY).each(files.map(({ name }) => name))(
  'the position of every node of %s points to its key or value',
  async (name) => {
    const file = `${TEST_DATA_DIRECTORY}/real/${name}`;
    const source = await openSource(file);
    onTestFinished(() => source.close());
    const lines = readFileSync(file, 'utf8')
      .split(/\r\n?|\n/)
      .map((line) => [...line]);
    const mismatches: unknown[] = [];
    let nodeCount = 0;
    for (
      const node = source.createCursor();
      node.gotoNextNode(0) && mismatches.length < 3;
      nodeCount++
    ) {
      const { line, col } = source.reader.positions.getPosition(node.nodeStartOffset);
      const text = lines[line - 1].slice(col - 1, col + EXCERPT_LENGTH).join('');
      if (!startsWithNode(source.format.name, text, node))
        mismatches.push([node.getPath(), line, col]);
    }
    expect(mismatches).toEqual([]);
    expect(nodeCount).toBeGreaterThan(2);
  },
);
