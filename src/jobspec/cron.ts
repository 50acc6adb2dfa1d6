// Nomad's dialect of cron. Five fields start at the minute, a sixth is the year, and seven put the second first.

import { MONTH_NAMES, WEEKDAY_NAMES } from '../base/calendar.ts';
import { UserError } from '../base/errors.ts';
import { MILLISECOND, type Nanos } from '../base/time.ts';
import { instantsOf, wallClockAt } from './time-zone.ts';
import type { Periodic } from './types.ts';

/** A day of the calendar, as a date whose UTC fields are the local ones. */
type DayTest = (day: Date) => boolean;

export interface Cron {
  /** Since midnight, ascending. */
  readonly seconds: readonly number[];
  readonly months: ReadonlySet<number>;
  readonly years: ReadonlySet<number>;
  readonly isOnDay: DayTest;
}

interface Unit {
  readonly name: string;
  readonly min: number;
  readonly max: number;
  /** Of the values from `min` up. Three letters will do. */
  readonly names?: readonly string[];
}

const SECONDS: Unit = { name: 'second', min: 0, max: 59 };
const MINUTES: Unit = { name: 'minute', min: 0, max: 59 };
const HOURS: Unit = { name: 'hour', min: 0, max: 23 };
const DAYS: Unit = { name: 'day-of-month', min: 1, max: 31 };
const YEARS: Unit = { name: 'year', min: 1970, max: 2099 };
const MONTHS: Unit = { name: 'month', min: 1, max: 12, names: MONTH_NAMES };
const WEEKDAYS: Unit = { name: 'day-of-week', min: 0, max: 6, names: WEEKDAY_NAMES };

const SHORTHANDS = new Map([
  ['@yearly', '0 0 0 1 1 * *'],
  ['@annually', '0 0 0 1 1 * *'],
  ['@monthly', '0 0 0 1 * * *'],
  ['@weekly', '0 0 0 * * 0 *'],
  ['@daily', '0 0 0 * * * *'],
  ['@hourly', '0 0 * * * * *'],
]);

const DAY_MS = 86_400_000;

const refusal = (reason: string): UserError => new UserError(reason, { code: 'invalid' });

function numberOf(word: string, unit: Unit): number {
  const names = unit.names?.map((name) => name.toLowerCase()) ?? [];
  const named = names.findIndex((name) => word === name || word === name.slice(0, 3));
  if (named >= 0) return unit.min + named;
  const value = (unit === YEARS ? /^\d{4}$/ : /^\d{1,2}$/).test(word) ? Number(word) : Number.NaN;
  if (unit === WEEKDAYS && value === 7) return 0;
  if (value >= unit.min && value <= unit.max) return value;
  const hint = unit === YEARS ? '. Of six fields the last is the year; to give seconds, write all seven' : '';
  throw refusal(`"${word}" is not a valid ${unit.name} (${unit.min} to ${unit.max})${hint}`);
}

/** `*`, `5` or `5-10`, each with an optional `/step`. */
function valuesOf(term: string, unit: Unit): number[] {
  const [, first = term, last, step] = /^([^-/]+)(?:-([^-/]+))?(?:\/(\d+))?$/.exec(term) ?? [];
  const isAny = last === undefined && (first === '*' || (first === '?' && step === undefined));
  const from = isAny ? unit.min : numberOf(first, unit);
  const to = last !== undefined ? numberOf(last, unit) : isAny || step !== undefined ? unit.max : from;
  const stride = Number(step ?? 1);
  if (stride < 1 || stride > unit.max) throw refusal(`the step of "${term}" must be from 1 to ${unit.max}`);
  // Sunday is 0 at the start of a range, and 7 at its end.
  const end = unit === WEEKDAYS && last !== undefined && to === 0 && (from > 0 || Number(last) === 7) ? 7 : to;
  // In any other field Nomad takes such a range, as one that matches nothing.
  if (from > end && unit === MONTHS) throw refusal(`the range "${term}" ends before it begins`);
  const values = Array.from({ length: Math.floor((end - from) / stride) + 1 }, (_, index) => from + index * stride);
  return unit === WEEKDAYS ? values.map((value) => value % 7) : values;
}

function termsOf(field: string): string[] {
  const terms = field.split(',').filter(Boolean);
  if (terms.length === 0) throw refusal(`"${field}" names no value`);
  return terms;
}

const setOf = (field: string, unit: Unit): Set<number> =>
  new Set(
    termsOf(field)
      .flatMap((term) => valuesOf(term, unit))
      .sort((a, b) => a - b),
  );

const lastOfMonth = (day: Date): number =>
  new Date(Date.UTC(day.getUTCFullYear(), day.getUTCMonth() + 1, 0)).getUTCDate();

/** Whether `day` is the weekday nearest to that date, within its month. */
function isNearestWeekday(day: Date, date: number): boolean {
  const weekday = (((day.getUTCDay() + date - day.getUTCDate()) % 7) + 7) % 7;
  const last = lastOfMonth(day);
  const shift = weekday === 6 ? (date === 1 ? 2 : -1) : weekday === 0 ? (date === last ? -2 : 1) : 0;
  return date <= last && day.getUTCDate() === date + shift;
}

function dayOfMonthTest(term: string): DayTest {
  if (term === 'l') return (day) => day.getUTCDate() === lastOfMonth(day);
  if (term === 'lw') return (day) => isNearestWeekday(day, lastOfMonth(day));
  if (term.endsWith('w')) {
    const date = numberOf(term.slice(0, -1), DAYS);
    return (day) => isNearestWeekday(day, date);
  }
  const dates = valuesOf(term, DAYS);
  return (day) => dates.includes(day.getUTCDate());
}

function dayOfWeekTest(term: string): DayTest {
  const [, word, which] = /^(.+)(l|#[1-5])$/.exec(term) ?? [];
  const weekdays = word === undefined ? valuesOf(term, WEEKDAYS) : [numberOf(word, WEEKDAYS)];
  const isInWeek: DayTest = (day) =>
    which === 'l' ? day.getUTCDate() + 7 > lastOfMonth(day) : !which || which === `#${Math.ceil(day.getUTCDate() / 7)}`;
  return (day) => weekdays.includes(day.getUTCDay()) && isInWeek(day);
}

/** If both fields name days, a day that fits either will do. */
function dayTest(ofMonth: string, ofWeek: string): DayTest {
  const tests = [
    [ofMonth, dayOfMonthTest],
    [ofWeek, dayOfWeekTest],
  ] as const;
  const named = tests.flatMap(([field, testOf]) => {
    const each = termsOf(field).map(testOf);
    return termsOf(field).some((term) => term === '*' || term === '?') ? [] : each;
  });
  return (day) => named.length === 0 || named.some((test) => test(day));
}

/** Throws a `UserError` that says which field is wrong. */
export function parseCron(expression: string): Cron {
  const words = expression.split(/\s+/).flatMap((word) => (SHORTHANDS.get(word) ?? word).split(' '));
  const given = words.filter(Boolean).map((word) => word.toLowerCase());
  if (given.length < 5) throw refusal(`it needs at least five fields, or one of ${[...SHORTHANDS.keys()].join(', ')}`);
  const [second = '', minute = '', hour = '', ofMonth = '', month = '', ofWeek = '', year = '*'] =
    given.length >= 7 ? given : ['0', ...given];
  const [hours, minutes, seconds] = [[...setOf(hour, HOURS)], [...setOf(minute, MINUTES)], [...setOf(second, SECONDS)]];
  return {
    seconds: hours.flatMap((h) => minutes.flatMap((m) => seconds.map((s) => h * 3600 + m * 60 + s))),
    months: setOf(month, MONTHS),
    years: setOf(year, YEARS),
    isOnDay: dayTest(ofMonth, ofWeek),
  };
}

function nextMatchMs(cron: Cron, zone: string, afterMs: number): number | undefined {
  const today = Math.floor(wallClockAt(afterMs, zone) / DAY_MS) * DAY_MS;
  for (let midnight = today; midnight < Date.UTC(YEARS.max + 1, 0); midnight += DAY_MS) {
    const day = new Date(midnight);
    if (!cron.years.has(day.getUTCFullYear()) || !cron.months.has(day.getUTCMonth() + 1) || !cron.isOnDay(day))
      continue;
    const wallClocks = cron.seconds.map((second) => midnight + second * 1000);
    const next = instantsOf(wallClocks, zone).find((instant) => instant > afterMs);
    if (next !== undefined) return next;
  }
  return undefined;
}

export const cronsOf = ({ Spec, Specs }: Periodic): readonly string[] => (Spec ? [Spec] : (Specs ?? []));

/**
 * When a valid periodic job is next due, strictly after `after`; undefined if it is disabled or never due again.
 * A time that the clocks skip does not launch, and one that they repeat launches twice.
 */
export function nextLaunch(periodic: Periodic, after: Nanos): Nanos | undefined {
  if (!periodic.Enabled) return undefined;
  // Rounding first, since a double cannot hold today's time in nanoseconds exactly.
  const afterMs = Math.round(after / MILLISECOND);
  const times = cronsOf(periodic).flatMap((each) => nextMatchMs(parseCron(each), periodic.TimeZone, afterMs) ?? []);
  return times.length > 0 ? Math.min(...times) * MILLISECOND : undefined;
}
