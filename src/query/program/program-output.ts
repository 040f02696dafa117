/** Serializes the results of a program while it runs. */
import { LF } from '../../engine/kernels/ascii.ts';
import { OutputBuffer } from '../../engine/printer/output-buffer.ts';
import { ValuePrinter, type ValuePrintOptions } from '../../language/runtime/value-printer.ts';
import type { Value } from '../../value/value.ts';

/** Consumes `chunk` before it returns, and waits for a slow reader. */
export type ChunkSink = (chunk: Uint8Array) => void;

/** Serializable, so that a worker can print results. */
export interface ResultPrintOptions extends ValuePrintOptions {
  /** Whether a line feed follows each result. */
  hasNewline: boolean;
}

export interface ProgramOutput {
  /** Does not retain `value`. */
  emit(value: Value): void;
  /** Defined if results that a `JsonOutput` printed with `printOptions` can replace `emit` calls. */
  readonly serialized?:
    | { printOptions: ResultPrintOptions; writeBytes(bytes: Uint8Array): void }
    | undefined;
  /** The format whose inputs must keep their locations, because their text is copied. */
  readonly copiedFormat?: string | undefined;
  /** Writes the buffered results, if the format allows that before the last one. */
  flush(): void;
  /** Called after the last result of a successful run. */
  finish?(): Promise<void>;
  close?(): void;
}

export class JsonOutput implements ProgramOutput {
  readonly serialized: NonNullable<ProgramOutput['serialized']>;
  private readonly buffer = new OutputBuffer();
  private readonly printer: ValuePrinter;

  constructor(
    printOptions: ResultPrintOptions,
    private readonly write: ChunkSink,
  ) {
    this.printer = new ValuePrinter(this.buffer, printOptions, write);
    const writeBytes = (bytes: Uint8Array): void => {
      this.flush();
      if (bytes.length > 0) write(bytes);
    };
    this.serialized = { printOptions, writeBytes };
  }

  emit(value: Value): void {
    this.printer.print(value);
    if (this.serialized.printOptions.hasNewline) this.buffer.writeByte(LF);
  }

  /** Appends results that were printed with the same options. */
  appendBytes(bytes: Uint8Array): void {
    this.buffer.writeBytes(bytes);
    if (this.buffer.isFull) this.flush();
  }

  flush(): void {
    if (this.buffer.length > 0) this.write(this.buffer.flush());
  }
}
