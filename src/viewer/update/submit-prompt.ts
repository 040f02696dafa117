/** Executes the text of a prompt when Enter is pressed. */

import { homedir } from 'node:os';
import { basename } from 'node:path';
import { createQuery } from '../model/search-query.ts';
import { getCurrentView, type Pane, type Prompt, type ViewerState } from '../model/viewer-state.ts';
import { createHelpPage } from '../render/render-pages.ts';
import { hasSyntaxError, isLenientSelector, isProgramText } from '../results/filter-request.ts';
import { closeViewsAbove, createFilterPane, createResultPane, showResult } from './result-views.ts';
import { repeatSearch, type SearchableView } from './search-commands.ts';
import { getHistory } from './update-prompt.ts';
import { type CommandResult, showNotice } from './view-controller.ts';

function setOption(state: ViewerState, option: string): void {
  const [, negation, name] = /^(no)?(number|relativenumber|wrap)$/.exec(option) ?? [];
  if (name) state.settings[name as 'number' | 'relativenumber' | 'wrap'] = !negation;
  else
    showNotice(
      state,
      `Unknown option "${option}". Expected [no]number, [no]relativenumber or [no]wrap.`,
      true,
    );
}

/** Splits `text` at spaces outside quotes, and expands a leading `~`. */
function splitArguments(text: string): string[] {
  return [...text.matchAll(/"([^"]*)"|'([^']*)'|\S+/g)].map(
    ([word, doubleQuoted, singleQuoted]) =>
      doubleQuoted ?? singleQuoted ?? word.replace(/^~(?=\/)/, () => homedir()),
  );
}

function exportView(state: ViewerState, pane: Pane, argument: string): CommandResult {
  const [, fileText, format] = /^(.*?)(?:\s+--to[\s=]+(\S+))?$/s.exec(argument) as RegExpExecArray;
  const file = splitArguments(fileText).join(' ');
  if (file !== '') return { type: 'export', pane, file, format, isApproved: false };
  return showNotice(
    state,
    'Edits are saved immediately. To export this view, name a file: :write out.csv',
    true,
  );
}

function showDiff(state: ViewerState, pane: Pane, argument: string): void {
  const files = splitArguments(argument);
  const [otherView] = state.tabs[(state.activeTabIndex + 1) % state.tabs.length];
  const otherOrigin =
    state.tabs.length === 2 && otherView.kind === 'pane' ? otherView.document.origin : undefined;
  if (files.length === 0 && otherOrigin?.kind === 'file') files.push(otherOrigin.file);
  if (files.length === 0 || files.length > 2) {
    showNotice(
      state,
      'Expected :diff FILE or :diff FILE FILE. Quote a name that has spaces.',
      true,
    );
    return;
  }
  const [after, before] = files.reverse();
  const title = `${basename(before ?? pane.document.name)} vs ${basename(after)}`;
  showResult(state, createResultPane(pane, { type: 'diff', title, before, after }, {}));
}

function runTypedCommand(state: ViewerState, pane: Pane | undefined, text: string): CommandResult {
  const [, commandName = '', argument] = /^(\S*)\s*(.*)$/s.exec(text) ?? [];
  const isPrefixOf = (...names: string[]): boolean =>
    names.some((name) => name.startsWith(commandName));
  if (pane && /^\d/.test(text)) return { type: 'goTo', pane, target: { at: text } };
  if (pane && /^[./$]/.test(text)) return { type: 'goTo', pane, target: { path: text } };
  if (isPrefixOf('quit', 'q!', 'qa')) return { type: 'quit' };
  if (isPrefixOf('help')) return void state.tabs[state.activeTabIndex].push(createHelpPage());
  if (isPrefixOf('open', 'edit')) return { type: 'open', path: argument || '.' };
  if (isPrefixOf('set')) return setOption(state, argument);
  const runPaneCommand = isPrefixOf('write', 'export')
    ? exportView
    : isPrefixOf('diff') && showDiff;
  if (runPaneCommand)
    return pane
      ? runPaneCommand(state, pane, argument)
      : showNotice(state, `:${commandName} requires a tree or a table.`, true);
  return showNotice(state, `Unknown command "${commandName}". See :help.`, true);
}

function startSearch(
  state: ViewerState,
  view: SearchableView,
  text: string,
  isBackward: boolean,
): CommandResult {
  const query = text === '' ? state.search?.query : createQuery(text);
  if (!query) return undefined;
  state.search = { query, isBackward, isHighlighted: true };
  return repeatSearch(state, view);
}

function submitFilter(state: ViewerState, prompt: Prompt, pane: Pane, text: string): CommandResult {
  const { preview } = prompt;
  const isProgram = isProgramText(text);
  if (isProgram && !isLenientSelector(text)) {
    // The prompt stays open, with the error above it.
    if (hasSyntaxError(text) || preview?.document.failure?.code === 'syntax_error')
      state.prompt = prompt;
    else showResult(state, preview ?? createFilterPane(pane, text));
    return undefined;
  }
  closeViewsAbove(state, pane);
  state.search = isProgram
    ? undefined
    : { query: createQuery(text), isBackward: false, isHighlighted: true };
  return { type: 'filter', pane, text };
}

export function submitPrompt(state: ViewerState, prompt: Prompt): CommandResult {
  const { kind, before, after, location } = prompt;
  const text = before + after;
  const view = getCurrentView(state);
  const pane = view.kind === 'pane' && view.document.source ? view : undefined;
  const history = getHistory(state, kind);
  state.prompt = undefined;
  if (text !== '' && history.at(-1) !== text) history.push(text);
  if (pane && location) {
    const edit =
      kind === 'rename'
        ? ({ type: 'rename', key: text } as const)
        : ({ type: 'set', text } as const);
    return { type: 'edit', pane, location, edit, isApproved: false };
  }
  const searchableView = view.kind === 'pager' || view.kind === 'directory' ? view : pane;
  if (searchableView && kind.startsWith('search'))
    return startSearch(state, searchableView, text, kind === 'searchBackward');
  if (text.trim() === '') return undefined;
  if (kind === 'command') return runTypedCommand(state, pane, text.trim());
  if (prompt.pane?.document.source) return submitFilter(state, prompt, prompt.pane, text);
  return pane && kind === 'path' ? { type: 'goTo', pane, target: { path: text } } : undefined;
}
