import { fromTimestamp, type Nanos, toTimestamp } from '../../base/time.ts';
import { type Allocation, type AllocationRecord, type ClientStatus, groupOf } from './allocation.ts';

const STATES_KEPT = 10;

type History = Pick<AllocationRecord, 'AllocStates'>;

/** How long it may stay `unknown`. Zero if it is lost as soon as its node falls silent. */
export const lostAfter = (allocation: Allocation): Nanos => groupOf(allocation).Disconnect?.LostAfter ?? 0;

/** How long a node that is cut off lets it run on. Zero if there is no end to that. */
export const stopOnClientAfter = (allocation: Allocation): Nanos =>
  groupOf(allocation).Disconnect?.StopOnClientAfter ?? 0;

export const withState = <Subject extends History>(allocation: Subject, Value: ClientStatus, now: Nanos): Subject => ({
  ...allocation,
  AllocStates: [...(allocation.AllocStates ?? []), { Field: 0, Value, Time: toTimestamp(now) }].slice(-STATES_KEPT),
});

/** When it was found to be so, if nothing has been learned of it since. */
export function timeOfBecoming({ AllocStates }: History, status: ClientStatus): Nanos | undefined {
  const last = AllocStates?.at(-1);
  return last?.Value === status ? fromTimestamp(last.Time) : undefined;
}

/** What its node has said since it came back. The allocation stays `unknown` until the scheduler has acted on that. */
export function statusOnReturn({ ClientStatus, AllocStates }: AllocationRecord): ClientStatus | undefined {
  const last = AllocStates?.at(-1)?.Value;
  return ClientStatus === 'unknown' && last !== 'unknown' ? last : undefined;
}
