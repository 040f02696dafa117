/** Renders the screen of a terminal emulator as SVG. */
import type { IBufferCell, Terminal } from '@xterm/headless';

const CELL = { width: 8.4, height: 18 };
const MARGIN = 12;
const FONT = "'DejaVu Sans Mono', Menlo, Consolas, 'Liberation Mono', monospace";
/** xterm's first 16 colors. The others are a 6x6x6 color cube and a grayscale ramp. */
const ANSI_COLORS =
  '000000 cd0000 00cd00 cdcd00 5c5cff cd00cd 00cdcd e5e5e5 7f7f7f ff0000 00ff00 ffff00 5c5cff ff00ff 00ffff ffffff';

export interface DefaultColors {
  foreground: string;
  background: string;
}

interface TextRun {
  column: number;
  width: number;
  text: string;
  attributes: string;
  background: string;
}

function getPaletteColor(index: number): string {
  if (index < 16) return `#${ANSI_COLORS.split(' ')[index]}`;
  const steps = [36, 6, 1].map((stride) => Math.floor((index - 16) / stride) % 6);
  const channels = steps.map((step) =>
    index >= 232 ? 8 + (index - 232) * 10 : step && 55 + step * 40,
  );
  return `#${channels.map((channel) => channel.toString(16).padStart(2, '0')).join('')}`;
}

function resolveColor(
  value: number,
  isDefault: boolean,
  isRgb: boolean,
  defaultColor: string,
): string {
  if (isDefault) return defaultColor;
  return isRgb ? `#${value.toString(16).padStart(6, '0')}` : getPaletteColor(value);
}

function getCellStyle(
  cell: IBufferCell,
  colors: DefaultColors,
): Pick<TextRun, 'attributes' | 'background'> {
  const cellForeground = resolveColor(
    cell.getFgColor(),
    cell.isFgDefault(),
    cell.isFgRGB(),
    colors.foreground,
  );
  const cellBackground = resolveColor(
    cell.getBgColor(),
    cell.isBgDefault(),
    cell.isBgRGB(),
    colors.background,
  );
  const [foreground, background] = cell.isInverse()
    ? [cellBackground, cellForeground]
    : [cellForeground, cellBackground];
  const weight = cell.isBold() ? ' font-weight="bold"' : '';
  return {
    attributes: `fill="${foreground}"${weight}${cell.isDim() ? ' opacity=".55"' : ''}`,
    background,
  };
}

/**
 * Groups the cells of `row` into runs of one style. A character that the font may lack gets its own
 * run, so that a fallback glyph cannot shift the others.
 */
function getTextRuns(terminal: Terminal, row: number, colors: DefaultColors): TextRun[] {
  const { active } = terminal.buffer;
  const runs: TextRun[] = [];
  for (let column = 0; column < terminal.cols; column++) {
    const cell = active.getLine(active.viewportY + row)?.getCell(column);
    if (!cell || cell.getWidth() === 0) continue;
    const run = {
      column,
      width: cell.getWidth(),
      text: cell.getChars() || ' ',
      ...getCellStyle(cell, colors),
    };
    const last = runs.at(-1);
    const hasSameStyle = last?.attributes === run.attributes && last.background === run.background;
    if (hasSameStyle && /^(?:[ -~]+|─+)$/.test(last.text + run.text)) {
      last.text += run.text;
      last.width += run.width;
    } else runs.push(run);
  }
  return runs;
}

const roundToTenth = (value: number): number => Math.round(value * 10) / 10;

function renderRow(runs: TextRun[], top: number, colors: DefaultColors): string {
  const formatX = ({ column }: TextRun): string =>
    `x="${roundToTenth(MARGIN + column * CELL.width)}"`;
  const getPixelWidth = ({ width }: TextRun): number => roundToTenth(width * CELL.width);
  const backgrounds = runs
    .filter(({ background }) => background !== colors.background)
    .map(
      (run) =>
        `<rect ${formatX(run)} y="${top}" width="${getPixelWidth(run)}" height="${CELL.height}" fill="${run.background}"/>`,
    );
  const texts = runs
    .filter(({ text }) => text.trim() !== '')
    .map((run) => {
      const text = run.text
        .replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`)
        .replaceAll(' ', '\u00a0');
      return `<text ${formatX(run)} y="${top + 13.5}" textLength="${getPixelWidth(run)}" ${run.attributes}>${text}</text>`;
    });
  return [...backgrounds, ...texts].join('');
}

export function renderScreenSvg(terminal: Terminal, colors: DefaultColors): string {
  const width = roundToTenth(terminal.cols * CELL.width + 2 * MARGIN);
  const height = terminal.rows * CELL.height + 2 * MARGIN;
  const rows = Array.from({ length: terminal.rows }, (_, row) =>
    renderRow(getTextRuns(terminal, row, colors), MARGIN + row * CELL.height, colors),
  );
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" font-family="${FONT}" font-size="14">`,
    `<rect width="100%" height="100%" rx="8" fill="${colors.background}"/>`,
    '<g shape-rendering="crispEdges">',
    ...rows,
    '</g></svg>\n',
  ].join('\n');
}
