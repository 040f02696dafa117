import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { startViewer } from './viewer-driver.ts';

describe('a file that changes', () => {
  test('preserves the focus and folds by path, and marks changed nodes', async () => {
    const viewer = await startViewer({ 'a.json': '{"a": {"x": 1}, "b": 2, "c": [1, 2], "d": 0}' });
    await viewer.pressKeys('j j');
    viewer.sandbox.write('a.json', '{"new": 1, "b": 3, "a": {"x": 2}, "c": [2], "d": 0}');
    await viewer.waitForText('new');
    expect(viewer.body).toEqual([
      '  ▾ 5 keys',
      ' +    new: 1',
      '>~    b: 3',
      ' ~  ▸ a: {x: 2}  1 key',
      ' -  ▾ c  1 item',
      '    │   [0]: 2',
      '      d: 0',
    ]);
  });

  test.each([
    ['small', ''],
    ['larger', ' '.repeat(3_000_000)],
  ])('keeps the last valid tree of a %s file after an invalid save', async (_, padding) => {
    const viewer = await startViewer({ 'a.json': `${padding}{"a": 1}` });
    viewer.sandbox.write('a.json', '{\n"a": oops}');
    await viewer.waitForText('a.json:2:6');
    expect(viewer.body[1]).toContain('a: 1');
    await viewer.pressKeys('v!');
    expect(viewer.recorded.editorPosition).toBe('a.json:2:6');
    expect(viewer.body.join('\n')).toContain('2 | "a": oops}');
    await viewer.pressKeys('q');
    viewer.sandbox.write('a.json', '{"a": 2}');
    await viewer.waitForText('a: 2');
    expect(viewer.footer).toContain('search');
  });

  test('never mixes two versions if it exceeds the snapshot limit', async () => {
    const viewer = await startViewer({ 'a.json': `[${'"old",'.repeat(3_000_000)}1]` });
    viewer.sandbox.write('a.json', '{"fresh": true}');
    await viewer.pressKeys('G');
    await viewer.waitForText('fresh: true');
  });

  test('is reloaded after it is deleted and recreated', async () => {
    const viewer = await startViewer({ 'a.yaml': 'a: 1\n' });
    fs.rmSync(viewer.sandbox.resolvePath('a.yaml'));
    await viewer.waitForText('Cannot read the file');
    viewer.sandbox.write('a.yaml', 'a: 2\n');
    await viewer.waitForText('a: 2');
  });

  test.each(['log.jsonl', 'app.log'])(
    '%s is followed, with invalid lines at their positions',
    async (name) => {
      const viewer = await startViewer({ [name]: 'starting\n{"n":1}\n' });
      const appendText = (text: string) =>
        fs.appendFileSync(viewer.sandbox.resolvePath(name), text);
      await viewer.pressKeys('G');
      appendText('{"n":2}\n{"n":');
      await viewer.waitForText('n: 2');
      appendText('3}\n{oops\n{"n":4}\n');
      await viewer.waitUntil(() => viewer.focus === '5');
      expect(viewer.body.slice(1)).toEqual([
        '      [0]: starting',
        '    ▸ [1]: {n: 1}  1 key',
        ' +  ▸ [2]: {n: 2}  1 key',
        ' +  ▸ [3]: {n: 3}  1 key',
        ' +    [4]: {oops',
        '>+  ▸ [5]: {n: 4}  1 key',
      ]);
      await viewer.pressKeys('/oops<Enter>');
      expect(viewer.focus).toBe('4');
      await viewer.pressKeys('f.[] | select(.n > 2)<Enter>');
      await viewer.waitForText('2 results');
      await viewer.pressKeys('q');
      viewer.sandbox.write(name, '{"rotated":1}\n{"rotated":2}\n');
      await viewer.waitForText('rotated: 2');
    },
  );
});

describe('editing', () => {
  const original = '{\n  // kept\n  "a": 1,\n  "b": "x"\n}\n';
  test.each([
    ['ji0<Enter>', '"a": 10,'],
    ['Gi<Left>y<Enter>', '"b": "xy"'],
    ['Gi<Ctrl-u>two words<Enter>', '"b": "two words"'],
    ['Gi<Ctrl-u>null<Enter>', '"b": null'],
  ])('%s saves %s', async (keys, line) => {
    const viewer = await startViewer({ 'a.jsonc': original });
    await viewer.pressKeys(keys);
    expect(viewer.sandbox.read('a.jsonc')).toBe(
      original.replace(new RegExp(`${line.slice(0, 4)}.*`), line),
    );
    await viewer.waitForText('~');
  });

  test.each([
    ['ji5<Esc>', original, /search/],
    ['Gi<Backspace><Enter>', original, /invalid JSON/],
    ['ji5<Enter>', '{"a": 1, "a": 2}', /duplicate key/],
  ])('%s saves nothing', async (keys, content, expectedFooter) => {
    const viewer = await startViewer({ 'a.jsonc': content });
    await viewer.pressKeys(keys);
    expect([viewer.sandbox.read('a.jsonc'), viewer.footer]).toEqual([
      content,
      expect.stringMatching(expectedFooter),
    ]);
  });

  test.each([
    ['y', 'a: &x {n: 15}'],
    ['n', 'a: &x {n: 1}'],
  ])('prompts before editing an aliased value, and accepts the reply %s', async (reply, line) => {
    const viewer = await startViewer({ 'a.yaml': 'a: &x {n: 1}\nb: *x\n' });
    await viewer.pressKeys('jji5<Enter>');
    expect(viewer.footer).toContain('y/n');
    await viewer.pressKeys(reply);
    expect(viewer.sandbox.read('a.yaml')).toBe(`${line}\nb: *x\n`);
  });

  test('does not overwrite a change made while the prompt was open', async () => {
    const viewer = await startViewer({ 'a.json': '[1, 2]' });
    await viewer.pressKeys('ji0');
    viewer.sandbox.write('a.json', '[7, 1, 2]');
    await viewer.pressKeys('<Enter>');
    expect(viewer.sandbox.read('a.json')).toBe('[7, 1, 2]');
  });
});

describe('tabs and directories', () => {
  test('each tab keeps its focus, and q closes one tab', async () => {
    const viewer = await startViewer({ 'a.json': '{"a": 1}', 'b.toml': 'b = 2', 'c.json': '{' });
    await viewer.pressKeys('j<Tab>');
    expect([viewer.getLines()[0], viewer.focus]).toEqual([' a.json  b.toml  c.json', '']);
    await viewer.pressKeys('<Tab>jG5gyy');
    expect(viewer.footer).toContain('c.json:1:2');
    await viewer.pressKeys('qq');
    expect([viewer.focus, viewer.recorded.hasExited]).toEqual(['a', false]);
    await viewer.pressKeys('q');
    expect(viewer.recorded.hasExited).toBe(true);
  });

  test('a directory is browsed, and its files open in tabs', async () => {
    const viewer = await startViewer({ 'a.json': '1' });
    viewer.sandbox.write('deep/b\x1b[2J.yaml', 'b: 2');
    await viewer.pressKeys('o');
    expect(viewer.body).toEqual(['  ▸ ../', '> ▸ deep/', '    a.json   json']);
    await viewer.pressKeys('<Enter>');
    expect(viewer.body[1]).toBe('>   b\\u001b[2J.yaml   yaml');
    await viewer.pressKeys('hl<Enter>j');
    expect([viewer.focus, viewer.state.tabs.length]).toEqual(['b', 3]);
  });

  test.each([
    ['/yaml<Enter>', 'b.yaml'],
    ['/yaml<Enter>n', 'd.yaml'],
    ['/yaml<Enter>2n', 'b.yaml'],
    ['/yaml<Enter>N', 'd.yaml'],
    ['G?json<Enter>', 'c.json'],
  ])('%s in a directory goes to %s', async (keys, name) => {
    const viewer = await startViewer({ 'a.json': '1' });
    for (const file of ['b.yaml', 'c.json', 'd.yaml']) viewer.sandbox.write(file, '1');
    await viewer.pressKeys(`o${keys}`);
    expect(viewer.body.find((line) => line.startsWith('>'))).toContain(name);
  });
});

describe('a large file', () => {
  const recordCount = 120_000;
  const records = Array.from({ length: recordCount }, (_, id) =>
    JSON.stringify({ id, tags: [`t${id}`] }),
  );
  test.each([
    ['a.json', `[${records.join(',')}]`],
    ['a.jsonl', `${records.join('\n')}\n`],
  ])('%s can be navigated, folded and searched', async (name, content) => {
    const viewer = await startViewer({ [name]: content });
    const getFocusAfter = async (keys: string) => {
      await viewer.pressKeys(keys);
      return viewer.focus;
    };
    expect(await getFocusAfter('jEG')).toBe(`${recordCount - 1}.tags.0`);
    expect(await getFocusAfter('gjCG5000k')).toBe(`${recordCount - 5001}`);
    expect(await getFocusAfter('/t77777"<Enter>')).toBe('77777.tags.0');
    expect(await getFocusAfter('?t123"<Enter>')).toBe('123.tags.0');
    await viewer.pressKeys('f.[] | select(.id >= 119998)<Enter>');
    await viewer.waitUntil(() => /(?<!%) {2}2 results/.test(viewer.getLines().at(-2)!));
    expect(await getFocusAfter('G<Enter>')).toBe('119999');
    await viewer.pressKeys('ftags<Enter>');
    await viewer.waitUntil(() => viewer.getLines().at(-2)!.endsWith(`1/${recordCount}`));
    await viewer.pressKeys('qs');
    expect(viewer.body.find((line) => line.startsWith('>'))).toContain('{');
  });

  test('is displayed during indexing, and a search can be cancelled', async () => {
    const viewer = await startViewer({ 'small.json': '1' });
    viewer.sandbox.write('a.json', `[${`${records.join(',')},`.repeat(5)}"last"]`);
    await viewer.pressKeys(':open a.json<Enter>');
    expect(viewer.getLines().join('\n')).toMatch(/\d\+ items[\s\S]*reading \d+%/);
    for (const key of ['/', 'l', 'a', 's', 't', 'Enter'])
      viewer.session.dispatch({ type: 'key', key });
    await viewer.waitUntil(() => viewer.state.task);
    await viewer.pressKeys('<Esc>');
    expect([viewer.focus, viewer.state.task]).toEqual(['', undefined]);
    await viewer.pressKeys('G');
    await viewer.waitForText('"last"');
  });
});
