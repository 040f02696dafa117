// biome-ignore-all lint/suspicious/noTemplateCurlyInString: HCL has the same syntax
import { expect, test } from 'vitest';
import { mergeDocuments } from '../../../src/edit/merge/merge-documents.ts';
import { applyEdit, applyProgram, openText } from '../../edit/in-memory-edit.ts';

// biome-ignore format: one example per line
test.each<[before: string, program: string, expected: string]>([
  // Values
  ['a  = "x"   # c\nbb = 1\n', '.a = "long"', 'a  = "long"   # c\nbb = 1\n'],
  ['a = 1\n', '.a = "${var.x}"', 'a = var.x\n'],
  ['a = 1\n', '.a = "${1}"', 'a = "${1}"\n'],
  ['a = 1\n', '.a = "x ${y} %{z}"', 'a = "x $${y} %%{z}"\n'],
  ['a = 1\n', '.a = "${x:-y}"', 'a = "$${x:-y}"\n'],
  ['a = 1\n', '.a = "${x\\nb = 2}"', 'a = "$${x\\nb = 2}"\n'],
  ['b {\n  a = <<-SH\n      x\n  SH\n}\n', '.b.a += "y\\n"', 'b {\n  a = <<-SH\n      x\n      y\n  SH\n}\n'],
  ['a = <<E\nx\nE\n', '.a = "E\\n"', 'a = <<E2\nE\nE2\n'],
  ['a = <<E\nx\nE\n', '.a = "y"', 'a = "y"\n'],
  ['a = [1, 2]\n', '.a += [{b: 1}]', 'a = [1, 2, { b = 1 }]\n'],
  ['a = [\n  1, # c\n]\n', '.a += [2]', 'a = [\n  1, # c\n  2,\n]\n'],
  ['a = { b = 1 }\n', '.a["for"] = 2', 'a = { b = 1, "for" = 2 }\n'],
  ['a = {\n  b = 1,\n  c = 2\n}\n', '.a.d = 3', 'a = {\n  b = 1,\n  c = 2,\n  d = 3\n}\n'],
  ['\ufeffa = 1\r\nb = 2', '.c = {d: 1}', '\ufeffa = 1\r\nb = 2\r\nc = {\r\n  d = 1\r\n}'],
  // Alignment
  ['a  = 1\nbb = 2\n\nc = 3\n', 'rename(.a; "long")', 'long = 1\nbb   = 2\n\nc = 3\n'],
  ['a   = 1\nbbb = 2\n', '.cc = 3', 'a   = 1\nbbb = 2\ncc  = 3\n'],
  ['a   = 1\nbbb = 2\n', 'del(.bbb)', 'a = 1\n'],
  ['a = 1\nbbb = 2\n', '.cc = 3', 'a = 1\nbbb = 2\ncc = 3\n'],
  ['a     = 1\n', '.cc = 3', 'a     = 1\ncc    = 3\n'],
  ['a    = 1\ntags = {}\n', '.tags.x = 1', 'a = 1\ntags = {\n  x = 1\n}\n'],
  // Blocks
  ['b { a = 1 }\n', '.b.a = 2', 'b { a = 2 }\n'],
  ['b { a = 1 }\n', '.b.cc = 2', 'b {\n  a  = 1\n  cc = 2\n}\n'],
  ['b { a = 1 }\n', 'del(.b.a)', 'b {}\n'],
  ['b {\n\ta = 1\n\n\tc {}\n}\n', '.b.d = 2', 'b {\n\ta = 1\n\td = 2\n\n\tc {}\n}\n'],
  ['', '.variable.x = {default: 1}', 'variable "x" {\n  default = 1\n}\n'],
  ['r "a" "x" {}\n\nv {}\n', '.r.b.y = {}', 'r "a" "x" {}\n\nr "b" "y" {}\n\nv {}\n'],
  ['r "a" {}\n\nv {}\n\nr "b" {}\n', 'del(.r)', 'v {}\n'],
  ['r "a" {}\n\nv {}\n', 'del(.r.a)', 'v {}\n'],
  ['r a "x" {} # c\nv {}\nr "a" "y" {}\n', 'rename(.r.a; "b")', 'r b "x" {} # c\nv {}\nr "b" "y" {}\n'],
  ['i { p = 1 }\n\ni { p = 2 }\n', 'del(.i[0])', 'i { p = 2 }\n'],
  ['v {}\n\n# 2\ni { p = 02 }\n\n# 1\ni { p = 01 } # t\n', '.i |= sort_by(.p)', 'v {}\n\n# 1\ni { p = 01 } # t\n\n# 2\ni { p = 02 }\n'],
  ['j "a" {\n  t "x" {}\n}\nj "b" {}\n', '.j.b.t.y = {}', 'j "a" {\n  t "x" {}\n}\nj "b" {\n  t "y" {}\n}\n'],
  // Moves
  ['x = 0\n# a\na = 01 # t\nb {}\n', '.b.c = .a | del(.a)', 'x = 0\nb {\n  # a\n  c = 01 # t\n}\n'],
  ['b {}\n\n# c\nc {\n  d = <<E\n x\nE\n}\n', '.b.c = .c | del(.c)', 'b {\n  # c\n  c {\n    d = <<E\n x\nE\n  }\n}\n'],
])('edits %j with %s', async (before, program, expected) => {
  expect(await applyProgram('a.tf', before, program)).toBe(expected);
});

test('appends to a single block', async () => {
  const source = await openText('a.tf', 'v {}\n\n# c\ni { p = 1 } # t\n');
  expect(await applyEdit(source, { path: '.i', value: '{"p": 2}', append: true })).toBe(
    'v {}\n\n# c\ni { p = 1 } # t\n\ni {\n  p = 2\n}\n',
  );
});

test('writes no block to a .tfvars file', async () => {
  expect(await applyProgram('a.tfvars', '', '.locals = {a: 1}')).toBe('locals = {\n  a = 1\n}\n');
});

test.each([
  ['a = 1\n', '.["a b"] = 1', /not a valid HCL attribute name/],
  ['r "a" "x" {}\n', '.r.a.x = 1', /requires an object/],
  ['r "a" "x" {}\n', '.r.b = {n: 1}', /nested by the last label/],
  ['a = 1\n', '[.]', /must be an object/],
])('rejects editing %j with %s', async (before, program, message) => {
  await expect(applyProgram('a.tf', before, program)).rejects.toThrow(message);
});

// biome-ignore format: one example per line
test.each<[title: string, base: string, ours: string, theirs: string, expected: string]>([
  ['realigned attributes', 'b {\n  a = 1\n}\n', 'b {\n  a  = 2\n  cc = 1\n}\n', 'b {\n  a    = 1\n  dddd = 1 # d\n}\n', 'b {\n  a    = 2\n  cc   = 1\n  dddd = 1 # d\n}\n'],
  ['interleaved types', 'r "a" {}\n\nv {}\n\nr "b" {}\n', 'r "a" {}\n\nv {}\n\nr "b" {}\n\nr "c" {}\n', 'r "a" {}\n\nv {}\n\nr "b" {}\n\n# d\nr "d" {}\n', 'r "a" {}\n\nv {}\n\nr "b" {}\n\nr "c" {}\n\n# d\nr "d" {}\n'],
  ['a block that becomes repeated', 'i {\n  p = 1\n}\n', 'i {\n  p = 1\n}\n\ni {\n  q = 2\n}\n', 'i {\n  p = 1\n}\n\ni {\n  r = 3\n}\n', 'i {\n  p = 1\n}\n\ni {\n  q = 2\n}\n\ni {\n  r = 3\n}\n'],
  ['an empty block', 'b {}\n', 'b {\n  a = 1\n}\n', 'b {\n  c = 1\n}\n', 'b {\n  a = 1\n  c = 1\n}\n'],
  ['a renamed label', 'r "a" {\n  x = 1\n}\n', 'r "b" {\n  x = 1\n}\n', 'r "a" {\n  x = 2\n}\n', 'r "b" {\n  x = 2\n}\n'],
  ['collections on one line', 'a = { b = [1] }\n', 'a = { b = [1, 2], c = 1 }\n', 'a = { b = [0, 1], d = 1 }\n', 'a = { b = [0, 1, 2], c = 1, d = 1 }\n'],
  ['a heredoc', 'a = <<E\nx\ny\nE\n', 'a = <<E\nX\ny\nE\n', 'a = <<E\nx\nY\nE\n', 'a = <<E\nX\nY\nE\n'],
  ['an expression of several lines', 'a = f(\n  x,\n  y,\n)\n', 'a = f(\n  X,\n  y,\n)\n', 'a = f(\n  x,\n  Y,\n)\n', 'a = f(\n  X,\n  Y,\n)\n'],
])('merges %s', async (_, base, ours, theirs, expected) => {
  const merged = await mergeDocuments({ base, ours, theirs }, 'hcl', { name: 'a.tf', readOptions: {} });
  expect(merged).toEqual({ ours: expected, theirs: expected, conflicts: [] });
});

test('reports a conflict at its attribute', async () => {
  const [base, ours, theirs] = [1, 2, 3].map((value) => `r "a" {\n  x = ${value}\n}\n`);
  const options = { name: 'a.tf', readOptions: {} };
  const { conflicts } = await mergeDocuments({ base, ours, theirs }, 'hcl', options);
  expect(conflicts).toEqual([{ path: '.r.a.x', reason: 'value' }]);
});
