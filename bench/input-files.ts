/** Generates the input files, and caches them between runs. */
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { FORMAT_LAYOUTS, type Layout, SHAPE_LAYOUTS } from './input-layouts.ts';
import { createRandom } from './random-records.ts';
import { benchDirectory, removePath, runOptions } from './run-context.ts';

export const KB = 1000;
export const MB = 1000 * KB;
export const GB = 1000 * MB;

/** A larger input repeats the items of one of this size, which is faster than generating more. */
const MAX_GENERATED_BYTES = 100 * MB;

export interface Input {
  file: string;
  format: string;
  /** The index of the last item. */
  lastIndex: number;
  /** The jq path of a scalar, in the last item if generated, so that no tool can stop early. */
  leafPath: string;
  /** The jq path of the container of the items. */
  itemsPath: string;
  /** The jq expression that yields each item. */
  itemsSelector: string;
  hasRecords: boolean;
}

/** Hashes the seed and the generators' source, so that a change to either invalidates the cache. */
function computeCacheKey(): string {
  const hash = createHash('sha256').update(runOptions.seed);
  for (const name of ['random-records.ts', 'input-layouts.ts', 'input-files.ts'])
    hash.update(fs.readFileSync(path.join(import.meta.dirname, name)));
  return hash.digest('hex').slice(0, 12);
}

export const inputDirectory = path.join(benchDirectory, `inputs-${computeCacheKey()}`);

export function formatSize(size: number): string {
  return size >= GB ? `${size / GB}GB` : size >= MB ? `${size / MB}MB` : `${size / KB}KB`;
}

/**
 * Returns the path of the cached file or directory `name`. If it is missing, `create` writes it to
 * a temporary path. It is synced, so that writeback does not overlap a timed run.
 */
export function ensureCached(name: string, create: (temporaryPath: string) => void): string {
  const cachedPath = path.join(inputDirectory, name);
  if (fs.existsSync(cachedPath)) return cachedPath;
  const temporaryPath = path.join(inputDirectory, `partial-${name}`);
  fs.mkdirSync(inputDirectory, { recursive: true });
  removePath(temporaryPath);
  create(temporaryPath);
  execFileSync('sync', ['--file-system', temporaryPath]);
  fs.renameSync(temporaryPath, cachedPath);
  return cachedPath;
}

/** Writes at least `size` bytes of items to `file`, and returns the item count. */
function writeItems(file: string, layout: Layout, size: number, random = createRandom()): number {
  let [itemCount, byteCount, batch] = [0, 0, layout.prefix ?? ''];
  for (; byteCount < size; itemCount++) {
    const separator = itemCount > 0 ? (layout.separator ?? '') : '';
    const text = separator + layout.formatItem(itemCount, random);
    byteCount += Buffer.byteLength(text);
    batch += text;
    if (batch.length < 256 * KB) continue;
    fs.appendFileSync(file, batch);
    batch = '';
  }
  fs.appendFileSync(file, batch + (layout.suffix ?? ''));
  return itemCount;
}

/** Writes the items of `base` to `file` `repeatCount` times, and returns the item count. */
function repeatItems(file: string, layout: Layout, base: Input, repeatCount: number): number {
  const { prefix = '', separator = '', suffix = '' } = layout;
  const bytes = fs.readFileSync(base.file);
  for (let round = 0; round < repeatCount; round++) {
    fs.appendFileSync(file, round > 0 ? separator : prefix);
    fs.appendFileSync(file, bytes.subarray(prefix.length, bytes.length - suffix.length));
  }
  fs.appendFileSync(file, suffix);
  return (base.lastIndex + 1) * repeatCount;
}

/**
 * Returns the input for the format or JSON shape `name`. With `--trial`, at most `trialSize` bytes
 * are generated.
 */
export function getInput(name: string, size: number, trialSize = 30 * KB): Input {
  const layout = FORMAT_LAYOUTS[name] ?? SHAPE_LAYOUTS[name];
  const repeatCount = size / MAX_GENERATED_BYTES;
  const generatedSize = runOptions.trial ? Math.min(size, trialSize) : size;
  const baseName = `${name}-${formatSize(size)}${runOptions.trial ? `-trial${trialSize}` : ''}`;
  const countFile = path.join(inputDirectory, `${baseName}.count`);
  const file = ensureCached(`${baseName}.${layout.extension}`, (temporaryPath) => {
    const itemCount =
      repeatCount > 1
        ? repeatItems(
            temporaryPath,
            layout,
            getInput(name, MAX_GENERATED_BYTES, trialSize),
            repeatCount,
          )
        : writeItems(temporaryPath, layout, generatedSize);
    fs.writeFileSync(countFile, String(itemCount));
  });
  const lastIndex = Number(fs.readFileSync(countFile, 'utf8')) - 1;
  const { itemsPath = '.', hasRecords = true } = layout;
  return {
    file,
    format: name in FORMAT_LAYOUTS ? name : 'json',
    lastIndex,
    leafPath: layout.getLeafPath?.(lastIndex) ?? `${itemsPath}[${lastIndex}].message`,
    itemsPath,
    itemsSelector: `${itemsPath}[]`,
    hasRecords,
  };
}

/** Describes a file that no layout generated. Its items are the children of the root. */
export function describeFile(file: string, format: string, leafPath = '.'): Input {
  const paths = { leafPath, itemsPath: '.', itemsSelector: '.[]' };
  return { file, format, lastIndex: 0, hasRecords: false, ...paths };
}

export function getGzipCopy(file: string): string {
  return ensureCached(`${path.basename(file)}.gz`, (copy) =>
    fs.writeFileSync(copy, gzipSync(fs.readFileSync(file))),
  );
}

/** Returns the path of a copy of `file` in which one letter near the middle is changed. */
export function getModifiedCopy(file: string): string {
  return ensureCached(`modified-${path.basename(file)}`, (copy) => {
    const bytes = fs.readFileSync(file);
    const middleOffset = bytes.length >> 1;
    const text = bytes.toString('latin1', middleOffset, middleOffset + 4 * KB);
    bytes.write('Z', middleOffset + text.search(/(?<= )[a-z]+ [a-z]+ [a-z]/));
    fs.writeFileSync(copy, bytes);
  });
}

export function listFiles(directory: string): string[] {
  return fs
    .readdirSync(directory)
    .sort()
    .map((name) => path.join(directory, name));
}

/** Returns a directory of `count` files of 2 KB each. */
export function getSmallFiles(format: string, count: number): string {
  const fileCount = runOptions.trial ? 5 : count;
  return ensureCached(`${format}-${fileCount}-files`, (directory) => {
    const [layout, random] = [FORMAT_LAYOUTS[format], createRandom()];
    fs.mkdirSync(directory);
    for (let index = 0; index < fileCount; index++) {
      const name = `${String(index).padStart(5, '0')}.${layout.extension}`;
      writeItems(path.join(directory, name), layout, 2 * KB, random);
    }
  });
}

/** Returns about 100 MB of Parquet, as DuckDB writes it: repetitions of the JSON Lines input. */
export function getParquetFile(): string {
  const { file } = getInput('jsonl', 100 * MB);
  return ensureCached(`${path.basename(file)}.parquet`, (parquetFile) => {
    const writeParquet = (repeatCount: number): void => {
      const files = Array.from({ length: repeatCount }, () => `'${file}'`);
      execFileSync('duckdb', ['-c', `copy (from read_json([${files}])) to '${parquetFile}'`]);
    };
    writeParquet(1);
    writeParquet(Math.round(fs.statSync(file).size / fs.statSync(parquetFile).size));
  });
}

const CSV_TO_XLSX_SCRIPT = `
import csv, sys, openpyxl
workbook = openpyxl.Workbook(write_only=True)
sheet = workbook.create_sheet('records')
rows = csv.reader(open(sys.argv[1], encoding='utf-8', newline=''))
header = next(rows)
sheet.append(header)
types = {'id': int, 'status': int, 'price': float}
for row in rows:
    sheet.append([types.get(name, str)(cell) for name, cell in zip(header, row)])
workbook.save(sys.argv[2])`;

/** Returns a workbook with a sheet named `records`, and a CSV file with the same rows. */
export function getWorkbookFiles(requestedRowCount: number): { xlsx: string; csv: string } {
  const rowCount = runOptions.trial ? 100 : requestedRowCount;
  const csv = ensureCached(`rows-${rowCount}.csv`, (file) => {
    const [{ prefix, formatItem }, random] = [FORMAT_LAYOUTS.csv, createRandom()];
    const rows = Array.from({ length: rowCount }, (_, id) => formatItem(id, random));
    fs.writeFileSync(file, prefix + rows.join(''));
  });
  const xlsx = ensureCached(`rows-${rowCount}.xlsx`, (file) => {
    execFileSync(process.env.PYTHON ?? 'python3', ['-c', CSV_TO_XLSX_SCRIPT, csv, file], {
      stdio: 'pipe',
    });
  });
  return { xlsx, csv };
}

export function getRealFile(name: string): string {
  const dataDirectory = process.env.BIFOCAL_TEST_DATA;
  if (!dataDirectory) throw new Error(`Set BIFOCAL_TEST_DATA to the directory with real/${name}.`);
  return path.resolve(dataDirectory, 'real', name);
}
