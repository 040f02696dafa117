import type { DefinitionRow } from '../present/format-help.ts';

/** Renders the block types of a manual in one output format. All arguments are plain text. */
export interface ManualRenderer {
  renderTitle(name: string, version: string, summary: string): string;
  renderHeading(text: string, level: 1 | 2): string;
  renderParagraph(text: string): string;
  renderCode(lines: readonly string[]): string;
  renderDefinitions(title: string, rows: readonly DefinitionRow[]): string;
  appendBlock(document: string, block: string): string;
}

/** Escapes Markdown syntax outside code spans. */
function escapeMarkdown(text: string): string {
  return text.replace(/`[^`]*`|[\\*<]|\[(?=[^\]]*\]\()/g, (part) =>
    part.length > 1 ? part : `\\${part}`,
  );
}

export const markdownRenderer: ManualRenderer = {
  renderTitle: (name, _version, summary) =>
    `# ${name}: command reference\n\n${escapeMarkdown(summary)}.`,
  renderHeading: (text, level) => `${'#'.repeat(level + 1)} ${text}`,
  renderParagraph: escapeMarkdown,
  renderCode: (lines) => ['```sh', ...lines, '```'].join('\n'),
  renderDefinitions(title, rows) {
    const escapeCell = (text: string): string => text.replaceAll('|', '\\|').replaceAll('\n', ' ');
    const lines = rows.map(
      ([term, text]) => `| \`${escapeCell(term)}\` | ${escapeCell(escapeMarkdown(text))} |`,
    );
    return [`| ${title} | Meaning |`, '|---|---|', ...lines].join('\n');
  },
  appendBlock: (document, block) => `${document}\n\n${block}`,
};

/** troff would otherwise render these as typographic characters, which are invalid in a shell. */
const ROFF_ESCAPES: Readonly<Record<string, string>> = {
  '\\': '\\e',
  '-': '\\-',
  "'": '\\(aq',
  '"': '\\(dq',
  '`': '\\(ga',
  '^': '\\(ha',
  '~': '\\(ti',
};

function escapeRoff(text: string): string {
  const escapeCharacter = (character: string): string =>
    ROFF_ESCAPES[character] ??
    `\\[u${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}]`;
  return text.replace(/[-\\'"`^~]|\P{ASCII}/gu, escapeCharacter).replace(/^\./gm, '\\&.');
}

function formatRoffText(text: string): string {
  return escapeRoff(text).replace(/\\\(ga(.*?)\\\(ga/g, '\\fB$1\\fR');
}

export const manRenderer: ManualRenderer = {
  renderTitle: (name, version, summary) =>
    [
      `.TH ${escapeRoff(name.toUpperCase())} 1 "" "${escapeRoff(`${name} ${version}`)}"`,
      '.nh',
      '.ad l',
      '.SH NAME',
      `${escapeRoff(name)} \\- ${escapeRoff(summary)}`,
    ].join('\n'),
  renderHeading: (text, level) =>
    level === 1 ? `.SH ${text.toUpperCase()}` : `.SS ${escapeRoff(text)}`,
  renderParagraph: (text) => `.PP\n${formatRoffText(text).replace(/\n+/g, '\n.PP\n')}`,
  renderCode: (lines) => ['.IP', '.nf', ...lines.map(escapeRoff), '.fi'].join('\n'),
  renderDefinitions: (_title, rows) =>
    rows
      .map(([term, text]) => `.TP\n\\fB${escapeRoff(term)}\\fR\n${formatRoffText(text) || '\\&'}`)
      .join('\n'),
  // A heading already starts a paragraph, so `.PP` is removed after one.
  appendBlock: (document, block) =>
    `${document}\n${/\n\.S[HS] .*$/.test(document) ? block.replace(/^\.PP\n/, '') : block}`,
};
