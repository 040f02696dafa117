import { dirname, join } from 'node:path';
import { type Context, Failure, type SyncOutput, type TextResult, text } from 'bifocal/kit';
import { readChunks } from '../../engine/byte-source.ts';
import { escapeInvisible } from '../../engine/cursor/path.ts';
import { Fault } from '../../errors.ts';
import { Spool } from '../../io/spool.ts';
import { createOutput } from '../../query/program/create-output.ts';
import { readProgramFile } from '../../query/program/module-loader.ts';
import {
  type FileAccess,
  getMinPlannedBytes,
  type ProgramOptions,
  type StandardInput,
} from '../../query/program/program-options.ts';
import type { ChunkSink } from '../../query/program/program-output.ts';
import { parseJsonArgument, VariableFiles } from '../../query/program/program-variables.ts';
import { ProgramRun } from '../../query/program/run-program.ts';
import { TaskContext } from '../../task-context.ts';
import type { Value } from '../../value/value.ts';
import {
  assertSingleStdin,
  canReadPath,
  createOpenOptions,
  resolveInput,
} from '../shared/open-input.ts';
import { canBacktrack } from '../shared/regex-inputs.ts';
import type { ProgramCommandInputs, QueryInputs } from './query-inputs.ts';

const MAX_MESSAGE_WARNING_COUNT = 20;
const MAX_MESSAGE_LENGTH = 1000;

export function splitBinding(binding: string): [name: string, value: string] {
  const index = binding.indexOf('=');
  return [binding.slice(0, index), binding.slice(index + 1)];
}

function openStdin({ files }: ProgramCommandInputs, ctx: Context): StandardInput {
  // Rejects a terminal. An empty pipe has no inputs, as in jq.
  resolveInput(files.length === 0 ? undefined : '-', ctx);
  const stdin = ctx.stdin as NonNullable<Context['stdin']>;
  return {
    name: '-',
    chunks: stdin.readChunks(),
    readSync: stdin.isTerminal ? undefined : stdin.readSync,
  };
}

export function createFileAccess(inputs: ProgramCommandInputs, ctx: Context): FileAccess {
  const openOptions = createOpenOptions(inputs, ctx);
  // An answer would apply to only one of several files, and `strict` concerns keys here.
  Object.assign(openOptions, { promptForKind: undefined, strict: false });
  return {
    openOptions,
    include: inputs.include,
    exclude: inputs.exclude,
    resolvePath: ctx.resolve,
    canRead: (path) => canReadPath(path, ctx),
    getStdin: () => openStdin(inputs, ctx),
  };
}

async function readVariables(
  inputs: ProgramCommandInputs,
  files: VariableFiles,
): Promise<Map<string, Value>> {
  const variables = new Map<string, Value>(inputs.arg.map(splitBinding));
  for (const [name, json] of inputs.argjson.map(splitBinding))
    variables.set(name, parseJsonArgument(json, 'argjson'));
  for (const [name, file] of inputs.slurpfile.map(splitBinding))
    variables.set(name, await files.readValue(file, { text: inputs.text }));
  for (const [name, file] of inputs.rawfile.map(splitBinding))
    variables.set(name, await files.readValue(file, { rawInput: true }));
  return variables;
}

function getLibraryPath(
  { libraryPath, fromFile, program }: ProgramCommandInputs,
  ctx: Context,
): string[] {
  const { HOME } = ctx.env;
  const defaultPath = HOME && !ctx.isConfined ? [join(HOME, '.jq')] : [];
  return [
    ...(libraryPath.length > 0 ? libraryPath : defaultPath),
    ...(fromFile ? [dirname(program)] : []),
  ];
}

/** Reports the text of `debug`, `stderr` and `halt_error`, for a host without standard error. */
function createMessageReporter(ctx: Context): ProgramOptions['writeStderr'] {
  let count = 0;
  return (message) => {
    if (count++ < MAX_MESSAGE_WARNING_COUNT)
      ctx.warn({
        code: 'program_message',
        message: message.slice(0, MAX_MESSAGE_LENGTH).trimEnd(),
      });
  };
}

/** Returns the program's text and options. Its variables are valid until `variableFiles` closes. */
export async function readProgram(
  inputs: ProgramCommandInputs,
  ctx: Context,
  variableFiles: VariableFiles,
  writeStderr = createMessageReporter(ctx),
): Promise<{ program: string; options: ProgramOptions }> {
  const program = inputs.fromFile ? readProgramFile(inputs.program, ctx.resolve) : inputs.program;
  if (canBacktrack({ program })) ctx.startWatchdog();
  return {
    program,
    options: {
      ...inputs,
      variables: await readVariables(inputs, variableFiles),
      hasUntypedVariables: variableFiles.hasUntypedText,
      positionalValues: [
        ...inputs.args,
        ...inputs.jsonargs.map((json) => parseJsonArgument(json, 'jsonargs')),
      ],
      libraryPath: getLibraryPath(inputs, ctx),
      env: ctx.isConfined ? {} : ctx.env,
      writeStderr,
      minPlannedBytes: getMinPlannedBytes(ctx.env),
    },
  };
}

function assertCompatibleOptions(inputs: QueryInputs): void {
  const { to = 'json' } = inputs;
  const names = ['rawOutput', 'joinOutput', 'asciiOutput', 'tab'] as const;
  const name = to.startsWith('json') ? undefined : names.find((option) => inputs[option]);
  if (name === undefined) return;
  throw new Fault({
    kind: 'usage',
    code: 'conflicting_options',
    message: (formatOption) =>
      `${formatOption(name)} applies to JSON, and cannot be used with ${formatOption('to', to)}.`,
  });
}

function getIndent(
  { indent, to = 'json', compactOutput }: QueryInputs,
  ctx: Context,
): number | undefined {
  if (to !== 'json') return indent;
  return compactOutput || ctx.compact ? 0 : (indent ?? (ctx.mode === 'person' ? 2 : 0));
}

/** Escapes the control and invisible characters in the strings of colored JSON. */
function createEscapingSink(write: SyncOutput['write']): ChunkSink {
  const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  return (chunk) => write(escapeInvisible(decoder.decode(chunk, { stream: true })));
}

async function writeResults(
  inputs: QueryInputs,
  ctx: Context,
  { write, writeStderr }: SyncOutput,
  isStyled: boolean,
): Promise<void> {
  const access = createFileAccess(inputs, ctx);
  const context = new TaskContext(access.openOptions);
  const variableFiles = new VariableFiles(access, context);
  const outputOptions = {
    ...inputs,
    indent: getIndent(inputs, ctx),
    tab: inputs.tab && !inputs.compactOutput,
    palette: isStyled ? (await import('../get/handler.ts')).PALETTE : undefined,
  };
  try {
    const run = new ProgramRun({
      ...(await readProgram(inputs, ctx, variableFiles, writeStderr)),
      origins: inputs.files.length > 0 ? inputs.files : ['-'],
      access,
      output: await createOutput(
        outputOptions,
        isStyled ? createEscapingSink(write) : write,
        context,
      ),
      context,
    });
    if (inputs.explain) write(await run.explain());
    else ctx.setStatus(await run.execute());
  } finally {
    variableFiles.close();
  }
}

/** Spools the output of `produce`, so that exceeding `limit` is an error before any output. */
async function writeWithinLimit(
  limit: number,
  output: SyncOutput,
  produce: (output: SyncOutput) => Promise<void>,
): Promise<void> {
  const { createOutputTooLargeFailure } = await import('../shared/output-limit.ts');
  const spool = new Spool();
  const write: SyncOutput['write'] = (chunk) => {
    const bytes = Buffer.from(chunk);
    const size = spool.size + bytes.length;
    if (size <= limit) return spool.append(bytes);
    const failure = createOutputTooLargeFailure(size, limit, undefined);
    const agent = 'Request less: select fewer fields, aggregate, or slurp and take a slice.';
    throw new Failure({ ...failure, message: failure.message, agent });
  };
  try {
    await produce({ ...output, write });
    for (const chunk of readChunks(spool, 0, spool.size)) output.write(chunk);
  } finally {
    spool.close();
  }
}

export function runQueryCommand(inputs: QueryInputs, ctx: Context): TextResult {
  assertCompatibleOptions(inputs);
  const variableFiles = [...inputs.slurpfile, ...inputs.rawfile].map(
    (binding) => splitBinding(binding)[1],
  );
  assertSingleStdin([...inputs.files, ...variableFiles]);
  const { to = 'json', rawOutput, joinOutput, explain } = inputs;
  const isStyled =
    ctx.color &&
    !inputs.monochromeOutput &&
    to.startsWith('json') &&
    !rawOutput &&
    !joinOutput &&
    !explain;
  const limit = Math.min(inputs.maxOutput ?? Infinity, ctx.outputLimit ?? Infinity);
  const produce = (output: SyncOutput): Promise<void> =>
    writeResults(inputs, ctx, output, isStyled);
  return text(
    Number.isFinite(limit) ? (output) => writeWithinLimit(limit, output, produce) : produce,
    {
      styled: isStyled,
    },
  );
}
