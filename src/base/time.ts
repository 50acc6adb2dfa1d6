/** Durations and Unix times are nanoseconds in plain numbers, as in Nomad's JSON. */
export type Nanos = number;

export const MICROSECOND: Nanos = 1e3;
export const MILLISECOND: Nanos = 1e6;
export const SECOND: Nanos = 1e9;
export const MINUTE: Nanos = 60 * SECOND;
export const HOUR: Nanos = 60 * MINUTE;

export function earliest(times: Iterable<Nanos | undefined>): Nanos | undefined {
  let first: Nanos | undefined;
  for (const time of times) if (time !== undefined && (first === undefined || time < first)) first = time;
  return first;
}

/** An RFC 3339 time, which Nomad's JSON uses wherever it does not use `Nanos`. */
export type Timestamp = string;

/** How Nomad writes a time that was never set. */
export const NEVER: Timestamp = '0001-01-01T00:00:00Z';

export const toTimestamp = (time: Nanos): Timestamp => new Date(Math.round(time / MILLISECOND)).toISOString();

export const fromTimestamp = (timestamp: Timestamp | null | undefined): Nanos | undefined =>
  timestamp && timestamp !== NEVER ? Date.parse(timestamp) * MILLISECOND : undefined;

export const isTimestamp = (text: string): boolean =>
  /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/.test(text) && !Number.isNaN(Date.parse(text));

const UNITS: Readonly<Record<string, Nanos>> = {
  ns: 1,
  us: MICROSECOND,
  µs: MICROSECOND,
  μs: MICROSECOND,
  ms: MILLISECOND,
  s: SECOND,
  m: MINUTE,
  h: HOUR,
};

const LONGEST: Nanos = 2 ** 63;

/** Reads Go's duration syntax, such as `1h30m` or `-1.5s`. */
export function parseDuration(text: string): Nanos | undefined {
  const unsigned = text.replace(/^[+-]/, '');
  if (unsigned === '0') return 0;
  let total = 0;
  let length = 0;
  for (const [part, amount, unit = ''] of unsigned.matchAll(/(\d+(?:\.\d*)?|\.\d+)(ns|[uµμm]s|[smh])/gy)) {
    total += Math.round(Number(amount) * (UNITS[unit] ?? 0));
    length += part.length;
  }
  if (length === 0 || length < unsigned.length || total >= LONGEST) return undefined;
  return text.startsWith('-') ? 0 - total : total;
}

/** Writes a duration as Go does: `1h0m0s`, `1.5s`, `200ms`. */
export function formatDuration(duration: Nanos): string {
  if (duration < 0) return `-${formatDuration(-duration)}`;
  if (duration === 0) return '0s';
  if (duration < MICROSECOND) return `${duration}ns`;
  if (duration < MILLISECOND) return `${duration / MICROSECOND}µs`;
  if (duration < SECOND) return `${duration / MILLISECOND}ms`;
  const hours = Math.floor(duration / HOUR);
  const minutes = Math.floor((duration % HOUR) / MINUTE);
  const seconds = ((duration % MINUTE) / SECOND).toFixed(9).replace(/\.?0+$/, '');
  return `${hours ? `${hours}h` : ''}${hours || minutes ? `${minutes}m` : ''}${seconds}s`;
}
