/** Reads the values of variables from JSON text and from files. */
import { Fault } from '../../errors.ts';
import type { TaskContext } from '../../task-context.ts';
import { readNodeValue } from '../../value/node-reference.ts';
import type { Value } from '../../value/value.ts';
import { parseJsonTree } from '../../value/value-json.ts';
import { InputFiles } from './input-files.ts';
import type { InputModeOptions } from './input-mode.ts';
import { InputRecordReader } from './input-record-reader.ts';
import type { ProgramInput } from './program-input.ts';
import type { FileAccess } from './program-options.ts';

/** `option` names the origin of `json` in the error. */
export function parseJsonArgument(json: string, option: string): Value {
  let reason = 'The text contains several values';
  try {
    const tree = parseJsonTree(json);
    if (!tree.isSequence) return readNodeValue(tree.createCursor());
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    reason = error.message;
  }
  throw new Fault({
    kind: 'usage',
    code: 'bad_json',
    message: (formatOption) =>
      `Invalid JSON in ${formatOption(option)}: ${JSON.stringify(json.slice(0, 80))}. ${reason}.`,
  });
}

/** The files whose content is bound to variables. They stay open until `close`. */
export class VariableFiles {
  /** True if a file that was read stores numbers as text. */
  hasUntypedText = false;
  private readonly openFiles: InputFiles[] = [];

  constructor(
    private readonly access: FileAccess,
    private readonly context: TaskContext,
  ) {}

  /** Returns the array of the inputs in `file` or, with `rawInput`, its text. */
  async readValue(file: string, options: InputModeOptions): Promise<Value> {
    const { resolvePath, canRead, getStdin } = this.access;
    resolvePath(file);
    // These options describe the program's inputs, whose format may differ.
    const openOptions = Object.create(this.access.openOptions, {
      kind: { value: undefined },
      promptForKind: { value: undefined },
      separator: { value: undefined },
      header: { value: undefined },
      headerRow: { value: undefined },
    });
    const ignoreEvent = (): void => {};
    const inputs = new InputFiles(
      [file],
      { openOptions, resolvePath, canRead, getStdin },
      options,
      {
        context: this.context,
        onOpen: ignoreEvent,
        onClose: ignoreEvent,
        onWait: ignoreEvent,
      },
    );
    this.openFiles.push(inputs);
    const { files } = await inputs.openAll(false);
    for (const { source } of files) await source.withChangeDetection(() => source.buildIndex());
    this.hasUntypedText ||= !options.rawInput && files.some((input) => input.isUntypedText);
    const recordReader = new InputRecordReader();
    try {
      return options.rawInput
        ? recordReader.collectText(files)
        : recordReader.collectRecords(files);
    } catch (error) {
      throw (recordReader.input as ProgramInput).source.addErrorContext(error);
    }
  }

  close(): void {
    for (const inputs of this.openFiles) inputs.close();
  }
}
