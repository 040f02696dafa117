/** Builtins for dates, in the C locale. A `Date` here holds wall-clock fields as if they were UTC. */

import type { Value } from '../../value/value.ts';
import type { Native } from '../compiler/term.ts';
import { requireString, toPrimitive, unwrapValue } from '../runtime/coercion.ts';
import { throwError } from '../runtime/runtime.ts';

const DAY_MS = 86_400_000;
const ISO_FORMAT = '%Y-%m-%dT%H:%M:%SZ';
const WEEKDAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');
const MONTHS =
  'January February March April May June July August September October November December'.split(
    ' ',
  );
const COMPOSITES: Record<string, string> = {
  c: '%a %b %e %H:%M:%S %Y',
  D: '%m/%d/%y',
  F: '%Y-%m-%d',
  h: '%b',
  r: '%I:%M:%S %p',
  R: '%H:%M',
  T: '%H:%M:%S',
  x: '%m/%d/%y',
  X: '%H:%M:%S',
  n: '\n',
  t: '\t',
};

function expandComposites(format: string): string {
  return format.replace(/%[EO]?(.)/g, (_, code: string) => COMPOSITES[code] ?? `%${code}`);
}

/** A directive, or one other character, whose `code` is then empty. */
interface FormatToken {
  text: string;
  flag: string;
  width: string;
  code: string;
}

const MAX_CACHED_FORMAT_COUNT = 16;
const tokensByFormat = new Map<string, FormatToken[]>();

function tokenizeFormat(format: string): FormatToken[] {
  let tokens = tokensByFormat.get(format);
  if (!tokens) {
    const matches = expandComposites(format).matchAll(/%([-_0^]?)(\d{0,3})(.)|[\s\S]/g);
    tokens = Array.from(matches, ([text, flag = '', width = '', code = '']) => ({
      text,
      flag,
      width,
      code,
    }));
    if (tokensByFormat.size === MAX_CACHED_FORMAT_COUNT) tokensByFormat.clear();
    tokensByFormat.set(format, tokens);
  }
  return tokens;
}

function createDate(fields: readonly number[]): Date {
  const {
    0: year = 0,
    1: month = 0,
    2: day = 0,
    3: hour = 0,
    4: minute = 0,
    5: second = 0,
  } = fields;
  // `Date.UTC` maps the years 0 to 99 to the 20th century, and the calendar repeats every 400 years.
  return new Date(
    Date.UTC(Math.trunc(year) + 400, month, day, hour, minute, second) - 146_097 * DAY_MS,
  );
}

function getDayOfYear(date: Date): number {
  return Math.floor(
    (date.getTime() - createDate([date.getUTCFullYear(), 0, 1]).getTime()) / DAY_MS,
  );
}

function listFields(date: Date, fraction = 0): number[] {
  return [
    date.getUTCFullYear(),
    date.getUTCMonth(),
    date.getUTCDate(),
    date.getUTCHours(),
    date.getUTCMinutes(),
    date.getUTCSeconds() + fraction,
    date.getUTCDay(),
    getDayOfYear(date),
  ];
}

function splitTimestamp(input: Value, isLocal: boolean): number[] {
  const seconds = toPrimitive(input);
  if (typeof seconds !== 'number')
    throwError(`${isLocal ? 'localtime' : 'gmtime'}() requires numeric inputs`);
  const instant = new Date(Math.trunc(seconds) * 1000);
  if (Number.isNaN(instant.getTime()))
    throwError('error converting number of seconds since epoch to datetime');
  return listFields(
    new Date(instant.getTime() - (isLocal ? instant.getTimezoneOffset() * 60_000 : 0)),
    seconds - Math.floor(seconds),
  );
}

function joinFields(input: Value, name: string): Date {
  const items = unwrapValue(input);
  const fields = Array.isArray(items) ? items.slice(0, 8).map(toPrimitive) : [null];
  const date = fields.every((field) => typeof field === 'number') ? createDate(fields) : undefined;
  return date && !Number.isNaN(date.getTime())
    ? date
    : throwError(`${name} requires parsed datetime inputs`);
}

/** Returns a number with its width and padding, or text, or undefined for an unknown `code`. */
function getDateField(
  date: Date,
  fields: readonly number[],
  code: string,
  instant: Date,
  isLocal: boolean,
): [number, number, string?] | string | undefined {
  const {
    0: year,
    1: month,
    2: day,
    3: hour,
    4: minute,
    5: second,
    6: weekday,
    7: yearDay,
  } = fields;
  const isoWeekday = weekday || 7;
  const getThursday = (): Date => new Date(date.getTime() + (4 - isoWeekday) * DAY_MS);
  switch (code) {
    case 'Y':
      return [year, 1];
    case 'C':
      return [Math.floor(year / 100), 2];
    case 'y':
      return [year % 100, 2];
    case 'm':
      return [month + 1, 2];
    case 'd':
      return [day, 2];
    case 'e':
      return [day, 2, ' '];
    case 'H':
      return [hour, 2];
    case 'k':
      return [hour, 2, ' '];
    case 'I':
      return [hour % 12 || 12, 2];
    case 'l':
      return [hour % 12 || 12, 2, ' '];
    case 'M':
      return [minute, 2];
    case 'S':
      return [second, 2];
    case 'j':
      return [yearDay + 1, 3];
    case 'u':
      return [isoWeekday, 1];
    case 'w':
      return [weekday, 1];
    case 'U':
      return [Math.floor((yearDay + 7 - weekday) / 7), 2];
    case 'W':
      return [Math.floor((yearDay + 8 - isoWeekday) / 7), 2];
    case 'V':
      return [Math.floor(getDayOfYear(getThursday()) / 7) + 1, 2];
    case 'G':
      return [getThursday().getUTCFullYear(), 1];
    case 'g':
      return [getThursday().getUTCFullYear() % 100, 2];
    case 's':
      return [instant.getTime() / 1000, 1];
    case 'A':
      return WEEKDAYS[weekday];
    case 'a':
      return WEEKDAYS[weekday].slice(0, 3);
    case 'B':
      return MONTHS[month];
    case 'b':
      return MONTHS[month].slice(0, 3);
    case 'p':
      return hour < 12 ? 'AM' : 'PM';
    case 'P':
      return hour < 12 ? 'am' : 'pm';
    case 'z':
      return isLocal ? /[+-]\d{4}/.exec(instant.toTimeString())?.[0] : '+0000';
    case 'Z':
      return isLocal
        ? instant.toLocaleTimeString('en-US', { timeZoneName: 'short' }).split(' ').pop()
        : 'UTC';
    case '%':
      return '%';
    default:
      return undefined;
  }
}

function formatDate(input: Value, formatValue: Value, isLocal: boolean): string {
  const name = isLocal ? 'strflocaltime/1' : 'strftime/1';
  const date = joinFields(
    typeof toPrimitive(input) === 'number' ? splitTimestamp(input, isLocal) : input,
    name,
  );
  const tokens = tokenizeFormat(requireString(formatValue, `${name} requires a string format`));
  const instant = isLocal ? new Date(date.toISOString().slice(0, -1)) : date;
  const fields = listFields(date);
  let result = '';
  for (const { text, flag, width, code } of tokens) {
    const field = code === '' ? text : (getDateField(date, fields, code, instant, isLocal) ?? text);
    if (typeof field === 'string') {
      result += (flag === '^' ? field.toUpperCase() : field).padStart(Number(width));
    } else {
      const padding = flag === '_' ? ' ' : flag === '0' ? '0' : (field[2] ?? '0');
      result += String(field[0]).padStart(flag === '-' ? 0 : Number(width || field[1]), padding);
    }
  }
  return result;
}

/** For each numeric directive: the field that it sets, its minimum and its maximum. */
const NUMERIC_DIRECTIVES = new Map(
  Object.entries<[field: string, minimum: number, maximum: number]>({
    Y: ['Y', 0, 9999],
    y: ['y', 0, 99],
    C: ['C', 0, 99],
    m: ['m', 1, 12],
    d: ['d', 1, 31],
    e: ['d', 1, 31],
    H: ['H', 0, 23],
    k: ['H', 0, 23],
    I: ['I', 1, 12],
    l: ['I', 1, 12],
    M: ['M', 0, 59],
    S: ['S', 0, 61],
    j: ['j', 1, 366],
    u: ['u', 1, 7],
    w: ['w', 0, 6],
    U: ['U', 0, 53],
    W: ['W', 0, 53],
    V: ['V', 0, 53],
    G: ['G', 0, 9999],
    g: ['g', 0, 99],
    s: ['s', 0, 8e12],
  }),
);

function countLeadingDigits(text: string, maxCount: number): number {
  let count = 0;
  while (count < maxCount && text[count] >= '0' && text[count] <= '9') count++;
  return count;
}

function parseDate(input: Value, formatValue: Value): Value[] {
  const message = 'strptime/1 requires string inputs and arguments';
  const [text, format] = [requireString(input, message), requireString(formatValue, message)];
  const rejectText = (): never => throwError(`date "${text}" does not match format "${format}"`);
  const fields = new Map<string, number>();
  let rest = text;
  const consumePrefix = (prefix: string | undefined): string => {
    if (prefix === undefined || !rest.startsWith(prefix)) return rejectText();
    rest = rest.slice(prefix.length);
    return prefix;
  };
  const consumeName = (names: string[]): number => {
    const lowered = rest.toLowerCase();
    const index = names.findIndex((name) => lowered.startsWith(name.slice(0, 3).toLowerCase()));
    if (index < 0) rejectText();
    rest = rest.slice(lowered.startsWith(names[index].toLowerCase()) ? names[index].length : 3);
    return index;
  };
  for (const { text: token, code } of tokenizeFormat(format)) {
    const directive = NUMERIC_DIRECTIVES.get(code);
    if (directive) {
      const { 0: field, 1: minimum, 2: maximum } = directive;
      rest = rest.trimStart();
      const digitCount = countLeadingDigits(rest, String(maximum).length);
      const number = digitCount > 0 ? Number(rest.slice(0, digitCount)) : Number.NaN;
      rest = rest.slice(digitCount);
      fields.set(field, number >= minimum && number <= maximum ? number : rejectText());
    } else if (code === 'a' || code === 'A') consumeName(WEEKDAYS);
    else if (code === 'b' || code === 'B') fields.set('m', consumeName(MONTHS) + 1);
    else if (code === 'p') fields.set('p', consumeName(['AM', 'PM']));
    else if (code === 'z') consumePrefix(/^\s*(?:Z|[+-]\d\d(?::?\d\d)?)/.exec(rest)?.[0]);
    else if (code === 'Z') consumePrefix(/^\s*\S*/.exec(rest)?.[0]);
    else if (token.trim() === '') rest = rest.trimStart();
    else consumePrefix(code === '%' ? code : token);
  }
  if (/^\S/.test(rest)) rejectText();
  const [y, C, I, s] = ['y', 'C', 'I', 's'].map((name) => fields.get(name));
  const year =
    fields.get('Y') ?? (y === undefined ? (C ?? 19) * 100 : y + (C ?? (y < 69 ? 20 : 19)) * 100);
  const hour = I === undefined ? (fields.get('H') ?? 0) : (I % 12) + (fields.get('p') ?? 0) * 12;
  const [month, day] = [(fields.get('m') ?? 1) - 1, fields.get('d') ?? fields.get('j') ?? 0];
  const calendar = listFields(createDate([year, month, day]));
  const dateFields =
    fields.get('d') === undefined && fields.get('j') ? calendar.slice(0, 3) : [year, month, day];
  const result =
    s === undefined
      ? [...dateFields, hour, fields.get('M') ?? 0, fields.get('S') ?? 0, ...calendar.slice(6)]
      : splitTimestamp(s, true);
  return rest === '' ? result : [...result, rest];
}

function toTimestamp(input: Value): number {
  if (!Array.isArray(unwrapValue(input))) throwError('mktime requires array inputs');
  return joinFields(input, 'mktime').getTime() / 1000;
}

const toDate: Native = { call: (input) => formatDate(input, ISO_FORMAT, false) };
const fromDate: Native = { call: (input) => toTimestamp(parseDate(input, ISO_FORMAT)) };

export const NATIVES: Record<string, Native> = {
  'gmtime/0': { call: (input) => splitTimestamp(input, false) },
  'localtime/0': { call: (input) => splitTimestamp(input, true) },
  'mktime/0': { call: toTimestamp },
  'strftime/1': { call: (input, format) => formatDate(input, format, false) },
  'strflocaltime/1': { call: (input, format) => formatDate(input, format, true) },
  'strptime/1': { call: parseDate },
  'todate/0': toDate,
  'todateiso8601/0': toDate,
  'fromdate/0': fromDate,
  'fromdateiso8601/0': fromDate,
};
