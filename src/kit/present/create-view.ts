import getStringWidth from 'fast-string-width';
import type { TextStyles, View } from '../define/runtime-types.ts';
import { isRawJson } from '../raw-json.ts';
import { escapeLine } from './escape-controls.ts';
import { applyToJson, compactJson, getJsonMembers, isContainer } from './format-json.ts';

function createTextStyles(isColorEnabled: boolean): TextStyles {
  const createStyle = (openCode: number, closeCode: number) => (text: string) =>
    isColorEnabled && text ? `\x1b[${openCode}m${text}\x1b[${closeCode}m` : text;
  return {
    bold: createStyle(1, 22),
    dim: createStyle(2, 22),
    red: createStyle(31, 39),
    green: createStyle(32, 39),
    yellow: createStyle(33, 39),
    blue: createStyle(34, 39),
    magenta: createStyle(35, 39),
    cyan: createStyle(36, 39),
    gray: createStyle(90, 39),
  };
}

function formatTable(rows: readonly (readonly string[])[]): string {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) {
      widths[column] = Math.max(widths[column] ?? 0, getStringWidth(cell));
    }
  }
  const padCell = (cell: string, column: number): string =>
    cell + ' '.repeat((widths[column] as number) - getStringWidth(cell));
  return rows.map((row) => row.map(padCell).join('  ').trimEnd()).join('\n');
}

function formatInline(data: unknown, styles: TextStyles): string {
  const value = applyToJson(data);
  if (value === undefined) return '';
  if (typeof value === 'string') return escapeLine(value);
  if (Array.isArray(value) && value.length && !value.some(isContainer)) {
    return value.map((item) => formatInline(item, styles)).join(', ');
  }
  const text = escapeLine(compactJson(value));
  if (value === null) return styles.gray(text);
  return isContainer(value) || isRawJson(value) ? text : styles.yellow(text);
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return isContainer(value) && !Array.isArray(value);
}

export function indentLines(text: string): string {
  return text.replace(/^(?=.)/gm, '  ');
}

/**
 * Formats an array of objects as a table, and an object as indented lines. Returns undefined for
 * any other value, which is formatted inline.
 */
function formatBlock(data: unknown, styles: TextStyles): string | undefined {
  const value = applyToJson(data);
  if (Array.isArray(value) && value.length && value.every(isRecord)) {
    const keys = [...new Set(value.flatMap((row) => getJsonMembers(row).map(([key]) => key)))];
    const cells = value.map((row) => keys.map((key) => formatInline(row[key], styles)));
    return formatTable([keys.map((key) => styles.bold(escapeLine(key))), ...cells]);
  }
  if (!isRecord(value) || getJsonMembers(value).length === 0) return undefined;
  const lines = getJsonMembers(value).map(([key, member]) => {
    const nested = formatBlock(member, styles);
    const valueText =
      nested === undefined ? ` ${formatInline(member, styles)}` : `\n${indentLines(nested)}`;
    return `${styles.cyan(escapeLine(key))}:${valueText}`;
  });
  return lines.join('\n');
}

export function createView(isColorEnabled: boolean, columns: number | undefined): View {
  const styles = createTextStyles(isColorEnabled);
  return {
    color: isColorEnabled,
    width: columns || 80,
    paint: styles,
    escape: escapeLine,
    table: formatTable,
    data: (value) => formatBlock(value, styles) ?? formatInline(value, styles),
  };
}
