import type { Frame, Line } from '../text/styled-line.ts';
import type { Theme } from '../text/theme.ts';

/** Synchronized output: a terminal that supports it displays the frame atomically. */
const BEGIN_FRAME = '\x1b[?2026h\x1b[?25l';
const END_FRAME = '\x1b[?2026l';

function encodeLine({ spans, background }: Line, theme: Theme): string {
  const backgroundCodes = background ? theme[background] : '';
  let text = '';
  let currentCodes = '';
  for (const { text: part, style, overlay } of spans) {
    const codes = ['0', backgroundCodes, theme[style], overlay && theme[overlay]]
      .filter(Boolean)
      .join(';');
    text += codes === currentCodes ? part : `\x1b[${codes}m${part}`;
    currentCodes = codes;
  }
  return `${text}\x1b[0m`;
}

/**
 * Encodes frames as escape sequences, emitting only the lines that differ from the previous frame.
 */
export class FrameEncoder {
  private previousLines: string[] = [];

  invalidate(): void {
    this.previousLines = [];
  }

  encodeFrame({ lines, caret }: Frame, theme: Theme): string {
    const encodedLines = lines.map((line) => encodeLine(line, theme));
    // Each line is positioned and cleared separately, so a wrong width cannot displace other lines.
    const changes = encodedLines.map((line, row) =>
      line === this.previousLines[row] ? '' : `\x1b[${row + 1}H\x1b[2K${line}`,
    );
    this.previousLines = encodedLines;
    const caretSequence = caret === undefined ? '' : `\x1b[${lines.length};${caret + 1}H\x1b[?25h`;
    return BEGIN_FRAME + changes.join('') + caretSequence + END_FRAME;
  }
}
