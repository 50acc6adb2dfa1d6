import { fromTimestamp, type Nanos } from '../base/time.ts';
import type { ReschedulePolicy } from '../jobspec/types.ts';
import { type Allocation, groupOf, type RescheduleEvent, type RescheduleTracker } from '../model/allocation.ts';
import { timeOfBecoming } from '../model/disconnect.ts';

/** How much history an unlimited policy keeps: enough for its delay function and for avoiding recent nodes. */
const EVENTS_KEPT = 5;

export interface Retry {
  readonly at: Nanos;
  readonly delay: Nanos;
  /** The earlier attempts that still matter. */
  readonly history: readonly RescheduleEvent[];
}

/** When a failed or `unknown` allocation is to be replaced. Undefined if its policy allows no further attempt. */
export function nextRetry(allocation: Allocation): Retry | undefined {
  const policy = groupOf(allocation).ReschedulePolicy;
  if (!policy) return undefined;
  const failedAt = timeOfBecoming(allocation, 'unknown') ?? failureTime(allocation);
  const events = allocation.RescheduleTracker?.Events ?? [];
  const history = policy.Unlimited
    ? events.slice(-EVENTS_KEPT)
    : events.filter(({ RescheduleTime }) => failedAt - RescheduleTime < policy.Interval);
  if (!policy.Unlimited && history.length >= policy.Attempts) return undefined;
  const delay = nextDelay(policy, events, failedAt);
  return { at: failedAt + delay, delay, history };
}

/** The history that the replacement of `failed` carries. */
export const trackerAfter = (failed: Allocation, { history, delay }: Retry, now: Nanos): RescheduleTracker => ({
  Events: [...history, { RescheduleTime: now, PrevAllocID: failed.ID, PrevNodeID: failed.NodeID, Delay: delay }],
  LastReschedule: 'ok',
});

function failureTime({ TaskStates, ModifyTime }: Allocation): Nanos {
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
