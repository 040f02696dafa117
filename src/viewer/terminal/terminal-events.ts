/** A decoded terminal input event. Columns and rows are 0-based. */
export type TerminalEvent =
  | { type: 'key'; key: string }
  | { type: 'paste'; text: string }
  | { type: 'click'; column: number; row: number }
  | { type: 'wheel'; rows: number }
  | { type: 'background'; isLight: boolean };

const ESCAPE = '\x1b';
const BELL = '\x07';
const PASTE_START = `${ESCAPE}[200~`;
const PASTE_END = `${ESCAPE}[201~`;
const ROWS_PER_WHEEL_STEP = 3;

// These patterns match the text after the escape byte.
const CSI_OR_SS3_SEQUENCE = /^(?:\[([0-?]*)[ -/]*([@-~])|O([A-Z]))/;
const OSC_SEQUENCE = new RegExp(String.raw`^\](\d\P{Cc}*)(?:${ESCAPE}\\|${BELL})`, 'u');
const INCOMPLETE_SEQUENCE = /^(?:\[[0-?]*[ -/]*|O|\](?:\d\P{Cc}*\p{Cc}?)?)?$/u;
const BACKGROUND_REPLY = /^11;rgba?:(\w+)\/(\w+)\/(\w+)/;

const KEYS_BY_SEQUENCE: Readonly<Record<string, string>> = {
  A: 'Up',
  B: 'Down',
  C: 'Right',
  D: 'Left',
  H: 'Home',
  F: 'End',
  P: 'F1',
  Z: 'Shift-Tab',
  '1~': 'Home',
  '7~': 'Home',
  '4~': 'End',
  '8~': 'End',
  '3~': 'Delete',
  '5~': 'PageUp',
  '6~': 'PageDown',
  '11~': 'F1',
};

const KEYS_BY_CHARACTER: Readonly<Record<string, string>> = {
  '\r': 'Enter',
  '\n': 'Enter',
  '\t': 'Tab',
  '\b': 'Backspace',
  '\x7f': 'Backspace',
  ' ': 'Space',
  [ESCAPE]: 'Esc',
};

function decodeKey(character: string): TerminalEvent {
  const code = character.charCodeAt(0);
  const keyName = code < 0x20 ? `Ctrl-${String.fromCharCode(code + 0x60)}` : character;
  return { type: 'key', key: KEYS_BY_CHARACTER[character] ?? keyName };
}

function decodeSequence(parameters: string, finalByte: string): TerminalEvent | undefined {
  if (!parameters.startsWith('<')) {
    const key = KEYS_BY_SEQUENCE[finalByte === '~' ? `${parameters.split(';')[0]}~` : finalByte];
    return key === undefined ? undefined : { type: 'key', key };
  }
  const [button, column, row] = parameters.slice(1).split(';').map(Number);
  if (finalByte !== 'M' || !column || !row) return undefined;
  if (button === 0) return { type: 'click', column: column - 1, row: row - 1 };
  if (button !== 64 && button !== 65) return undefined;
  return { type: 'wheel', rows: button === 64 ? -ROWS_PER_WHEEL_STEP : ROWS_PER_WHEEL_STEP };
}

function decodeBackgroundReply(reply: string): TerminalEvent | undefined {
  const channels = BACKGROUND_REPLY.exec(reply)?.slice(1);
  if (!channels) return undefined;
  const [red, green, blue] = channels.map((hex) => Number.parseInt(hex, 16) / 16 ** hex.length);
  return { type: 'background', isLight: 0.3 * red + 0.59 * green + 0.11 * blue > 0.5 };
}

/** Returns the first event of `input` and its length, or undefined if more input is needed. */
function decodeFirstEvent(
  input: string,
  isFinal: boolean,
): [TerminalEvent | undefined, number] | undefined {
  if (input.startsWith(PASTE_START)) {
    const end = input.indexOf(PASTE_END);
    if (end < 0) return undefined;
    return [{ type: 'paste', text: input.slice(PASTE_START.length, end) }, end + PASTE_END.length];
  }
  const [character] = input;
  if (character === ESCAPE) {
    const rest = input.slice(1);
    const [sequence, parameters = '', csiFinalByte, ss3FinalByte] =
      CSI_OR_SS3_SEQUENCE.exec(rest) ?? [];
    if (sequence)
      return [decodeSequence(parameters, csiFinalByte ?? ss3FinalByte), 1 + sequence.length];
    const [command, reply] = OSC_SEQUENCE.exec(rest) ?? [];
    if (command) return [decodeBackgroundReply(reply), 1 + command.length];
    if (!isFinal && INCOMPLETE_SEQUENCE.test(rest)) return undefined;
  }
  return [decodeKey(character), character.length];
}

/**
 * Decodes `input` into events. `rest` is a trailing incomplete sequence. Only a timeout
 * distinguishes the Escape key from the start of a sequence: after it, decode `rest` again with
 * `isFinal`.
 */
export function decodeEvents(
  input: string,
  isFinal = false,
): { events: TerminalEvent[]; rest: string } {
  const events: TerminalEvent[] = [];
  let rest = input;
  while (rest !== '') {
    const decoded = decodeFirstEvent(rest, isFinal);
    if (!decoded) break;
    if (decoded[0]) events.push(decoded[0]);
    rest = rest.slice(decoded[1]);
  }
  return { events, rest };
}
