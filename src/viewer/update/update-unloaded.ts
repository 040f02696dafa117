/** The controllers of a document that has no source: it is loading, empty, ambiguous or malformed. */
import type { Command } from '../keymap.ts';
import { getDialectChoices } from '../model/dialect-choices.ts';
import type { Pager, Pane } from '../model/viewer-state.ts';
import { fileCommands } from './pane-commands.ts';
import { pagerController } from './update-pager.ts';
import { type CommandHandlers, clamp, type ViewController } from './view-controller.ts';

function moveChoice(pane: Pane, delta: number): void {
  pane.choiceIndex = clamp(
    (pane.choiceIndex ?? 0) + delta,
    0,
    getDialectChoices(pane.document).length - 1,
  );
}

export const unloadedController: ViewController<Pane> = {
  moveFocus: (_, pane, delta) => moveChoice(pane, delta),
  scrollBy() {},
  goToEdge() {},
  adjustViewport: (_, pane) => moveChoice(pane, 0),
  commands: {
    ...fileCommands,
    goToFirstRow: ({ view }) => moveChoice(view, Number.NEGATIVE_INFINITY),
    goToLastRow: ({ view }) => moveChoice(view, Number.POSITIVE_INFINITY),
    openFocused({ view: pane }) {
      const choice = getDialectChoices(pane.document)[pane.choiceIndex ?? 0];
      return choice && { type: 'selectDialect', pane, settings: choice.settings };
    },
  },
};

const paneDelegates: CommandHandlers<Pager> = {};
for (const command of Object.keys(fileCommands) as Command[])
  paneDelegates[command] = (context) =>
    fileCommands[command]?.({ ...context, view: context.view.pane });

export const malformedPagerController: ViewController<Pager> = {
  ...pagerController,
  commands: { ...paneDelegates, ...pagerController.commands },
};
