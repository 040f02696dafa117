/** Adds the record's position and a correction to an error from running a program. */
import type { Fault, FaultDetails } from '../../errors.ts';
import { createLiteralPattern } from '../../io/ignore-rules.ts';
import type { ProgramTree } from '../../language/syntax/syntax-tree.ts';
import type { InputModeOptions } from './input-mode.ts';
import type { InputRecordReader } from './input-record-reader.ts';
import { expectsArrayInput } from './program-usage.ts';

const UNREADABLE_FILE_KINDS = new Set(['parse', 'io', 'too_large', 'needs_input']);
const RECORD_ERROR_CODES = new Set(['runtime_error', 'mixed_types']);

export interface RunState {
  tree: ProgramTree;
  recordReader: InputRecordReader;
  options: InputModeOptions;
  /** The current exclusions. Undefined if there is only one file, which cannot be excluded. */
  exclude: readonly string[] | undefined;
}

function addRecordPosition(fault: Fault, { recordReader }: RunState): Fault {
  const { input, line } = recordReader;
  if (!input || line === undefined || fault.init.file !== undefined) return fault;
  const { file } = input.source;
  return fault.withDetails({ file, facts: { file, line, ...fault.init.facts } });
}

function suggestCorrection(fault: Fault, state: RunState): Partial<FaultDetails> {
  const { tree, recordReader, options, exclude } = state;
  const { file, correction, facts } = fault.init;
  if (fault.code === 'column_type')
    return { correction: { text: [...(options.text ?? []), String(facts?.column)] } };
  if (fault.code === 'runtime_error') {
    const isRecord = recordReader.input
      ? recordReader.isAtNonArrayRecord &&
        (recordReader.input.source.isSequence || recordReader.input.isSegment || !!exclude)
      : file !== undefined;
    if (options.slurp || options.nullInput || !isRecord || !expectsArrayInput(tree.body)) return {};
    return {
      hint: (formatOption) =>
        `Each record is a separate input. To read all of them as one array, pass ${formatOption('slurp', true)}.`,
      correction: { slurp: true },
    };
  }
  const isUnreadable = UNREADABLE_FILE_KINDS.has(fault.kind) && fault.code !== 'no_files';
  if (!exclude || !isUnreadable || file === undefined || file === '-') return { correction };
  return { correction: { exclude: [...exclude, createLiteralPattern(file)] } };
}

export function addRunContext(error: Fault, state: RunState): Fault {
  const isReadError = error.init.offset !== undefined && error.init.file === undefined;
  let fault = error;
  if (isReadError)
    fault = (state.recordReader.input?.source.addErrorContext(error) ?? error) as Fault;
  else if (RECORD_ERROR_CODES.has(error.code)) fault = addRecordPosition(error, state);
  return fault.withDetails(suggestCorrection(fault, state));
}
