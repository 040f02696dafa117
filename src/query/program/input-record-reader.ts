import { readRange } from '../../engine/byte-source.ts';
import { ARRAY } from '../../engine/kernels/tape.ts';
import { assertCapacity, assertHeapCapacity } from '../../language/runtime/runtime.ts';
import { referenceNode } from '../../value/node-reference.ts';
import { getValueType, type Value } from '../../value/value.ts';
import type { ProgramInput, RecordStream } from './program-input.ts';

const PROGRESS_INTERVAL = 4096;
const SLURP_STAGE = 'Collecting all inputs into one array';
const MIN_BYTES_FOR_HEAP_CHECK = 16 * 1024 * 1024;

/** Reads the records of consecutive inputs, and tracks the position of the most recent one. */
export class InputRecordReader {
  /** The input of the most recent record. */
  input: ProgramInput | undefined;
  /** True if an input that the program can currently see stores numbers as text. */
  isUntypedText = false;
  recordCount = 0;
  private inputs: Iterator<ProgramInput> = [].values();
  private records: RecordStream | undefined;
  private record: Value | undefined;

  /** The line on which the most recent record starts. Undefined before and after the records. */
  get line(): number | undefined {
    return this.record === undefined ? undefined : this.records?.getPosition().line;
  }

  /** Whether the most recent record could be an item of the array that the program expects. */
  get isAtNonArrayRecord(): boolean {
    const { record, input } = this;
    return record !== undefined && input !== undefined && getValueType(record) !== ARRAY;
  }

  /** Describes `inputs` to the program, for a plan that reads their records itself. */
  bypassInputs(inputs: readonly ProgramInput[], currentInput?: ProgramInput): void {
    this.setInputs([]);
    this.input = currentInput;
    this.isUntypedText = inputs.some((input) => input.isUntypedText);
  }

  setInputs(inputs: Iterable<ProgramInput>): void {
    this.inputs = inputs[Symbol.iterator]();
    this.records = undefined;
    this.record = undefined;
    this.isUntypedText = false;
  }

  /** Returns undefined after the last record. */
  readNext(): Value | undefined {
    this.record = undefined;
    for (;;) {
      this.record = this.records?.readNext();
      if (this.record !== undefined) break;
      this.records = undefined;
      const next = this.inputs.next();
      if (next.done) return undefined;
      this.records = this.enterInput(next.value).readRecords();
    }
    if (++this.recordCount % PROGRESS_INTERVAL === 0)
      this.input?.source.context.reportProgress('Reading records', this.recordCount);
    return this.record;
  }

  /** Returns the array of all records of `inputs`. */
  collectRecords(inputs: readonly ProgramInput[]): Value {
    this.setInputs(inputs);
    const [first] = inputs;
    // The root of a sequence is that array already, and is decoded on demand.
    if (inputs.length === 1 && !first.rows && this.enterInput(first).source.isSequence)
      return referenceNode(first.source.createCursor());
    const records: Value[] = [];
    for (let record = this.readNext(); record !== undefined; record = this.readNext()) {
      if (records.push(record) % PROGRESS_INTERVAL === 0)
        assertCapacity(SLURP_STAGE, records.length);
    }
    return records;
  }

  /** Returns the text of all `inputs`, concatenated. */
  collectText(inputs: readonly ProgramInput[]): string {
    this.input = inputs.at(-1);
    return concatenateInputText(inputs);
  }

  private enterInput(input: ProgramInput): ProgramInput {
    this.input = input;
    this.isUntypedText ||= input.isUntypedText;
    // Only a segment of a stream can still be unindexed.
    if (!input.rows) while (input.source.reader.readNextBlock() === 'continue');
    return input;
  }
}

function concatenateInputText(inputs: readonly ProgramInput[]): string {
  const size = inputs.reduce((total, { source }) => total + source.input.size, 0);
  if (size >= MIN_BYTES_FOR_HEAP_CHECK) {
    const isTooLong = size > process.getBuiltinModule('node:buffer').constants.MAX_STRING_LENGTH;
    assertHeapCapacity('Reading all text as one string', isTooLong ? Infinity : 2 * size);
  }
  return inputs.map(({ source }) => readRange(source.bytes, 0, source.input.size)).join('');
}
