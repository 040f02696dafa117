/** The commands that act on a pane's focus, in both the tree and the table. */

import { dirname } from 'node:path';
import { stringifyNode } from '../../engine/printer/printer.ts';
import { createKeyQuery } from '../model/search-query.ts';
import type { CopyFormat, Pane, PromptKind } from '../model/viewer-state.ts';
import { renderFailure } from '../render/render-pages.ts';
import type { Line } from '../text/styled-line.ts';
import { repeatSearch, searchCommands } from './search-commands.ts';
import { createSourcePager } from './update-pager.ts';
import { openPrompt } from './update-prompt.ts';
import {
  type CommandContext,
  type CommandHandlers,
  type CommandResult,
  showNotice,
} from './view-controller.ts';

const MAX_EDITED_VALUE_BYTES = 8 * 1024;

type Handler = (context: CommandContext<Pane>) => CommandResult;

function createCopyHandler(type: 'copy' | 'print', copyFormat: CopyFormat): Handler {
  return ({ view }) => ({ type, pane: view, copyFormat });
}

function createPromptHandler(kind: PromptKind, text = ''): Handler {
  return ({ state }) => openPrompt(state, kind, text);
}

function createKeySearchHandler(isBackward: boolean): Handler {
  return (context) => {
    const key = context.view.focus.path.at(-1);
    if (typeof key !== 'string')
      return showNotice(context.state, 'The focused node has no key.', true);
    context.state.search = { query: createKeyQuery(key), isBackward, isHighlighted: true };
    return repeatSearch(context.state, context.view, false, context.count);
  };
}

/** Creates a handler that calls `startEdit` if the focused node can be edited. */
function createEditHandler(startEdit: Handler): Handler {
  return (context) => {
    const { state, view } = context;
    const { document, focus } = view;
    const { cursor, origin } = document;
    cursor.seek(focus.indexPath);
    if (origin.kind === 'result')
      return showNotice(state, 'Cannot edit a result. Press Enter to go to the source node.', true);
    if (origin.kind !== 'file')
      return showNotice(state, 'Cannot edit: the document is not a file.', true);
    if (document.failure || document.getInvalidLineText(cursor) !== undefined)
      return showNotice(
        state,
        'Cannot edit: the file has an error. Press v to open the editor.',
        true,
      );
    return startEdit(context);
  };
}

function openEditPrompt({ state, view: { document, focus } }: CommandContext<Pane>): void {
  const { cursor } = document;
  if (cursor.end - cursor.start > MAX_EDITED_VALUE_BYTES)
    showNotice(
      state,
      `The value exceeds ${MAX_EDITED_VALUE_BYTES} bytes. Press v to open the editor.`,
      true,
    );
  else openPrompt(state, 'edit', stringifyNode(cursor), { location: focus });
}

function openRenamePrompt({ state, view: { focus } }: CommandContext<Pane>): void {
  const key = focus.path.at(-1);
  if (typeof key === 'string') openPrompt(state, 'rename', key, { location: focus });
  else showNotice(state, 'The focused node has no key.', true);
}

function deleteNode({ state, view: pane }: CommandContext<Pane>): CommandResult {
  const { focus, table } = pane;
  const depth = table ? table.container.path.length + 1 : focus.path.length;
  if (focus.path.length === 0) return showNotice(state, 'Cannot delete the root.', true);
  const location = { indexPath: focus.indexPath.slice(0, depth), path: focus.path.slice(0, depth) };
  return { type: 'edit', pane, location, edit: { type: 'delete' }, isApproved: false };
}

/** In the result of a filter, reopens that filter's text. */
function openFilterPrompt({ state, view }: CommandContext<Pane>): void {
  const { request, source } = view.document;
  if (request?.type === 'filter')
    openPrompt(state, 'filter', request.title, { pane: view.inputPane });
  else if (source) openPrompt(state, 'filter', '', { pane: view });
}

function showError({ state, view: { document } }: CommandContext<Pane>): void {
  const { failure, name: title } = document;
  if (!failure) return;
  const renderLines = (width: number): Line[] => renderFailure(failure, width);
  state.tabs[state.activeTabIndex].push({ kind: 'page', title, renderLines, scrollTop: 0 });
}

/** These commands need no source, so they also work on a file that failed to load. */
export const fileCommands: CommandHandlers<Pane> = {
  openEditor: ({ view }) => ({ type: 'openEditor', pane: view }),
  reloadFile: ({ view }) => ({ type: 'reload', pane: view }),
  listMatches: openFilterPrompt,
  showError,
  undoEdit: ({ view }) => ({ type: 'undo', pane: view }),
  redoEdit: ({ view }) => ({ type: 'redo', pane: view }),
  copyCommand: createCopyHandler('copy', 'command'),
  browseDirectory({ view: { document } }) {
    const { origin } = document;
    return origin.kind === 'file'
      ? { type: 'open', path: dirname(origin.file) }
      : { type: 'open', path: '.' };
  },
};

export const paneCommands: CommandHandlers<Pane> = {
  ...fileCommands,
  ...searchCommands,
  goToPath: createPromptHandler('path', '.'),

  findNextKey: createKeySearchHandler(false),
  findPreviousKey: createKeySearchHandler(true),
  showMatchList({ state, view }) {
    if (view.lastResult) state.tabs[state.activeTabIndex].push(view.lastResult);
    else showNotice(state, 'No result or match list. Press f to create one.', true);
  },
  toggleSource: ({ state, view }) =>
    void state.tabs[state.activeTabIndex].push(createSourcePager(state, view)),
  editValue: createEditHandler(openEditPrompt),
  renameKey: createEditHandler(openRenamePrompt),
  deleteNode: createEditHandler(deleteNode),
  copyPretty: createCopyHandler('copy', 'pretty'),
  copyCompact: createCopyHandler('copy', 'compact'),
  copyString: createCopyHandler('copy', 'string'),
  copyKey: createCopyHandler('copy', 'key'),
  copyPath: createCopyHandler('copy', 'path'),
  copyBrackets: createCopyHandler('copy', 'brackets'),
  copyQuery: createCopyHandler('copy', 'query'),
  printPretty: createCopyHandler('print', 'pretty'),
  printCompact: createCopyHandler('print', 'compact'),
  printString: createCopyHandler('print', 'string'),
  printKey: createCopyHandler('print', 'key'),
  printPath: createCopyHandler('print', 'path'),
  printBrackets: createCopyHandler('print', 'brackets'),
  printQuery: createCopyHandler('print', 'query'),
  printCommand: createCopyHandler('print', 'command'),
};
