// A "wall clock" here is a local date and time, held as the Unix milliseconds at which UTC reads the same.

import { remember } from '../base/collections.ts';

const DAY_MS = 86_400_000;

const formats = new Map<string, Intl.DateTimeFormat>();

const formatFor = (zone: string): Intl.DateTimeFormat =>
  remember(formats, zone, () => {
    return new Intl.DateTimeFormat('en', { timeZone: zone === 'Local' ? undefined : zone, timeZoneName: 'longOffset' });
  });

/** The three-letter names of the IANA database. JavaScript knows more of them, such as `PST`. */
const SHORT_NAMES = 'CET EET EST GMT HST MET MST PRC ROC ROK UCT UTC WET'.split(' ');

export function isTimeZone(zone: string): boolean {
  if (zone === 'UTC' || zone === 'Local') return true;
  if (!/^[A-Z]/.test(zone) || (zone.length === 3 && !SHORT_NAMES.includes(zone))) return false;
  try {
    // JavaScript takes a name in any case, and Nomad does not.
    const { timeZone } = formatFor(zone).resolvedOptions();
    return timeZone === zone || timeZone.toLowerCase() !== zone.toLowerCase();
  } catch {
    return false;
  }
}

function offsetMsAt(instantMs: number, zone: string): number {
  if (zone === 'UTC') return 0;
  const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(formatFor(zone).format(instantMs)) ?? [];
  return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
}

export const wallClockAt = (instantMs: number, zone: string): number => instantMs + offsetMsAt(instantMs, zone);

/** The instants, ascending, at which the zone's clocks show any of these ascending times of one day. */
export function instantsOf(wallClocks: readonly number[], zone: string): number[] {
  const [first = 0] = wallClocks;
  let [from, to] = [first - DAY_MS, first + 2 * DAY_MS];
  const [early, late] = [offsetMsAt(from, zone), offsetMsAt(to, zone)];
  while (early !== late && to - from > 1) {
    const middle = Math.floor((from + to) / 2);
    if (offsetMsAt(middle, zone) === early) from = middle;
    else to = middle;
  }
  // `to` is now the moment at which the clocks change, if they do.
  return [
    ...wallClocks.map((time) => time - early).filter((instant) => instant < to),
    ...wallClocks.map((time) => time - late).filter((instant) => instant >= to),
  ];
}
