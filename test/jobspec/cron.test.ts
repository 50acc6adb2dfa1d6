import { expect, test } from 'vitest';
import { fromTimestamp, toTimestamp } from '../../src/base/time.ts';
import { nextLaunch, parseCron } from '../../src/jobspec/cron.ts';
import { isTimeZone } from '../../src/jobspec/time-zone.ts';

/** A Friday. */
const NOW = '2026-12-25T06:40:30Z';

function next(crons, { after = NOW, TimeZone = 'UTC', Enabled = true } = {}) {
  const time = nextLaunch({ Enabled, Spec: '', Specs: [crons].flat(), TimeZone }, fromTimestamp(after));
  return time && toTimestamp(time).replace('.000', '');
}

test.each([
  ['*/15 * * * *', '2026-12-25T06:45:00Z'],
  ['*/15 * * * * *', '2026-12-25T06:45:00Z'],
  ['*/15 * * * * * *', '2026-12-25T06:40:45Z'],
  ['0 3 * * * 2030', '2030-01-01T03:00:00Z'],
  ['5/10 * * * *', '2026-12-25T06:45:00Z'],
  ['@daily', '2026-12-26T00:00:00Z'],
  ['@weekly', '2026-12-27T00:00:00Z'],
  ['0 0 * March *', '2027-03-01T00:00:00Z'],
  ['0 0 * * MON-FRI', '2026-12-28T00:00:00Z'],
  ['0 0 * * sat-sun', '2026-12-26T00:00:00Z'],
  ['0 0 * * 7', '2026-12-27T00:00:00Z'],
  ['0 0 30 * 1', '2026-12-28T00:00:00Z'],
  ['0 0 L 2 ?', '2027-02-28T00:00:00Z'],
  ['0 0 LW 1 *', '2027-01-29T00:00:00Z'],
  ['0 0 1W 5 *', '2027-05-03T00:00:00Z'],
  ['0 0 * * 5L', '2027-01-29T00:00:00Z'],
  ['0 0 * * fri#2', '2027-01-08T00:00:00Z'],
  ['0 0 29 2 *', '2028-02-29T00:00:00Z'],
  [['@daily', '@hourly'], '2026-12-25T07:00:00Z'],
  ['0 0 30 2 *', undefined],
  ['0 3 * * * 1999', undefined],
  ['0 22-2 * * *', undefined],
])('%j is next due at %s', (crons, expected) => {
  expect(next(crons)).toBe(expected);
});

test('the next launch is never the present one, and a disabled job has none', () => {
  expect(next('@hourly', { after: '2026-12-25T07:00:00Z' })).toBe('2026-12-25T08:00:00Z');
  expect(next('@hourly', { Enabled: false })).toBeUndefined();
});

test('times are those of the zone, where one may be skipped or repeated', () => {
  const TimeZone = 'America/New_York';
  expect(next('@daily', { TimeZone: 'Asia/Kolkata' })).toBe('2026-12-25T18:30:00Z');
  expect(next('30 2 14 3 *', { TimeZone })).toBe('2028-03-14T06:30:00Z');
  expect(next('30 1 7 11 *', { TimeZone })).toBe('2027-11-07T05:30:00Z');
  expect(next('30 1 7 11 *', { TimeZone, after: '2027-11-07T05:30:00Z' })).toBe('2027-11-07T06:30:00Z');
});

test.each([
  ['* * * *', /at least five fields/],
  ['@midnight', /@daily/],
  ['0 24 * * *', /"24" is not a valid hour/],
  ['*/60 * * * *', /step/],
  ['0 0 * nov-feb *', /ends before it begins/],
  ['0 0 3 * * 1', /the last is the year/],
  [', * * * *', /names no value/],
])('refuses %j', (cron, message) => {
  expect(() => parseCron(cron)).toThrow(message);
});

test('a time zone is spelt as in the IANA database', () => {
  const zones = ['Europe/Paris', 'US/Pacific', 'CET', 'Local', 'europe/paris', 'Europe/PARIS', 'PST', 'Mars'];
  expect(zones.filter(isTimeZone)).toEqual(zones.slice(0, 4));
});
