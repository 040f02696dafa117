/**
 * A node is decoded and formatted as a whole, because alignment and the choice between a block and
 * an attribute depend on its siblings and descendants. A large container is streamed instead,
 * without aligning its own members.
 */

import type { Cursor } from '../../engine/cursor/cursor.ts';
import { ARRAY, OBJECT } from '../../engine/kernels/tape.ts';
import type { OutputBuffer } from '../../engine/printer/output-buffer.ts';
import type { DecodedObject, DecodedValue } from '../../value/value.ts';
import { decodeValue } from '../../value/value-json.ts';
import {
  attachErrorLocation,
  createUnwritableFault,
  type Writer,
  type WriterFactory,
  type WriteSettings,
} from '../format.ts';
import {
  assertHeapAvailable,
  createDepthLimitError,
  MAX_DEPTH,
} from '../shared/transcript/resource-limits.ts';
import { rejectCharacters, shouldWriteInChunks } from '../shared/writing/string-output.ts';
import { createWriteCounts } from '../shared/writing/write-counts.ts';
import { type FormattedEntry, formatAttributeName, HclFormatter } from './hcl-formatter.ts';
import { formatObjectKey } from './literals.ts';
import { countTerraformLabels } from './terraform-blocks.ts';

/** An estimate of the heap bytes that decoding and formatting take for each byte of JSON. */
const HEAP_BYTES_PER_JSON_BYTE = 30;
const ROOT_SCOPE = { enclosingTypes: [], indentation: '' };

class HclWriter implements Writer {
  state = { hasLines: false };
  readonly counts = createWriteCounts();
  private readonly formatter: HclFormatter;

  constructor(
    private readonly output: OutputBuffer,
    private readonly settings: WriteSettings,
  ) {
    this.formatter = new HclFormatter({
      lineBreak: '\n',
      indentUnit: ' '.repeat(settings.indent),
      countLabels: countTerraformLabels,
      unwrapsSingleBlock: false,
    });
  }

  enter(cursor: Cursor): boolean {
    const { formatter, output } = this;
    const level = this.getLevel(cursor);
    const isStreamed = cursor.isContainer && shouldWriteInChunks(cursor);
    if (level === 0) return this.enterRoot(cursor, isStreamed);
    const key = cursor.hasKey ? cursor.getKey() : undefined;
    if (level === 1 && (!isStreamed || countTerraformLabels([], key ?? '') !== undefined)) {
      this.writeStatements(
        formatter.formatStatements(key ?? '', this.readValue(cursor), ROOT_SCOPE),
      );
      return false;
    }
    const indentation = this.getIndentation(level);
    const formatKey = level === 1 ? formatAttributeName : formatObjectKey;
    this.writeLines(`\n${indentation}${key === undefined ? '' : `${formatKey(key)} = `}`);
    if (isStreamed) {
      output.writeText(cursor.type === ARRAY ? '[' : '{');
      return true;
    }
    const context = { indentation, allowsHeredoc: key !== undefined };
    output.writeText(formatter.formatValue(this.readValue(cursor), context));
    if (key === undefined) output.writeText(',');
    return false;
  }

  leave(cursor: Cursor): void {
    const level = this.getLevel(cursor);
    if (level === 0) return;
    const closingBracket = cursor.type === ARRAY ? ']' : '}';
    this.writeLines(`\n${this.getIndentation(level)}${closingBracket}${cursor.hasKey ? '' : ','}`);
  }

  end(): void {
    if (this.state.hasLines) this.output.writeText('\n');
  }

  private enterRoot(cursor: Cursor, isStreamed: boolean): boolean {
    if (cursor.type !== OBJECT) {
      throw createUnwritableFault(
        `The root of an HCL document must be an object, not ${cursor.type === ARRAY ? 'an' : 'a'} ${cursor.kind}`,
        (formatOption) =>
          `Select an object with ${formatOption('path')}, or wrap the value in one: ${formatOption('path', '{rows: .}')}.`,
      );
    }
    if (isStreamed) return true;
    const body = this.readValue(cursor) as DecodedObject;
    this.writeStatements(this.formatter.formatBody(body, ROOT_SCOPE));
    return false;
  }

  private writeStatements(entries: readonly FormattedEntry[]): void {
    const separator = this.state.hasLines && entries[0]?.key === undefined ? '\n' : '';
    if (entries.length > 0) this.writeLines(separator + this.formatter.joinEntries(entries, ''));
  }

  /** `text` starts with a line break, which is omitted at the start of the document. */
  private writeLines(text: string): void {
    this.output.writeText(this.state.hasLines ? text : text.slice(1));
    this.state.hasLines = true;
  }

  private getIndentation(level: number): string {
    return this.formatter.settings.indentUnit.repeat(level - 1);
  }

  /** Throws if the parser would reject the output for its depth. */
  private getLevel(cursor: Cursor): number {
    const level = cursor.depth - this.settings.baseDepth;
    if (level >= MAX_DEPTH) throw createDepthLimitError(0);
    return level;
  }

  private readValue(cursor: Cursor): DecodedValue {
    if (cursor.isContainer)
      assertHeapAvailable((cursor.end - cursor.start) * HEAP_BYTES_PER_JSON_BYTE, 0);
    return this.decodeNode(cursor);
  }

  /** Like `decodeValue`, but counts shadowed members, and attaches the node to an unwritable fault. */
  private decodeNode(cursor: Cursor): DecodedValue {
    const level = this.getLevel(cursor);
    const value = cursor.isContainer ? undefined : decodeValue(cursor);
    try {
      if (level === 1) formatAttributeName(cursor.getKey());
      if (typeof value === 'string') rejectCharacters(/\p{Cs}/u, value, 'HCL');
    } catch (error) {
      throw attachErrorLocation(error, cursor);
    }
    if (value !== undefined) return value;
    const container: DecodedValue[] | DecodedObject = cursor.type === ARRAY ? [] : new Map();
    if (!cursor.gotoFirstChild()) return container;
    do {
      if (Array.isArray(container)) container.push(this.decodeNode(cursor));
      else container.set(cursor.getKey(), this.decodeNode(cursor));
    } while (cursor.gotoNextSibling());
    cursor.gotoParent();
    if (container instanceof Map) this.counts.shadowedMemberCount += cursor.length - container.size;
    return container;
  }
}

export const createWriter: WriterFactory = (output, settings) => new HclWriter(output, settings);
