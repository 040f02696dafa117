import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { BIN_PATH, createSandbox } from '../support/sandbox.ts';

const hasGit = spawnSync('git', ['--version']).status === 0;

type Files = Record<string, string>;

/** Commits three versions, and runs `git merge` with bifocal as the driver of every file. */
function runGitMerge(base: Files, ours: Files, theirs: Files) {
  const sandbox = createSandbox({ '.gitattributes': '* merge=bifocal conflict-marker-size=9\n' });
  const env = { ...sandbox.env, GIT_CONFIG_NOSYSTEM: '1' };
  const runGit = (...args: string[]) =>
    spawnSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
      cwd: sandbox.cwd,
      env,
      encoding: 'utf8',
    });
  const commitFiles = (files: Files): void => {
    for (const [name, content] of Object.entries(files)) sandbox.write(name, content);
    runGit('add', '.');
    runGit('commit', '-m', 'version');
  };
  runGit('init', '-b', 'main');
  const driver = `"${process.execPath}" "${BIN_PATH}" merge %O %A %B --name=%P --marker-size=%L`;
  runGit('config', 'merge.bifocal.driver', driver);
  commitFiles(base);
  runGit('checkout', '-b', 'feature');
  commitFiles(theirs);
  runGit('checkout', 'main');
  commitFiles(ours);
  return { ...sandbox, ...runGit('merge', '--no-edit', 'feature') };
}

function createProject(version: string, dependencies: string[], comment = 'pinned'): Files {
  const members = dependencies.map((name) => `    "${name}": "^1.0.0"`).join(',\n');
  const listLines = (suffix: string): string => dependencies.map((name) => name + suffix).join('');
  return {
    'package.json': `{\n  "version": "${version}",\n  "dependencies": {\n${members}\n  }\n}\n`,
    'my chart/values.yaml': `tag: "${version}" # ${comment}\n${listLines(': 0644 # mode\n')}`,
    'Cargo.toml': `[package]\nversion = '${version}' # ${comment}\n\n[dependencies]\n${listLines(' = "1"\n')}`,
  };
}

describe.skipIf(!hasGit)('with git', () => {
  test('git merge combines adjacent changes in JSON, YAML and TOML', () => {
    const { status, read } = runGitMerge(
      createProject('1.0', ['a']),
      createProject('1.1', ['a', 'z']),
      createProject('1.0', ['a', 'm'], 'released'),
    );
    expect(status).toBe(0);
    const expected = createProject('1.1', ['a', 'm', 'z'], 'released');
    expect(read('package.json')).toBe(expected['package.json']);
    expect(read('Cargo.toml')).toBe(expected['Cargo.toml']);
    expect(read('my chart/values.yaml')).toBe(
      'tag: "1.1" # released\na: 0644 # mode\nz: 0644 # mode\nm: 0644 # mode\n',
    );
  });

  test('git merge stops at a key that both sides add on different lines', () => {
    const middle = 'a: 1\nb: 1\nc: 1\nd: 1\n';
    const { status, stdout, read } = runGitMerge(
      { 'v.yaml': middle },
      { 'v.yaml': `n: 1\n${middle}` },
      { 'v.yaml': `${middle}n: 2\n` },
    );
    expect(status).toBe(1);
    expect(stdout).toContain('CONFLICT (content): Merge conflict in v.yaml');
    expect(read('v.yaml')).toBe(
      `<<<<<<<<< ours\nn: 1\n=========\nn: 2\n>>>>>>>>> theirs\n${middle}`,
    );
  });

  test('a file that does not parse is merged by line', () => {
    const createText = (first: number, last: number): string => `{{ ${first}\n\n\n\n${last}\n`;
    const { run, read, write } = createSandbox({
      base: createText(0, 0),
      ours: createText(1, 0),
      theirs: createText(0, 2),
    });
    const args = ['merge', 'base', 'ours', 'theirs', '--name', 'a.json'];
    const result = run(args);
    expect([result.status, result.json.format, read('ours')]).toEqual([0, null, createText(1, 2)]);
    expect(JSON.parse(result.stderr).warning.code).toBe('merged_by_line');
    write('theirs', createText(3, 2));
    expect(run(args)).toMatchObject({ status: 1, json: { clean: false, total: 1 } });
    expect(read('ours')).toContain('<<<<<<< ours\n{{ 1\n=======\n{{ 3\n>>>>>>> theirs\n');
  });

  test('a line merge that creates a duplicate key is a conflict', () => {
    const createText = (first: string, last: string, end = '}'): string =>
      `{\n${first}"a":1,\n"b":1,\n${last}"c":1,\n"d":1\n${end}\n`;
    const { run } = createSandbox({
      base: createText('', '', ''),
      ours: createText('"n":1,\n', ''),
      theirs: createText('', '"n":2,\n'),
    });
    expect(run(['merge', 'base', 'ours', 'theirs', '--name', 'a.json'])).toMatchObject({
      status: 1,
      json: { conflicts: [{ reason: 'invalid' }] },
    });
  });
});

test('a program gets the paths of the conflicts', () => {
  const { run, read } = createSandbox({ base: 'a = 1\n', 'a.toml': 'a = 2\n', theirs: 'a = 3\n' });
  const result = run([
    'merge',
    'base',
    'a.toml',
    'theirs',
    '--ours-label=HEAD',
    '--theirs-label=%Y',
  ]);
  expect(result.status).toBe(1);
  expect(result.json).toEqual({
    file: 'a.toml',
    format: 'toml',
    clean: false,
    conflicts: [{ path: '.a', reason: 'value' }],
    total: 1,
    truncated: false,
  });
  expect(read('a.toml')).toBe('<<<<<<< HEAD\na = 2\n=======\na = 3\n>>>>>>> theirs\n');
});

test('the encoding is preserved, and a missing file changes nothing', () => {
  const encodeText = (text: string): Buffer => Buffer.from(`\ufeff${text}`, 'utf16le');
  const { run, resolvePath } = createSandbox({
    base: encodeText('a: 1\nb: 1\n'),
    'a.yaml': encodeText('a: é\nb: 1\n'),
    theirs: encodeText('a: 1\nb: ü\n'),
  });
  expect(run(['merge', 'absent', 'a.yaml', 'theirs']).error).toMatchObject({
    kind: 'io',
    file: 'absent',
  });
  expect(run(['merge', 'base', 'a.yaml', 'theirs']).status).toBe(0);
  expect(fs.readFileSync(resolvePath('a.yaml'))).toEqual(encodeText('a: é\nb: ü\n'));
});
