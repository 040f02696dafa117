/** Splices the changes to a record of JSON Lines, whose one line needs no layout analysis. */

import { readRange } from '../../engine/byte-source.ts';
import { KEY_END, KEY_START, NON_COMPACT_BYTES, OBJECT } from '../../engine/kernels/tape.ts';
import type { Splice } from '../../formats/format.ts';
import { formatNumber } from '../../value/decimal.ts';
import { NodeReference } from '../../value/node-reference.ts';
import { getValueType, type Value } from '../../value/value.ts';
import { stringifyValue } from '../../value/value-json.ts';
import { assertEditableDepth } from '../change-builders.ts';
import { getNodeEnd, getNodeStart } from '../diff/node-locator.ts';
import type { TreeChange } from '../diff/tree-diff.ts';
import type { Primitive, RangeEdits, RecordSplicer } from './record-splicer.ts';
import type { SpliceWriter } from './splice-writer.ts';

const KEY_LITERAL = /^"(?:[^"\\]|\\.)*"/s;

/** Returns the offset of the node's key, or of the node if it is an item. */
function getEntryStart(node: NodeReference): number {
  if (!node.isOnTape) return node.withCursor(({ nodeStartOffset }) => nodeStartOffset);
  const { origin, tape } = node.snapshot;
  const keyStart = tape[node.slot | KEY_START];
  return keyStart < 0 ? getNodeStart(node) : origin + keyStart;
}

/** The range must be within the entry of `node`. */
function readText(
  { origin, snapshot, isOnTape }: NodeReference,
  start: number,
  end: number,
): string {
  return isOnTape
    ? snapshot.bytes.toString('utf8', start - snapshot.origin, end - snapshot.origin)
    : readRange(origin.tree.source, start, end).toString();
}

function getKeyEnd(node: NodeReference): number {
  if (node.isOnTape) return node.snapshot.origin + node.snapshot.tape[node.slot | KEY_END];
  const start = getEntryStart(node);
  const text = readText(node, start, getNodeStart(node));
  return start + Buffer.byteLength(KEY_LITERAL.exec(text)?.[0] ?? '');
}

function formatPrimitive(value: Primitive): string {
  return typeof value === 'number' ? formatNumber(value) : JSON.stringify(value);
}

export class LineSplicer implements RecordSplicer {
  private record: NodeReference | undefined;
  private splices: Splice[] = [];
  /** What follows a comma or colon in the current record. */
  private space = '';

  constructor(private readonly writer: SpliceWriter) {}

  prepareInput(record: NodeReference): Value {
    this.record = record;
    return record;
  }

  canSpliceChanges(): boolean {
    return true;
  }

  replaceScalar(node: NodeReference, value: Primitive): void {
    this.writer.addSplice(getNodeStart(node), getNodeEnd(node), formatPrimitive(value));
  }

  spliceRecord(
    _output: Value | undefined,
    changes: readonly TreeChange[],
    edits: RangeEdits,
  ): boolean {
    if (changes.length === 0) return false;
    const [first] = changes;
    if (changes.length === 1 && first.op === 'replace' && typeof first.value !== 'object') {
      this.replaceScalar(first.node as NodeReference, first.value);
      return true;
    }
    edits.needsParsing = true;
    const record = this.record as NodeReference;
    const whitespaceByteCount = record.isOnTape
      ? record.length && record.snapshot.tape[record.slot | NON_COMPACT_BYTES]
      : record.withCursor(({ nonCompactByteCount }) => nonCompactByteCount);
    this.space = whitespaceByteCount > 0 ? ' ' : '';
    this.splices = [];
    for (let index = 0; index < changes.length; ) {
      const change = changes[index];
      const node = change.node as NodeReference;
      let end = index + 1;
      if (change.op === 'replace')
        this.addSplice(getNodeStart(node), getNodeEnd(node), this.formatValue(change.value));
      else if (change.op === 'rename')
        this.addSplice(getEntryStart(node), getKeyEnd(node), JSON.stringify(change.key));
      else {
        while (changes[end]?.siblings === change.siblings) end++;
        this.editChildren(changes.slice(index, end));
      }
      index = end;
    }
    if (this.splices.length > 1)
      this.splices.sort((left, right) => left.start - right.start || left.end - right.end);
    for (const { start, end, text } of this.splices) this.writer.addSplice(start, end, text);
    return true;
  }

  private addSplice(start: number, end: number, text: string): void {
    this.splices.push({ start, end, text });
  }

  /** A child's range includes the next comma if a later child is kept, or else the previous comma. */
  private editChildren(changes: readonly TreeChange[]): void {
    const children = changes[0].siblings?.values as NodeReference[];
    const removedIndexes = changes[0].op === 'remove' ? new Set<number>() : undefined;
    for (const { op, indexPath } of changes)
      if (op === 'remove') removedIndexes?.add(indexPath[indexPath.length - 1]);
    let lastKeptIndex = children.length - 1;
    while (removedIndexes?.has(lastKeptIndex)) lastKeptIndex--;
    for (const index of removedIndexes ?? []) {
      const child = children[index];
      if (index < lastKeptIndex)
        this.addSplice(getEntryStart(child), getEntryStart(children[index + 1]), '');
      else {
        const start = index > 0 ? getNodeEnd(children[index - 1]) : getEntryStart(child);
        this.addSplice(start, getNodeEnd(child), '');
      }
    }
    const comma = `,${this.space}`;
    let needsComma = lastKeptIndex >= 0;
    for (const change of changes) {
      if (change.op !== 'insert') continue;
      const { index, key, value } = change.addition;
      const text = this.formatEntry(key, value);
      if (index <= lastKeptIndex) {
        const offset = getEntryStart(children[index]);
        this.addSplice(offset, offset, text + comma);
        continue;
      }
      const offset =
        children.length > 0
          ? getNodeEnd(children[children.length - 1])
          : getNodeStart(change.node as NodeReference) + 1;
      this.addSplice(offset, offset, needsComma ? comma + text : text);
      needsComma = true;
    }
  }

  private formatEntry(key: string | number | undefined, value: Value, depth = 0): string {
    const text = this.formatValue(value, depth);
    return typeof key === 'string' ? `${JSON.stringify(key)}:${this.space}${text}` : text;
  }

  private formatValue(value: Value, depth = 0): string {
    if (typeof value !== 'object') return formatPrimitive(value);
    if (value instanceof NodeReference && value.origin === this.record?.origin)
      return readText(value, getNodeStart(value), getNodeEnd(value));
    const container =
      value instanceof NodeReference && value.length > 0 ? value.decodeShallow() : value;
    if (!(container instanceof Map) && !Array.isArray(container)) return stringifyValue(value);
    assertEditableDepth(depth);
    const text = [...container.entries()]
      .map(([key, child]) => this.formatEntry(key, child, depth + 1))
      .join(`,${this.space}`);
    return getValueType(value) === OBJECT ? `{${text}}` : `[${text}]`;
  }
}
