import { type Nanos, SECOND } from '../../base/time.ts';
import { exactly, formatTime } from '../format/time.ts';
import { Struct, type Value } from '../value.ts';
import { type Functions, fn, text } from './define.ts';

/** With the common methods of Go's `time.Time`, in UTC. */
export function timeValue(time: Nanos): Struct {
  const nanos = exactly(time);
  const written = formatTime(time, '2006-01-02 15:04:05.999999999 -0700 MST');
  const part = (layout: string): Functions[string] => fn([], () => BigInt(formatTime(time, layout)));
  const itself = fn([], (): Value => value);
  const methods: Functions = {
    Time: itself,
    UTC: itself,
    String: fn([], () => written),
    Format: fn([text], (layout) => formatTime(time, layout)),
    Unix: fn([], () => nanos / BigInt(SECOND)),
    UnixMilli: fn([], () => nanos / 1_000_000n),
    UnixNano: fn([], () => nanos),
    Year: part('2006'),
    Month: fn([], () => formatTime(time, 'January')),
    Day: part('2'),
    Hour: part('15'),
    Minute: part('4'),
    Second: part('5'),
  };
  const value = new Struct('Time', {}, { methods, text: written, json: nanos });
  return value;
}
