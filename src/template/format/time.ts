import { MONTH_NAMES, WEEKDAY_NAMES } from '../../base/calendar.ts';
import { MICROSECOND, type Nanos, SECOND } from '../../base/time.ts';

export const RFC_3339 = '2006-01-02T15:04:05Z07:00';

const DAY_MS = 86_400_000;
const ELEMENT =
  /January|Monday|(?:Jan|Mon)(?![a-z])|MST|2006|002|__2|_2(?!006)|0[1-6]|15|[1-5]|PM|pm|[-Z]07(?::00:00|0000|:00|00)?|[.,](?:0+|9+)(?!\d)/g;

/** To the microsecond, since the digits after that are only the rounding of a plain number. */
export const exactly = (time: Nanos): bigint => BigInt(Math.round(time / MICROSECOND)) * BigInt(MICROSECOND);

const two = (number: number): string => String(number).padStart(2, '0');

/** In UTC, by one of Go's layouts: each part of `Mon Jan 2 15:04:05 MST 2006` stands for that part of the time. */
export function formatTime(time: Nanos, layout: string): string {
  const nanos = exactly(time);
  const date = new Date(Number(nanos / BigInt(SECOND)) * 1000);
  const [year, month, day, hour] = [date.getUTCFullYear(), date.getUTCMonth(), date.getUTCDate(), date.getUTCHours()];
  const dayOfYear = String(Math.floor((date.getTime() - Date.UTC(year, 0, 0)) / DAY_MS));
  const numbered = [month + 1, day, hour % 12 || 12, date.getUTCMinutes(), date.getUTCSeconds(), year % 100];
  const named: Readonly<Record<string, string | undefined>> = {
    January: MONTH_NAMES[month],
    Jan: MONTH_NAMES[month]?.slice(0, 3),
    Monday: WEEKDAY_NAMES[date.getUTCDay()],
    Mon: WEEKDAY_NAMES[date.getUTCDay()]?.slice(0, 3),
    MST: 'UTC',
    '2006': String(year),
    '002': dayOfYear.padStart(3, '0'),
    __2: dayOfYear.padStart(3),
    _2: String(day).padStart(2),
    '15': two(hour),
    PM: hour < 12 ? 'AM' : 'PM',
    pm: hour < 12 ? 'am' : 'pm',
  };
  return layout.replace(ELEMENT, (element) => {
    if (element.startsWith('Z')) return 'Z';
    if (element.startsWith('-')) return element.replace('-07', '+00');
    if (/^[.,]/.test(element)) {
      const fraction = `${element[0]}${String(nanos % BigInt(SECOND)).padStart(9, '0')}`.slice(0, element.length);
      return element.endsWith('9') ? fraction.replace(/[.,]?0*$/, '') : fraction;
    }
    return named[element] ?? String(numbered[Number(element) - 1]).padStart(element.length, '0');
  });
}
