import type { GlobalOptionValues } from '../define/built-in-options.ts';
import { getCommand } from '../define/command-lookup.ts';
import type { Inputs, OutputFormat, Program } from '../define/definition-types.ts';
import { isTextResult } from '../define/handler-result.ts';
import { Failure } from '../failure.ts';
import { formatJsonDocument } from '../present/format-json.ts';
import {
  createJsonRenderer,
  createRunWriter,
  createSyncWriter,
  getOutputFormat,
  writeResult,
} from '../present/write-result.ts';
import type { Caller, CommandRun } from './command-run.ts';
import { executeCommand } from './execute-command.ts';
import type { Outcome } from './invocation.ts';

export interface InvokeSettings
  extends Partial<
    Omit<
      Caller,
      | 'writeResult'
      | 'writeDocument'
      | 'attach'
      | 'startOperation'
      | 'handleGatePassed'
      | 'handleProcessGroup'
      | 'mode'
      | 'color'
      | 'hasTerminal'
      | 'isOperation'
    >
  > {
  globals?: Pick<GlobalOptionValues, 'compact' | 'verbose' | 'timeout'>;
  /** Serializes data on one line. Unlike `globals.compact`, it is not visible to the handler. */
  isSingleLine?: boolean;
}

export interface InvokeResult extends Outcome {
  /** The text that the command would write to stdout in program mode. Empty after a failure. */
  output: string;
  form: OutputFormat;
}

export function createTooLargeError(limit: number, isSafeToRepeat: boolean): Failure {
  const message = `The result exceeds the caller's output limit of ${limit} bytes.`;
  const agent = isSafeToRepeat
    ? 'Request a smaller result.'
    : 'The command has run: do not simply repeat it.';
  return new Failure({ kind: 'too_large', message, agent, facts: { size: null, limit } });
}

/** Like `invoke`, but calls `onEnd` synchronously, even while the handler is blocked. */
export function invokeWithCallback(
  program: Program,
  name: string,
  inputs: Inputs,
  { globals = {}, isSingleLine, ...settings }: InvokeSettings,
  onEnd: (result: InvokeResult, run: CommandRun) => void,
): void {
  const command = getCommand(program, name);
  const chunks: Buffer[] = [];
  let outputBytes = 0;
  let form: OutputFormat = 'json';
  const collectChunk = (chunk: string | Uint8Array): void => {
    const { outputLimit = Number.POSITIVE_INFINITY } = settings;
    outputBytes += Buffer.byteLength(chunk);
    if (outputBytes > outputLimit)
      throw createTooLargeError(outputLimit, Boolean(command.readOnly || inputs.dryRun));
    chunks.push(Buffer.from(chunk));
  };
  const caller: Caller = {
    mode: 'program',
    modeReason: 'it was called from code',
    cwd: process.cwd(),
    env: process.env,
    ...settings,
    writeDocument: (document) =>
      collectChunk(formatJsonDocument(document, isSingleLine || globals.compact)),
    writeResult(result, run) {
      // If a command returns both data and text, `output` describes only the data, so JSON text is
      // reported as text.
      form =
        isTextResult(result) && command.output && command.forms?.includes('text')
          ? 'text'
          : getOutputFormat(result);
      return writeResult(
        result,
        run,
        createRunWriter(run, collectChunk),
        createJsonRenderer(run, isSingleLine),
        { write: createSyncWriter(run, collectChunk) },
      );
    },
  };
  executeCommand(
    { program, name, command, providedInputs: { ...inputs }, globals },
    caller,
    (outcome, run) => {
      onEnd(
        { ...outcome, form, output: outcome.failure ? '' : String(Buffer.concat(chunks)) },
        run,
      );
    },
  );
}

/** Runs command `name` in program mode with `inputs` instead of argv, and captures its output. */
export function invoke(
  program: Program,
  name: string,
  inputs: Inputs,
  settings: InvokeSettings = {},
): Promise<InvokeResult> {
  return new Promise((resolve) => invokeWithCallback(program, name, inputs, settings, resolve));
}
