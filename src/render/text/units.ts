import type { Timestamp } from '../../base/time.ts';
import { fromTimestamp, HOUR, MILLISECOND, MINUTE, type Nanos, SECOND } from '../../base/time.ts';

const DAY = 24 * HOUR;
const PERIODS: readonly (readonly [string, Nanos])[] = [
  ['y', 365 * DAY],
  ['mo', 30 * DAY],
  ['d', DAY],
  ['h', HOUR],
  ['m', MINUTE],
  ['s', SECOND],
];

/** A length of time in its two largest units: `3m12s`, `2d4h`. */
export function formatAge(age: Nanos): string {
  let rest = Math.max(age, 0);
  const parts = PERIODS.flatMap(([unit, length]) => {
    const count = Math.floor(rest / length);
    rest -= count * length;
    return count > 0 ? [`${count}${unit}`] : [];
  });
  return parts.slice(0, 2).join('') || '0s';
}

export const formatAgo = (time: Nanos, now: Nanos): string => `${formatAge(now - time)} ago`;

/** RFC 3339 in the local time zone, to the second. */
export function formatTime(time: Nanos): string {
  const ms = Math.round(time / MILLISECOND);
  const offsetMinutes = -new Date(ms).getTimezoneOffset();
  const local = new Date(ms + offsetMinutes * 60_000).toISOString().slice(0, 19);
  if (offsetMinutes === 0) return `${local}Z`;
  return `${local}${offsetMinutes < 0 ? '-' : '+'}${new Date(Math.abs(offsetMinutes) * 60_000).toISOString().slice(11, 16)}`;
}

const BYTE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'];

export const MEBIBYTE = 2 ** 20;

/** `300 MiB`, `1.5 GiB`. */
export function formatBytes(bytes: number): string {
  const power = bytes < 1024 ? 0 : Math.min(Math.floor(Math.log2(bytes) / 10), BYTE_UNITS.length - 1);
  const amount = bytes / 1024 ** power;
  return `${amount.toFixed(power > 0 && amount < 10 ? 1 : 0)} ${BYTE_UNITS[power]}`;
}

export function formatTimestamp(timestamp: Timestamp | null): string {
  const time = fromTimestamp(timestamp);
  // Nomad also writes the start of 1970 for a time that has not come.
  return time ? formatTime(time) : 'N/A';
}

export const formatPercent = (percent: number): string => `${percent.toFixed(2)}%`;
