import type { Nanos } from '../../base/time.ts';
import { shortId } from '../../model/record.ts';
import { formatAgo, formatTime } from './units.ts';

export interface View {
  readonly now: Nanos;
  /** Whole ids, and times instead of ages. */
  readonly verbose?: boolean;
}

/** For what shows ids, and no times. */
export type IdView = Pick<View, 'verbose'>;

export const formatId = (id: string, { verbose }: IdView): string => (verbose ? id : shortId(id));

export const formatWhen = (time: Nanos, { now, verbose }: View): string =>
  verbose ? formatTime(time) : formatAgo(time, now);
