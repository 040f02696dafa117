import type { Cursor } from '../../engine/cursor/cursor.ts';
import { OBJECT, STRING } from '../../engine/kernels/tape.ts';
import type { OutputBuffer } from '../../engine/printer/output-buffer.ts';
import type { ScalarValue } from '../../value/value.ts';
import { decodeValue } from '../../value/value-json.ts';
import type { EnterResult, Writer, WriterFactory, WriteSettings } from '../format.ts';
import { shouldWriteInChunks, writeStringChunks } from '../shared/writing/string-output.ts';
import { escapeText } from '../xml/literals.ts';
import { MAX_INDENT_LEVEL } from '../xml/stringify.ts';
import { formatKeyElement, formatScalarElement } from './scalar-elements.ts';
import { findTag } from './tag-table.ts';

export const DOCUMENT_END = '\n</plist>\n';
export const DOCUMENT_START = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
`;

function getContainerName({ type }: Cursor): string {
  return type === OBJECT ? 'dict' : 'array';
}

class PlistWriter implements Writer {
  state = undefined;

  constructor(
    private readonly output: OutputBuffer,
    private readonly settings: WriteSettings,
  ) {}

  enter(cursor: Cursor): EnterResult {
    const { output, settings } = this;
    const newline = this.getNewline(cursor);
    if (cursor.depth === settings.baseDepth) output.writeText(DOCUMENT_START);
    else if (cursor.hasKey) output.writeText(newline + formatKeyElement(cursor.getKey()) + newline);
    else output.writeText(newline);
    if (cursor.isContainer) {
      output.writeText(`<${getContainerName(cursor)}${cursor.length > 0 ? '' : '/'}>`);
      return cursor.length > 0;
    }
    const tag = settings.tags?.size
      ? findTag(settings.tags, cursor.getPath().slice(settings.baseDepth))
      : undefined;
    if (cursor.type === STRING && tag === undefined && shouldWriteInChunks(cursor)) {
      output.writeText('<string>');
      return writeStringChunks(output, cursor, escapeText, '</string>');
    }
    output.writeText(formatScalarElement(decodeValue(cursor) as ScalarValue, tag));
    return false;
  }

  leave(cursor: Cursor): void {
    this.output.writeText(`${this.getNewline(cursor)}</${getContainerName(cursor)}>`);
  }

  end(): void {
    this.output.writeText(DOCUMENT_END);
  }

  private getNewline({ depth }: Cursor): string {
    const { baseDepth, indent } = this.settings;
    const level = Math.min(depth - baseDepth, MAX_INDENT_LEVEL);
    return indent > 0 ? `\n${' '.repeat(level * indent)}` : '';
  }
}

export const createWriter: WriterFactory = (output, settings) => new PlistWriter(output, settings);
