import {
  getCurrentView,
  type Prompt,
  type PromptKind,
  type ViewerState,
} from '../model/viewer-state.ts';
import { splitGraphemes } from '../text/display-width.ts';
import { getCompletions } from './complete-keys.ts';
import { clamp } from './view-controller.ts';

/** The prompt on the last line: line editing, history and path completion. */

const PROMPTS_WITH_COMPLETION: readonly PromptKind[] = ['path', 'filter', 'command'];

function updateCompletions(state: ViewerState, prompt: Prompt): void {
  const { kind, before } = prompt;
  const view = prompt.pane ?? getCurrentView(state);
  const isProgram = kind === 'filter';
  const canComplete =
    PROMPTS_WITH_COMPLETION.includes(kind) && (isProgram || before.startsWith('.'));
  const completions =
    canComplete && view.kind === 'pane' && view.document.source
      ? getCompletions(view, before, isProgram)
      : [];
  // A complete key lists no completions, so that the line shows the preview status.
  const isComplete = isProgram && completions.length === 1 && completions[0].text === before;
  prompt.completions = isComplete ? [] : completions;
  prompt.completionIndex = -1;
}

export function openPrompt(
  state: ViewerState,
  kind: PromptKind,
  text: string,
  target: Pick<Prompt, 'location' | 'pane'> = {},
): void {
  const defaults = { completions: [], completionIndex: -1, historyDepth: 0 };
  state.prompt = { kind, before: text, after: '', ...target, ...defaults };
  updateCompletions(state, state.prompt);
}

/** Forward and backward searches share one history. */
export function getHistory(state: ViewerState, kind: PromptKind): string[] {
  const name = kind === 'searchBackward' ? 'search' : kind;
  state.history[name] ??= [];
  return state.history[name];
}

function navigateHistory(state: ViewerState, prompt: Prompt, delta: number): [string, string] {
  const history = getHistory(state, prompt.kind);
  if (history.length === 0) return [prompt.before, prompt.after];
  prompt.historyDepth = clamp(prompt.historyDepth + delta, 0, history.length);
  return [history[history.length - prompt.historyDepth] ?? '', ''];
}

function cycleCompletion(prompt: Prompt, delta: number): void {
  const { length } = prompt.completions;
  if (length === 0) return;
  prompt.completionIndex =
    (Math.max(prompt.completionIndex, delta < 0 ? 0 : -1) + delta + length) % length;
  prompt.before = prompt.completions[prompt.completionIndex].text;
}

/** Returns the text before and after the caret that results from `key`. */
function applyEditingKey(
  state: ViewerState,
  prompt: Prompt,
  key: string,
): [before: string, after: string] {
  const { before, after } = prompt;
  const previousGrapheme = [...splitGraphemes(before.slice(-32))].at(-1) ?? '';
  const [nextGrapheme = ''] = splitGraphemes(after.slice(0, 32));
  const shortenedBefore = before.slice(0, before.length - previousGrapheme.length);
  switch (key) {
    case 'Backspace':
      return [shortenedBefore, after];
    case 'Delete':
    case 'Ctrl-d':
      return [before, after.slice(nextGrapheme.length)];
    case 'Left':
    case 'Ctrl-b':
      return [shortenedBefore, previousGrapheme + after];
    case 'Right':
    case 'Ctrl-f':
      return [before + nextGrapheme, after.slice(nextGrapheme.length)];
    case 'Home':
    case 'Ctrl-a':
      return ['', before + after];
    case 'End':
    case 'Ctrl-e':
      return [before + after, ''];
    case 'Ctrl-u':
      return ['', after];
    case 'Ctrl-k':
      return [before, ''];
    case 'Ctrl-w':
      return [before.slice(0, before.trimEnd().search(/[^\s.[]*$/)).replace(/[.[]$/, ''), after];
    case 'Up':
    case 'Down':
      return navigateHistory(state, prompt, key === 'Up' ? 1 : -1);
    case 'Space':
      return [`${before} `, after];
    default:
      return [[...key].length === 1 ? insertText(prompt, key) : before, after];
  }
}

/**
 * Returns `before` with `text` appended. A path prompt opens with a dot, which is removed if the
 * typed path has its own root prefix.
 */
function insertText({ kind, before }: Prompt, text: string): string {
  return kind === 'path' ? (before + text).replace(/^\.(?=[./]|\$[.[])/, '') : before + text;
}

export function handlePromptPaste(state: ViewerState, prompt: Prompt, text: string): void {
  prompt.before = insertText(prompt, text.replace(/[\r\n]+$/, '').replace(/\r\n?/g, '\n'));
  updateCompletions(state, prompt);
}

/** Handles any key except Enter. */
export function handlePromptKey(state: ViewerState, prompt: Prompt, key: string): void {
  const isBackspaceOnEmpty = key === 'Backspace' && prompt.before + prompt.after === '';
  if (key === 'Esc' || key === 'Ctrl-c' || (isBackspaceOnEmpty && !prompt.location)) {
    state.prompt = undefined;
  } else if (key === 'Tab' || key === 'Shift-Tab') cycleCompletion(prompt, key === 'Tab' ? 1 : -1);
  else {
    [prompt.before, prompt.after] = applyEditingKey(state, prompt, key);
    updateCompletions(state, prompt);
  }
}
