/** Runs the viewer in-process without a terminal: tests send keys and read the rendered lines. */
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { toCliError } from '../../src/commands/shared/cli-failure.ts';
import { createState, getCurrentView, type Settings } from '../../src/viewer/model/viewer-state.ts';
import { getLineText } from '../../src/viewer/text/styled-line.ts';
import { Session } from '../../src/viewer/viewer-session.ts';
import { BIN_PATH, createSandbox } from '../support/sandbox.ts';

export interface DriverOptions extends Partial<Settings> {
  columns?: number;
  rows?: number;
}

/** Splits `keySequence` into keys. `<Enter>` is a named key; any other character is itself. */
function parseKeys(keySequence: string): string[] {
  const keys = keySequence.match(/<[A-Z][\w-]*>|./gsu) ?? [];
  return keys.map((key) => (key === ' ' ? 'Space' : key.replace(/^<(.+)>$/, '$1')));
}

/** Writes `files` to a sandbox, opens each in a tab, and waits until all are loaded. */
export async function startViewer(files: Record<string, string>, options: DriverOptions = {}) {
  const { columns = 60, rows = 14, ...settings } = options;
  const sandbox = createSandbox(files);
  const state = createState({ columns, rows }, { number: false, ...settings });
  const recorded = { clipboard: '', printed: '', editorPosition: '', hasExited: false };
  let fatalError: unknown;
  const session = new Session(state, {
    openOptions: { cwd: sandbox.cwd, keepInvalid: true, promptForKind: async () => 'text' },
    translateError: toCliError,
    taskScriptPath: path.join(path.dirname(BIN_PATH), 'viewer-task.cjs'),
    requestFrame() {},
    redrawScreen() {},
    exit(error) {
      fatalError ??= error;
      recorded.hasExited = true;
    },
    copyText: (text) => void Object.assign(recorded, { clipboard: text }),
    printText: async (text) => void Object.assign(recorded, { printed: text }),
    openEditor: async (...position) =>
      void Object.assign(recorded, { editorPosition: position.join(':') }),
    suspend: async () => {},
    runBlocking: (_, parse) => parse(),
    formatCommand: (call) => ({ line: JSON.stringify(call), argv: [] }),
    onExit: () => () => {},
  });
  onTestFinished(() => session.close());

  const getLines = (): string[] =>
    session.renderFrame().lines.map((line) => getLineText(line).trimEnd());
  const waitUntil = async (predicate: () => unknown): Promise<void> => {
    const deadline = Date.now() + 30_000;
    for (;;) {
      const startTime = performance.now();
      if (predicate()) return;
      if (fatalError || Date.now() > deadline) throw fatalError ?? new Error(getLines().join('\n'));
      // A predicate that renders a frame can take longer than the loader's time slice. Sleeping in
      // proportion leaves most of the thread to the loader.
      const delayMs = Math.max(5, (performance.now() - startTime) * 10);
      await new Promise((resolve) => setTimeout(resolve, delayMs));
    }
  };
  for (const file of Object.keys(files)) {
    const view = await session.openView(file);
    session.dispatch({ type: 'showView', view, placement: 'background' });
    await waitUntil(() => view.kind !== 'pane' || view.document.loadState === 'done');
  }

  return {
    sandbox,
    state,
    session,
    recorded,
    getLines,
    waitUntil,
    async pressKeys(keySequence: string): Promise<void> {
      for (const key of parseKeys(keySequence)) {
        session.dispatch({ type: 'key', key });
        await session.lastEffect;
        if (fatalError) throw fatalError;
      }
    },
    waitForText: (text: string) => waitUntil(() => getLines().join('\n').includes(text)),
    /** The view's non-empty lines. Focused lines are prefixed with `>`. */
    get body(): string[] {
      const bodyLines = session
        .renderFrame()
        .lines.slice(state.tabs.length > 1 ? 1 : 0, -2 - state.messageLineCount);
      const markedLines = bodyLines.map(
        (line) => (line.background ? '>' : ' ') + getLineText(line),
      );
      return markedLines.map((line) => line.trimEnd()).filter((line) => line !== '');
    },
    get focus(): string {
      const view = getCurrentView(state);
      if (view.kind !== 'pane') return view.kind;
      return view.focus.path.join('.') + (view.focus.isClosingRow ? '}' : '');
    },
    /** The lines below the status bar, joined. */
    get footer(): string {
      return getLines()
        .slice(-1 - state.messageLineCount)
        .map((line) => line.trim())
        .join(' ');
    },
  };
}
