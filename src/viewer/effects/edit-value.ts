/** Edits the file, through the edit engine or in an external editor. */

import {
  createDeleteOperation,
  createSetOperation,
  type EditOperation,
} from '../../edit/edit-file.ts';
import { formatPath } from '../../engine/cursor/path.ts';
import { Key } from '../../engine/kernels/key.ts';
import { Fault } from '../../errors.ts';
import { resolveSingleNode } from '../../query/resolve-target.ts';
import type { Source } from '../../source/source.ts';
import { compareLocations, getLocation, type NodeLocation } from '../model/node-location.ts';
import { iterateRecords } from '../model/table-records.ts';
import type { ViewerDocument } from '../model/viewer-document.ts';
import type { Effect } from '../model/viewer-state.ts';
import { createUsageError, type EffectJob } from './effect-job.ts';
import { runWithEditableSource, saveUndoableEdit } from './save-edit.ts';

type EditEffect = Extract<Effect, { type: 'edit' }>;

/** Interprets `text` as JSON if it parses, or as a string unless it starts with `"`, `[` or `{`. */
function parseTypedValue(text: string): { value: string } | { string: string } {
  try {
    JSON.parse(text);
    return { value: text };
  } catch {
    if (!/^\s*["[{]/.test(text)) return { string: text };
    throw createUsageError('Edit not saved: invalid JSON. Press i, then Up, to restore the text.');
  }
}

/** Renames the key at `location`. In CSV and TSV, renames the column. */
async function createRenameOperation(
  { pane: { document } }: EffectJob,
  { indexPath, path }: NodeLocation,
  key: string,
): Promise<EditOperation> {
  const { cursor } = document;
  if (key === path.at(-1)) return async () => {};
  if (cursor.seek(indexPath.slice(0, -1)) && cursor.gotoMember(new Key(key)))
    throw createUsageError(`Cannot rename: the key ${JSON.stringify(key)} already exists.`);
  if (!document.isSpreadsheet)
    return (transaction) => transaction.apply([{ op: 'rename', indexPath, key }]);
  const { ProgramEdit } = await import('../../edit/program/program-edit.ts');
  const edit = await ProgramEdit.compile({
    program: `rename(${formatPath(path.slice(1))}; ${JSON.stringify(key)})`,
    access: { openOptions: document.readOptions, resolvePath: (file) => file },
    options: {
      variables: new Map(),
      positionalValues: [],
      libraryPath: [],
      env: {},
      writeStderr() {},
      minPlannedBytes: Number.POSITIVE_INFINITY,
      // Types are irrelevant to a rename, and a cell that does not fit its type would be an error.
      text: listKeys(document, indexPath.slice(0, -1)),
    },
  });
  return edit.filesEdit.operation;
}

function listKeys({ cursor }: ViewerDocument, indexPath: readonly number[]): string[] {
  const keys: string[] = [];
  for (const _ of iterateRecords(cursor, indexPath, 0, Number.POSITIVE_INFINITY))
    keys.push(cursor.getKey());
  return keys;
}

async function describeEdit(
  job: EffectJob,
  { location, edit }: EditEffect,
): Promise<{ operation: EditOperation; description: string; notice: string }> {
  const path = formatPath(location.path);
  switch (edit.type) {
    case 'set': {
      const operation = createSetOperation({ path, ...parseTypedValue(edit.text) });
      return { operation, description: `the edit of ${path}`, notice: `Saved ${path}` };
    }
    case 'delete': {
      const notice = `Deleted ${path}. Press u to undo.`;
      return {
        operation: createDeleteOperation({ path }),
        description: `the deletion of ${path}`,
        notice,
      };
    }
    case 'rename': {
      const operation = await createRenameOperation(job, location, edit.key);
      const targetDescription = job.pane.document.isSpreadsheet
        ? `the column ${JSON.stringify(location.path.at(-1))}`
        : path;
      const notice = `Renamed ${targetDescription} to ${JSON.stringify(edit.key)}`;
      return { operation, description: `the renaming of ${targetDescription}`, notice };
    }
  }
}

async function saveEdit(job: EffectJob, source: Source, effect: EditEffect): Promise<void> {
  const { location, isApproved } = effect;
  const path = formatPath(location.path);
  if (
    compareLocations(getLocation(await resolveSingleNode(source, { path })), {
      ...location,
      isClosingRow: false,
    }) !== 0
  ) {
    throw createUsageError(`Cannot edit ${path}: a later duplicate key overrides it.`);
  }
  const { notice, ...edit } = await describeEdit(job, effect);
  const isSaved = await saveUndoableEdit(job, source, { ...edit, isApproved });
  job.showNotice(
    isSaved
      ? notice
      : `${path} already has that ${effect.edit.type === 'rename' ? 'key' : 'value'}.`,
  );
}

export async function editValue(job: EffectJob, effect: EditEffect): Promise<void> {
  try {
    await runWithEditableSource(job, (source) => saveEdit(job, source, effect));
  } catch (error) {
    if (!(error instanceof Fault) || error.kind !== 'needs_approval') throw error;
    const promptText = `Apply the edit (y/n)? ${error.message}`;
    job.dispatch({ type: 'confirm', promptText, effect: { ...effect, isApproved: true } });
  }
}

/** Opens the external editor at the syntax error if there is one, otherwise at the focus. */
export async function openEditor({
  pane: { document, focus },
  host,
  loader,
}: EffectJob): Promise<void> {
  const { origin, source, failure } = document;
  if (origin.kind !== 'file')
    throw createUsageError('Cannot open the editor: the document is not a file.');
  let position = { line: Number(failure?.facts.line ?? 1), col: Number(failure?.facts.col ?? 1) };
  if (source && !failure?.facts.line) {
    document.cursor.seek(focus.indexPath);
    position = source.reader.positions.getPosition(document.cursor.nodeStartOffset);
  }
  await host.openEditor(origin.file, position.line, position.col);
  loader.checkForChanges?.();
}
