// biome-ignore-all lint/suspicious/noTemplateCurlyInString: HCL has the same syntax
import { describe, expect, test } from 'vitest';
import { open } from '../../../src/index.ts';
import { parseText } from '../../edit/in-memory-edit.ts';
import { createSandbox } from '../../support/sandbox.ts';

async function convertText(text: string, kind: 'json' | 'hcl', path = '.'): Promise<string> {
  return (await open({ text }, { kind })).convert({ to: 'hcl', path });
}

// biome-ignore format: one example per line
test.each<[source: string, expected: unknown]>([
  ['', {}],
  ['\ufeffa = 1\r\n', { a: 1 }],
  ['# a\n// b\n/* c */ a /* d */ = [1e3, -0.5, 01, true, null,] # e', { a: [1000, -0.5, 1, true, null] }],
  ['a = { b = 1, "c d" : 2\n  1.50 = 3\n  null = 4\n  (e) = 5\n}', { a: { b: 1, 'c d': 2, 1.5: 3, null: 4, '${(e)}': 5 } }],
  ['é-1 = "\\u00e9\\U0001F600\\t\\"\\\\"', { 'é-1': 'é😀\t"\\' }],
  ['r "a" "b" {}\nv {}\nr a c { x = 1 }', { r: { a: { b: {}, c: { x: 1 } } }, v: {} }],
  ['i { p = 1 }\nj = 0\ni { p = 2 }', { i: [{ p: 1 }, { p: 2 }], j: 0 }],
  ['p "a" {}\np "a" { x = 1 }', { p: { a: [{}, { x: 1 }] } }],
  ['a = 1\na {}\na "x" {}\na "y" {}', { a: [1, {}, { x: {}, y: {} }] }],
  ['a = [x.y[0].*.z, p::q::f(b...), [1][0], -x, !b ? 1 : 2]', { a: ['${x.y[0].*.z}', '${p::q::f(b...)}', '${[1][0]}', '${-x}', '${!b ? 1 : 2}'] }],
  ['a = { for k, v in m : k => v... if v }', { a: '${{ for k, v in m : k => v... if v }}' }],
  ['a = f(\r\n  1, # c\r\n)', { a: '${f(\n  1, # c\n)}' }],
  ['a = ["${x}", "a-${x}", "%{ if x }y%{ endif }"]', { a: ['${x}', '${"a-${x}"}', '${"%{ if x }y%{ endif }"}'] }],
  ['a = ["a $${x}", "%%{x}", "$$${x}", "$$", "$${x}"]', { a: ['a ${x}', '%{x}', '$${x}', '$$', '${"$${x}"}'] }],
  ['a = <<-E\n    x\n\n      \\n $${y}\n    E\nb = <<E\n E x\nE\n', { a: 'x\n\n  \\n ${y}\n', b: ' E x\n' }],
  ['a = <<E\r\nx\r\nE\r\n', { a: 'x\r\n' }],
  ['a = <<E\n${x}\nE\n', { a: '${<<E\n${x}\nE\n}' }],
])('reads %j', async (source, expected) => {
  expect(await parseText('a.tf', source)).toEqual(expected);
});

// biome-ignore format: one example per line
test.each<[source: string, code: string, line: number, col: number]>([
  ['a = 1 b = 2', 'unexpected', 1, 7],
  ['a =\n1', 'unexpected', 1, 4],
  ['a = "x\ny"', 'unexpected', 1, 7],
  ['b { c = 1 d = 2 }', 'unexpected', 1, 11],
  ['b {\n  c = 1 }', 'unexpected', 2, 9],
  ['b "${x}" {}', 'unexpected', 1, 3],
  ['a = 0x1F', 'unexpected', 1, 6],
  ['a = "%{ if x }"', 'unexpected', 1, 15],
  ['a = "\\q"', 'invalid_escape', 1, 6],
  ['a = 1\na = 2', 'duplicate_key', 2, 1],
  ['b {\n  c = [1,', 'unterminated', 2, 10],
  ['b {\n  c = 1\n', 'unterminated', 3, 1],
  ['a = <<E\nx\n', 'unterminated', 1, 5],
  ['/* a', 'unterminated', 1, 1],
])('rejects %j', async (text, code, line, col) => {
  await expect(open({ text }, { kind: 'hcl' })).rejects.toMatchObject({ kind: 'parse', code, message: expect.stringContaining(`:${line}:${col}: `) });
});

test.each(['[', '(', '{a=', 'f(', '"${', 'x?', 'x[', '[for a in '])(
  'limits the nesting of %s',
  async (opening) => {
    const text = `a = ${opening.repeat(50_000)}`;
    await expect(open({ text }, { kind: 'hcl' })).rejects.toMatchObject({ code: 'too_deep' });
  },
);

test.each(['b {\n'.repeat(50_000), `b ${'x '.repeat(50_000)}{}`])(
  'limits the nesting of blocks and labels (%#)',
  async (text) => {
    await expect(open({ text }, { kind: 'hcl' })).rejects.toMatchObject({ code: 'too_deep' });
  },
);

describe('conversion', () => {
  const TERRAFORM = `terraform {
  required_providers {
    aws = {
      source = "hashicorp/aws"
    }
  }
}

resource "bucket" "logs" {
  name     = "\${var.env}-logs"
  for_each = var.teams
  ports    = [80, 443]
  script   = <<-EOT
    set -e
    echo $\${HOME}
  EOT
  tags = {
    Team  = "a"
    "a/b" = null
  }

  rule {
    days = 1
  }

  rule {}
}
`;

  test('writes the blocks of Terraform from JSON', async () => {
    const json = JSON.stringify(await parseText('a.tf', TERRAFORM));
    expect(await convertText(json, 'json')).toBe(TERRAFORM);
  });

  test('copies the source text of a file, a block and a projection', async () => {
    const text = 'b "x" {\r\n  # a\r\n  a = 01\r\n\r\n  c {}\r\n}\r\n';
    expect(await convertText(text, 'hcl')).toBe(text);
    expect(await convertText(text, 'hcl', '.b.x')).toBe('# a\r\na = 01\r\n\r\nc {}\r\n');
    expect(await convertText(text, 'hcl', '.b.x | {c, n: .a}')).toBe(
      'c {}\r\n\r\n# a\r\nn = 01\r\n',
    );
  });

  test.each([
    ['[1]', /must be an object/],
    ['{"a b": 1}', /not a valid HCL attribute name/],
    ['{"a": ["\\ud800"]}', /U\+D800/],
  ])('rejects %s', async (json, message) => {
    await expect(convertText(json, 'json')).rejects.toThrow(message);
  });

  test('streams a large value', () => {
    const rows = Array.from({ length: 1200 }, (_, id) => ({ id, 'a b': 'x'.repeat(1000) }));
    const value = { a: 1, b: { rows, c: 'x\ny\n' }, locals: { d: 1 } };
    const { run } = createSandbox({ 'a.json': JSON.stringify(value) });
    expect(run(['convert', 'a.json', '-o', 'a.tf']).status).toBe(0);
    expect(run(['diff', 'a.json', 'a.tf']).json).toMatchObject({ equal: true });
  });
});

test('resolves the line of a header to its block', () => {
  const { run, read } = createSandbox({ 'a.tf': 'r "a" "x" {\n  n = 1\n}\n\nr "a" "y" {}\n' });
  expect(run(['delete', 'a.tf', '--at', '1']).stderr).toBe('');
  expect(read('a.tf')).toBe('r "a" "y" {}\n');
});
