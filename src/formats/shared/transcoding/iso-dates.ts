/** Formats dates and times as ISO 8601, several times faster than `Date` and beyond its range. */

export const SECONDS_PER_DAY = 86_400;
const DAYS_PER_400_YEARS = 146_097;
/** From 0000-03-01 to 1970-01-01. A year that starts in March ends with its leap day. */
const DAYS_BEFORE_EPOCH = 719_468;

function padTwoDigits(value: number): string {
  return value < 10 ? `0${value}` : `${value}`;
}

function formatYear(year: number): string {
  if (year >= 0 && year <= 9999) return String(year).padStart(4, '0');
  return (year < 0 ? '-' : '+') + String(Math.abs(year)).padStart(6, '0');
}

/** `epochDay` counts from 1970-01-01 in the proleptic Gregorian calendar. */
export function formatIsoDate(epochDay: number): string {
  const era = Math.floor((epochDay + DAYS_BEFORE_EPOCH) / DAYS_PER_400_YEARS);
  const dayOfEra = epochDay + DAYS_BEFORE_EPOCH - era * DAYS_PER_400_YEARS;
  const century = Math.min(3, Math.floor(dayOfEra / 36_524));
  const dayOfCentury = dayOfEra - century * 36_524;
  const leapCycle = Math.floor(dayOfCentury / 1461);
  const yearOfCycle = Math.min(3, Math.floor((dayOfCentury % 1461) / 365));
  const dayOfYear = (dayOfCentury % 1461) - yearOfCycle * 365;
  const monthsSinceMarch = Math.floor((5 * dayOfYear + 2) / 153);
  const day = dayOfYear - Math.floor((153 * monthsSinceMarch + 2) / 5) + 1;
  const month = ((monthsSinceMarch + 2) % 12) + 1;
  const year = era * 400 + century * 100 + leapCycle * 4 + yearOfCycle + (month <= 2 ? 1 : 0);
  return `${formatYear(year)}-${padTwoDigits(month)}-${padTwoDigits(day)}`;
}

/** `fraction` is an integer count of `10 ** -digitCount` seconds. Its trailing zeros are omitted. */
export function formatIsoTime(seconds: number, fraction: number, digitCount: number): string {
  const hours = padTwoDigits(Math.floor(seconds / 3600));
  const time = `${hours}:${padTwoDigits(Math.floor(seconds / 60) % 60)}:${padTwoDigits(seconds % 60)}`;
  if (fraction === 0) return time;
  return `${time}.${String(fraction).padStart(digitCount, '0').replace(/0+$/, '')}`;
}
