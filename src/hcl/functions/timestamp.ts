const RFC_3339 = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d+))?(?:Z|([+-])([01]\d|2[0-3]):([0-5]\d))$/;

export interface LocalTime {
  /** What a clock in that zone shows, in the date's UTC fields. */
  readonly clock: Date;
  readonly nanoseconds: number;
  readonly offsetMinutes: number;
}

export const padded = (number: number, digits = 2): string => String(number).padStart(digits, '0');

export function parseTimestamp(text: string): LocalTime | undefined {
  const [, written, fraction = '', sign, hours = 0, minutes = 0] = RFC_3339.exec(text) ?? [];
  const clock = new Date(`${written}Z`);
  // A date would roll 30 February over into March.
  if (!written || Number.isNaN(clock.getTime()) || !clock.toISOString().startsWith(written)) return undefined;
  const offsetMinutes = (Number(hours) * 60 + Number(minutes)) * (sign === '-' ? -1 : 1);
  return { clock, nanoseconds: Number(fraction.slice(0, 9).padEnd(9, '0')), offsetMinutes };
}

export function formatOffset({ offsetMinutes }: LocalTime, separator: string): string {
  const size = Math.abs(offsetMinutes);
  return `${offsetMinutes < 0 ? '-' : '+'}${padded(Math.floor(size / 60))}${separator}${padded(size % 60)}`;
}

export const formatZone = (time: LocalTime): string => (time.offsetMinutes === 0 ? 'Z' : formatOffset(time, ':'));

/** RFC 3339, in whole seconds. */
export function formatTimestamp(time: LocalTime): string {
  const afterYear = time.clock.toISOString().slice(-'-01-02T03:04:05.000Z'.length, -'.000Z'.length);
  return `${padded(time.clock.getUTCFullYear(), 4)}${afterYear}${formatZone(time)}`;
}
