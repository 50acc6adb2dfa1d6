import { isClockSetBackSince } from '../base/clock.ts';
import { fromTimestamp, type Nanos } from '../base/time.ts';
import type { ReschedulePolicy } from '../jobspec/types.ts';
import {
  type Allocation,
  groupOf,
  hasEnded,
  type RescheduleEvent,
  type RescheduleTracker,
} from '../model/allocations/allocation.ts';
import { timeOfBecoming } from '../model/allocations/disconnect.ts';

/** How much history an unlimited policy keeps: enough for its delay function and for avoiding recent nodes. */
const EVENTS_KEPT = 5;

export interface Attempts {
  readonly used: number;
  readonly allowed: number;
}

/** When a failed or `unknown` allocation is to be replaced. Undefined if its policy allows no further attempt. */
export function retryTime(allocation: Allocation): Nanos | undefined {
  const failedAt = failureTime(allocation);
  return hasAttemptLeft(allocation, failedAt) ? failedAt + delayAfter(allocation) : undefined;
}

/** The same, but no further off than the whole delay, however far the clock has been set back. */
export function retryTimeSeenAt(allocation: Allocation, now: Nanos): Nanos | undefined {
  const time = retryTime(allocation);
  return time !== undefined && isClockSetBackSince(failureTime(allocation), now) ? now + delayAfter(allocation) : time;
}

export function hasAttemptLeft(allocation: Allocation, time: Nanos): boolean {
  const policy = groupOf(allocation).ReschedulePolicy;
  return Boolean(policy && (policy.Unlimited || historyAt(allocation, time).length < policy.Attempts));
}

/** Those that count against an allocation now, or did when it ended. Undefined if there is no limit. */
export function attemptsOf(allocation: Allocation, now: Nanos): Attempts | undefined {
  const policy = groupOf(allocation).ReschedulePolicy;
  if (!policy || policy.Unlimited) return undefined;
  const time = hasEnded(allocation) ? failureTime(allocation) : now;
  return { used: historyAt(allocation, time).length, allowed: policy.Attempts };
}

/** The history that the replacement of `failed` carries. One that did not wait records the delay all the same. */
export const trackerAfter = (failed: Allocation, now: Nanos): RescheduleTracker => ({
  Events: [
    ...historyAt(failed, now),
    { RescheduleTime: now, PrevAllocID: failed.ID, PrevNodeID: failed.NodeID, Delay: delayAfter(failed) },
  ],
  LastReschedule: 'ok',
});

/** The earlier attempts that still matter. */
function historyAt(allocation: Allocation, time: Nanos): readonly RescheduleEvent[] {
  const policy = groupOf(allocation).ReschedulePolicy;
  const events = allocation.RescheduleTracker?.Events ?? [];
  if (!policy || policy.Unlimited) return events.slice(-EVENTS_KEPT);
  return events.filter(({ RescheduleTime }) => time - RescheduleTime < policy.Interval);
}

function delayAfter(failed: Allocation): Nanos {
  const policy = groupOf(failed).ReschedulePolicy;
  return policy ? nextDelay(policy, failed.RescheduleTracker?.Events ?? [], failureTime(failed)) : 0;
}

/** It must not move once it is known, since an allocation gets only one follow-up evaluation. */
const failureTime = (allocation: Allocation): Nanos =>
  allocation.Stuck?.Since ?? allocation.WasStuckSince ?? timeOfBecoming(allocation, 'unknown') ?? endTime(allocation);

function endTime({ TaskStates, ModifyTime }: Allocation): Nanos {
  const ends = Object.values(TaskStates ?? {}).flatMap(({ FinishedAt }) => fromTimestamp(FinishedAt) ?? []);
  return ends.length > 0 ? Math.max(...ends) : ModifyTime;
}

function nextDelay(policy: ReschedulePolicy, events: readonly RescheduleEvent[], failedAt: Nanos): Nanos {
  const last = events.at(-1);
  if (!last || policy.DelayFunction === 'constant') return policy.Delay;
  const grown = last.Delay + (policy.DelayFunction === 'fibonacci' ? fibonacciStep(last, events.at(-2)) : last.Delay);
  if (policy.MaxDelay === 0 || grown <= policy.MaxDelay) return grown;
  const ranWell = failedAt - last.RescheduleTime > policy.MaxDelay;
  return ranWell ? policy.Delay : policy.MaxDelay;
}

/** A series starts with two equal delays, and so does one that has just been reset. */
const fibonacciStep = (last: RescheduleEvent, before: RescheduleEvent | undefined): Nanos =>
  before && before.Delay <= last.Delay ? before.Delay : 0;
