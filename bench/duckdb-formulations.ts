/** Expands an SQL query into one statement for each way in which DuckDB can read its input. */
import fs from 'node:fs';
import type { Input } from './input-files.ts';
import { FLAT_COLUMNS } from './random-records.ts';

export interface SqlJob {
  /** A query on the table `RECORDS`. */
  query?: string;
  /** The columns that `query` reads. Default: all. */
  columns?: string[];
  /** If true, the result contains cells of CSV or TSV, which must remain strings. */
  hasTextCells?: boolean;
  /** Further queries, by formulation name. Each reads `FILE` and yields one column of JSON text. */
  alternatives?: Record<string, string>;
}

const COLUMN_TYPES: Record<string, string> = {
  id: 'BIGINT',
  time: 'VARCHAR',
  level: 'VARCHAR',
  status: 'INTEGER',
  price: 'DOUBLE',
  user: 'STRUCT(name VARCHAR, email VARCHAR, active BOOLEAN)',
  tags: 'VARCHAR[]',
  message: 'VARCHAR',
};

function formatColumnTypes(names: string[], getType: (name: string) => string): string {
  return `columns={${names.map((name) => `'${name}': '${getType(name)}'`)}}`;
}

function listCsvTables({ format }: Input, hasTextCells: boolean): Record<string, string> {
  const dialect = format === 'csv' ? `delim=',', quote='"', escape='"'` : `delim='\t', quote=''`;
  const formatTable = (getType: (name: string) => string): string =>
    `read_csv(FILE, auto_detect=false, header=true, ${dialect}, ${formatColumnTypes(FLAT_COLUMNS, getType)})`;
  const textTables = {
    'read_csv, text columns': formatTable(() => 'VARCHAR'),
    'read_csv, all_varchar': 'read_csv(FILE, all_varchar=true)',
  };
  if (hasTextCells) return textTables;
  const getType = (name: string): string => (name === 'tags' ? 'VARCHAR' : COLUMN_TYPES[name]);
  return {
    'read_csv, columns': formatTable((name) => getType(name) ?? 'VARCHAR'),
    ...textTables,
    'read_csv, sniffed': 'read_csv(FILE)',
  };
}

/** Returns table expressions by formulation name, in descending order of expected speed. */
function listTables(input: Input, job: SqlJob): Record<string, string> {
  const { columns = Object.keys(COLUMN_TYPES), hasTextCells = false } = job;
  if (input.format === 'csv' || input.format === 'tsv') return listCsvTables(input, hasTextCells);
  if (input.format === 'parquet') return { read_parquet: 'read_parquet(FILE)' };
  // A format that matches no string keeps timestamps as text, so that they are printed unchanged.
  const inferred = "timestampformat='none'";
  if (input.format === 'jsonl') {
    const types = formatColumnTypes(columns, (name) => COLUMN_TYPES[name]);
    const fields = columns.map((name) => `(json->>'${name}')::${COLUMN_TYPES[name]} as "${name}"`);
    return {
      'read_json, columns': `read_json(FILE, format='newline_delimited', ${types})`,
      'read_json, inferred': `read_json(FILE, ${inferred})`,
      read_ndjson_objects: `(select ${fields} from read_ndjson_objects(FILE))`,
    };
  }
  if (input.format !== 'json' || !input.hasRecords) return {};
  const itemsType = `STRUCT(${columns.map((name) => `"${name}" ${COLUMN_TYPES[name]}`)})[]`;
  const sizeLimit = `maximum_object_size=${Math.max(2 ** 24, fs.statSync(input.file).size + 1)}`;
  const unnestItems = (table: string): string =>
    `(select unnest(items, max_depth:=2) from ${table})`;
  return {
    'read_json, columns': unnestItems(
      `read_json(FILE, ${sizeLimit}, columns={items: '${itemsType}'})`,
    ),
    'read_text, from_json': unnestItems(
      `(select unnest(from_json(content, '${JSON.stringify({ items: itemsType })}')) from read_text(FILE))`,
    ),
    'read_json, inferred': unnestItems(`read_json(FILE, ${sizeLimit}, ${inferred})`),
  };
}

export function formatCopyStatement(query: string, formatOptions: string): string {
  return `copy (${query}) to '/dev/stdout' (${formatOptions}, use_tmp_file false)`;
}

const RAW_TEXT_OPTIONS = "format csv, header false, quote '', escape '', delimiter '\t'";

/** Returns statements by formulation name. Each reads `FILE` and prints JSON Lines. */
export function listDuckDbStatements(input: Input, job: SqlJob): Array<[string, string]> {
  // `format json` expands to the same `to_json`, but binds its query twice, which consumes a pipe.
  const queries = Object.entries(job.query ? listTables(input, job) : {}).map(([name, table]) => [
    name,
    `select to_json(result) from (${job.query?.replace('RECORDS', table)}) result`,
  ]);
  return [...Object.entries(job.alternatives ?? {}), ...queries].map(([name, query]) => [
    name,
    formatCopyStatement(query, RAW_TEXT_OPTIONS),
  ]);
}
