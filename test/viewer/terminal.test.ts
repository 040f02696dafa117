import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { TEST_DATA_DIRECTORY } from '../support/sandbox.ts';
import type { Emulator } from './emulator.ts';
import { SHOP_JSON, startShell } from './viewer-shell.ts';

const csvWithTitle = 'Report\nname,city\nAnn,Rome\nBo,Oslo\n';

function getForegroundColor({ terminal, lines }: Emulator, word: string): number {
  const row = lines.findIndex((line) => line.includes(word));
  return terminal.buffer.active.getLine(row)!.getCell(lines[row].indexOf(word))!.getFgColor();
}

describe.skipIf(process.platform === 'win32')('in a terminal', () => {
  test('a file opens at --path, and the copied command prints that node', async () => {
    const { emulator, runShell } = startShell("bifocal shop.json --path '.\"it'\"'\"'s\"[1].id'");
    await emulator.waitFor(/\."it's"\[1\]\.id +3:16/);
    emulator.sendKeys('Y');
    await emulator.waitFor('Copied bifocal get');
    expect(runShell(emulator.clipboard)).toBe('2.50\n');
  });

  test.each([
    ['a string that contains JSON', 'a.yaml', 'a: \'{"b": [7]}\'', 'j\rGY'],
    ['a log with invalid lines', 'a.log', 'oops\n{"b": 6}\n{"b": 7}\n', 'GlGY'],
  ])('the copied command works for %s', async (_, name, content, keys) => {
    const { emulator, runShell } = startShell(`bifocal ${name}`, {
      [name]: content,
    });
    await emulator.waitFor('search');
    emulator.sendKeys(keys);
    await emulator.waitFor('Copied');
    expect(runShell(emulator.clipboard)).toBe('7\n');
  });

  // These preload scripts block the viewer at a fixed point, to avoid a race with the test.
  const BLOCK_IN_PARSE = `const { isAscii } = require('buffer');
    require('buffer').isAscii = (bytes) => { while (bytes.length > 4e6); return isAscii(bytes); }`;
  const BLOCK_AFTER_NOTICE = `const { prototype } = require('tty').WriteStream, { write } = prototype;
    prototype.write = function (text) { write.call(this, text); while (/Ctrl-C quits/.test(text)); }`;
  test.each([
    ['named', 'bifocal big.yaml', '', BLOCK_IN_PARSE],
    ['compressed', 'bifocal big.yaml.gz', '', BLOCK_IN_PARSE],
    ['piped', 'cat big.yaml | bifocal', '', BLOCK_IN_PARSE],
    ['opened later', 'bifocal shop.json', ':open big.yaml\r', BLOCK_IN_PARSE],
    ['not yet being parsed', 'bifocal shop.json', ':open big.yaml\r', BLOCK_AFTER_NOTICE],
  ])(
    'Ctrl-C interrupts the parse of a large file that is %s',
    async (_, command, keys, preloadScript) => {
      const line = `trap : INT; stty -g > before; ${command}; echo "status $?"; stty -g > after; echo over; cat`;
      const largeYaml = '- a line\n'.repeat(500_000);
      const files = {
        'big.yaml': largeYaml,
        'big.yaml.gz': gzipSync(largeYaml, { level: 0 }),
        'preload.cjs': preloadScript,
      };
      const { emulator, sandbox } = startShell(line, files, {
        env: { NODE_OPTIONS: '-r ./preload.cjs' },
      });
      if (keys) await emulator.waitFor('Quay');
      emulator.sendKeys(keys);
      await emulator.waitFor(/Reading \S+ \(Ctrl-C quits\)/);
      emulator.sendKeys('\x03');
      await emulator.waitFor(/status 130\s+over/);
      expect(emulator.terminal.buffer.active.type).toBe('normal');
      expect(sandbox.read('after')).toBe(sandbox.read('before'));
    },
  );

  test('the viewer handles keys after the parse of a large file', async () => {
    const largeYaml = `# ${'x'.repeat(5_000_000)}\nport: 80\n`;
    const { emulator } = startShell('bifocal shop.json big.yaml', {
      'big.yaml': largeYaml,
    });
    await emulator.waitFor('Quay');
    emulator.sendKeys('\t');
    await emulator.waitFor('port: 80');
    emulator.sendKeys('j');
    await emulator.waitFor(/\.port +2:1/);
  });

  test('an incomplete record is not rendered as empty', async () => {
    const { emulator } = startShell('cat a.jsonl - | bifocal --kind jsonl', {
      'a.jsonl': '{}\n{"cut',
    });
    await emulator.waitFor(/\[0\]: \{\}\n.*\[1\]: \{…\}/);
  });

  test('an edit shows its diff and the reason for the prompt, and is applied on y', async () => {
    const line = "bifocal set a.yaml --path '.[]' --value 0; echo over; cat";
    const { emulator, sandbox } = startShell(line, {
      'a.yaml': 'a: 1\r\nb: 2 # \u202e\r\n',
    });
    await emulator.waitFor(/\+b: 0 # \\u202e\s+The path matches 2 nodes.*\s+\? Go ahead/);
    expect([getForegroundColor(emulator, '-a: 1'), getForegroundColor(emulator, '+a: 0')]).toEqual([
      1, 2,
    ]);
    emulator.sendKeys('y\r');
    await emulator.waitFor('over');
    expect(sandbox.read('a.yaml')).toBe('a: 0\r\nb: 0 # \u202e\r\n');
  });

  test.each([
    ['Ctrl-C', '\x03'],
    ['Ctrl-\\', '\x1c'],
  ])('%s in the editor does not terminate the viewer', async (_, key) => {
    const editor = 'trap \'\' INT QUIT; echo editing; read line; echo "[$line]" > "$2"';
    const { emulator } = startShell(
      "trap : INT QUIT; EDITOR='exec /bin/sh editor.sh' bifocal shop.json",
      {
        'editor.sh': editor,
      },
    );
    await emulator.waitFor('Quay');
    emulator.sendKeys('v');
    await emulator.waitFor('editing');
    emulator.sendKeys(key);
    await emulator.waitFor('^');
    emulator.sendKeys('77\r');
    await emulator.waitFor('[0]: 77');
  });

  const CRASH_ON_SIGUSR2 = "process.on('SIGUSR2', () => { throw new Error('injected') })";
  test.each([
    ['q', 0],
    ['\x03', 0],
    ['SIGTERM', 130],
    ['SIGINT', 130],
    ['SIGUSR2', 70],
  ])('the terminal modes are restored after %j', async (exitTrigger, status) => {
    const viewerCommand = `NODE_OPTIONS='-r ./crash.cjs' /bin/sh -c 'echo $$ > pid; exec bifocal shop.json'`;
    const line = `stty -g > before; ${viewerCommand}; echo "status $?"; stty -g > after; echo over; cat`;
    const { emulator, sandbox } = startShell(line, { 'crash.cjs': CRASH_ON_SIGUSR2 });
    await emulator.waitFor('Quay');
    if (exitTrigger.startsWith('SIG')) process.kill(Number(sandbox.read('pid')), exitTrigger);
    else emulator.sendKeys(exitTrigger);
    await emulator.waitFor('over');
    const { modes, buffer } = emulator.terminal;
    expect(emulator.screen).toContain(`status ${status}`);
    expect(sandbox.read('after')).toBe(sandbox.read('before'));
    expect([
      buffer.active.type,
      modes.mouseTrackingMode,
      modes.wraparoundMode,
      modes.bracketedPasteMode,
    ]).toEqual(['normal', 'none', true, false]);
    expect(emulator.output.lastIndexOf('[?25h')).toBeGreaterThan(
      emulator.output.lastIndexOf('[?25l'),
    );
  });

  test('Ctrl-Z suspends the viewer, and fg resumes it', async () => {
    const { emulator } = startShell('set -m; bifocal shop.json; echo paused; read word; fg');
    await emulator.waitFor('Quay');
    emulator.sendKeys('\x1a');
    await emulator.waitFor('paused');
    emulator.resize(50, 10);
    emulator.sendKeys('\r');
    await emulator.waitFor(
      () => emulator.lines[8].includes('shop.json') && emulator.screen.includes('Quay'),
    );
    emulator.sendKeys('j');
    await emulator.waitFor('.name');
  });

  test('the editor receives the line number and all input, and the file is reloaded', async () => {
    const editor = 'echo "editing $1"; read word; echo "{\\"name\\": \\"$word\\"}" > "$2"';
    const files = { editor, '$(odd) name.json': SHOP_JSON };
    const { emulator } = startShell("bifocal '$(odd) name.json'", files, {
      env: { EDITOR: '/bin/sh editor' },
    });
    await emulator.waitFor('Quay');
    emulator.sendKeys('jjv');
    await emulator.waitFor('editing +3');
    emulator.sendKeys('Pier\r');
    await emulator.waitFor(/~ +name: "Pier"/);
  });

  test('pp prints on the normal screen until a key is pressed', async () => {
    const { emulator } = startShell('bifocal shop.json');
    await emulator.waitFor('Quay');
    emulator.sendKeys('Gpp');
    await emulator.waitFor(/^2\.50\n\nPress any key/);
    emulator.sendKeys('q');
    await emulator.waitFor('Quay');
  });

  test.each(['cat feed | bifocal', 'bifocal feed'])(
    '%s is displayed incrementally',
    async (line) => {
      const { emulator, sandbox } = startShell(`read word; ${line}`);
      execFileSync('mkfifo', [sandbox.resolvePath('feed')]);
      emulator.sendKeys('\r');
      const fifo = await fs.promises.open(sandbox.resolvePath('feed'), 'w');
      await fifo.write('{"n":1}\n');
      await emulator.waitFor(/n: 1[\s\S]*live/);
      await fifo.write('not json\n{"n":2}\n');
      await emulator.waitFor('{n: 2}');
      emulator.sendKeys('G');
      await emulator.waitFor('following');
      await fifo.write('{"n":3}\n');
      await emulator.waitFor(/\[1\]: not json[\s\S]*\.\[3\] .*1 invalid line/);
      await fifo.close();
      await emulator.waitFor(() => !emulator.screen.includes('following'));
    },
  );

  test.each([
    ['cat shop.json', 'Quay'],
    ['cat shop.gz', 'Quay'],
    ['echo a: b', 'a: "b"'],
    ['echo plain words', '"plain words"'],
  ])('%s can be piped in', async (source, expectedText) => {
    const { emulator } = startShell(`${source} | bifocal`, { 'shop.gz': gzipSync(SHOP_JSON) });
    await emulator.waitFor(expectedText);
    emulator.sendKeys('q');
    expect((await emulator.exited).exitCode).toBe(0);
  });

  test.each([
    ['cat bad.json | bifocal', 1, '-:1:2'],
    ['bifocal missing.json', 3, 'Cannot read the file'],
    [': | bifocal', 2, 'No input'],
    ['bifocal view shop.json > out', 2, 'needs_terminal'],
  ])('%s fails without entering the alternate screen', async (line, status, message) => {
    const { emulator } = startShell(
      `${line}; echo "status $?"; cat`,
      { 'bad.json': '{,}' },
      { columns: 200 },
    );
    await emulator.waitFor(`status ${status}`);
    expect(emulator.screen).toContain(message);
    expect(emulator.output).not.toContain('[?1049h');
  });

  test('an ambiguous CSV has a picker, and the copied command has the selection', async () => {
    const { emulator, typeKeys, runShell } = startShell('bifocal a.csv', { 'a.csv': csvWithTitle });
    await emulator.waitFor(/to read it:\s+▸ Line 2 is the header/);
    await typeKeys('j', '▸ Line 1 is the header');
    await typeKeys('k\r', /Ann +│ Rome/);
    await typeKeys('Y', 'Copied');
    expect(runShell(emulator.clipboard)).toBe('"Ann"\n');
  });

  test('a malformed file opens as source at the error, and reloads when it is fixed', async () => {
    const createContent = (last: string) => `[\n${'1,\n'.repeat(100)}${last}]\n`;
    const { emulator, sandbox, typeKeys } = startShell('bifocal a.json', {
      'a.json': createContent('2 3'),
    });
    await emulator.waitFor(/102 2 3\][\s\S]*a\.json:102:3: Expected/);
    sandbox.write('a.json', createContent('2,\nx'));
    await emulator.waitFor(/103 x\][\s\S]*a\.json:103:1/);
    await typeKeys('!', 'q back');
    await typeKeys('q', 'v edit');
    sandbox.write('a.json', createContent('2'));
    await emulator.waitFor('101 items');
  });

  test('a long message and the help wrap on a narrow screen', async () => {
    const { emulator, typeKeys } = startShell('bifocal shop.json');
    await emulator.waitFor('Quay');
    await typeKeys('\x1bOP', 'Navigation');
    emulator.resize(30, 24);
    await emulator.waitFor(
      /Fold, or go to the\s+parent;\s+in a table, to\s+the\s+previous\s+column/,
    );
    await typeKeys('q:set x\r', /Unknown option[\s\S]*\[no\]wrap\.$/);
  });

  test('the viewer handles resizes, down to one row', async () => {
    const { emulator } = startShell('bifocal shop.json');
    await emulator.waitFor('Quay');
    emulator.resize(2, 1);
    emulator.sendKeys('jjts');
    emulator.resize(30, 6);
    emulator.sendKeys('qtgj');
    await emulator.waitFor(() => /^ \.name +2:3/.test(emulator.lines[4]));
  });

  test('a click on a key folds the node', async () => {
    const { emulator } = startShell('bifocal shop.json');
    await emulator.waitFor('Quay');
    emulator.sendKeys('\x1b[<0;7;3M\x1b[<0;7;3m');
    await emulator.waitFor("▸ it's: [1, {id: 2.50}]");
  });

  test('the theme matches the background, and NO_COLOR with --ascii emits plain ASCII', async () => {
    const [dark, light] = ['0000/0000/0000', 'ffff/ffff/ffff'].map(
      (background) => startShell('bifocal shop.json', {}, { background }).emulator,
    );
    const plain = startShell(
      'NO_COLOR=1 bifocal shop.json --ascii',
      {},
      { background: '0/0/0' },
    ).emulator;
    await dark.waitFor(
      () => dark.screen.includes('Quay') && getForegroundColor(dark, 'Quay') === 150,
    );
    await light.waitFor(
      () => light.screen.includes('Quay') && getForegroundColor(light, 'Quay') === 28,
    );
    await plain.waitFor('F1 keys');
    expect(plain.output).not.toMatch(/[[;](?:[34]\d|9\d)(?:;\d+)*m|\P{ASCII}/u);
  });

  test('wide characters are aligned, and control characters are escaped', async () => {
    const name = 'a\x1b]0;x\x07.json';
    const rows = ['日本語', 'e\u0301', '\x1b[2J\x9b1m'].map((text) => ({
      '\x1b[1m': text,
      end: '|',
    }));
    const { emulator } = startShell('bifocal a*.json', { [name]: JSON.stringify(rows) });
    await emulator.waitFor('a\\u001b]0;x\\u0007.json');
    emulator.sendKeys('t');
    await emulator.waitFor(/\\u001b\[2J\\u009b1m +│ \|/);
    const { active } = emulator.terminal.buffer;
    const findMarkerColumn = (row: number) =>
      Array.from({ length: 80 }, (_, column) =>
        active.getLine(row)!.getCell(column)!.getChars(),
      ).indexOf('|');
    expect([findMarkerColumn(2), findMarkerColumn(3)]).toEqual([
      findMarkerColumn(4),
      findMarkerColumn(4),
    ]);
    expect(emulator.output).not.toContain('\x9b');
  });

  test.skipIf(!TEST_DATA_DIRECTORY)('every real file opens in a tab', async () => {
    const directory = path.join(TEST_DATA_DIRECTORY ?? '', 'real');
    const names = fs.readdirSync(directory).filter((name) => name !== 'LICENSES');
    const { emulator } = startShell(`cd '${directory}'; bifocal ${names.join(' ')}`);
    for (const name of names) {
      await emulator.waitFor(
        () => emulator.lines[22].includes(name) && / \d+:\d+ /.test(emulator.lines[22]),
      );
      emulator.sendKeys('\t');
    }
  });
});
