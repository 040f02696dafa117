import type { Cursor } from '../engine/cursor/cursor.ts';
import { formatPath, type Path } from '../engine/cursor/path.ts';
import { ARRAY, OBJECT } from '../engine/kernels/tape.ts';
import { stringifyNode } from '../engine/printer/printer.ts';
import { createUnwritableFault, type FormatEditor } from '../formats/format.ts';
import { SourceValue } from '../formats/shared/editing/source-value.ts';
import { getTranscriptJson } from '../formats/shared/in-memory-reader.ts';
import { SourceMap } from '../formats/shared/transcript/source-map.ts';
import type { Source } from '../source/source.ts';
import { areEqual } from '../value/compare-values.ts';
import { NodeReference } from '../value/node-reference.ts';
import type { Value } from '../value/value.ts';
import { createValueCursor, decodeValue } from '../value/value-json.ts';
import { gotoPath } from './diff/node-locator.ts';
import type { ExpectedTree } from './expected-tree.ts';

const MAX_ALIASED_PATH_COUNT = 200;

interface Difference {
  path: Path;
  /** True if the edit was expected to leave a subtree that contains `path` unchanged. */
  isInUnchangedSubtree: boolean;
  /** True if the node is a member that the expected object does not have. */
  isUnexpectedMember?: true;
}

/** Returns the paths at which the cursor's node differs from `expected`, and restores the cursor. */
function findDifferences(
  cursor: Cursor,
  expected: Value,
  isInUnchangedSubtree: boolean,
): Difference[] {
  if (expected instanceof NodeReference) {
    if (areEqual(cursor, expected)) return [];
    return findDifferences(
      cursor,
      expected.withCursor(decodeValue),
      !(expected instanceof SourceValue),
    );
  }
  if (expected instanceof Map && cursor.type === OBJECT) {
    return findMemberDifferences(cursor, expected, isInUnchangedSubtree);
  }
  if (Array.isArray(expected) && cursor.type === ARRAY && cursor.length === expected.length) {
    if (!cursor.gotoFirstChild()) return [];
    const differences = expected.flatMap((item, index) => {
      cursor.gotoSibling(index);
      return findDifferences(cursor, item, isInUnchangedSubtree);
    });
    cursor.gotoParent();
    return differences;
  }
  return areEqual(cursor, expected) ? [] : [{ path: cursor.getPath(), isInUnchangedSubtree }];
}

function findMemberDifferences(
  cursor: Cursor,
  expected: Map<string, Value>,
  isInUnchangedSubtree: boolean,
): Difference[] {
  // The last duplicate of a key replaces the differences of the earlier ones.
  const differencesByKey = new Map<string, Difference[]>();
  if (cursor.gotoFirstChild()) {
    do {
      const key = cursor.getKey();
      const member = expected.get(key);
      differencesByKey.set(
        key,
        member === undefined
          ? [{ path: cursor.getPath(), isInUnchangedSubtree, isUnexpectedMember: true }]
          : findDifferences(cursor, member, isInUnchangedSubtree),
      );
    } while (cursor.gotoNextSibling());
    cursor.gotoParent();
  }
  const missingMembers = [...expected.keys()]
    .filter((key) => !differencesByKey.has(key))
    .map((key) => ({ path: [...cursor.getPath(), key], isInUnchangedSubtree }));
  return [...[...differencesByKey.values()].flat(), ...missingMembers];
}

/**
 * Returns true if a YAML merge key supplies the member at `path`, as it does after the overriding
 * key is deleted.
 */
function isInherited(source: Source, path: Path): boolean {
  const { positions } = source.reader;
  const cursor = source.createCursor();
  if (!(positions instanceof SourceMap) || !gotoPath(cursor, path)) return false;
  return positions.getSpan(cursor.nodeStartOffset).via === 'merge';
}

/**
 * Throws an `unwritable` fault unless the parsed `source` equals `expectedTree`. If `hasSharedText`, other
 * paths may also have changed, and they are returned.
 */
export function verifyEdit(
  source: Source,
  expectedTree: ExpectedTree,
  editor: FormatEditor,
  hasSharedText: boolean,
): string[] {
  const result = source.createCursor();
  if (
    expectedTree
      .toJson()
      .equals(getTranscriptJson(source.reader) ?? Buffer.from(stringifyNode(result)))
  )
    return [];
  const expectedValue = expectedTree.toValue();
  const allDifferences = findDifferences(result, expectedValue, false);
  const unexpectedDifference = allDifferences.find(
    ({ path, isInUnchangedSubtree, isUnexpectedMember }) =>
      isInUnchangedSubtree ? !hasSharedText : !(isUnexpectedMember && isInherited(source, path)),
  );
  if (!unexpectedDifference)
    return allDifferences.slice(0, MAX_ALIASED_PATH_COUNT).map(({ path }) => formatPath(path));
  const { canonicalize } = editor;
  if (canonicalize) {
    const canonicalExpected = canonicalize.call(
      editor,
      decodeValue(createValueCursor(expectedValue)),
    );
    if (areEqual(canonicalize.call(editor, decodeValue(result)), canonicalExpected)) return [];
  }
  // Paths in a text with elisions differ from those in the file.
  const location = editor.elideSiblings ? 'the file' : formatPath(unexpectedDifference.path);
  throw createUnwritableFault(
    `In this format, ${location} would not read back as the requested value`,
  );
}
