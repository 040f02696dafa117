import { createMemorySource } from '../../engine/byte-source.ts';
import { formatPath } from '../../engine/cursor/path.ts';
import { STRING } from '../../engine/kernels/tape.ts';
import { Fault } from '../../errors.ts';
import { openSource } from '../../source/open.ts';
import type { Source } from '../../source/source.ts';
import { type DialectSettings, ViewerDocument } from '../model/viewer-document.ts';
import { createPane, type Effect, type Pane, type View } from '../model/viewer-state.ts';
import { readStringPrefix } from '../render/render-value.ts';
import { copyNode, printNode } from './copy-node.ts';

import type { EffectJob } from './effect-job.ts';
import { goToTarget, listMatches } from './list-matches.ts';
import { searchNodes } from './search-nodes.ts';
import { searchText } from './search-text.ts';

async function openString(job: EffectJob): Promise<void> {
  const view = await createStringView(job.pane);
  if (view) job.dispatch({ type: 'showView', view, placement: job.pane });
}

function selectDialect({ pane: { document }, loader }: EffectJob, settings: DialectSettings): void {
  document.selectedDialect = { ...document.selectedDialect, ...settings };
  Object.assign(document.readOptions, settings);
  loader.reloadFile?.();
}

export async function runPaneEffect(
  job: EffectJob,
  effect: Extract<Effect, { pane: Pane }>,
): Promise<void> {
  switch (effect.type) {
    case 'copy':
      return copyNode(job, effect.copyFormat);
    case 'print':
      return printNode(job, effect.copyFormat);
    case 'search':
      return searchNodes(job, effect.query, effect.isBackward, effect.count);
    case 'searchText':
      return searchText(job, effect);
    case 'goTo':
      return goToTarget(job, effect.target);
    case 'filter':
      return listMatches(job, effect.text);
    case 'edit':
      return (await import('./edit-value.ts')).editValue(job, effect);
    case 'undo':
    case 'redo':
      return (await import('./save-edit.ts')).restoreVersion(job, effect.type);
    case 'export':
      return (await import('./export-view.ts')).exportView(job, effect);
    case 'goToSource':
      return (await import('./go-to-source.ts')).goToSource(job);
    case 'selectDialect':
      return selectDialect(job, effect.settings);
    case 'openEditor':
      return (await import('./edit-value.ts')).openEditor(job);
    case 'openString':
      return openString(job);
    case 'reload':
      if (job.pane.document.origin.kind !== 'pipe' && job.loader.reloadFile)
        return job.loader.reloadFile();
      return job.showNotice('Cannot reload: the document is not a file.', true);
  }
}

const MAX_STRING_LENGTH = 8 * 1024 * 1024;

async function tryOpenJson(name: string, bytes: Buffer): Promise<Source | undefined> {
  if (!/^\s*[[{]/.test(bytes.toString('utf8', 0, 1024))) return undefined;
  try {
    return await openSource({ name, chunks: [bytes] }, { kind: 'json' });
  } catch (error) {
    if (error instanceof Fault) return undefined;
    throw error;
  }
}

/**
 * Returns a tree view if the focused string contains JSON, or a pager for any other string or an
 * invalid line. Returns undefined for other nodes.
 */
async function createStringView(pane: Pane): Promise<View | undefined> {
  const { document, focus } = pane;
  const { cursor } = document;
  cursor.seek(focus.indexPath);
  const content =
    cursor.type === STRING
      ? readStringPrefix(cursor, MAX_STRING_LENGTH)
      : document.getInvalidLineText(cursor);
  if (content === undefined) return undefined;
  const path = formatPath(focus.path);
  const bytes = Buffer.from(content);
  const isComplete = content.length < MAX_STRING_LENGTH;
  const source = isComplete ? await tryOpenJson(path, bytes) : undefined;
  if (!source) {
    const title = isComplete ? path : `${path} (truncated; s shows the full source)`;
    const scrollTop = { offset: 0, row: 0 };
    const text = createMemorySource(bytes);
    return { kind: 'pager', title, text, size: bytes.length, scrollTop, pane, isSource: false };
  }
  const embeddedDocument = new ViewerDocument(path, { kind: 'string', document, path: focus.path });
  Object.assign(embeddedDocument, {
    source,
    loadState: 'done',
    readOptions: { cwd: document.readOptions.cwd },
  });
  return createPane(embeddedDocument);
}
