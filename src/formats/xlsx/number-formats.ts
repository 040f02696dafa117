/** A workbook stores a date as a number of days, which only the cell's format marks as a date. */
import { formatIsoDate, formatIsoTime, SECONDS_PER_DAY } from '../shared/transcoding/iso-dates.ts';

export type TemporalType = 'date' | 'datetime' | 'time' | 'duration';

const MILLISECONDS_PER_DAY = SECONDS_PER_DAY * 1000;
/** The day 0 of each date system, in days since 1970. */
const EPOCH_DAY_1900 = -25_569;
const EPOCH_DAY_1904 = -24_107;
/** The 1900 system counts a 29 February 1900, which did not exist. */
const FICTITIOUS_LEAP_DAY = 60;
/** 9999-12-31, in days since 1970. */
const MAX_EPOCH_DAY = 2_932_896;

/** Ranges of built-in format identifiers. Those from 27 up, except 45 to 47, are East Asian or Thai. */
const BUILT_IN_FORMATS: ReadonlyArray<[first: number, last: number, type: TemporalType]> = [
  [14, 17, 'date'],
  [18, 21, 'time'],
  [22, 22, 'datetime'],
  [27, 31, 'date'],
  [32, 35, 'time'],
  [36, 36, 'date'],
  [45, 45, 'time'],
  [46, 46, 'duration'],
  [47, 47, 'time'],
  [50, 58, 'date'],
  [71, 74, 'date'],
  [75, 76, 'time'],
  [77, 77, 'datetime'],
  [78, 78, 'time'],
  [79, 79, 'duration'],
  [80, 80, 'time'],
  [81, 81, 'date'],
];

export function getBuiltInTemporalType(formatId: number): TemporalType | undefined {
  return BUILT_IN_FORMATS.find(([first, last]) => first <= formatId && formatId <= last)?.[2];
}

/** Returns undefined if the format code displays a number. */
export function getTemporalType(formatCode: string): TemporalType | undefined {
  const [section] = formatCode.replace(/"[^"]*"|[\\_*]./g, '').split(';');
  if (/\[(?:h+|m+|s+)\]/i.test(section)) return 'duration';
  const symbols = section.replace(/\[[^[\]]*\]|general|am\/pm/gi, '');
  if (/[hs]/i.test(symbols)) return /[yd]/i.test(symbols) ? 'datetime' : 'time';
  return /[ymd]/i.test(symbols) ? 'date' : undefined;
}

function formatMilliseconds(milliseconds: number): string {
  return formatIsoTime(Math.floor(milliseconds / 1000), milliseconds % 1000, 3);
}

/**
 * Returns the ISO 8601 form of a serial date, including a part that its format hides, or undefined
 * if it is out of range. A duration is `hours:minutes:seconds`.
 */
export function formatSerialDate(
  serial: number,
  type: TemporalType,
  is1904: boolean,
): string | undefined {
  const milliseconds = Math.round(serial * MILLISECONDS_PER_DAY);
  if (!Number.isSafeInteger(milliseconds)) return undefined;
  const day = Math.floor(milliseconds / MILLISECONDS_PER_DAY);
  if (type === 'duration' || (type === 'time' && day <= 0))
    return (milliseconds < 0 ? '-' : '') + formatMilliseconds(Math.abs(milliseconds));
  const precedesLeapDay = !is1904 && day > 0 && day < FICTITIOUS_LEAP_DAY;
  const epochDay = day + (is1904 ? EPOCH_DAY_1904 : EPOCH_DAY_1900) + (precedesLeapDay ? 1 : 0);
  const date = formatIsoDate(epochDay);
  if (epochDay > MAX_EPOCH_DAY || date.startsWith('-')) return undefined;
  const time = milliseconds - day * MILLISECONDS_PER_DAY;
  return type === 'date' && time === 0 ? date : `${date}T${formatMilliseconds(time)}`;
}
