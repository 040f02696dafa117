import { SECTIONS, TYPED_COMMANDS } from '../src/viewer/keymap.ts';

/** Maps each file that `npm run generate` writes to the bifocal arguments that print it. */
export const GENERATED_FILES: Readonly<Record<string, string[]>> = {
  'contract.json': ['contract'],
  'docs/reference.md': ['manual', 'markdown'],
  'man/bifocal.1': ['manual', 'man'],
};

/** Generates the key tables of docs/viewer.md from the keymap. */

const GENERATED_SECTION = /(?<=<!-- keys -->\n)[\s\S]*(?=<!-- \/keys -->)/;

function formatTable(
  title: string,
  header: string,
  rows: ReadonlyArray<readonly [string, string]>,
): string {
  const lines = rows.map(
    ([keys, summary]) => `| ${keys} | ${summary.replace(/[[\]$]/g, '\\$&')} |`,
  );
  return [`### ${title}`, '', `| ${header} | |`, '|---|---|', ...lines, ''].join('\n');
}

const formatCodeSpan = (text: string): string => `\`${text}\``;

export function replaceKeyTables(page: string): string {
  const keys = SECTIONS.map(([title, bindings]) =>
    formatTable(
      title,
      'Keys',
      bindings.map(([, names, summary]) => [names.map(formatCodeSpan).join(' '), summary]),
    ),
  );
  const commands = formatTable(
    'Commands',
    'Typed',
    TYPED_COMMANDS.map(([usage, summary]) => [formatCodeSpan(usage), summary]),
  );
  return page.replace(GENERATED_SECTION, () => ['', ...keys, commands, ''].join('\n'));
}
