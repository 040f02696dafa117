import { describe, expect, test } from 'vitest';
import { startViewer } from './viewer-driver.ts';

const shop = `{
  "name": "Quay",
  "tags": ["a", "b"],
  "orders": [
    {"id": 1, "to": {"city": "Oslo"}},
    {"id": 2.50, "to": {"city": "Malmö"}, "odd key": null}
  ],
  "none": {},
  "open": true
}
`;
const files = { 'shop.json': shop };

describe('navigation', () => {
  test.each([
    ['', ''],
    ['j', 'name'],
    ['jk', ''],
    ['k', ''],
    ['3j', 'tags.0'],
    ['10j', 'orders.1'],
    ['99j', 'open'],
    ['G', 'open'],
    ['Gk', 'none'],
    ['Gkk', 'orders.1.odd key'],
    ['Gg', ''],
    ['jJ', 'tags'],
    ['j2J', 'orders'],
    ['j9J', 'open'],
    ['j$', 'open'],
    ['G0', 'name'],
    ['G2K', 'orders'],
    ['jjl', 'tags.0'],
    ['jjlh', 'tags'],
    ['jjhj', 'orders'],
    ['jjhlj', 'tags.0'],
    ['jjhh', ''],
    ['9jH', 'orders.0.to'],
    ['9j2H', 'orders.0'],
    ['jw', 'tags.0'],
    ['j2w', 'orders'],
    ['4jb', 'tags'],
    ['6G', 'orders.1'],
    [':6:18<Enter>', 'orders.1.to'],
    [':.orders[-1].id<Enter>', 'orders.1.id'],
    ['C@orders[1].to.city<Enter>', 'orders.1.to.city'],
    ['@.orders[1].to.city<Enter>', 'orders.1.to.city'],
    ['@/orders/1/to<Enter>', 'orders.1.to'],
    ['@$.orders[1]<Enter>', 'orders.1'],
    ['@or<Tab>.<Tab>.t<Tab><Enter>', 'orders.0.to'],
    ['@orders[1].<Shift-Tab><Enter>', 'orders.1.odd key'],
    ['5<Esc>j', 'name'],
    ['y<Esc>j', 'name'],
    ['mG', '}'],
    ['mjj%', 'tags}'],
    ['mjj%%', 'tags'],
    ['mjj%k', 'tags.1'],
    ['mjj%j', 'orders'],
    ['mjj%m', 'tags'],
    ['mjj% ', 'tags'],
    ['<Ctrl-d><Ctrl-u>', 'tags'],
    ['<Ctrl-f><Ctrl-f>', 'open'],
    ['G<Ctrl-b><Ctrl-b>', ''],
  ])('%s goes to "%s"', async (keys, focus) => {
    const viewer = await startViewer(files);
    await viewer.pressKeys(keys);
    expect(viewer.focus).toBe(focus);
  });
});

describe('searching', () => {
  test.each([
    ['/city<Enter>', 'orders.0.to.city', '/city  1 of 2'],
    ['/city<Enter>n', 'orders.1.to.city', '/city  2 of 2'],
    ['/city<Enter>2n', 'orders.0.to.city', '/city  1 of 2  (wrapped to top)'],
    ['/city<Enter>7n', 'orders.1.to.city', '/city  2 of 2'],
    ['/city<Enter>N', 'orders.1.to.city', '?city  2 of 2  (wrapped to bottom)'],
    ['?city<Enter>n', 'orders.0.to.city', '?city  1 of 2'],
    ['C/MALM<Enter>', '', 'No match for MALM'],
    ['C/malmö<Enter>', 'orders.1.to.city', '/malmö  1 of 1'],
    ['/"id": 2<Enter>', 'orders.1.id', '/"id": 2  1 of 1'],
    ['/"tags": [<Enter>', 'tags', '/"tags": [  1 of 1'],
    ['/city<Enter>g/<Enter>', 'orders.0.to.city', '/city  1 of 2'],
    ['/oslo<Enter>g/<Up><Enter>', 'orders.0.to.city', '/oslo  1 of 1'],
    ['7j*', 'orders.1.id', '/^id$  2 of 2'],
    ['7j#', 'orders.1.id', '?^id$  2 of 2  (wrapped to bottom)'],
    ['n', '', 'No previous search. Press / to search.'],
    ['@order<Enter>', '', '. has no key "order". Did you mean .orders?'],
  ])('%s goes to "%s"', async (keys, focus, footer) => {
    const viewer = await startViewer(files);
    await viewer.pressKeys(keys);
    expect([viewer.focus, viewer.footer]).toEqual([focus, footer]);
  });

  test('highlights matches until Esc is pressed', async () => {
    const viewer = await startViewer(files);
    const getHighlightedSpans = () =>
      viewer.session
        .renderFrame()
        .lines.flatMap(({ spans }) => spans.filter(({ overlay }) => overlay === 'match'));
    await viewer.pressKeys('/sl');
    expect(getHighlightedSpans().map(({ text }) => text)).toEqual(['sl']);
    await viewer.pressKeys('<Enter><Esc>');
    expect(getHighlightedSpans()).toEqual([]);
  });

  test('cancels a pattern with catastrophic backtracking', async () => {
    const viewer = await startViewer({ 'a.json': JSON.stringify([`${'a'.repeat(60)}`]) });
    await viewer.pressKeys('/(a+)+b');
    expect(viewer.footer).toMatch(/exceeded the 3000 ms timeout/);
    await viewer.pressKeys('j');
    expect(viewer.focus).toBe('0');
  });
});

describe('rendering', () => {
  test.each<[string, string[]]>([
    [
      'jc',
      [
        '  ▾ 5 keys',
        '>     name: "Quay"',
        '    ▸ tags: ["a", "b"]  2 items',
        '    ▸ orders: [{id: 1, to: {…}}, {id: 2.50, …}]  2 items',
        '      none: {}',
        '      open: true',
      ],
    ],
    [
      'Cjjj ',
      [
        '  ▾ 5 keys',
        '      name: "Quay"',
        '    ▸ tags: ["a", "b"]  2 items',
        '>   ▾ orders  2 items',
        '    │ ▸ [0]: {id: 1, to: {city: "Oslo"}}  2 keys',
        '    │ ▸ [1]: {id: 2.50, to: {city: "Malmö"}, …}  3 keys',
        '      none: {}',
        '      open: true',
      ],
    ],
    [
      'mcjj ',
      [
        '  ▾ {',
        '      "name": "Quay",',
        '>   ▾ "tags": [',
        '        "a",',
        '        "b"',
        '      ],',
        '    ▸ "orders": [{id: 1, to: {…}}, {id: 2.50, …}],  2 items',
        '      "none": {},',
        '      "open": true',
        '    }',
      ],
    ],
    [
      '7jtlj',
      [
        '    │ id   │ to.city │ odd key',
        ' ───┼──────┼─────────┼────────',
        '  0 │    1 │ Oslo    │',
        '> 1 │ 2.50 │ Malmö   │ null',
      ],
    ],
    ['f$.orders[1:]<Enter>', ['>  6 .orders[1]  {id: 2.50, to: {city: "Malmö"}, …}']],
    ['fcity<Enter>j', ['   5 .orders[0].to.city  "Oslo"', '>  6 .orders[1].to.city  "Malmö"']],
  ])('after %s', async (keys, body) => {
    const viewer = await startViewer(files);
    await viewer.pressKeys(keys);
    expect(viewer.body).toEqual(body);
  });

  test.each([
    ['cejjj', 'tags.0'],
    ['Ce7j', 'orders.1'],
    ['CE7j', 'orders.0.id'],
    ['7jtljt', 'orders.1.to.city'],
    ['7jt/malm<Enter>h', 'orders.1.id'],
    ['7jt/quay<Enter>j', 'tags'],
    ['fcity<Enter>j<Enter>', 'orders.1.to.city'],
    ['fcity<Enter>j<Enter>Fk<Enter>', 'orders.0.to.city'],
    ['s', 'pager'],
    ['jss', 'name'],
    ['<F1>', 'page'],
    [':help<Enter>q', ''],
  ])('%s ends on "%s"', async (keys, focus) => {
    const viewer = await startViewer(files);
    await viewer.pressKeys(keys);
    expect(viewer.focus).toBe(focus);
  });

  test('the status bar shows the path and the source position', async () => {
    const viewer = await startViewer(
      { 'a.yaml': '# note\nouter:\n  odd key: !Ref x\n' },
      { columns: 70 },
    );
    await viewer.pressKeys('G');
    expect(viewer.getLines().at(-2)).toMatch(
      /a\.yaml +\.outer\."odd key" +3:3 · !Ref · 1\/1 · yaml/,
    );
  });

  test('rows are numbered by their line in the file, or relative to the focus', async () => {
    const viewer = await startViewer(
      { 'a.toml': '# note\n\na = 1\n\nb = [2]\n' },
      { number: true },
    );
    const getLineNumbers = () => viewer.body.map((line) => line.slice(1, 4).trim());
    expect(getLineNumbers()).toEqual(['', '3', '5', '']);
    await viewer.pressKeys('j:set relativenumber<Enter>');
    expect(getLineNumbers()).toEqual(['1', '3', '1', '2']);
  });

  test('the source opens at the focus', async () => {
    const viewer = await startViewer(files);
    await viewer.pressKeys('jjs');
    expect(viewer.body.slice(1, 3)).toEqual([
      '   2   "name": "Quay",',
      '>  3   "tags": ["a", "b"],',
    ]);
  });

  test.each([
    ['/# n<Enter>', 3],
    ['/# n<Enter>n', 1],
    ['/é$<Enter>nN', 3],
    ['?^#<Enter>', 1],
    ['?^#<Enter>n', 3],
  ])('%s finds the comment on line %i of the source', async (keys, line) => {
    const viewer = await startViewer({ 'a.yaml': '# né\na: 1\n# né\n' });
    await viewer.pressKeys(`js${keys}`);
    expect(viewer.body.find((bodyLine) => bodyLine.startsWith('>'))).toBe(`>  ${line} # né`);
  });

  test('CSV opens as a table, and q exits', async () => {
    const viewer = await startViewer({ 'a.csv': 'sku,qty\n日本,5\nbolt,120\n' });
    expect(viewer.body.slice(2)).toEqual(['> 0 │ 日本 │   5', '  1 │ bolt │ 120']);
    await viewer.pressKeys('q');
    expect(viewer.recorded.hasExited).toBe(true);
  });
});

describe('scrolling', () => {
  const listFiles = {
    'list.json': JSON.stringify(Array.from({ length: 100 }, (_, index) => index)),
  };
  test.each([
    ['50jzz', 44, 49],
    ['50jzt', 46, 49],
    ['50jzb', 41, 49],
    ['50jzz<Ctrl-e>', 45, 49],
    ['50jzz9<Ctrl-e>', 53, 56],
    ['50jzz9<Ctrl-y>', 35, 43],
    ['50jzz<Ctrl-f>', 56, 61],
    ['50jzz<Ctrl-u>', 38, 43],
    ['G', 88, 99],
    ['G<Ctrl-e>', 88, 99],
  ])('%s shows from %i with the focus on %i', async (keys, scrollTop, focus) => {
    const viewer = await startViewer(listFiles);
    await viewer.pressKeys(keys);
    expect([viewer.body[0].match(/\d+/)?.[0], viewer.focus]).toEqual([`${scrollTop}`, `${focus}`]);
  });

  test('a click focuses, a click on a key folds, and the wheel scrolls', async () => {
    const viewer = await startViewer(files, { rows: 8 });
    viewer.session.dispatch({ type: 'click', row: 1, column: 40 });
    expect(viewer.focus).toBe('name');
    viewer.session.dispatch({ type: 'click', row: 2, column: 3 });
    expect(viewer.body[2]).toContain('▸ tags');
    viewer.session.dispatch({ type: 'wheel', rows: 3 });
    expect(viewer.body[0]).toContain('orders');
  });
});

describe('long strings', () => {
  const text = 'one two three four five six seven eight nine ten';
  const longStringFiles = { 'a.json': JSON.stringify({ a: text, b: '{"c":[1]}' }) };
  test.each<[string, string[]]>([
    ['j', ['>     a: "one two three four f…']],
    ['j.', ['>     a: … three four five six…']],
    ['j.,', ['>     a: "one two three four f…']],
    ['j;', ['>     a: …even eight nine ten"']],
    ['j;;', ['>     a: "one two three four f…']],
    ['/nine<Enter>', ['>     a: …ight nine ten"']],
    ['jW', ['>     a: "one two three four', '>        five six seven eight', '>        nine ten"']],
  ])('after %s', async (keys, expectedLines) => {
    const viewer = await startViewer(longStringFiles, { columns: 30 });
    await viewer.pressKeys(keys);
    expect(viewer.body.filter((line) => line.startsWith('>'))).toEqual(expectedLines);
  });

  test('Enter opens a string in a pager, or as a tree if it contains JSON', async () => {
    const viewer = await startViewer(longStringFiles, { columns: 30 });
    await viewer.pressKeys('j<Enter>');
    expect(viewer.body).toEqual(['  one two three four five six', '  seven eight nine ten']);
    await viewer.pressKeys('qj<Enter>G');
    expect(viewer.focus).toBe('c.0');
    await viewer.pressKeys('q');
    expect(viewer.focus).toBe('b');
  });
});

describe('copying', () => {
  test.each([
    ['jjyy', '[\n  "a",\n  "b"\n]'],
    ['10jyv', '{"id":2.50,"to":{"city":"Malmö"},"odd key":null}'],
    ['jys', 'Quay'],
    ['Gkkyk', 'odd key'],
    ['Gkkyp', '.orders[1]."odd key"'],
    ['Gkkyb', '["orders"][1]["odd key"]'],
    ['Gkkyq', '.orders[]."odd key"'],
    ['7jtljyy', '"Malmö"'],
    ['jjys', ''],
  ])('%s copies %j', async (keys, text) => {
    const viewer = await startViewer(files);
    await viewer.pressKeys(keys);
    expect(viewer.recorded.clipboard).toBe(text);
  });

  test('printed text keeps line breaks and escapes other control characters', async () => {
    const viewer = await startViewer({ 'a.json': JSON.stringify(['a\nb\x1b[2J\x9b']) });
    await viewer.pressKeys('jps');
    expect(viewer.recorded.printed).toBe('a\nb\\u001b[2J\\u009b');
  });
});
