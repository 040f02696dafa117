import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { buildSync } from 'esbuild';
import { beforeAll, describe, expect, test } from 'vitest';
import { createSandbox, PROJECT_ROOT } from '../support/sandbox.ts';

// Inside the package, so that `bifocal/kit` resolves to the build and its published types.
const GUIDE_ROOT = path.join(PROJECT_ROOT, 'build', 'guide');
const guides = [
  { name: 'current', file: 'docs/kit.md' },
  { name: 'released', file: 'test/kit/released/guide-0.1.1.md' },
];

function extractCodeBlocks(file: string, language: string): string[] {
  const guide = fs.readFileSync(path.join(PROJECT_ROOT, file), 'utf8');
  return [...guide.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\`$`, 'gms'))].map(
    (match) => match[1]!,
  );
}

function runShellLine(line: string, guideName: string, sandbox = createSandbox()) {
  const tsx = path.join(PROJECT_ROOT, 'node_modules', 'tsx', 'dist', 'loader.mjs');
  const script = `ts() { "$NODE" --import "$TSX" "$@"; }; notes() { "$NODE" "$GUIDE/main.mjs" "$@"; }; ${line} 2>&1`;
  const env = {
    ...sandbox.env,
    NODE: process.execPath,
    TSX: tsx,
    GUIDE: path.join(GUIDE_ROOT, guideName),
  };
  return spawnSync('sh', ['-c', script], { cwd: sandbox.cwd, env, encoding: 'utf8' });
}

beforeAll(() => {
  fs.rmSync(GUIDE_ROOT, { recursive: true, force: true });
  for (const { name, file } of guides) {
    fs.mkdirSync(path.join(GUIDE_ROOT, name), { recursive: true });
    for (const code of extractCodeBlocks(file, 'ts'))
      fs.writeFileSync(path.join(GUIDE_ROOT, name, /^\/\/ (\S+)/.exec(code)![1]!), code);
    // Compiled once, because loading tsx costs several times as much as running a command.
    buildSync({
      absWorkingDir: path.join(GUIDE_ROOT, name),
      entryPoints: ['main.ts'],
      outfile: 'main.mjs',
      bundle: true,
      format: 'esm',
      platform: 'node',
      packages: 'external',
      tsconfigRaw: {},
    });
  }
});

test('the code of the guides compiles, and the type tests pass', () => {
  const tsc = path.join(PROJECT_ROOT, 'node_modules', '.bin', 'tsc');
  const { status, stdout } = spawnSync(tsc, ['-p', 'test/kit/types'], {
    cwd: PROJECT_ROOT,
    encoding: 'utf8',
  });
  expect([stdout, status]).toEqual(['', 0]);
});

describe.each(guides)('the $name guide', ({ name, file }) => {
  test('its commands print the documented output', () => {
    const sandbox = createSandbox();
    const steps = extractCodeBlocks(file, 'console').flatMap((block) =>
      block.split(/^\$ /m).slice(1),
    );
    expect(steps.length).toBeGreaterThan(3);
    for (const step of steps) {
      const [line, ...expectedLines] = step.split('\n');
      // In the guide, `...` is a wildcard for the rest of a JSON string.
      const parts = expectedLines
        .join('\n')
        .split('...')
        .map((part) => part.replace(/[^\w\s]/g, '\\$&'));
      expect(runShellLine(line!, name, sandbox).stdout).toMatch(
        new RegExp(`^${parts.join('[^"]+')}$`),
      );
    }
  });

  test('its test passes', () => {
    expect(runShellLine('ts "$GUIDE/notes.test.ts"', name)).toMatchObject({ status: 0 });
  });
});
