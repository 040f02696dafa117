import { expect, test } from 'vitest';
import { parseToJson } from '../../query/convert/conversion-fixtures.ts';
import { createSandbox } from '../../support/sandbox.ts';

async function parseRows(text: string, format: string): Promise<Array<Record<string, string>>> {
  return JSON.parse(await parseToJson(text, format));
}

test.each([
  ['#hex,name\n#fff,white\n#000,black\nnone,clear\n', '#hex', 3],
  ['# Colors\n#hex,name\n#fff,white\nnone,clear\n', '#hex', 2],
  ['country,2019,2020\nFR,1.5,2.5\nDE,3.5,4.5\n', 'country', 2],
  ['country,2020-01-01\nFR,15\nDE,35\n', 'country', 2],
  ['name,type\nname,text\nname,type\nname,type\nage,int\n', 'name', 4],
  ['name,paid\nAnn,paid\nBo,\nCy,paid\n', 'paid', 3],
  ['id,10,20\n1,5,6\n2,7,8\n', 'id', 2],
  [
    'Account:,A-1\nLedger,12\n\nHistory\nDate,Note,Out\n02/01/2024,CARD,3.20\n,Baker\n03/01/2024,FEE,1\n',
    'Date',
    3,
  ],
])('detects the header of %j', async (text, firstColumn, rowCount) => {
  const rows = await parseRows(text, 'csv');
  expect(rows).toHaveLength(rowCount);
  expect(Object.keys(rows[0])).toContain(firstColumn);
});

test.each([
  '2024-01-01,a@x.org,12.5\n2024-01-02,b@x.org,13.5\n',
  '"2024-01-01","Ann"\n"2024-01-02","Bo"\n',
  'Ann,30\nBo,41\n',
  'Ann,true\nBo,false\n',
  'home,https://a.example/\ndocs,https://b.example/\n',
  'Ann,Oslo\nBo,Oslo\nCy,Lima\nDi,Oslo\n',
  'Details,,Values\nname,city,count\nAnn,Oslo,3\nBo,Lima,5\n',
  'Ann,ann@x.org\nBo,bo@x.org\n',
  '#hex\n#fff\n#000\nnone\n',
  '#key,value\n#size,large\nname,count\na,1\nb,2\n',
  'id,name\n1,a\n2,b\n\nsku,count,price\nx,1,2\ny,3,4\nz,5,6\n',
])('the header of %j is ambiguous', async (text) => {
  await expect(parseRows(text, 'csv')).rejects.toMatchObject({ code: 'ambiguous_header' });
});

test.each([
  ['1\t"Night\tok\n2\tPlain\t12"\n', ['"Night', 'Plain']],
  ['1\t"Night\t"Night\n2\tPlain\tok\n', ['"Night', 'Plain']],
  ['1\t"a\tb"\tok\n2\t"c\nd"\tok\n', ['a\tb', 'c\nd']],
  ['1\t"a"\tok\n\n2\tb\tok\n', ['a', 'b']],
])('detects the quoting of the TSV rows %j', async (rowsText, expectedTitles) => {
  const rows = await parseRows(`id\ttitle\tnote\n${rowsText}`, 'tsv');
  expect(rows.map(({ title }) => title)).toEqual(expectedTitles);
});

test('detects literal quotes after the sampled rows', async () => {
  const text = `id\ttitle\tnote\n${'1\ta\tok\n'.repeat(30_000)}2\t"b\tok\n3\tc\t12"\n`;
  expect(await parseRows(text, 'tsv')).toHaveLength(30_002);
});

test('quotes that enclose complete rows of a ragged table are ambiguous', async () => {
  const text = 'id\ttitle\tnote\n1\t"a\tok\n2\tb\tok\n3\tc\t12"\nTotal\n';
  await expect(parseRows(text, 'tsv')).rejects.toMatchObject({ code: 'ambiguous_quoting' });
});

test('--quoting decides whether quotes enclose complete rows', () => {
  const sandbox = createSandbox({ 'a.tsv': 'id\ttitle\n1\t"Night\n2\t12"\n' });
  expect(JSON.parse(sandbox.run(['count', 'a.tsv']).stderr).error).toMatchObject({
    code: 'ambiguous_quoting',
    retryArgv: ['bifocal', 'count', 'a.tsv', '--quoting', 'none'],
  });
  expect(sandbox.run(['count', 'a.tsv', '--quoting', 'none']).json).toMatchObject({ count: 2 });
  expect(sandbox.run(['count', 'a.tsv', '--quoting', 'standard']).json).toMatchObject({ count: 1 });
});

test('check warns of short and long rows', () => {
  const sandbox = createSandbox({ 'a.csv': 'a,b\nx\nx,y\nx,y,z\nx,y\n' });
  const warnings = [2, 4].map((line) => ({ code: 'ragged_row', line }));
  expect(sandbox.run(['check', 'a.csv']).json).toMatchObject({ ok: true, files: [{ warnings }] });
});
