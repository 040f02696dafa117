import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { crc32, deflateRawSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { isFailure, open } from '../../../src/index.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { startViewer } from '../../viewer/viewer-driver.ts';
import { canRun, createCorruptCopies, runPython } from '../parquet/oracle-programs.ts';

/** `declaredSize` replaces the size of the last part. */
function createZip(parts: Record<string, string>, declaredSize?: number): Buffer {
  const entries: Buffer[] = [];
  const directory: Buffer[] = [];
  for (const [name, text] of Object.entries(parts)) {
    const data = deflateRawSync(text);
    const header = Buffer.alloc(46);
    header.write('PK\x01\x02');
    header.writeUInt16LE(8, 10);
    header.writeUInt32LE(crc32(text), 16);
    header.writeUInt32LE(data.length, 20);
    const isLast = name === Object.keys(parts).at(-1);
    header.writeUInt32LE((isLast && declaredSize) || Buffer.byteLength(text), 24);
    header.writeUInt16LE(name.length, 28);
    header.writeUInt32LE(Buffer.concat(entries).length, 42);
    directory.push(header, Buffer.from(name));
    entries.push(Buffer.from('PK\x03\x04'), header.subarray(6, 32), Buffer.from(name), data);
  }
  const end = Buffer.alloc(22);
  end.write('PK\x05\x06');
  end.writeUInt32LE(Buffer.concat(directory).length, 12);
  end.writeUInt32LE(Buffer.concat(entries).length, 16);
  return Buffer.concat([...entries, ...directory, end]);
}

function createWorkbook(rows: string, sharedStrings = '', declaredSize?: number): Buffer {
  const parts = {
    'xl/workbook.xml': '<workbook><sheets><sheet name="A &amp; B" r:id="1"/></sheets></workbook>',
    'xl/_rels/workbook.xml.rels': `<Relationships><Relationship Id="1" Type="a/worksheet" Target="/xl/s.xml"/>
      <Relationship Id="2" Type="a/sharedStrings" Target="t.xml"/></Relationships>`,
    'xl/t.xml': `<sst>${sharedStrings}</sst>`,
    'xl/s.xml': `<?xml version="1.0"?><x:worksheet><x:sheetData>${rows}</x:sheetData></x:worksheet>`,
  };
  return createZip(parts, declaredSize);
}

const MIXED_WORKBOOK = createWorkbook(
  `<x:row><x:c t = 's'><x:v>0</x:v></x:c><x:c t="inlineStr"><x:is><x:t>b<!-- > --><![CDATA[<&]]></x:t></x:is></x:c></x:row>
  <row r="3"><c r="A3" t="s"><v>1</v></c><c r="B3"><f>1+0.1</f><v>1.1000000000000001</v></c></row>
  <row r="4"><c r="A4" s="0"/></row>
  <row r="5"><c r="A5" t="e"><v>#DIV/0!</v></c><c r="D5" t="b"><v>1</v></c></row>`,
  '<si><r><t>na</t></r><r><rPr><b/></rPr><t>me</t></r><rPh><t>x</t></rPh></si><si><t>a_x000D_&#10;_x005F_x0041_</t></si>',
);

test('rich, inline and escaped strings, cached values and omitted references are read', () => {
  const { run } = createSandbox();
  expect(run(['get', '--header-row', '1'], { input: MIXED_WORKBOOK }).json).toEqual({
    'A & B': [
      { name: 'a\r\n_x0041_', 'b<&': 1.1 },
      { name: '#DIV/0!', 'b<&': null, column_3: null, column_4: true },
    ],
  });
});

test('the viewer shows a workbook', async () => {
  const viewer = await startViewer({ 'a.xlsx': MIXED_WORKBOOK as unknown as string });
  expect(viewer.body.join('\n')).toContain('A & B');
});

test('a token may span two chunks of a sheet', async () => {
  const rows = Array.from({ length: 20_000 }, (_, index) => [`é${index}<`, index]);
  const xml = [['name', '"n"'], ...rows].map(
    ([text, number], index) =>
      `<row r="${index * 2 + 1}"><c t="str"><v>${String(text).replace('<', '&lt;')}</v></c><c${index ? '' : ' t="str"'}><v>${number}</v></c></row>`,
  );
  const { resolvePath } = createSandbox({ 'a.xlsx': createWorkbook(xml.join('')) });
  const document = await open(resolvePath('a.xlsx'), { sheet: 'a & b' });
  expect(await document.query('[.[]]').toArray()).toEqual(rows);
  expect(await document.query('select(.name == "é19999<") | location.line').first()).toBe(40_001);
  document.close();
});

test('regular rows have the tree and positions of the same rows with prefixed names', async () => {
  const texts = [
    '',
    ' a ',
    'é港😀',
    'a&amp;b&#10;',
    '"\\',
    '_x0041_ _',
    '\t\r\n',
    '<![CDATA[</row>]]>',
  ];
  const numbers = [
    '',
    '0',
    '-0',
    '007',
    '-12',
    '1.50',
    '0.25',
    '-0.5',
    '1E3',
    '1.1000000000000001',
    '0.0000001',
    '123456789012345678901',
    '1.',
    'x',
  ];
  const content = fc.oneof(
    fc.constantFrom(
      '/>',
      ' s="1" />',
      '></c>',
      ' t="s"><v>0</v></c>',
      ' t="s"><v>1</v></c>',
      ' t="b"><v>1</v></c>',
      ' cm="1"><v>2</v></c>',
      '><f t="shared" si="0"/><v>3</v></c>',
    ),
    fc.constantFrom(...numbers).map((text) => ` t="n"><v>${text}</v></c>`),
    fc
      .constantFrom(...texts)
      .map((text) => ` t="inlineStr"><is><t xml:space="preserve">${text}</t></is></c>`),
    fc.constantFrom(...texts).map((text) => ` t="str"><f>A1&gt;2</f><v>${text}</v></c>`),
  );
  const cells = fc.array(fc.option(content), { maxLength: 4 });
  const rows = fc.sample(cells, { seed: 1, numRuns: 8000 }).map((contents, index) => {
    const number = index * 2 + 2;
    const elements = contents.map((rest, column) =>
      rest ? `<c r="${'ABCD'[column]}${number}"${rest}` : '',
    );
    return `<row r="${number}" spans="1:4">${elements.join('')}</row>`;
  });
  const header = `<row r="1">${'<c t="inlineStr"><is><t>name</t></is></c>'.repeat(3)}</row>`;
  const readSheet = async (xml: string): Promise<unknown[]> => {
    const workbook = createWorkbook(xml, '<si><t>é</t></si><si><t/></si>');
    const document = await open(workbook, { headerRow: 1 });
    return [await document.json(), await document.where('."A & B"[-1]')];
  };
  const xml = header + rows.join('');
  expect(await readSheet(xml)).toEqual(
    await readSheet(xml.replace(/<(\/?)row(?=[ >](?!]))/g, '<$1x:row')),
  );
});

test('a decompression bomb is rejected before it is decompressed', () => {
  const { run } = createSandbox({
    'a.xlsx': createWorkbook('', '', 2 ** 31),
    'understated.xlsx': createWorkbook(' '.repeat(1e6), '', 100),
  });
  expect(run(['get', 'a.xlsx']).error).toMatchObject({ code: 'expansion', limit: 2 ** 28 });
  expect(run(['get', 'understated.xlsx']).error).toMatchObject({ code: 'corrupt' });
});

test('a corrupt workbook is a parse error, unless the change is in unused bytes', async () => {
  const { write, resolvePath } = createSandbox();
  const readText = async (bytes: Buffer): Promise<string> => {
    write('a.xlsx', bytes);
    const document = await open(resolvePath('a.xlsx'), { headerRow: 1 });
    return document.convert({ to: 'json' }).finally(() => document.close());
  };
  const expected = await readText(MIXED_WORKBOOK);
  for (const copy of [
    MIXED_WORKBOOK.subarray(0, -30),
    ...createCorruptCopies(MIXED_WORKBOOK, 150),
  ]) {
    const result = await readText(copy).catch((error) => {
      if (!isFailure(error) || !['parse', 'too_large'].includes(error.kind)) throw error;
      return expected;
    });
    expect(result).toBe(expected);
  }
});

const WRITE_WORKBOOKS = `import datetime as dt, openpyxl
from openpyxl.utils.datetime import CALENDAR_MAC_1904
for name in ['1900', '1904']:
  book = openpyxl.Workbook()
  if name == '1904': book.epoch = CALENDAR_MAC_1904
  sheet = book.active
  sheet.title = 'Stock'
  sheet['B1'] = 'Quarterly report'
  sheet.merge_cells('B1:E1')
  for row in [[], ['sku', 'qty', 'due', 'sku'], ['007', 4, dt.date(2024, 2, 29), '=C4*2'], [],
      ['é "x"', 0.1, dt.datetime(1999, 12, 31, 23, 59, 59), True], [None, -1e-7, dt.time(8, 30), dt.timedelta(hours=36)]]:
    sheet.append([None] + row)
  sheet.merge_cells('B6:B7')
  sheet['C4'].number_format = '[Red]0.0 "days"'
  hidden = book.create_sheet('Hidden')
  hidden.sheet_state = 'hidden'
  for row in [[1, 2], [3, 4]]: hidden.append(row)
  book.create_sheet('Header').append(['a', 'b'])
  book.create_sheet('Empty')
  book.save(name + '.xlsx')`;

function createExpectedTree(formulaValue: number | null): unknown {
  return {
    Stock: [
      { sku: '007', qty: 4, due: '2024-02-29', sku_2: formulaValue },
      { sku: 'é "x"', qty: 0.1, due: '1999-12-31T23:59:59', sku_2: true },
      { sku: null, qty: -1e-7, due: '08:30:00', sku_2: '36:00:00' },
    ],
    Hidden: [
      { column_1: 1, column_2: 2 },
      { column_1: 3, column_2: 4 },
    ],
    Header: [],
    Empty: [],
  };
}

describe.skipIf(!canRun('python3', '-c', 'import openpyxl'))('files that openpyxl wrote', () => {
  test('both date systems, titles, merged cells and hidden sheets are read', () => {
    const { cwd, run } = createSandbox();
    runPython(cwd, WRITE_WORKBOOKS);
    for (const file of ['1900.xlsx', '1904.xlsx']) {
      const { json, stderr } = run(['get', file]);
      expect(json).toEqual(createExpectedTree(null));
      expect(JSON.parse(stderr).warning).toMatchObject({ code: 'ambiguous_header' });
    }
    expect(run(['check', '1900.xlsx']).json.files[0].warnings).toMatchObject([
      { code: 'skipped_title', line: 1 },
    ]);
    const runOnSheet = (sheet: string, ...args: string[]) =>
      run([...args, '1900.xlsx', '--sheet', sheet]);
    expect(runOnSheet('Stock', 'get', '--at', '6:3').json).toBe(0.1);
    expect(runOnSheet('Header', 'convert', '--to', 'csv').stdout).toBe('a,b\n');
    expect(runOnSheet('Hidden', 'get').error.code).toBe('ambiguous_header');
    expect(runOnSheet('Other', 'get').error).toMatchObject({ kind: 'not_found', code: 'no_sheet' });
    expect(run(['query', '.Hidden[1].column_2 | location', '1900.xlsx']).json).toMatchObject({
      line: 2,
      col: 2,
    });
  });

  test.skipIf(!canRun('sh', '-c', 'command -v soffice'))(
    'LibreOffice saves the same tree, and its legacy format is identified in the error',
    () => {
      const { cwd, env, run, resolvePath } = createSandbox();
      runPython(cwd, WRITE_WORKBOOKS);
      for (const format of ['xlsx', 'xls']) {
        const args = ['--headless', '--convert-to', format, '--outdir', 'saved', '1900.xlsx'];
        execFileSync('soffice', args, { cwd, env, stdio: 'ignore' });
      }
      expect(run(['get', 'saved/1900.xlsx']).json).toEqual(createExpectedTree(8));
      fs.renameSync(resolvePath('saved/1900.xls'), resolvePath('legacy.xlsx'));
      expect(run(['get', 'legacy.xlsx']).error.detectedFormat).toBe('xls');
    },
    60_000,
  );
});
