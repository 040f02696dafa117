/** `basic` uses the terminal's 16-color palette, for when the background color is unknown. */
export type ThemeName = 'dark' | 'light' | 'basic' | 'none';

const formatForeground = (color: number): string => `38;5;${color}`;
const formatBackground = (color: number): string => `48;5;${color}`;

/** The SGR parameters of each style, in the themes dark, light, basic and none. */
const STYLES = {
  plain: ['', '', '', ''],
  strong: ['1', '1', '1', '1'],
  muted: [formatForeground(247), formatForeground(241), '2', ''],
  faint: [formatForeground(239), formatForeground(251), '2', ''],
  gutter: [formatForeground(243), formatForeground(245), '2', ''],
  key: [formatForeground(111), formatForeground(25), '34', ''],
  string: [formatForeground(150), formatForeground(28), '32', ''],
  number: [formatForeground(215), formatForeground(130), '35', ''],
  boolean: [formatForeground(176), formatForeground(127), '33', ''],
  null: [formatForeground(174), formatForeground(95), '36', ''],
  accent: [`1;${formatForeground(75)}`, `1;${formatForeground(26)}`, '1;34', '1'],
  error: [formatForeground(203), formatForeground(160), '31', '1'],
  added: [formatForeground(114), formatForeground(28), '32', '1'],
  changed: [formatForeground(221), formatForeground(166), '33', '1'],
  match: [
    `${formatForeground(16)};${formatBackground(221)}`,
    `${formatForeground(16)};${formatBackground(222)}`,
    '22;30;43',
    '1;4',
  ],
  /** The background of the focused line. `label` and `cell` are overlays within that line. */
  focus: [formatBackground(236), formatBackground(254), '', ''],
  label: ['1', '1', '1;7', '7'],
  cell: [`1;${formatBackground(24)}`, `1;${formatBackground(153)}`, '1;7', '7'],
  bar: [formatBackground(237), formatBackground(253), '7', '7'],
  barMuted: [formatForeground(249), formatForeground(241), '', ''],
  badge: [
    `1;${formatForeground(16)};${formatBackground(111)}`,
    `1;${formatForeground(231)};${formatBackground(25)}`,
    '1;27',
    '1;27',
  ],
  errorBanner: [
    `${formatForeground(231)};${formatBackground(124)}`,
    `${formatForeground(231)};${formatBackground(160)}`,
    '97;41',
    '1;7',
  ],
} as const;

export type Style = keyof typeof STYLES;
export type Theme = Readonly<Record<Style, string>>;

export function getTheme(name: ThemeName): Theme {
  const themeIndex = ['dark', 'light', 'basic', 'none'].indexOf(name);
  const entries = Object.entries(STYLES).map(([style, codes]) => [style, codes[themeIndex]]);
  return Object.fromEntries(entries) as Theme;
}

export const UNICODE_GLYPHS = {
  open: '▾',
  folded: '▸',
  guide: '│',
  ellipsis: '…',
  dot: '·',
  rule: '─',
  junction: '┼',
  bar: '█',
  halfBar: '▌',
  left: '◂',
  right: '▸',
  ascending: '▲',
  descending: '▼',
  pinnedGuide: '┃',
};

export type Glyphs = typeof UNICODE_GLYPHS;

export const ASCII_GLYPHS: Glyphs = {
  open: 'v',
  folded: '>',
  guide: '|',
  ellipsis: '...',
  dot: '-',
  rule: '-',
  junction: '+',
  bar: '#',
  halfBar: ':',
  left: '<',
  right: '>',
  ascending: '^',
  descending: 'v',
  pinnedGuide: '#',
};
