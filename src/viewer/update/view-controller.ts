import type { Command } from '../keymap.ts';
import type { Effect, ViewerState } from '../model/viewer-state.ts';

/** The arguments of a command handler. */
export interface CommandContext<ViewType> {
  state: ViewerState;
  view: ViewType;
  /** The numeric prefix of the command, or 1 if none was typed. */
  count: number;
  hasCount: boolean;
}

// biome-ignore lint/suspicious/noConfusingVoidType: most commands return no effect.
export type CommandResult = Effect | void;

export type CommandHandlers<ViewType> = Partial<
  Record<Command, (context: CommandContext<ViewType>) => CommandResult>
>;

/** The navigation methods and command handlers of one kind of view. */
export interface ViewController<ViewType> {
  /** Moves the focus down by `rowDelta` rows, or up if it is negative. */
  moveFocus(state: ViewerState, view: ViewType, rowDelta: number): void;
  /** Scrolls the viewport, and moves the focus only enough to keep it visible. */
  scrollBy(state: ViewerState, view: ViewType, rowDelta: number): void;
  goToEdge(state: ViewerState, view: ViewType, isEnd: boolean): void;
  /** `row` is relative to the view's first line. */
  handleClick?(state: ViewerState, view: ViewType, row: number, column: number): CommandResult;
  /** Scrolls so that the focus is visible. Called after every state change. */
  adjustViewport(state: ViewerState, view: ViewType): void;
  commands: CommandHandlers<ViewType>;
}

export function clamp(value: number, min: number, max: number): number {
  return Math.max(min, Math.min(max, value));
}

export function showNotice(state: ViewerState, text: string, isError = false): void {
  state.notice = { text, isError };
}
