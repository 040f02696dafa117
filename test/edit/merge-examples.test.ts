import { describe, expect, test } from 'vitest';
import { mergeDocuments } from '../../src/edit/merge/merge-documents.ts';
import { insertConflictMarkers } from '../../src/edit/merge/merge-text.ts';
import { findFormatByFileName } from '../../src/formats/registry.ts';

type Example = [
  title: string,
  name: string,
  base: string,
  ours: string,
  theirs: string,
  merged: string,
];

async function mergeTexts(name: string, base: string, ours: string, theirs: string) {
  const format = findFormatByFileName(name)!.name;
  const merged = await mergeDocuments({ base, ours, theirs }, format, { name, readOptions: {} });
  return {
    text: insertConflictMarkers(merged, { markerSize: 1, oursLabel: 'o', theirsLabel: 't' }),
    conflicts: merged.conflicts.map(({ reason, path }) => `${reason} ${path}`),
  };
}

// biome-ignore format: one example per line
const CLEAN_EXAMPLES: Example[] = [
  ['one line', 'a.json', '{"a":1,"b":"é"}', '{"a":2,"b":"é","c":1}', '{"a":1,"b":1.50,"d":[1]}', '{"a":2,"b":1.50,"c":1,"d":[1]}'],
  ['sorted keys', 'a.json', '{\n  "a": 1\n}\n', '{\n  "a": 1,\n  "z": 1\n}\n', '{\n  "a": 1,\n  "m": 1\n}\n', '{\n  "a": 1,\n  "m": 1,\n  "z": 1\n}\n'],
  ['one key at two positions', 'a.json', '{"a":1,"b":1}', '{"n":1,"a":1,"b":1}', '{"a":1,"b":1,"n":1}', '{"n":1,"a":1,"b":1}'],
  ['an empty object', 'a.json', '{"d": {}}', '{"d": {"a": 1}}', '{"d": {"b": 2}}', '{"d": {"a": 1, "b": 2}}'],
  ['new indentation', 'a.json', '{\n  "a": 1\n}', '{\n    "a": 1\n}', '{\n  "a": 1,\n  "b": 2\n}', '{\n    "a": 1,\n    "b": 2\n}'],
  ['an expanded list', 'a.json', '[1, 2]', '[\n  1,\n  2\n]', '[1, 2, 3]', '[\n  1,\n  2,\n  3\n]'],
  ['a moved record', 'a.json', '[{"id":1,"v":1},{"id":2,"v":1}]', '[{"id":2,"v":1},{"id":1,"v":1}]', '[{"id":1,"v":5},{"id":2,"v":1}]', '[{"id":2,"v":1},{"id":1,"v":5}]'],
  ['an empty base', 'a.json', '', '{"a": 1}\n', '{"b": 2}\n', '{"a": 1, "b": 2}\n'],
  ['comments and commas', 'a.jsonc', '{\n  "a": 1 // a\n}', '{\n  "a": 1, // a\n  "b": 2 // b\n}', '{\n  "a": 1, // A\n  // c\n  "c": 3\n}', '{\n  "a": 1, // A\n  "b": 2, // b\n  // c\n  "c": 3\n}'],
  ['literals', 'a.json5', '{a: 1, b: 1,}', '{a: 0xFF, b: 1,}', "{a: 1, b: 'x',}", "{a: 0xFF, b: 'x',}"],
  ['appended records', 'a.jsonl', '{"id":1}\n', '{"id":1}\n{"id":2}\n', '{"id":1,"v":1}\n{"id":3}\n', '{"id":1,"v":1}\n{"id":2}\n{"id":3}\n'],
  ['a value and its comment', 'a.yaml', 'a: 1 # old\nb: 1\n', 'a: 1 # new\nb: 2\n', 'a: 0x1F # old\nb: 1\n', 'a: 0x1F # new\nb: 2\n'],
  ['a literal of equal value', 'a.yaml', 'a: 644\nb: 1\n', 'a: 644\nb: 2\n', 'a: 0644\nb: 1\n', 'a: 0644\nb: 2\n'],
  ['a tag', 'a.yaml', 'a: !A\n  x: 1\n', 'a: !B\n  x: 1\n', 'a: !A\n  x: 2\n', 'a: !B\n  x: 2\n'],
  ['the first key of an item', 'a.yaml', '- name: a\n  v: 1\n', '- k: 0\n  name: a\n  v: 1\n', '- name: a\n  v: 2\n- name: b\n', '- k: 0\n  name: a\n  v: 2\n- name: b\n'],
  ['a new alias', 'a.yaml', 'a: &x\n  v: 1\n', 'a: &x\n  v: 2\n', 'a: &x\n  v: 1\nb:\n  <<: *x\nc: *x\n', 'a: &x\n  v: 2\nb:\n  <<: *x\nc: *x\n'],
  ['a new document', 'a.yaml', 'kind: A\nv: 1\n', 'kind: A\nv: 2\n', 'kind: A\nv: 1\n---\nkind: B\nw: 1\n', 'kind: A\nv: 2\n---\nkind: B\nw: 1\n'],
  ['a block scalar', 'a.yaml', 'run: |\n  a\n  b\n', 'run: |\n  A\n  b\n', 'run: |\n  a\n  B\n', 'run: |\n  A\n  B\n'],
  ['a null that becomes a mapping', 'a.yaml', 'a:\nz: 1\n', 'a:\n  x: 1\nz: 1\n', 'a:\n  y: 1\nz: 1\n', 'a:\n  x: 1\n  y: 1\nz: 1\n'],
  ['an emptied mapping', 'a.yaml', 'a:\n  x: 1\n', 'a: {}\n', 'a:\n  x: 1\n  y: 1\n', 'a:\n  y: 1\n'],
  ['a list that both empty', 'a.yaml', 'a: # c\n  - x\n  - y\n', 'a: # c\n  - y\n', 'a: # c\n  - x\n', 'a: [] # c\n'],
  ['a header comment', 'a.yaml', '# h\nm: 1\n', '# h\na: 1\nm: 1\n', '# h\nb: 1\nm: 1\n', '# h\na: 1\nb: 1\nm: 1\n'],
  ['new indentation', 'a.yaml', 'a:\n  x: 1\n', 'a:\n    x: 1\n', 'a:\n  x: 1\n  # c\n  y: 1\n', 'a:\n    x: 1\n    # c\n    y: 1\n'],
  ['new line terminators', 'a.yaml', 'a: 1\n', 'a: 1\r\n', 'a: 1\nb: 1\n', 'a: 1\r\nb: 1\r\n'],
  ['a key and a table', 'a.toml', 'a = 1\n', 'a = 1\n\n[t]\nx = 1\n', 'a = 1\nb.c = 1_000\n', 'a = 1\nb.c = 1_000\n\n[t]\nx = 1\n'],
  ['one new table', 'a.toml', '[p]\n', '[p]\n[t.u]\nx = 1\n', '[p]\n[t.u]\ny = 1\n', '[p]\n[t.u]\nx = 1\ny = 1\n'],
  ['an array of tables', 'a.toml', '[[b]]\nname = "a"\n', '[[b]]\nname = "a"\n[[b]]\nname = "o"\n', '[[b]]\nname = "a"\nv = 1\n[[b]]\nname = "t"\n', '[[b]]\nname = "a"\nv = 1\n[[b]]\nname = "o"\n[[b]]\nname = "t"\n'],
  ['an inline table', 'a.toml', 'd = { v = "1", f = ["a"] }\n', 'd = { v = "2", f = ["a"] }\n', 'd = { v = "1", f = ["a", \'b\'] }\n', 'd = { v = "2", f = ["a", \'b\'] }\n'],
  ['attributes and text', 'a.xml', '<r><a x="1">t</a></r>', '<r><a x="1" y="2">u</a></r>', '<r><a x="3" z="4">t</a><b/></r>', '<r><a x="3" z="4" y="2">u</a><b/></r>'],
  ['a repeated element', 'a.xml', '<r>\n <d>a</d>\n</r>\n', '<r>\n <d>a</d>\n <d>o</d>\n</r>\n', '<r>\n <d>a</d>\n <!-- t -->\n <d>t</d>\n</r>\n', '<r>\n <d>a</d>\n <d>o</d>\n <!-- t -->\n <d>t</d>\n</r>\n'],
  ['a repeated key', 'a.service', '[Service]\nEnvironment=A\n', '[Service]\nEnvironment=A\nEnvironment=O\n', '[Service]\nEnvironment=A\nEnvironment=T\n', '[Service]\nEnvironment=A\nEnvironment=O\nEnvironment=T\n'],
  ['a keyword and a value', '.env', 'export Z=1\nA=1\n', 'export Z=1\nexport A=1\n', 'export Z=1\nA=2\n', 'export Z=1\nexport A=2\n'],
  ['a new layout and a value', 'a.jsonc', '{"a": 1}', '{\n  "a": 1 // a\n}', '{"a": 2}', '{\n  "a": 2 // a\n}'],
  ['a renamed mapping', 'a.yaml', 'a:\n  x: 1\n', 'b:\n  x: 1\n', 'a:\n  x: 2\n  y: 1\n', 'b:\n  x: 2\n  y: 1\n'],
  ['a renamed table', 'a.toml', '[a]\nx = 1\n', '[a]\nx = 2\n', '[b]\nx = 1\n', '[b]\nx = 2\n'],
  ['an expansion', '.env', 'A=$H\nB=1\n', "A='$H'\nB=1\n", 'A=$H\nexport B=2\n', "A='$H'\nexport B=2\n"],
  ['cells of one row', 'a.csv', 'id,a,b\n1,x,y\n2,x,y\n', 'id,a,b\n1,o,y\n2,x,y\n', 'id,a,b\n1,x,=t\n2,x,y\n3,"q",y\n', 'id,a,b\n1,o,=t\n2,x,y\n3,"q",y\n'],
  ['a column and a cell', 'a.csv', 'id,a\n1,x\n2,y\n', 'id,a\n1,o\n2,y\n', 'id,a,n\n1,x,p\n2,y,q\n', 'id,a,n\n1,o,p\n2,y,q\n'],
  ['a renamed heading', 'a.md', '# T\n\nx\n', '# U\n\nx\n', '# T\n\ny\n', '# U\n\ny\n'],
  ['sections and list items', 'a.md', '# T\n\n- a\n- b\n\n## U\n\nx\n', '# T\n\n- a\n- b\n- o\n\n## U\n\ny\n', '# T\n\n- a\n- b\n- t\n\n## U\n\nx\n\n## V\n\nz\n', '# T\n\n- a\n- b\n- o\n- t\n\n## U\n\ny\n\n## V\n\nz\n'],
];

describe('clean merges', () => {
  test.each(CLEAN_EXAMPLES)('%s in %s', async (_, name, base, ours, theirs, text) => {
    expect(await mergeTexts(name, base, ours, theirs)).toEqual({ text, conflicts: [] });
  });
});

// biome-ignore format: one example per line
const CONFLICT_EXAMPLES: Example[] = [
  ['value .b', 'a.yaml', 'a: 1\nb: 1\nc: 1\n', 'a: 2\nb: 2\nc: 1\n', 'a: 1\nb: 3\nc: 3\n', 'a: 2\n< o\nb: 2\n=\nb: 3\n> t\nc: 3\n'],
  ['value .n', 'a.yaml', 'a: 1\nb: 1\n', 'n: 1\na: 1\nb: 1\n', 'a: 1\nb: 1\nn: 2\n', '< o\nn: 1\n=\nn: 2\n> t\na: 1\nb: 1\n'],
  ['removal .b', 'a.yaml', 'a: 1\nb: 1\n', 'a: 1\n', 'a: 1\nb: 2\n', 'a: 1\n< o\n=\nb: 2\n> t\n'],
  ['removal .b', 'a.yaml', 'a: 1\nb: 1\n', 'a: 1\n', 'a: 1\nb: 1 # keep\n', 'a: 1\n< o\n=\nb: 1 # keep\n> t\n'],
  ['text .', 'a.yaml', '# c\na: 1\n', '# o\na: 1\n', '# t\na: 2\n', '< o\n# o\n=\n# t\n> t\na: 2\n'],
  ['value .[0]', 'a.yaml', '- a\n', '- o\n', '- t\n', '< o\n- o\n=\n- t\n> t\n'],
  ['order .', 'a.yaml', '- a\n', '- a\n- -o\n- 1\n', '- a\n- -t\n- 1\n', '- a\n< o\n- -o\n=\n- -t\n> t\n- 1\n'],
  ['invalid .', 'a.yaml', 'a: &x 1\nb: 1\n', 'a: 1\nb: 1\n', 'a: &x 1\nb: 1\nc: *x\n', 'a: 1\nb: 1\n< o\n=\nc: *x\n> t\n'],
  ['value .o', 'a.yaml', 'a:\n  x: 1\n', 'o:\n  x: 1\n', 't:\n  x: 1\n', '< o\no:\n=\nt:\n> t\n  x: 1\n'],
  ['removal .o', 'a.yaml', 'z: 1\na:\n  x: 1\n', 'z: 1\no:\n  x: 1\n', 'z: 1\n', 'z: 1\n< o\no:\n  x: 1\n=\n> t\n'],
  ['value .A', '.env', 'A=1\n', 'A=$H\n', "A='$H'\n", "< o\nA=$H\n=\nA='$H'\n> t\n"],
  ['value .r.a', 'a.xml', '<r>\n<a>1</a>\n</r>', '<r>\n<a>2</a>\n</r>', '<r>\n<a>3</a>\n</r>', '<r>\n< o\n<a>2</a>\n=\n<a>3</a>\n> t\n</r>'],
  ['value .[0].a', 'a.csv', 'id,a,b\n1,x,y\n', 'id,a,b\n1,o,y\n', 'id,a,b\n1,t,z\n', 'id,a,b\n< o\n1,o,z\n=\n1,t,z\n> t\n'],
  ['value .t.a', 'a.toml', '[t]\r\na = 1', '[t]\r\na = 2', '[t]\r\na = 3', '[t]\r\n< o\r\na = 2\r\n=\r\na = 3\r\n> t\r\n'],
];

describe('conflicts', () => {
  test.each(CONFLICT_EXAMPLES)('%s in %s', async (conflict, name, base, ours, theirs, text) => {
    expect(await mergeTexts(name, base, ours, theirs)).toEqual({ text, conflicts: [conflict] });
  });
});
