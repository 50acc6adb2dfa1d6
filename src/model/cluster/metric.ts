import type { StringMap } from '../record.ts';

/** One figure, as it is now. */
export interface Gauge {
  /** Such as `nomad.client.uptime`. */
  readonly Name: string;
  readonly Value: number;
  readonly Labels: StringMap;
}

/** A gauge named `nomad.FAMILY.KEY` for each figure that has a value. */
export const gauges = (
  family: string,
  Labels: StringMap,
  figures: Readonly<Record<string, number | undefined>>,
): Gauge[] =>
  Object.entries(figures).flatMap(([name, Value]) =>
    Value === undefined ? [] : { Name: `nomad.${family}.${name}`, Value, Labels },
  );
