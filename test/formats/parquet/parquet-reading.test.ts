import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { isFailure, open } from '../../../src/index.ts';
import { connectMcpClient } from '../../support/mcp-client.ts';
import { BIN_PATH, createSandbox } from '../../support/sandbox.ts';
import { startViewer } from '../../viewer/viewer-driver.ts';
import {
  canRun,
  createCorruptCopies,
  parseJsonLines,
  runDuckDb,
  runPython,
} from './oracle-programs.ts';

async function readAsJsonLines(file: string): Promise<string> {
  const document = await open(file);
  try {
    return await document.convert({ to: 'jsonl' });
  } finally {
    document.close();
  }
}

const NESTED_ROWS = `SELECT i::INT AS id, 'name ' || (i % 7) || '"é' AS name, i / 8 AS ratio,
  CASE WHEN i % 5 > 0 THEN [CASE WHEN j != 1 THEN {n: j, tags: range(j)} END FOR j IN range(i % 4)] END AS items,
  CASE WHEN i % 3 > 0 THEN MAP {'k' || i: [i, NULL]} END AS lookup, DATE '1600-01-01' + (i * 85)::INT AS day`;

describe.skipIf(!canRun('duckdb', '--version'))('files that DuckDB wrote', () => {
  test.each(['uncompressed', 'snappy', 'gzip', 'zstd', 'brotli', 'lz4_raw'])(
    'nested rows under %s equal its JSON export',
    async (codec) => {
      const { cwd, read, resolvePath } = createSandbox();
      const version = codec.length % 2 === 0 ? 'v1' : 'v2';
      runDuckDb(
        cwd,
        `CREATE TABLE t AS ${NESTED_ROWS} FROM range(2200) r(i); COPY t TO 'a.jsonl';
        COPY t TO 'a.parquet' (COMPRESSION ${codec}, ROW_GROUP_SIZE 2048, PARQUET_VERSION ${version})`,
      );
      const rows = parseJsonLines(await readAsJsonLines(resolvePath('a.parquet')));
      expect(JSON.stringify(rows)).toBe(JSON.stringify(parseJsonLines(read('a.jsonl'))));
    },
  );

  test('each logical type is exact, in the tree and in a query', () => {
    const cases = [
      ['(-9223372036854775807)::BIGINT', '-9223372036854775807'],
      ['18446744073709551615::UBIGINT', '18446744073709551615'],
      ['4294967295::UINTEGER', '4294967295'],
      ['(-0.05)::DECIMAL(4,2)', '-0.05'],
      ['12.50::DECIMAL(18,2)', '12.50'],
      ["'-1234567890123456789012.345'::DECIMAL(38,3)", '-1234567890123456789012.345'],
      ['0.1::FLOAT', '0.1'],
      ["'NaN'::DOUBLE", '"NaN"'],
      ["TIMESTAMP '1969-12-31 23:59:59.000001'", '"1969-12-31T23:59:59.000001"'],
      ["TIMESTAMPTZ '2024-02-29 01:02:03+01'", '"2024-02-29T00:02:03Z"'],
      ["'2024-01-02 03:04:05.123456789'::TIMESTAMP_NS", '"2024-01-02T03:04:05.123456789"'],
      ["'infinity'::DATE", '"infinity"'],
      ["TIME '03:04:05.5'", '"03:04:05.5"'],
      ["INTERVAL '1 month 2 days 3 seconds'", '"P1M2DT3S"'],
      ["'01234567-89ab-cdef-0123-456789abcdef'::UUID", '"01234567-89ab-cdef-0123-456789abcdef"'],
      ["'\\xFF\\x00'::BLOB", '"/wA="'],
      ['MAP {2: true, 1: false}', '{"2":true,"1":false}'],
    ];
    const { cwd, run } = createSandbox();
    const columns = cases.map(([sql], index) => `${sql} AS c${index}`);
    runDuckDb(cwd, `COPY (SELECT ${columns}) TO 'a.parquet'`);
    const expected = `{${cases.map(([, json], index) => `"c${index}":${json}`)}}\n`;
    expect(run(['convert', 'a.parquet', '--to', 'jsonl']).stdout).toBe(expected);
    expect(run(['query', '.', 'a.parquet']).stdout).toBe(expected);
  });

  test('every interface reads it, and none edits it', async () => {
    const sandbox = createSandbox({ 'b.yaml': '- {a: 1, b: x}\n- {a: 2, b: z}\n' });
    const { cwd, run, resolvePath } = sandbox;
    runDuckDb(
      cwd,
      `CREATE TABLE t AS FROM (VALUES (1, 'x'), (2, 'y')) v(a, b); COPY t TO 'a.parquet';
      COPY (FROM t LIMIT 0) TO 'empty.parquet'`,
    );
    const input = fs.readFileSync(resolvePath('a.parquet'));
    expect(run(['query', '.b | location | [.line, .col]'], { input }).stdout).toBe(
      '[1,2]\n[2,2]\n',
    );
    expect(run(['get', 'a.parquet', '--at', '2:2']).json).toBe('y');
    expect(run(['diff', 'a.parquet', 'b.yaml']).json.total).toBe(1);
    expect(run(['convert', 'empty.parquet', '--to', 'csv']).stdout).toBe('a,b\n');
    expect(run(['set', 'a.parquet', '-p', '.[0].a', '--string', 'x']).stderr).toContain('convert');
    const viewer = await startViewer({ 'a.parquet': input as unknown as string });
    expect(viewer.body.join('\n')).toContain('y');
    const { client } = await connectMcpClient(sandbox, BIN_PATH);
    const result = await client.callTool({ name: 'count', arguments: { file: 'a.parquet' } });
    expect(result.structuredContent).toMatchObject({ format: 'parquet', count: 2 });
  });

  test('the footer and statistics avoid reading corrupt columns and row groups', () => {
    const { cwd, run, resolvePath, write } = createSandbox();
    const offset = runDuckDb(
      cwd,
      `COPY (SELECT i AS id, i % 3 AS kind, md5(i::TEXT) AS hash FROM range(30720) r(i))
        TO 'a.parquet' (ROW_GROUP_SIZE 10240);
      SELECT data_page_offset FROM parquet_metadata('a.parquet')
        WHERE row_group_id = 2 AND path_in_schema = 'hash'`,
    );
    const start = Number(offset);
    write('a.parquet', fs.readFileSync(resolvePath('a.parquet')).fill(0xff, start, start + 64));
    expect(run(['check', 'a.parquet']).stdout).toContain('corrupt');
    expect(run(['count', 'a.parquet']).json.count).toBe(30720);
    const outline = run(['outline', 'a.parquet']).json;
    expect([outline.total, outline.entries[0].length]).toEqual([30721, 30720]);
    expect(run(['count', 'a.parquet', '--by', '.kind']).json.groups).toEqual(
      [0, 1, 2].map((value) => ({ value, count: 10240 })),
    );
    expect(run(['query', '-s', 'map(.kind) | add', 'a.parquet']).json).toBe(30720);
    expect(run(['query', 'select(.id == 15000) | .hash | length', 'a.parquet']).json).toBe(32);
    expect(run(['query', '.hash', 'a.parquet']).error).toMatchObject({
      kind: 'parse',
      code: 'corrupt',
      file: 'a.parquet',
    });
  });

  test('skipping row groups never changes the result of a filter', async () => {
    const { cwd, resolvePath } = createSandbox();
    runDuckDb(
      cwd,
      `COPY (SELECT CASE WHEN i != 3000 AND i < 4096 THEN i END AS n, (i / 100)::DECIMAL(9,2) AS d,
        CASE WHEN i = 5 THEN 'NaN'::DOUBLE ELSE i END AS f, lpad(i::TEXT, 4, '0') AS s,
        TIMESTAMPTZ '2024-01-01 00:00:00+00' + to_milliseconds(i) AS t FROM range(6144) r(i))
        TO 'a.parquet' (ROW_GROUP_SIZE 2048)`,
    );
    const parquet = await open(resolvePath('a.parquet'));
    const json = await open({ text: await parquet.convert({ to: 'jsonl' }) }, { kind: 'jsonl' });
    const operands = [
      ['.n', '2047'],
      ['.n', 'null'],
      ['.n', '-1'],
      ['.d', '20.48'],
      ['.f', '5000'],
      ['.s', '"2048"'],
      ['.t', '"2024-01-01T00:00:02Z"'],
    ];
    const conditions = operands.flatMap(([field, constant]) => [
      ...['==', '!=', '<', '>='].map((operator) => `${field} ${operator} ${constant}`),
      `${constant} < ${field} or .n == 3 and .s != "x"`,
    ]);
    for (const condition of conditions) {
      const program = `map(select(${condition})) | length`;
      const [actual, expected] = await Promise.all(
        [parquet, json].map((document) => document.query(program, { slurp: true }).first()),
      );
      expect(actual, condition).toBe(expected);
    }
    parquet.close();
  });

  test('a grouped count of columns equals that of the same rows in JSON', async () => {
    const { cwd, resolvePath } = createSandbox();
    runDuckDb(
      cwd,
      `COPY (${NESTED_ROWS}, nullif(i % 3, 1) AS parity FROM range(300) r(i)) TO 'a.parquet'`,
    );
    const parquet = await open(resolvePath('a.parquet'), { lazy: true });
    const json = await open({ text: await readAsJsonLines(resolvePath('a.parquet')) });
    for (const options of [
      { by: '.name' },
      { by: '.day' },
      { by: '.parity' },
      { by: '.name', path: '.[]' },
      { by: '.items[].tags[-1]' },
      { by: '.items[1:][]' },
      { by: '.lookup[] | length' },
      { by: '.ratio > 9', path: '.[] | select(.id >= 50 and .items != null)' },
      { path: '.[] | select(.id < 7)' },
    ]) {
      const { file, format, ...expected } = await json.count(options);
      expect(await parquet.count(options)).toMatchObject(expected);
    }
    for (const program of [
      'count_by(.parity)',
      'map(.name) | unique',
      'map(select(.parity == 2)) | length',
      'map(.parity) | first, any(. == null)',
    ])
      expect(await parquet.query(program, { slurp: true }).toArray()).toEqual(
        await json.query(program, { slurp: true }).toArray(),
      );
    await expect(parquet.count({ path: '.[] | select(.id > "a")' })).rejects.toThrow('ordered');
    parquet.close();
  });

  test('a truncated or corrupt file never causes an internal error', async () => {
    const { cwd, resolvePath, write, run } = createSandbox();
    runDuckDb(cwd, `COPY (${NESTED_ROWS} FROM range(60) r(i)) TO 'a.parquet' (CODEC uncompressed)`);
    const bytes = fs.readFileSync(resolvePath('a.parquet'));
    write('b.parquet', bytes.subarray(0, -100));
    expect(run(['count', 'b.parquet']).error).toMatchObject({ kind: 'parse', code: 'corrupt' });
    for (const copy of createCorruptCopies(bytes, 300)) {
      write('b.parquet', copy);
      await readAsJsonLines(resolvePath('b.parquet')).catch((error) => {
        if (!isFailure(error) || !['parse', 'too_large'].includes(error.kind)) throw error;
      });
    }
  });
});

test.skipIf(!canRun('python3', '-c', 'import pyarrow.parquet'))(
  'the page versions and encodings of pyarrow give the rows that it wrote',
  async () => {
    const { cwd, resolvePath } = createSandbox();
    const expected = runPython(
      cwd,
      `import datetime, json, random, pyarrow as pa, pyarrow.parquet as pq
random.seed(1)
def sample_nullable(value): return value if random.random() < 0.8 else None
rows = [{'n': sample_nullable(random.randrange(-10**12, 10**12)), 'flag': sample_nullable(i % 3 == 0), 'x': sample_nullable(random.random()),
  'text': sample_nullable('é\\n' * (i % 4) + str(i)), 'none': None,
  'time': datetime.datetime(1960, 1, 1) + datetime.timedelta(seconds=i * 987654),
  'grid': sample_nullable([sample_nullable([sample_nullable(k) for k in range(j)]) for j in range(i % 4)]),
  'point': sample_nullable({'a': sample_nullable(i), 'b': sample_nullable({'c': sample_nullable('z')})})} for i in range(1500)]
encodings = {'n': 'DELTA_BINARY_PACKED', 'x': 'BYTE_STREAM_SPLIT', 'text': 'DELTA_BYTE_ARRAY', 'flag': 'RLE'}
for index, options in enumerate([
  dict(dictionary_pagesize_limit=500, write_page_checksum=True),
  dict(data_page_version='2.0', compression='zstd', use_dictionary=False, column_encoding=encodings),
  dict(data_page_version='2.0', compression='none', use_compliant_nested_type=False),
  dict(version='1.0', compression='lz4', use_deprecated_int96_timestamps=True)]):
  pq.write_table(pa.Table.from_pylist(rows), f'{index}.parquet', row_group_size=700, data_page_size=200, write_batch_size=50, **options)
print(json.dumps(rows, default=lambda value: value.isoformat()))`,
    );
    for (const index of [0, 1, 2, 3]) {
      const rows = parseJsonLines(await readAsJsonLines(resolvePath(`${index}.parquet`)));
      expect(rows).toEqual(JSON.parse(expected));
    }
  },
);
