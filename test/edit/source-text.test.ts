import { expect, test } from 'vitest';
import { createSetOperation } from '../../src/edit/edit-file.ts';
import { prepareTransaction } from '../../src/edit/edit-operations.ts';
import { resolveSingleNode } from '../../src/query/resolve-target.ts';
import { openSource } from '../../src/source/open.ts';
import { applyEdit, applyOperation, createReorderOperation, openText } from './in-memory-edit.ts';

/** Converts `move /a /b; copy /c /d` to a JSON Patch. */
function createPatch(operations: string): string {
  return JSON.stringify(
    operations.split('; ').map((operation) => {
      const [op, from, path] = operation.split(' ');
      return { op, from, path };
    }),
  );
}

test.each([
  ['a.json5', "{a: 0x1F, b: ['é']}", 'copy /a /b/0; move /b /c', "{a: 0x1F, c: [0x1F, 'é']}"],
  [
    'a.jsonc',
    '{\n  // é\n  "a": [\n    1.0\n  ], // end\n  "b": {\n    "c": 1\n  }\n}',
    'move /a /b/a',
    '{\n  "b": {\n    "c": 1,\n    // é\n    "a": [\n      1.0\n    ] // end\n  }\n}',
  ],
  ['a.jsonl', '{"a": 1.0}\n[ 2 ]\n', 'move /0 /1', '[ 2 ]\n{"a": 1.0}\n'],
  [
    'a.yaml',
    'z: 1\n# above\na: &x !T # head\n  m: 0x1F # end\nb:\n  c: *x\n',
    'move /a /k',
    'z: 1\n# above\nk: &x !T # head\n  m: 0x1F # end\nb:\n  c: *x\n',
  ],
  [
    'a.yaml',
    'b:\n  c: 1\n# above\na: &x !T # head\n  m: 0x1F # end\nd: *x\n',
    'move /a /b/a',
    'b:\n  c: 1\n  # above\n  a: &x !T # head\n    m: 0x1F # end\nd: *x\n',
  ],
  [
    'a.yaml',
    'a: &x\n  m: &y 0o7\nl:\n- 1\n',
    'copy /a /l/-',
    'a: &x\n  m: &y 0o7\nl:\n- 1\n- m: 0o7\n',
  ],
  [
    'a.yaml',
    "a:\n  m: !T 'x'\n  k: 0x1F\nl: [1]\n",
    'move /a /l/-',
    "l: [1, {m: !T 'x', k: 0x1F}]\n",
  ],
  [
    'a.yaml',
    'a: |+ # head\n  x\n\nb:\n  c: 1\nd: 1\n',
    'move /a /b/c',
    'b:\n  c: |+ # head\n    x\n\nd: 1\n',
  ],
  [
    'a.yaml',
    'a: [\n  0x1,\n ]\nb:\n  c: 1\n',
    'move /a /b/a',
    'b:\n  c: 1\n  a: [\n    0x1,\n   ]\n',
  ],
  [
    'a.toml',
    '[a]\nd = 2024-01-02\n[a.b]\nx = 1\n',
    'move /a /c',
    '[c]\nd = 2024-01-02\n[c.b]\nx = 1\n',
  ],
  [
    'a.toml',
    '[t]\nk = 1\n\n# above\n[a] # head\nd = 0x1F # end\n',
    'move /a /t/a',
    '[t]\nk = 1\n\n# above\n[t.a] # head\nd = 0x1F # end\n',
  ],
  [
    'a.toml',
    'a.b = 1\na.c = inf # end\n[t]\nk = 1\n',
    'move /a/c /t/c; move /a /z',
    'z.b = 1\n[t]\nk = 1\nc = inf # end\n',
  ],
  [
    'a.xml',
    "<r><a x='1'>&#65;</a><a/></r>",
    'move /r/a/0/@x /r/a/0/@y; move /r/a /r/b',
    "<r><b y='1'>&#65;</b><b/></r>",
  ],
  [
    'a.xml',
    '<r>\n  <!-- c -->\n  <a>\n    <v><![CDATA[x]]></v>\n  </a>\n  <b>\n    <c/>\n  </b>\n</r>\n',
    'move /r/a /r/b/z',
    '<r>\n  <b>\n    <c/>\n    <!-- c -->\n    <z>\n      <v><![CDATA[x]]></v>\n    </z>\n  </b>\n</r>\n',
  ],
  ['a.xml', '<r><a x="1">t</a></r>', 'move /r/a/@x /r/x', '<r><a>t</a><x>1</x></r>'],
  ['a.csv', 'name,f\nAnn,=A1\nBob,"x"\n', 'move /0 /1', 'name,f\nBob,"x"\nAnn,=A1\n'],
  [
    'a.csv',
    'name,f\nAnn,=A1\nBob,"x"\n',
    'move /0/name /0/id; move /1/name /1/id',
    'id,f\nAnn,=A1\nBob,"x"\n',
  ],
  [
    'a.csv',
    'name,f\nAnn,=A1\nBob,"x"\n',
    'copy /0/f /0/g; copy /1/f /1/g',
    'name,f,g\nAnn,=A1,=A1\nBob,"x","x"\n',
  ],
  [
    'a.md',
    '---\na: 0x1F # end\nb:\n  c: 1\n---\n# T\n',
    'move /frontmatter/a /frontmatter/b/a',
    '---\nb:\n  c: 1\n  a: 0x1F # end\n---\n# T\n',
  ],
])('%s %j: %s keeps the source text', async (name, before, operations, expected) => {
  expect(await applyEdit(await openText(name, before), { patch: createPatch(operations) })).toBe(
    expected,
  );
});

test.each([
  [
    'a.xml',
    '<r>\n  <!-- b -->\n  <i>b</i> <!-- end -->\n  <i>a</i>\n</r>',
    '.r.i',
    '<r>\n  <i>a</i>\n  <!-- b -->\n  <i>b</i> <!-- end -->\n</r>',
  ],
  ['a.xml', '<r b="1" a=\'2\'/>', '.r', '<r a=\'2\' b="1"/>'],
  ['a.csv', 'name,f\nAnn,=A1\n', '.[0]', 'f,name\n=A1,Ann\n'],
  ['a.toml', '[t]\n# b\nb = 0x1\na = 2 # end\n', '.t', '[t]\na = 2 # end\n# b\nb = 0x1\n'],
  ['a.yaml', '---\nb: 0x1\n---\na: 2 # end\n', '.', '---\na: 2 # end\n---\nb: 0x1\n'],
])('%s %j: swapping the children of %s keeps their text', async (name, before, path, expected) => {
  const source = await openText(name, before);
  const operation = createReorderOperation(await resolveSingleNode(source, { path }), [1, 0]);
  expect(await applyOperation(source, operation)).toBe(expected);
});

test('a key that is renamed in only some CSV rows is rejected', async () => {
  const source = await openText('a.csv', 'name,age\nAnn,1\nBob,2\n');
  await expect(
    applyEdit(source, { patch: createPatch('move /0/age /0/years') }),
  ).rejects.toMatchObject({ code: 'refused' });
});

test('the formula guard skips an unchanged cell, and warns of a new one', async () => {
  const warnings: unknown[] = [];
  const chunks = [Buffer.from('name,f\nAnn,=A1\n')];
  const source = await openSource(
    { name: 'a.csv', chunks },
    { onWarning: (warning) => warnings.push(warning) },
  );
  expect(await applyEdit(source, { path: '.[0]', value: '{"name":"=B1","f":"=A1"}' })).toBe(
    "name,f\n'=B1,=A1\n",
  );
  expect(warnings).toMatchObject([{ code: 'formula_guard', count: 1 }]);
});

test('a patch of many structural operations is one batch of changes', async () => {
  const items = Array.from({ length: 1500 }, (_, index) => index);
  const source = await openText('a.json', JSON.stringify(items));
  const operations = Array.from({ length: 700 }, (_, index) => {
    const [from, to] = [(index * 37) % items.length, (index * 101) % items.length];
    items.splice(to, 0, ...items.splice(from, 1));
    return { op: 'move', from: `/${from}`, path: `/${to}` };
  });
  let batchCount = 0;
  const transaction = await prepareTransaction(source, (target) => {
    const applyChanges = target.apply.bind(target);
    target.apply = (changes) => {
      batchCount++;
      return applyChanges(changes);
    };
    return createSetOperation({ patch: JSON.stringify(operations) })(target);
  });
  expect((await transaction.getSource()).createCursor().length).toBe(items.length);
  expect(await applyEdit(source, { patch: JSON.stringify(operations) })).toBe(
    JSON.stringify(items),
  );
  expect(batchCount).toBe(1);
});

test('an XML element is not moved out of the scope of its namespace prefix', async () => {
  const source = await openText('a.xml', '<r><a xmlns:p="urn:p"><b><p:c/></b></a></r>');
  await expect(applyEdit(source, { patch: createPatch('move /r/a/b /r/b') })).rejects.toThrow(
    'prefix "p"',
  );
});

test('a scalar does not replace an XML element that has attributes', async () => {
  const source = await openText('a.xml', '<r><a id="1">5</a></r>');
  const patch = '[{"op":"replace","path":"/r/a","value":"6"}]';
  for (const request of [{ path: '.r.a', string: '6' }, { patch }])
    await expect(applyEdit(source, request)).rejects.toMatchObject({
      code: 'element_has_attributes',
    });
});

test('a child can be created in a blank XML element that has attributes', async () => {
  const source = await openText('a.xml', '<r k="1">\n\n</r>\n');
  expect(await applyEdit(source, { path: '.r.a', string: '1', create: true })).toBe(
    '<r k="1">\n  <a>1</a>\n</r>\n',
  );
});
