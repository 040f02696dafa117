/** Regenerates the files derived from the commands and the viewer. Requires a build. */
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { Emulator } from '../test/viewer/emulator.ts';
import { GENERATED_FILES, replaceKeyTables } from './generated-files.ts';
import { renderScreenSvg } from './screen-svg.ts';

function runBifocal(args: readonly string[]): { stdout: string; status: number | null } {
  const stdio = ['ignore', 'pipe', 'inherit'] as const;
  return spawnSync(process.execPath, ['dist/bin.cjs', ...args], {
    encoding: 'utf8',
    stdio: [...stdio],
  });
}

// Without this check, regenerating contract.json would hide a breaking change from the tests.
if (existsSync('contract.json') && !process.argv.includes('--breaking')) {
  const { stdout, status } = runBifocal(['contract', '--against', 'contract.json']);
  if (status !== 0) {
    console.error(
      `${stdout}These changes break contract.json. To accept them, run: npm run generate -- --breaking`,
    );
    process.exit(1);
  }
}

for (const [file, args] of Object.entries(GENERATED_FILES)) {
  const { stdout, status } = runBifocal(args);
  if (status !== 0) process.exit(1);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, stdout);
}

writeFileSync('docs/viewer.md', replaceKeyTables(readFileSync('docs/viewer.md', 'utf8')));

const files = ['shop.json', 'events.jsonl', 'values.yaml', 'stock.csv'];
const viewer = new Emulator(
  [process.execPath, resolve('dist/bin.cjs'), 'view', ...files, '--theme', 'dark'],
  {
    cwd: 'examples/data',
    env: {},
    columns: 100,
    rows: 19,
  },
);
try {
  await viewer.waitFor('Harbour');
  viewer.sendKeys('4j jjC/pending\rjjlj');
  await viewer.waitFor(/\.orders\[1\]\.items\[0\] [\s\S]*F1 keys/);
  writeFileSync(
    'docs/viewer.svg',
    renderScreenSvg(viewer.terminal, { foreground: '#d0d0d0', background: '#1c1c1c' }),
  );
} finally {
  await viewer.stop();
}
