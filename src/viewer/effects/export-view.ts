/** Writes a pane's table, or else its document, to a file through `convert`. */

import { formatPath } from '../../engine/cursor/path.ts';
import { formatCount } from '../../format-count.ts';
import { OUTPUT_FORMATS, type OutputFormatName } from '../../formats/format.ts';
import { findFormatByFileName, findFormatByName } from '../../formats/registry.ts';
import type { Input } from '../../io/input.ts';
import { convertToFile } from '../../query/convert/convert-to-file.ts';
import { openUnindexedSource } from '../../source/open.ts';
import { reportSkippedLines } from '../../source/skipped-lines.ts';
import { Source } from '../../source/source.ts';
import { TaskContext } from '../../task-context.ts';
import { TIME_SLICE_MS } from '../loading/document-loader.ts';
import { getDisplayedColumns } from '../model/table-records.ts';
import type { ViewerDocument } from '../model/viewer-document.ts';
import type { Effect, Pane } from '../model/viewer-state.ts';
import { createTaskInput } from '../results/task-input.ts';
import { createUsageError, type EffectJob } from './effect-job.ts';

type ExportEffect = Extract<Effect, { type: 'export' }>;

const OVERWRITE_SIGNAL = Symbol('overwrite');

function resolveOutputFormat({ file, format }: ExportEffect): OutputFormatName {
  const name = format ?? findFormatByFileName(file)?.name.replace(/^json[c5]$/, 'json');
  const outputFormat = OUTPUT_FORMATS.find((candidate) => candidate === name);
  if (outputFormat) return outputFormat;
  throw createUsageError(
    `Cannot write the format of ${format ?? file}. Use one of these as the extension, or after --to: ${OUTPUT_FORMATS.join(', ')}.`,
  );
}

/** Returns the columns in display order if some are hidden or pinned, and `to` is tabular. */
function getExportedColumns({ table }: Pane, to: OutputFormatName): string[] | undefined {
  const isCustomized = [...(table?.columns.values() ?? [])].some(
    ({ isHidden, isPinned }) => isHidden || isPinned,
  );
  if (!table || !isCustomized || !findFormatByName(to)?.writer?.isTable) return undefined;
  return getDisplayedColumns(table).map(({ title }) => title);
}

/** Returns the file whose permissions bound those of an export of `document`. */
function findInputFile({ origin, source }: ViewerDocument): Input['file'] {
  return 'document' in origin ? findInputFile(origin.document) : source?.input.file;
}

/** Returns a source of the valid records that `source` has now. It must not be closed. */
async function openSnapshot(
  document: ViewerDocument,
  source: Source,
  context: TaskContext,
): Promise<Source> {
  const { bytes, reader } = source;
  let snapshot = source;
  if (bytes.isGrowing || reader.tree.index.invalidLines.length > 0) {
    const { initialSize, options } = createTaskInput(document, undefined);
    const size = initialSize || source.input.size;
    const read = (target: Uint8Array, position: number): number =>
      bytes.read(target.subarray(0, Math.max(0, size - position)), position);
    const open = async (): Promise<Input> => ({ bytes: { read }, size, close() {} });
    snapshot = await openUnindexedSource(
      { name: document.name, open },
      { ...options, encoding: undefined, cacheFolder: undefined },
    );
    await snapshot.withContext(context).scanAvailable();
    reportSkippedLines(snapshot.withContext(context));
  }
  // Without a `range` there are no worker threads, for which the viewer's thread would block.
  const { input } = snapshot;
  const file = findInputFile(document);
  return new Source({
    ...snapshot,
    context,
    input: { bytes: input.bytes, size: input.size, file, hasChanged: input.hasChanged, close() {} },
  });
}

export async function exportView(job: EffectJob, effect: ExportEffect): Promise<void> {
  const { pane, signal, loader } = job;
  const { document } = pane;
  const { file, isApproved } = effect;
  const to = resolveOutputFormat(effect);
  const label = `Writing ${file}`;
  const warnings: string[] = [];
  const context = new TaskContext({
    signal,
    breathMs: TIME_SLICE_MS,
    onWarning: ({ message }) => warnings.push(message),
    progress: (_, doneCount, totalCount) =>
      job.dispatch({
        type: 'setTask',
        task: { label, progress: totalCount && doneCount / totalCount },
      }),
  });
  job.dispatch({ type: 'setTask', task: { label } });
  await loader.waitUntil(() => !document.isComputing && document.loadState !== 'reading', signal);
  if (document.failure)
    throw createUsageError(
      `Nothing was written, because the view has an error: ${document.failure.message}`,
    );
  try {
    const { bytes } = await loader.runWithIndexedSource(signal, async (source) =>
      convertToFile(await openSnapshot(document, source, context), {
        to,
        output: file,
        path: formatPath(document.toCommandLinePath(pane.table?.container.path ?? [])),
        columns: getExportedColumns(pane, to),
        cwd: document.readOptions.cwd,
        onExit: job.host.onExit,
        approve: async ({ when }) =>
          when && !isApproved ? Promise.reject(OVERWRITE_SIGNAL) : undefined,
      }),
    );
    if (document.resultStatus?.phase === 'stopped')
      warnings.push('The result is incomplete, because it was stopped.');
    job.showNotice([`Wrote ${formatCount(bytes, 'byte')} to ${file}.`, ...warnings].join(' '));
  } catch (error) {
    if (error !== OVERWRITE_SIGNAL) throw error;
    const promptText = `Replace ${file} (y/n)?`;
    job.dispatch({ type: 'confirm', promptText, effect: { ...effect, isApproved: true } });
  }
}
