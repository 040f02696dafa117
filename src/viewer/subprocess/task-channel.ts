/** The blocking I/O of a task process. */
import { readSync, writeSync } from 'node:fs';
import { LF } from '../../engine/kernels/ascii.ts';
import { CONTROL_FD, type Task, type TaskInput, type TaskMessage } from './task-protocol.ts';

const STDIN_FD = 0;
const STDOUT_FD = 1;
/** Large enough for the rows from which the column types of CSV are usually inferred. */
const INPUT_CHUNK_BYTES = 2 * 1024 * 1024;

/** JSON Lines has no types to infer, and a small chunk gives the first results sooner. */
const FIRST_JSON_CHUNK_BYTES = 128 * 1024;

function writeFully(fd: number, bytes: Uint8Array): void {
  for (let offset = 0; offset < bytes.length; ) offset += writeSync(fd, bytes, offset);
}

export class TaskChannel {
  private resultCount = 0;
  private outputSize = 0;

  /** Waits for the task. Returns undefined if the viewer closes the channel first. */
  readTask(): Task | undefined {
    const chunks: Buffer[] = [];
    while (chunks.at(-1)?.at(-1) !== LF) {
      const buffer = Buffer.allocUnsafe(64 * 1024);
      const length = readSync(CONTROL_FD, buffer);
      if (length === 0) return undefined;
      chunks.push(buffer.subarray(0, length));
    }
    return JSON.parse(Buffer.concat(chunks).toString());
  }

  sendMessage(message: TaskMessage): void {
    writeFully(CONTROL_FD, Buffer.from(`${JSON.stringify(message)}\n`));
  }

  readonly writeOutput = (chunk: Uint8Array): void => {
    const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
    for (let index = bytes.indexOf(LF); index >= 0; index = bytes.indexOf(LF, index + 1))
      this.resultCount++;
    this.outputSize += bytes.length;
    writeFully(STDOUT_FD, bytes);
  };

  /**
   * Yields standard input in chunks that share one buffer. Below `initialSize` each chunk is full.
   * With `sendsCheckpoints`, the consumer must flush its results before it requests the next chunk.
   */
  *readInput(
    { initialSize, options }: TaskInput,
    sendsCheckpoints: boolean,
  ): Generator<Uint8Array> {
    const buffer = Buffer.allocUnsafe(INPUT_CHUNK_BYTES);
    let receivedSize = 0;
    let inputOffset = 0;
    for (;;) {
      if (sendsCheckpoints) {
        const { resultCount, outputSize } = this;
        const checkpoint = { inputOffset, resultCount, outputSize };
        this.sendMessage({ type: 'checkpoint', checkpoint, receivedSize });
      }
      const isFirstJson = receivedSize === 0 && options.kind === 'jsonl';
      const maxLength = isFirstJson ? FIRST_JSON_CHUNK_BYTES : buffer.length;
      let length = 0;
      let readLength: number;
      do {
        readLength = readSync(STDIN_FD, buffer, length, maxLength - length, null);
        length += readLength;
      } while (readLength > 0 && length < maxLength && receivedSize + length < initialSize);
      if (length === 0) return;
      const chunk = buffer.subarray(0, length);
      const lineEnd = chunk.lastIndexOf(LF) + 1;
      if (lineEnd > 0) inputOffset = receivedSize + lineEnd;
      receivedSize += length;
      yield chunk;
    }
  }
}
