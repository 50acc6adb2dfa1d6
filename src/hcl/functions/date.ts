import { MONTH_NAMES, WEEKDAY_NAMES } from '../../base/calendar.ts';
import { parseDuration, SECOND } from '../../base/time.ts';
import type { Value } from '../value.ts';
import { ValueError } from '../value-error.ts';
import { type FunctionFamily, fixed, metered, type Parameter, type Spend } from './define.ts';
import { string } from './parameters.ts';
import { formatOffset, formatTimestamp, formatZone, type LocalTime, padded, parseTimestamp } from './timestamp.ts';

const timestamp = (name: string): Parameter<LocalTime> => ({
  name,
  read(value: Value): LocalTime {
    const time = parseTimestamp(string(name).read(value));
    if (!time) throw new ValueError('an RFC 3339 timestamp such as "2024-01-31T15:04:05Z" is required');
    return time;
  },
});

export const dateFunctions: FunctionFamily = {
  formatdate: metered([string('format'), timestamp('time')], formatDate),
  timeadd: fixed([timestamp('timestamp'), string('duration')], addDuration),
};

function addDuration(time: LocalTime, text: string): string {
  const duration = parseDuration(text);
  if (duration === undefined) throw new ValueError(`"${text}" is not a duration such as "30s" or "1h15m"`);
  const seconds = Math.floor((time.nanoseconds + duration) / SECOND);
  return formatTimestamp({ ...time, clock: new Date(time.clock.getTime() + seconds * 1000) });
}

/** A run of one letter stands for a part of the time. Text in single quotes is literal, and `''` is a quote. */
function formatDate(format: string, time: LocalTime, spend: Spend): string {
  const parts = partsOf(time);
  spend(parts.size + format.length);
  return format.replace(/''|'((?:[^']|'')*)('?)|([a-zA-Z])\3*/g, (found, quoted?: string, closingQuote?: string) => {
    if (found === "''") return "'";
    if (quoted !== undefined && !closingQuote) throw new ValueError('a quote in the format is not closed');
    const part = quoted?.replaceAll("''", "'") ?? parts.get(found);
    if (part !== undefined) return part;
    throw new ValueError(
      `"${found}" is not one of ${[...parts.keys()].join(' ')}; put literal letters in single quotes`,
    );
  });
}

function partsOf(time: LocalTime): Map<string, string> {
  const { clock } = time;
  const [month = '', weekday = ''] = [MONTH_NAMES[clock.getUTCMonth()], WEEKDAY_NAMES[clock.getUTCDay()]];
  const hour = clock.getUTCHours();
  const numbers = {
    M: clock.getUTCMonth() + 1,
    D: clock.getUTCDate(),
    h: hour,
    H: hour % 12 || 12,
    m: clock.getUTCMinutes(),
    s: clock.getUTCSeconds(),
  };
  const parts = new Map(
    Object.entries({
      YYYY: padded(clock.getUTCFullYear(), 4),
      YY: padded(clock.getUTCFullYear() % 100),
      MMMM: month,
      MMM: month.slice(0, 3),
      EEEE: weekday,
      EEE: weekday.slice(0, 3),
      AA: hour < 12 ? 'AM' : 'PM',
      aa: hour < 12 ? 'am' : 'pm',
      ZZZZZ: formatOffset(time, ':'),
      ZZZZ: formatOffset(time, ''),
      ZZZ: time.offsetMinutes === 0 ? 'UTC' : formatOffset(time, ''),
      Z: formatZone(time),
    }),
  );
  for (const [letter, number] of Object.entries(numbers))
    parts.set(letter + letter, padded(number)).set(letter, String(number));
  return parts;
}
