import { expect, test } from 'vitest';
import { createSandbox } from '../../support/sandbox.ts';

const CONFIG = `# About the file
base: &base
  mode: 0644 # octal
  ref: !Ref Logs
# About jobs
jobs:
    # About the first
    - <<: *base
      run: |
        make

    - {z: 0x1F, copy: *base}
`;
const STREAM = '%YAML 1.1\n%TAG !u! tag:u,1:\n--- !u!1\na: yes\n--- !u!2\n# b\na: no\n---\na: on\n';

// biome-ignore format: one case per line
test.each([
  [CONFIG, '.', CONFIG],
  [STREAM, '.', STREAM],
  [CONFIG, '.base', '# About the file\nmode: 0644 # octal\nref: !Ref Logs\n'],
  [CONFIG, '.jobs[0].run', '|\n  make\n'],
  [CONFIG, '.jobs', '# About jobs\n# About the first\n- <<: &base\n    mode: 0644 # octal\n    ref: !Ref Logs\n  run: |\n    make\n\n- {z: 0x1F, copy: *base}\n'],
  [CONFIG, '.jobs[1]', '{z: 0x1F, copy: &base {mode: 0644, ref: !Ref Logs}}\n'],
  [CONFIG, '.base[]', '- 0644 # octal\n- !Ref Logs\n'],
  [CONFIG, '.base | {ref, mode}', 'ref: !Ref Logs\nmode: 0644 # octal\n'],
  [STREAM, '.[1].a', '%YAML 1.1\n---\n# b\nno\n'],
  ['a: 1\n---\na: 2 # b\n--- !t\na: 3\n', '.[] | select(.a > 1)', 'a: 2 # b\n--- !t\na: 3\n'],
])('YAML to YAML keeps the source text (%#)', (text, path, expected) => {
  const { run } = createSandbox({ 'a.yaml': text });
  expect(run(['convert', 'a.yaml', '--to', 'yaml', '-p', path]).stdout).toBe(expected);
});

// biome-ignore format: one case per line
test.each([
  ['.jobs[1].z += 1', CONFIG.replace('0x1F', '32')],
  ['.jobs[0].run = "test\\n"', CONFIG.replace('make', 'test')],
  ['.base | .ref = "Other"', 'mode: 0644 # octal\nref: !Ref Other\n'],
])('query %j keeps the source text of unchanged YAML nodes', (program, expected) => {
  const { run } = createSandbox({ 'a.yaml': CONFIG });
  expect(run(['query', program, 'a.yaml', '--to', 'yaml']).stdout).toContain(expected);
});

test('front matter is converted to YAML with its source text', () => {
  const { run } = createSandbox({ 'a.md': '---\na: 010 # b\n---\n# Title\n' });
  expect(run(['convert', 'a.md', '--to', 'yaml', '-p', '.frontmatter']).stdout).toBe(
    'a: 010 # b\n',
  );
  expect(run(['convert', 'a.md', '--to', 'json']).error.code).toBe('ambiguous_integer');
});

test('converting an integer whose value depends on the version requires the version', () => {
  const { run } = createSandbox({
    'a.yaml': 'a: &a [0644]\nb: [007, "0644", !!str 0644]\nc: *a\n',
  });
  const runConvert = (...args: string[]) => run(['convert', 'a.yaml', '--to', 'jsonl', ...args]);
  expect(runConvert('-p', '.c').error).toMatchObject({
    kind: 'needs_input',
    code: 'ambiguous_integer',
    line: 1,
    retry: expect.stringMatching(/--yaml-version[ =]1\.1/),
  });
  expect(runConvert('-p', '.b').stdout).toBe('7\n"0644"\n"0644"\n');
  expect(runConvert('-p', '.c', '--yaml-version', '1.1').stdout).toBe('420\n');
  expect(runConvert('-p', '.c', '--yaml-version', '1.2').stdout).toBe('644\n');
});
