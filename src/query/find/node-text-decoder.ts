import { isAscii } from 'node:buffer';
import type { ByteSource } from '../../engine/byte-source.ts';
import type { NodeReader } from '../../engine/cursor/node.ts';
import { ARRAY, STRING } from '../../engine/kernels/tape.ts';

const DECODE_BLOCK_BYTES = 32 * 1024;

/**
 * Decodes keys and values. Decoding costs far more per call than per byte, so an ASCII block is
 * decoded once and the text of its nodes is sliced from the result.
 */
export class NodeTextDecoder {
  private readonly bytes = Buffer.allocUnsafe(DECODE_BLOCK_BYTES);
  private source: ByteSource | undefined;
  private blockStart = 0;
  private asciiText = '';

  decodeKey(node: NodeReader): string {
    if (node.isKeyEscaped) return node.getKey();
    return (
      this.sliceAscii(node, node.nodeStartOffset + 1, node.keyTo - node.keyFrom - 2) ??
      node.getKey()
    );
  }

  /**
   * Returns a string's content, another scalar's literal, or a container's opening bracket (both
   * brackets if it is empty).
   */
  decodeValue(node: NodeReader): string {
    const { type } = node;
    if (type >= ARRAY) return (type === ARRAY ? '[]' : '{}').slice(0, node.length > 0 ? 1 : 2);
    const size = node.to - node.from;
    if (type !== STRING) return this.sliceAscii(node, node.start, size) ?? node.getJson();
    if (!node.isPlainString) return node.getString();
    return this.sliceAscii(node, node.start + 1, size - 2) ?? node.getString();
  }

  private sliceAscii({ source }: NodeReader, start: number, size: number): string | undefined {
    if (
      source !== this.source ||
      start < this.blockStart ||
      start >= this.blockStart + DECODE_BLOCK_BYTES
    ) {
      this.source = source;
      this.blockStart = start - (start % DECODE_BLOCK_BYTES);
      const block = this.bytes.subarray(0, source.read(this.bytes, this.blockStart));
      this.asciiText = isAscii(block) ? block.toString('latin1') : '';
    }
    const from = start - this.blockStart;
    return from + size <= this.asciiText.length
      ? this.asciiText.slice(from, from + size)
      : undefined;
  }
}
