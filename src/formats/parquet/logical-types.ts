/** Converts the physical values of a column to JSON values, by its logical or converted type. */
import type { SchemaElement } from 'hyparquet';
import { parseFloat16 } from 'hyparquet/src/convert.js';
import { formatNumber, NumberLiteral, parseNumberLiteral } from '../../value/decimal.ts';
import type { ScalarValue } from '../../value/value.ts';
import { formatIsoDate, formatIsoTime, SECONDS_PER_DAY } from '../shared/transcoding/iso-dates.ts';
import { createCorruptParquetFault } from './parquet-errors.ts';

export type ColumnValue = ScalarValue | number;

export interface ColumnType {
  /** `other` has values whose order differs from that of the column's statistics. */
  category: 'exact' | 'float' | 'decimal' | 'date' | 'timestamp' | 'other';
  isString?: boolean;
  /** The parameter has the JavaScript type of the column's physical type. */
  convert(physicalValue: never): ColumnValue;
}

const DIGIT_COUNTS = { MILLIS: 3, MICROS: 6, NANOS: 9 } as const;
const JULIAN_EPOCH_DAY = 2_440_588n;
const NANOSECONDS_PER_DAY = 86_400_000_000_000n;
const MAX_DECIMAL_SCALE = 1000;
/** DuckDB and PostgreSQL store an infinite date or timestamp as the extreme integer. */
const INFINITE_DAY = 2 ** 31 - 1;
const INFINITE_TIMESTAMP = 2n ** 63n - 1n;

const utf8Decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

export function convertToBuffer({ buffer, byteOffset, length }: Uint8Array): Buffer {
  return Buffer.from(buffer, byteOffset, length);
}

function convertString(bytes: Uint8Array): string {
  try {
    return utf8Decoder.decode(bytes);
  } catch {
    throw createCorruptParquetFault('a string is not valid UTF-8');
  }
}

function convertInteger(value: number | bigint): ColumnValue {
  const number = Number(value);
  return Number.isSafeInteger(number) ? number : new NumberLiteral(String(value));
}

/** As in the other formats, NaN and the infinities are strings. */
function convertDouble(value: number): ColumnValue {
  if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
  return Number.isFinite(value) ? new NumberLiteral(formatNumber(value)) : String(value);
}

/** Returns the shortest decimal that identifies the 32-bit `value`: 0.1, not 0.10000000149011612. */
function convertFloat(value: number): ColumnValue {
  for (let precision = 6; precision <= 9 && value !== 0; precision++) {
    const rounded = Number(value.toPrecision(precision));
    if (Math.fround(rounded) === value) return convertDouble(rounded);
  }
  return convertDouble(value);
}

function convertDecimal(value: number | bigint | Uint8Array, scale: number): ColumnValue {
  const unscaled =
    typeof value === 'object'
      ? BigInt.asIntN(value.length * 8, BigInt(`0x0${convertToBuffer(value).toString('hex')}`))
      : value;
  if (scale === 0) return convertInteger(unscaled);
  const digits = String(unscaled < 0 ? -unscaled : unscaled).padStart(scale + 1, '0');
  const sign = unscaled < 0 ? '-' : '';
  return parseNumberLiteral(`${sign}${digits.slice(0, -scale)}.${digits.slice(-scale)}`);
}

function convertDate(day: number): string {
  if (Math.abs(day) === INFINITE_DAY) return day < 0 ? '-infinity' : 'infinity';
  return formatIsoDate(day);
}

function createTimeConverter(digitCount: number): (ticks: number | bigint) => string {
  const ticksPerSecond = 10 ** digitCount;
  return (value) => {
    const ticks = Number(value);
    return formatIsoTime(Math.floor(ticks / ticksPerSecond), ticks % ticksPerSecond, digitCount);
  };
}

function createTimestampConverter(digitCount: number, isUtc: boolean): (ticks: bigint) => string {
  const ticksPerDay = BigInt(SECONDS_PER_DAY * 10 ** digitCount);
  const convertTime = createTimeConverter(digitCount);
  return (ticks) => {
    if (ticks === INFINITE_TIMESTAMP) return 'infinity';
    if (ticks === -INFINITE_TIMESTAMP) return '-infinity';
    const remainder = ticks % ticksPerDay;
    const day = Number(ticks / ticksPerDay) - (remainder < 0n ? 1 : 0);
    const time = convertTime(remainder < 0n ? remainder + ticksPerDay : remainder);
    return `${formatIsoDate(day)}T${time}${isUtc ? 'Z' : ''}`;
  };
}

/** The high 32 bits are a Julian day, and the rest are nanoseconds. */
function createInt96Converter(): (value: bigint) => string {
  const convertTimestamp = createTimestampConverter(DIGIT_COUNTS.NANOS, false);
  return (value) =>
    convertTimestamp(
      ((value >> 64n) - JULIAN_EPOCH_DAY) * NANOSECONDS_PER_DAY + BigInt.asIntN(64, value),
    );
}

function convertUuid(bytes: Uint8Array): string {
  return convertToBuffer(bytes)
    .toString('hex')
    .replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

function convertInterval(bytes: Uint8Array): string {
  const [months, days, milliseconds] = [0, 4, 8].map((offset) =>
    convertToBuffer(bytes).readUInt32LE(offset),
  );
  return `P${months}M${days}DT${milliseconds / 1000}S`;
}

/** Returns undefined for an annotation that does not apply to the physical type. */
function getAnnotatedType(element: SchemaElement): ColumnType | undefined {
  const { type, type_length: byteCount, logical_type: logical, converted_type = '' } = element;
  const name: string = logical?.type ?? converted_type;
  const isInteger = type === 'INT32' || type === 'INT64';
  if (name === 'DECIMAL' && (isInteger || type?.endsWith('BYTE_ARRAY'))) {
    const scale = (logical?.type === 'DECIMAL' ? logical.scale : element.scale) ?? 0;
    if (!(scale >= 0 && scale <= MAX_DECIMAL_SCALE))
      throw createCorruptParquetFault(`a decimal column has the scale ${scale}`);
    return { category: 'decimal', convert: (value) => convertDecimal(value, scale) };
  }
  if (name === 'DATE' && type === 'INT32') return { category: 'date', convert: convertDate };
  if (name.startsWith('TIME') && isInteger) {
    const legacyUnit = name.endsWith('MILLIS') ? 'MILLIS' : 'MICROS';
    const { unit, isAdjustedToUTC } =
      logical && 'unit' in logical
        ? logical
        : ({ unit: legacyUnit, isAdjustedToUTC: true } as const);
    if (!name.startsWith('TIMESTAMP'))
      return { category: 'other', convert: createTimeConverter(DIGIT_COUNTS[unit]) };
    const convert = createTimestampConverter(DIGIT_COUNTS[unit], isAdjustedToUTC);
    return type === 'INT64' ? { category: 'timestamp', convert } : undefined;
  }
  if (logical?.type === 'INTEGER' ? !logical.isSigned : name.startsWith('UINT')) {
    if (type === 'INT32') return { category: 'exact', convert: (value: number) => value >>> 0 };
    if (type === 'INT64')
      return { category: 'exact', convert: (value) => convertInteger(BigInt.asUintN(64, value)) };
  }
  if (type === 'BYTE_ARRAY' && ['STRING', 'UTF8', 'ENUM', 'JSON'].includes(name))
    return { category: 'exact', isString: true, convert: convertString };
  if (type !== 'FIXED_LEN_BYTE_ARRAY') return undefined;
  if (name === 'UUID' && byteCount === 16) return { category: 'other', convert: convertUuid };
  if (name === 'INTERVAL' && byteCount === 12)
    return { category: 'other', convert: convertInterval };
  if (name === 'FLOAT16' && byteCount === 2)
    return { category: 'other', convert: (bytes) => convertFloat(parseFloat16(bytes) as number) };
  return undefined;
}

function getPhysicalType({ type }: SchemaElement): ColumnType {
  switch (type) {
    case 'BOOLEAN':
      return { category: 'exact', convert: Boolean };
    case 'INT32':
    case 'INT64':
      return { category: 'exact', convert: convertInteger };
    case 'INT96':
      return { category: 'other', convert: createInt96Converter() };
    case 'FLOAT':
      return { category: 'float', convert: convertFloat };
    case 'DOUBLE':
      return { category: 'float', convert: convertDouble };
    default:
      return { category: 'other', convert: (bytes) => convertToBuffer(bytes).toString('base64') };
  }
}

export function getColumnType(element: SchemaElement): ColumnType {
  return getAnnotatedType(element) ?? getPhysicalType(element);
}
