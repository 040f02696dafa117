/** Filters, table commands, edits and diffs, in a pseudo-terminal. */
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { startShell } from './viewer-shell.ts';

function formatLog(statuses: readonly number[], firstId = 0): string {
  return statuses
    .map(
      (status, index) =>
        `{"id":${firstId + index},"status":${status},"user":{"name":"u${firstId + index}"}}\n`,
    )
    .join('');
}

const LOG = `${formatLog([200, 500])}oops\n${formatLog([404, 503], 2)}`;
const PEOPLE = 'name,age,city\nAnn,31,Rome\nBo,9,Oslo\nCy,100,"Bonn,\nDE"\nDi,31,Rome\n';
const ORDERS =
  '# shop\nname: Quay # old\norders:\n  - id: 1\n    total: 50\n  - id: 2\n    total: 150\n';
const CLEAR_LINE = '\x15';

async function openFile(name: string, content: string, columns = 80) {
  const shell = startShell(`bifocal ${name}`, { [name]: content }, { columns });
  await shell.emulator.waitFor('F1 keys');
  const appendText = (text: string) => fs.appendFileSync(path.join(shell.sandbox.cwd, name), text);
  return { ...shell, appendText };
}

describe.skipIf(process.platform === 'win32')('in a terminal', () => {
  test('a filter completes keys, previews its result, and has a history', async () => {
    const { emulator, typeKeys, runShell } = await openFile('a.jsonl', LOG);
    await typeKeys(
      'f.sta\t >= 500',
      /\{id: 1,.*\n.*\{id: 3,[\s\S]*2 results\nFilter: \.status >= 500$/,
    );
    await typeKeys(' and (\r', /Expected an expression[\s\S]*Filter: .*\($/);
    await typeKeys('.user.n\t == "u3")\r', /1 result\n Enter source/);
    await typeKeys('Y', 'Copied bifocal query');
    expect(runShell(`${emulator.clipboard} 2>/dev/null`)).toBe(formatLog([503], 3));
    await typeKeys('jljj\r', /a\.jsonl +\.\[4\]\.status/);
    await typeKeys('f\x1b[A', /Filter: \.status >= 500 and \(\.user\.name == "u3"\)$/);
    await typeKeys(`${CLEAR_LINE}map(.status) | add\r`, /1607[\s\S]*Enter source/);
    await typeKeys('\r', 'This value was computed');
  });

  test('a result is searched, copied and exported, and prompts before it replaces a file', async () => {
    const { emulator, sandbox, typeKeys } = await openFile('a.yaml', ORDERS);
    await typeKeys(
      'f.orders | map({id, double: (.total * 2)})\r',
      /double: 300[\s\S]*Enter source/,
    );
    await typeKeys('t/300\r', '.[1].double');
    await typeKeys('yy', 'Copied 300');
    await typeKeys(':write out.csv\r', 'Wrote');
    expect(sandbox.read('out.csv')).toBe('id,double\n1,100\n2,300\n');
    await typeKeys('-:write out.csv --to tsv\r', 'Replace out.csv (y/n)?');
    await typeKeys('y', 'Wrote');
    expect(sandbox.read('out.csv')).toBe('id\n1\n2\n');
    await typeKeys('\r', /a\.yaml +\.orders\[1\]\.id +6:5/);
    expect(emulator.screen).toContain('Quay');
  });

  test('results and match lists have no limit, and follow a growing file', async () => {
    // More than one chunk of the task's input.
    const content = formatLog(Array(60_000).fill(500));
    const { emulator, typeKeys, appendText } = await openFile('a.jsonl', content);
    await typeKeys('fselect(.status >= 500)\r', / {2}60,000 results\n Enter/);
    appendText(formatLog([200, 501], 60_000));
    await emulator.waitFor('live · 60,001 results');
    appendText(formatLog([502], 60_002));
    await emulator.waitFor('live · 60,002 results');
    await typeKeys('G\r', /a\.jsonl +\.\[60002\]/);
    await typeKeys('fstatus\r', /1\/60003\n/);
    appendText(formatLog([200], 60_003));
    await emulator.waitFor(/1\/60004\n/);
    await typeKeys(`f${CLEAR_LINE}map(.id) | max\r`, /^ +60003$/m);
    appendText(formatLog([200], 70_000));
    await emulator.waitFor(/^\W+70000$/m);
  });

  test('a non-terminating or memory-intensive program leaves the viewer responsive', async () => {
    const { emulator, typeKeys } = await openFile('a.json', '{"a": 1}');
    await typeKeys('f|repeat(1)', /running.* results\nFilter/);
    await typeKeys(`${CLEAR_LINE}|last(repeat(1))\r`, 'Esc stop');
    await typeKeys('\x03', 'Stopped before the first result');
    await typeKeys(`f${CLEAR_LINE}|null | .[500000000] = 1\r`, /memory|too large|Out of bounds/i);
    await typeKeys('q', 'a: 1');
    emulator.sendKeys('q');
    expect((await emulator.exited).exitCode).toBe(0);
  });

  test('a table sorts by a column, as the copied command does', async () => {
    const { emulator, typeKeys, runShell } = await openFile('a.csv', PEOPLE);
    await typeKeys('lS', /▲age[\s\S]*Bo[\s\S]*Ann[\s\S]*Di[\s\S]*Cy/);
    await typeKeys('S', /▼age[\s\S]*Cy[\s\S]*Di[\s\S]*Ann[\s\S]*Bo/);
    await typeKeys('Y', 'Copied');
    expect(runShell(emulator.clipboard).match(/Ann|Bo\b|Cy|Di/g)).toEqual([
      'Cy',
      'Di',
      'Ann',
      'Bo',
    ]);
    await typeKeys('j\r', /a\.csv +\.\[3\]\.age +6:4/);
    await typeKeys('F', '▼age');
    await typeKeys('S', /│ age[\s\S]*Ann[\s\S]*Bo/);
  });

  test('a sort that merges several runs has the order of sort_by', async () => {
    const keys = [
      'null',
      'true',
      '1e3',
      '-2.50',
      '9007199254740993',
      '9007199254740992',
      '"é"',
      '[1]',
      '{"a":1}',
    ];
    const records = Array.from(
      { length: 1500 },
      (_, id) =>
        `{"key":${keys[(id * 7) % keys.length]},"id":${id},"text":"${'x'.repeat(id % 100 === 0 ? 100_000 : 9000)}"}\n`,
    );
    const { typeKeys, runShell } = await openFile('a.jsonl', records.join(''));
    await typeKeys('tS', '▲key');
    await typeKeys(':write sorted.jsonl\r', 'Wrote');
    expect(runShell('bifocal query .id sorted.jsonl')).toBe(
      runShell("bifocal query -s 'sort_by(.key)[].id' a.jsonl"),
    );
  });

  test('a filter follows a pipe, also from no results', async () => {
    const { emulator, sandbox, typeKeys } = startShell('read line; cat input feed | bifocal', {
      input: LOG,
    });
    execFileSync('mkfifo', [path.join(sandbox.cwd, 'feed')]);
    await typeKeys('\r', 'live');
    await typeKeys('f.status == 418\r', /No results[\s\S]*live/);
    const fifo = await fs.promises.open(path.join(sandbox.cwd, 'feed'), 'w');
    await fifo.write(formatLog([200, 418], 4));
    await emulator.waitFor(/id: 5[\s\S]*live · 1 result/);
    await typeKeys(':write out.json\r', 'Wrote');
    expect(JSON.parse(sandbox.read('out.json'))).toMatchObject([{ id: 5 }]);
    await typeKeys('j\r', /stdin +\.\[6\]/);
    await fifo.close();
  });

  test('a column has frequencies and a summary, with bars', async () => {
    const { typeKeys } = await openFile('a.csv', PEOPLE, 60);
    await typeKeys('$=', /Rome +│ +2 █{30,}\n.*│ +1 █{15,20}▌?\n/);
    await typeKeys('\r', /Ann.*\n.*Di[\s\S]*2 results/);
    await typeKeys('qqh+', /min +│ +9 [\s\S]*mean +│ +42\.75[\s\S]*median +│ +31 [\s\S]*│ +2 █+/);
  });

  test('columns are pinned and hidden, and a record is shown vertically', async () => {
    const names = Array.from({ length: 9 }, (_, index) => `column${index}`);
    const content = [
      names,
      names.map((_, index) => `a${index}`),
      names.map((_, index) => `b${index}`),
    ].join('\n');
    const { emulator, typeKeys } = await openFile('a.csv', content, 50);
    expect(emulator.lines[1]).toMatch(/ 5 more ▸$/);
    await typeKeys('lP$', /column1 ┃.*column8\n◂ 5 more/);
    await typeKeys('-', /column7\n[\s\S]*1 hidden/);
    await typeKeys('_x', /column1 │ a1\n column0 │ a0\n[\s\S]*column8 │ a8/);
    await typeKeys('lj', /column8 │ b8[\s\S]*\.\[1\]\.column8/);
  });

  test('edits are undone and redone byte for byte, unless the file changed', async () => {
    const { emulator, sandbox, typeKeys } = await openFile('a.yaml', ORDERS);
    await typeKeys(`jR${CLEAR_LINE}orders\r`, 'already exists');
    await typeKeys(`R${CLEAR_LINE}title\r`, 'title: "Quay"');
    await typeKeys(`i${CLEAR_LINE}Pier\r`, 'title: "Pier"');
    await typeKeys('jjdd', '1 item');
    const editedContent = '# shop\ntitle: Pier # old\norders:\n  - id: 2\n    total: 150\n';
    expect(sandbox.read('a.yaml')).toBe(editedContent);
    await typeKeys('uuuu', 'Nothing to undo');
    expect(sandbox.read('a.yaml')).toBe(ORDERS);
    await typeKeys('\x12\x12\x12', 'Redid the deletion');
    expect(sandbox.read('a.yaml')).toBe(editedContent);
    sandbox.write('a.yaml', `${editedContent}extra: 1\n`);
    await emulator.waitFor('extra');
    await typeKeys('u', 'Cannot undo: the file has changed');
    expect(sandbox.read('a.yaml')).toBe(`${editedContent}extra: 1\n`);
  });

  test('in CSV, R renames the column and dd deletes the row', async () => {
    const { sandbox, typeKeys } = await openFile('a.csv', PEOPLE);
    await typeKeys(`R${CLEAR_LINE}who\r`, /│ who +│ age +│ city\n/);
    await typeKeys('dd', 'Deleted .[0]');
    expect(sandbox.read('a.csv')).toBe(PEOPLE.replace('name', 'who').replace('Ann,31,Rome\n', ''));
  });

  test(':diff shows the changes side by side, and follows both files', async () => {
    const { emulator, sandbox, typeKeys } = await openFile('a.yaml', ORDERS);
    const orders = [
      { id: 1, total: 50 },
      { id: 2, total: 150 },
    ];
    sandbox.write(
      'b.json',
      JSON.stringify({ orders: [orders[0], { id: '2', total: 150 }], open: true }),
    );
    await typeKeys(':diff b.json\r', '3 changes');
    expect(emulator.screen).toMatch(/path +│ a\.yaml +│ b\.json/);
    expect(emulator.screen).toMatch(/- \.name +│ "Quay" +│\n/);
    expect(emulator.screen).toMatch(/~ \.orders\[1\]\.id +│ 2 +│ "2"/);
    expect(emulator.screen).toMatch(/\+ \.open +│ +│ true/);
    sandbox.write('b.json', JSON.stringify({ orders, name: 'Quay' }));
    await emulator.waitFor('No differences');
    await typeKeys('q:diff missing.json\r', 'missing.json: Cannot read');
  });
});
