import {
  FIELD_PATHS_ADDRESS,
  IS_RAW,
  MAX_TEMPLATE_BYTES,
  RECORD_SLOTS_ADDRESS,
  REQUIRES_CANONICAL_ESCAPES,
  TEMPLATE_ADDRESS,
} from '../kernels/batch-layout.ts';
import { SCRATCH_ADDRESS } from '../kernels/layout.ts';
import { PRINT_OUTPUT_END_FIELD } from '../kernels/print-state.ts';
import type { TapeSnapshot } from '../scanner/tape-snapshot.ts';
import { encodeFieldPaths, type FieldPath } from './field-paths.ts';

/** The output for one record: each field after its `prefix`, at a nesting `level`, then `suffix`. */
export interface RecordTemplate {
  fields: ReadonlyArray<{ prefix: string; path: FieldPath; level: number }>;
  suffix: string;
  indent: number;
  /** Strings are printed without quotes or escapes. */
  isRaw: boolean;
  /** Strings are printed as if they had been decoded. */
  normalizesEscapes: boolean;
}

export interface TemplateOutput {
  /** While this is true, nothing is printed. */
  readonly isFull: boolean;
  writeBytes(bytes: Uint8Array): void;
}

/** Prints many records in one kernel call. */
export class TemplatePrinter {
  private constructor(
    private readonly template: RecordTemplate,
    private readonly pathTable: Buffer,
    private readonly textTable: Buffer,
    private readonly output: TemplateOutput,
  ) {}

  /** Returns undefined if `template` is too large for the kernel. */
  static create(template: RecordTemplate, output: TemplateOutput): TemplatePrinter | undefined {
    const { fields, suffix } = template;
    const literalChunks = [...fields.map(({ prefix }) => prefix), suffix].map((text) =>
      Buffer.from(text),
    );
    const header = new Int32Array(literalChunks.length * 2);
    let endOffset = header.byteLength;
    for (const [index, chunk] of literalChunks.entries()) {
      endOffset += chunk.length;
      header.set([endOffset, fields[index]?.level ?? 0], index * 2);
    }
    const pathTable = encodeFieldPaths(fields.map(({ path }) => path));
    if (!pathTable || endOffset > MAX_TEMPLATE_BYTES) return undefined;
    const textTable = Buffer.concat([new Uint8Array(header.buffer), ...literalChunks]);
    return new TemplatePrinter(template, pathTable, textTable, output);
  }

  /** Prints a prefix of the records in `slots`, and returns its length. */
  printRecords(snapshot: TapeSnapshot, slots: Int32Array): number {
    const { fields, indent, isRaw, normalizesEscapes } = this.template;
    const flags = (isRaw ? IS_RAW : 0) | (normalizesEscapes ? REQUIRES_CANONICAL_ESCAPES : 0);
    const kernels = snapshot.sourceKernels;
    if (!kernels || this.output.isFull) return 0;
    const { memory, words, functions } = kernels;
    memory.set(this.pathTable, FIELD_PATHS_ADDRESS);
    memory.set(this.textTable, TEMPLATE_ADDRESS);
    words.set(slots, RECORD_SLOTS_ADDRESS >> 2);
    const count = functions.printRecords(
      slots.length,
      fields.length,
      indent,
      flags,
      snapshot.address,
    );
    this.output.writeBytes(memory.subarray(SCRATCH_ADDRESS, words[PRINT_OUTPUT_END_FIELD >> 2]));
    return count;
  }
}
