import type { Cursor } from '../engine/cursor/cursor.ts';
import {
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COMMA,
  OPEN_BRACE,
  OPEN_BRACKET,
} from '../engine/kernels/ascii.ts';
import { OBJECT } from '../engine/kernels/tape.ts';
import { OutputBuffer } from '../engine/printer/output-buffer.ts';
import type { FormatEditor, Splice } from '../formats/format.ts';
import { referenceNode } from '../value/node-reference.ts';
import type { Value } from '../value/value.ts';
import { stringifyValue } from '../value/value-json.ts';
import type { ChangeTree } from './change-tree.ts';

type ExpectedNode = Value | ChangedContainer;
/** The key of an array item is the empty string. */
type ExpectedChild = [key: string, node: ExpectedNode];

/** Consecutive unchanged children in the original tree. `indexPath` addresses the first. */
interface UnchangedRun {
  indexPath: number[];
  lastIndex: number;
  /** The comma-separated compact JSON of the children. */
  json: Uint8Array | string;
}

/** A container that has changed descendants. */
class ChangedContainer {
  readonly parts: Array<ExpectedChild | UnchangedRun> = [];

  constructor(readonly isObject: boolean) {}
}

function getChildKey(cursor: Cursor): string {
  return cursor.hasKey ? cursor.getKey() : '';
}

function writeNode(node: ExpectedNode, output: OutputBuffer, prefix = ''): void {
  if (!(node instanceof ChangedContainer)) {
    output.writeText(prefix + stringifyValue(node));
    return;
  }
  const { isObject, parts } = node;
  if (prefix) output.writeText(prefix);
  output.writeByte(isObject ? OPEN_BRACE : OPEN_BRACKET);
  const contentOffset = output.length;
  for (const part of parts) {
    if (output.length > contentOffset) output.writeByte(COMMA);
    if (Array.isArray(part))
      writeNode(part[1], output, isObject ? `${JSON.stringify(part[0])}:` : '');
    else if (typeof part.json === 'string') output.writeText(part.json);
    else output.writeBytes(part.json);
  }
  output.writeByte(isObject ? CLOSE_BRACE : CLOSE_BRACKET);
}

/**
 * The tree that a set of changes must produce, derived from the original tree independently of the
 * splices. Its size is proportional to the changes: a run of unchanged children is elided if the
 * format supports that, and is otherwise a range of the original `transcript`, if there is one.
 */
export class ExpectedTree {
  readonly elisions: Splice[] = [];
  private readonly root: ExpectedNode;

  constructor(
    private readonly cursor: Cursor,
    private readonly transcript: Uint8Array | undefined,
    private readonly editor: FormatEditor,
    root: ChangeTree,
  ) {
    this.root = this.buildNode(root, []);
  }

  /** Returns compact JSON. */
  toJson(): Buffer {
    const output = new OutputBuffer();
    output.reserve(this.transcript?.length ?? 0);
    writeNode(this.root, output);
    return output.flush();
  }

  /** Allocates a `NodeReference` for each unchanged child of a changed container. */
  toValue(node = this.root): Value {
    if (!(node instanceof ChangedContainer)) return node;
    const children = node.parts.flatMap(
      (part): Array<[string, Value]> =>
        Array.isArray(part) ? [[part[0], this.toValue(part[1])]] : this.createReferences(part),
    );
    return node.isObject ? new Map(children) : children.map(([, value]) => value);
  }

  private createReferences({ indexPath, lastIndex }: UnchangedRun): Array<[string, Value]> {
    const { cursor } = this;
    const children: Array<[string, Value]> = [];
    cursor.seek(indexPath);
    do children.push([getChildKey(cursor), referenceNode(cursor)]);
    while (cursor.index < lastIndex && cursor.gotoNextSibling());
    return children;
  }

  private buildNode(
    { replacement, additions = [], children }: ChangeTree,
    indexPath: number[],
  ): ExpectedNode {
    if (replacement) return replacement.value;
    const { cursor } = this;
    cursor.seek(indexPath);
    const container = new ChangedContainer(cursor.type === OBJECT);
    const { parts } = container;
    const changedIndexes = [...(children?.keys() ?? []), cursor.length];
    const runBoundaries = new Set(
      [...changedIndexes, ...additions.map(({ index }) => index)].sort(
        (left, right) => left - right,
      ),
    );
    let additionIndex = 0;
    let runStart = 0;
    for (const index of runBoundaries) {
      if (runStart < index) {
        const unchangedParts = this.buildUnchangedParts([...indexPath, runStart], index - 1);
        for (const part of unchangedParts) parts.push(part);
      }
      for (; additions[additionIndex]?.index === index; additionIndex++)
        parts.push([additions[additionIndex].key ?? '', additions[additionIndex].value]);
      const child = children?.get(index);
      runStart = child ? index + 1 : index;
      if (!child || child.isRemoved) continue;
      const childPath = [...indexPath, index];
      cursor.seek(childPath);
      const key = child.newKey ?? getChildKey(cursor);
      const isOnlyRenamed = !child.replacement && !child.additions && !child.children;
      parts.push([key, isOnlyRenamed ? referenceNode(cursor) : this.buildNode(child, childPath)]);
    }
    return container;
  }

  private buildUnchangedParts(indexPath: number[], lastIndex: number): ChangedContainer['parts'] {
    const { editor, cursor, transcript } = this;
    cursor.seek(indexPath);
    const elision = editor.elideSiblings?.(cursor, lastIndex);
    if (elision) {
      this.elisions.push(elision.splice);
      return elision.placeholders;
    }
    if (transcript) {
      const { nodeStartOffset } = cursor;
      cursor.gotoSibling(lastIndex);
      return [{ indexPath, lastIndex, json: transcript.subarray(nodeStartOffset, cursor.end) }];
    }
    const children: string[] = [];
    do {
      const prefix = cursor.hasKey ? `${JSON.stringify(cursor.getKey())}:` : '';
      children.push(prefix + stringifyValue(cursor));
    } while (cursor.index < lastIndex && cursor.gotoNextSibling());
    return [{ indexPath, lastIndex, json: children.join(',') }];
  }
}
