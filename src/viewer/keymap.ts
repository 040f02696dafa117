/** The key bindings. The input handler, the help screen and docs/viewer.md all use this table. */

type Binding = readonly [command: string, keys: readonly string[], summary: string];

/** Each key is a key name from `terminal/terminal-events.ts`, or a sequence of two characters. */
const KEYMAP = {
  Navigation: [
    ['moveDown', ['j', 'Down', 'Ctrl-n'], 'Move down one row'],
    ['moveUp', ['k', 'Up', 'Ctrl-p', 'Backspace'], 'Move up one row'],
    ['moveLeft', ['h', 'Left'], 'Fold, or go to the parent; in a table, to the previous column'],
    [
      'moveRight',
      ['l', 'Right'],
      'Unfold, or go to the first child; in a table, to the next column',
    ],
    ['goToParent', ['H'], 'Go to the parent'],
    ['goToNextSibling', ['J'], 'Go to the next sibling'],
    ['goToPreviousSibling', ['K'], 'Go to the previous sibling'],
    ['goToNextDepth', ['w'], 'Move down to the next change of depth'],
    ['goToPreviousDepth', ['b'], 'Move up to the previous change of depth'],
    ['goToFirstSibling', ['0', '^'], 'Go to the first sibling, or column'],
    ['goToLastSibling', ['$'], 'Go to the last sibling, or column'],
    ['goToFirstRow', ['g', 'Home'], 'Go to the first row; with a count, to that line of the file'],
    [
      'goToLastRow',
      ['G', 'End'],
      'Go to the last row and follow new input; with a count, same as g',
    ],
    ['goToMatchingBracket', ['%'], 'Go to the matching bracket, in line mode'],
  ],
  Scrolling: [
    ['scrollPageDown', ['Ctrl-f', 'PageDown'], 'Scroll down one page'],
    ['scrollPageUp', ['Ctrl-b', 'PageUp'], 'Scroll up one page'],
    ['scrollHalfPageDown', ['Ctrl-d'], 'Scroll down half a page'],
    ['scrollHalfPageUp', ['Ctrl-u'], 'Scroll up half a page'],
    ['scrollDown', ['Ctrl-e'], 'Scroll down one row'],
    ['scrollUp', ['Ctrl-y'], 'Scroll up one row'],
    ['scrollFocusToMiddle', ['zz'], 'Scroll the focus to the middle'],
    ['scrollFocusToTop', ['zt'], 'Scroll the focus to the top'],
    ['scrollFocusToBottom', ['zb'], 'Scroll the focus to the bottom'],
    ['scrollValueRight', ['.'], 'Scroll a long value right'],
    ['scrollValueLeft', [','], 'Scroll a long value left'],
    ['scrollValueToEdge', [';'], 'Scroll a long value to its end, or back to its start'],
    ['decreaseIndent', ['<'], 'Decrease the indentation'],
    ['increaseIndent', ['>'], 'Increase the indentation'],
  ],
  Folding: [
    ['toggleFold', ['Space'], 'Fold or unfold'],
    ['foldSiblings', ['c'], 'Fold the node and its siblings'],
    ['foldRecursively', ['C'], 'Fold the node and its siblings recursively'],
    ['unfoldSiblings', ['e'], 'Unfold the node and its siblings'],
    ['unfoldRecursively', ['E'], 'Unfold the node and its siblings recursively'],
  ],
  Searching: [
    ['searchForward', ['/'], 'Search forward for a regular expression'],
    ['searchBackward', ['?'], 'Search backward'],
    ['findNextMatch', ['n'], 'Go to the next match'],
    ['findPreviousMatch', ['N'], 'Go to the previous match'],
    ['findNextKey', ['*'], 'Go to the next node with this key'],
    ['findPreviousKey', ['#'], 'Go to the previous node with this key'],
    ['goToPath', ['@'], 'Go to a path; Tab completes it'],
    ['listMatches', ['f', '&'], 'Filter with a query program, or list the matches of a pattern'],
    ['showMatchList', ['F'], 'Reopen the last result or match list'],
  ],
  Views: [
    [
      'openFocused',
      ['Enter'],
      'Open a long string, JSON in a string or a file; go to the source of a result; or fold',
    ],
    ['toggleTable', ['t'], 'Show the nearest array of records as a table, or go back'],
    ['toggleSource', ['s'], 'Show the source at the focus, or go back'],
    ['toggleLineMode', ['m'], 'Switch between data mode and line mode'],
    ['toggleWrap', ['W'], 'Wrap long strings, or truncate them'],
    ['showError', ['!'], 'Show the full read or parse error'],
  ],
  Tables: [
    ['sortByColumn', ['S'], 'Sort by the column: ascending, descending, then unsorted'],
    ['togglePin', ['P'], 'Pin the column at the left edge, or unpin it'],
    ['hideColumn', ['-'], 'Hide the column'],
    ['showAllColumns', ['_'], 'Show the hidden columns'],
    ['showFrequencies', ['='], "Count the column's values"],
    ['showSummary', ['+'], "Summarize the column's numbers, with a histogram"],
    ['toggleRecord', ['x'], 'Show the record vertically, or go back'],
  ],
  Copying: [
    ['copyPretty', ['yy'], 'Copy the value, indented'],
    ['copyCompact', ['yv'], 'Copy the value on one line'],
    ['copyString', ['ys'], 'Copy a string without quotes or escapes'],
    ['copyKey', ['yk'], 'Copy the key'],
    ['copyPath', ['yp'], 'Copy the path: .orders[0].id'],
    ['copyBrackets', ['yb'], 'Copy the path in brackets: ["orders"][0]["id"]'],
    ['copyQuery', ['yq'], 'Copy the path with [] for each index: .orders[].id'],
    ['copyCommand', ['Y', 'yc'], 'Copy the bifocal command that prints this node or result'],
    ['printPretty', ['pp'], 'Print the value, indented, for manual selection'],
    ['printCompact', ['pv'], 'Print the value on one line'],
    ['printString', ['ps'], 'Print a string without quotes or escapes'],
    ['printKey', ['pk'], 'Print the key'],
    ['printPath', ['pP'], 'Print the path'],
    ['printBrackets', ['pb'], 'Print the path in brackets'],
    ['printQuery', ['pq'], 'Print the path with [] for each index'],
    ['printCommand', ['pc'], 'Print the bifocal command'],
  ],
  Files: [
    ['editValue', ['i'], 'Edit the value and save the file'],
    ['renameKey', ['R'], 'Rename the key, or the CSV column, and save the file'],
    ['deleteNode', ['dd'], 'Delete the node, or the row of a table, and save the file'],
    ['undoEdit', ['u'], 'Undo the last saved edit'],
    ['redoEdit', ['Ctrl-r'], 'Redo the last undone edit'],
    ['openEditor', ['v'], 'Open $VISUAL or $EDITOR at this line'],
    ['reloadFile', ['r'], 'Reload the file, or compute a result again'],
    ['browseDirectory', ['o'], "Browse the file's directory"],
    ['goToNextTab', ['Tab'], 'Go to the next tab'],
    ['goToPreviousTab', ['Shift-Tab'], 'Go to the previous tab'],
  ],
  General: [
    ['openCommandPrompt', [':'], 'Open the command prompt'],
    ['showHelp', ['F1'], 'Show the key bindings'],
    ['cancelOrGoBack', ['Esc'], 'Cancel the running task, clear the highlights, or go back'],
    ['closeView', ['q'], 'Close this view or tab, and quit after the last'],
    ['cancelOrQuit', ['Ctrl-c'], 'Cancel the running task, or else quit'],
    ['suspendProcess', ['Ctrl-z'], 'Suspend'],
    ['redrawScreen', ['Ctrl-l'], 'Redraw the screen'],
  ],
} as const satisfies Record<string, readonly Binding[]>;

export type Command = (typeof KEYMAP)[keyof typeof KEYMAP][number][0];

/** The commands accepted at the `:` prompt. */
export const TYPED_COMMANDS: ReadonlyArray<readonly [usage: string, summary: string]> = [
  [':LINE[:COL]', 'Go to that line and column'],
  [':.PATH', 'Go to a path'],
  [':open FILE', 'Open a file or a directory in a tab'],
  [':write FILE', 'Export the view in the format of the extension, or of a final --to FORMAT'],
  [':diff [FILE] FILE', 'Compare this document with a file, or two files, side by side'],
  [':set OPTION', 'Enable number, relativenumber or wrap; the prefix no disables it'],
  [':help', 'Show the key bindings'],
  [':quit', 'Quit'],
];

export const SECTIONS: ReadonlyArray<readonly [string, readonly Binding[]]> =
  Object.entries(KEYMAP);

const COMMANDS_BY_KEY = new Map(
  SECTIONS.flatMap(([, bindings]) =>
    bindings.flatMap(([command, keys]) => keys.map((key) => [key, command as Command] as const)),
  ),
);

export function getCommand(keys: string): Command | undefined {
  return COMMANDS_BY_KEY.get(keys);
}

/** Returns the bound two-key sequences that start with `key`. */
export function getKeySequences(key: string): string[] {
  return [...COMMANDS_BY_KEY.keys()].filter((keys) => /^[a-z].$/.test(keys) && keys[0] === key);
}
