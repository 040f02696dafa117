/** Applies a table's column types to the commands that read its tree. */
import { readChunks } from '../../engine/byte-source.ts';
import { LF } from '../../engine/kernels/ascii.ts';
import { END, START } from '../../engine/kernels/tape.ts';
import { OutputBuffer } from '../../engine/printer/output-buffer.ts';
import { Fault } from '../../errors.ts';
import { openSource } from '../../source/open.ts';
import { Source } from '../../source/source.ts';
import type { NodeReference } from '../../value/node-reference.ts';
import type { ConvertOptions } from '../convert/convert-types.ts';
import { resolveTarget, type Target } from '../resolve-target.ts';
import { runQuery } from '../run-query.ts';
import { createProgramInput, type ProgramInput } from './program-input.ts';

async function* generateTypedLines(input: ProgramInput): AsyncGenerator<Uint8Array> {
  if (!input.rows) {
    await input.source.buildIndex();
    return yield* readChunks(input.source.reader.tree.source, 0);
  }
  const output = new OutputBuffer();
  const records = input.readRecords();
  let rowCount = 0;
  for (let row = records.readNext(); row !== undefined; row = records.readNext()) {
    const { snapshot, slot } = row as NodeReference;
    output.writeRange(snapshot.view, snapshot.tape[slot | START], snapshot.tape[slot | END]);
    output.writeByte(LF);
    rowCount++;
    if (!output.isFull) continue;
    yield output.flush();
    await input.source.context.yieldIfDue('Typing rows', rowCount);
  }
  yield output.flush();
}

/** Returns `source` as typed JSON Lines, with the original's file for permissions and identity. */
async function openTypedCopy(source: Source, text: readonly string[]): Promise<Source> {
  const { file, context } = source;
  const input = await createProgramInput(source, text);
  try {
    const chunks = source.streamWithChangeDetection(generateTypedLines(input));
    const {
      format,
      settings,
      reader,
      input: copy,
    } = await openSource({ name: file, chunks }, { kind: 'jsonl' });
    return new Source({
      file,
      format,
      settings,
      reader,
      context,
      input: { ...copy, file: source.input.file },
    });
  } catch (error) {
    if (!(error instanceof Fault) || error.code !== 'column_type') throw error;
    throw error.withDetails({ correction: { text: [...text, String(error.init.facts?.column)] } });
  }
}

/**
 * Returns a typed copy of the table `source`, which the caller closes, and the path in it of the
 * target in `options`.
 */
export async function openTypedTable(
  source: Source,
  { path, at, text = [] }: Omit<ConvertOptions, 'to'>,
): Promise<{ source: Source; target: Target }> {
  if (!['csv', 'tsv', 'logfmt'].includes(source.format.name)) {
    throw new Fault({
      kind: 'usage',
      code: 'conflicting_options',
      message: (formatOption) =>
        `${formatOption('typed', true)} requires CSV, TSV or logfmt input, but the format of ${source.file} is ${source.format.name}.`,
    });
  }
  // A position refers to the original text.
  const selection =
    at === undefined
      ? undefined
      : await runQuery(source, () => resolveTarget(source, { path, at }));
  return {
    source: await openTypedCopy(source, text),
    target: { path: selection?.path ?? path, at: undefined },
  };
}
