/** The viewer's entry point: connects a `Session` to the terminal. */
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Context } from 'bifocal/kit';
import type { StreamInput } from '../io/input.ts';
import type { Target } from '../query/resolve-target.ts';
import type { SourceOptions } from '../source/read-options.ts';
import { getDialectChoices } from './model/dialect-choices.ts';
import { createState, type Settings } from './model/viewer-state.ts';
import { FrameEncoder } from './terminal/frame-encoder.ts';
import { Terminal } from './terminal/terminal.ts';
import type { TerminalEvent } from './terminal/terminal-events.ts';
import { escapeControls } from './text/display-width.ts';
import { ASCII_GLYPHS, getTheme, UNICODE_GLYPHS } from './text/theme.ts';
import { Session } from './viewer-session.ts';

/** The minimum interval between frames that only update a task's progress. */
const PROGRESS_FRAME_INTERVAL_MS = 80;
/** How long the first frame waits for the terminal to report its background color. */
const BACKGROUND_QUERY_TIMEOUT_MS = 15;
/** How long a queued key waits for the effect of the previous key to finish. */
const TYPE_AHEAD_TIMEOUT_MS = 1000;

/** The viewer owns the screen, so opening a source must not draw a progress bar or prompt. */
const NON_INTERACTIVE_OPTIONS: SourceOptions = {
  keepInvalid: true,
  progress: undefined,

  promptForKind: async () => 'text',
};

export interface ViewerOptions extends Target {
  files: ReadonlyArray<string | StreamInput>;
  openOptions: SourceOptions;
  translateError(error: unknown): unknown;
  lineMode: boolean;
  wrap: boolean;
  lineNumbers: boolean;
  mouse: boolean;
  theme: 'auto' | 'dark' | 'light';
  ascii: boolean;
}

function createSettings(options: ViewerOptions, { color }: Context): Partial<Settings> {
  const { lineMode, wrap, lineNumbers, theme, ascii } = options;
  const themeName = theme === 'auto' ? 'basic' : theme;
  const glyphs = ascii ? ASCII_GLYPHS : UNICODE_GLYPHS;
  return { lineMode, wrap, number: lineNumbers, glyphs, theme: color ? themeName : 'none' };
}

class Viewer {
  readonly terminal: Terminal;
  readonly session: Session;
  readonly exited: Promise<void>;
  private readonly screen = new FrameEncoder();
  private readonly eventQueue: TerminalEvent[] = [];
  private exit: (error?: unknown) => void = () => {};
  private canDraw = false;
  private immediateDraw: NodeJS.Immediate | undefined;
  private delayedDraw: NodeJS.Timeout | undefined;

  constructor(options: ViewerOptions, ctx: Context) {
    this.exited = new Promise((resolve, reject) => {
      this.exit = (error) => (error === undefined ? resolve() : reject(error));
    });
    const redrawScreen = (): void => {
      this.screen.invalidate();
      this.session.dispatch({ type: 'resize', size: terminal.size });
    };
    const onEvents = (events: TerminalEvent[]): void =>
      void this.handleEvents(events).catch(this.exit);
    const terminal = new Terminal(
      { onEvents, onInvalidate: redrawScreen, onClose: () => this.exit() },
      options.mouse,
    );
    this.terminal = terminal;
    this.session = new Session(createState(terminal.size, createSettings(options, ctx)), {
      openOptions: { ...options.openOptions, ...NON_INTERACTIVE_OPTIONS, cwd: ctx.cwd },
      formatCommand: ctx.spell,
      taskScriptPath: join(__dirname, 'viewer-task.cjs'),
      onExit: ctx.onExit,
      translateError: options.translateError,
      requestFrame: (isUrgent) => this.scheduleDraw(isUrgent),
      redrawScreen,
      exit: this.exit,
      copyText: (text) => terminal.copyText(text),
      printText: (text) => terminal.printText(text),
      suspend: () => terminal.suspend(),
      runBlocking: (name, parse) =>
        terminal.runBlocking(`Reading ${escapeControls(name)} (Ctrl-C quits)`, parse),
      async openEditor(file, line, col) {
        const { runEditor, EDITOR_SIGNAL_OVERRIDE } = await import('./terminal/external-editor.ts');
        const position = { path: ctx.resolve(file), line, col };
        await terminal.runWithRestoredTerminal(
          () => runEditor(position, ctx.env, terminal.keyboardFd),
          EDITOR_SIGNAL_OVERRIDE,
        );
      },
    });
  }

  async start(): Promise<void> {
    const shouldQueryBackground = this.session.state.settings.theme === 'basic';
    await this.terminal.start();
    if (shouldQueryBackground) this.terminal.queryBackground();
    setTimeout(() => this.enableDrawing(), shouldQueryBackground ? BACKGROUND_QUERY_TIMEOUT_MS : 0);
  }

  private enableDrawing(): void {
    this.canDraw = true;
    this.scheduleDraw(true);
  }

  private async handleEvents(events: TerminalEvent[]): Promise<void> {
    const { eventQueue, session } = this;
    this.enableDrawing();
    if (eventQueue.push(...events) > events.length) return;
    while (eventQueue.length > 0) {
      const previousEffect = session.lastEffect;
      session.dispatch(eventQueue[0]);
      const hasStartedEffect = session.lastEffect !== previousEffect;
      const isLast = eventQueue.length === 1;
      if (hasStartedEffect && !isLast)
        await Promise.race([session.lastEffect, sleep(TYPE_AHEAD_TIMEOUT_MS)]);
      // Draw synchronously: a scheduled frame would run after the loader's next time slice.
      else if (!hasStartedEffect && isLast) this.drawFrame();
      eventQueue.shift();
    }
  }

  private scheduleDraw(isUrgent: boolean): void {
    if (!this.canDraw) return;
    if (isUrgent) this.immediateDraw ??= setImmediate(() => this.drawFrame());
    else this.delayedDraw ??= setTimeout(() => this.drawFrame(), PROGRESS_FRAME_INTERVAL_MS);
  }

  private drawFrame(): void {
    clearImmediate(this.immediateDraw);
    clearTimeout(this.delayedDraw);
    this.immediateDraw = undefined;
    this.delayedDraw = undefined;
    const { session, screen } = this;
    this.terminal.write(
      screen.encodeFrame(session.renderFrame(), getTheme(session.state.settings.theme)),
    );
  }
}

/** Resolves when the user quits. Throws the load error if the only file cannot be opened. */
export async function runViewer(options: ViewerOptions, ctx: Context): Promise<void> {
  const viewer = new Viewer(options, ctx);
  const { session, terminal } = viewer;
  ctx.onExit(() => session.close());
  ctx.onExit(() => terminal.restore());
  for (const file of options.files) {
    const view = await session.openView(file);
    session.dispatch({ type: 'showView', view, placement: 'background' });
  }
  const [[firstView], ...otherTabs] = session.state.tabs;
  if (firstView.kind === 'pane') {
    const { document } = firstView;
    await Promise.race([session.waitUntilDisplayable(document), viewer.exited]);
    const isDisplayable =
      document.source || document.malformedText || getDialectChoices(document).length > 0;
    if (!isDisplayable && otherTabs.length === 0) throw document.failure;
    const { path, at } = options;
    if (document.source && (path ?? at) !== undefined) {
      session.runEffect({ type: 'goTo', pane: firstView, target: { path, at } });
    }
  }
  await Promise.all([viewer.start(), viewer.exited]);
}
