import { isClockSetBackSince } from '../../base/clock.ts';
import { formatDuration, type Nanos } from '../../base/time.ts';
import type { RestartPolicy } from '../../jobspec/types.ts';

/** Delays are lengthened by up to this share, so that tasks that failed together do not return together. */
const MAX_JITTER = 0.25;

/** The restarts that count against the policy's current interval. */
export interface RestartWindow {
  readonly openedAt: Nanos;
  readonly attempts: number;
}

/** `succeeded` is for a task that is meant to end. A service that exits with 0 has `failed`. */
export type Outcome = 'succeeded' | 'failed' | 'unrecoverable';

export type RestartDecision =
  | { readonly kind: 'finish' }
  | { readonly kind: 'fail'; readonly reason: string }
  | { readonly kind: 'restart'; readonly reason: string; readonly delay: Nanos; readonly window: RestartWindow };

export interface RestartQuestion {
  readonly policy: Pick<RestartPolicy, 'Attempts' | 'Interval' | 'Delay' | 'Mode'>;
  readonly window: RestartWindow;
  readonly outcome: Outcome;
  readonly now: Nanos;
  /** From 0 up to 1. */
  readonly random: number;
}

export function decideRestart({ policy, window: last, outcome, now, random }: RestartQuestion): RestartDecision {
  if (outcome === 'succeeded') return { kind: 'finish' };
  if (outcome === 'unrecoverable') return { kind: 'fail', reason: 'Error was unrecoverable' };

  const isOver = now > last.openedAt + policy.Interval || isClockSetBackSince(last.openedAt, now);
  const current = isOver ? { openedAt: now, attempts: 0 } : last;
  const window = { ...current, attempts: current.attempts + 1 };
  if (window.attempts <= policy.Attempts) {
    const delay = Math.round(policy.Delay * (1 + MAX_JITTER * random));
    return { kind: 'restart', reason: 'Restart within policy', delay, window };
  }
  if (policy.Mode === 'delay') {
    const delay = window.openedAt + policy.Interval - now;
    return { kind: 'restart', reason: 'Exceeded allowed attempts, applying a delay', delay, window };
  }
  if (policy.Attempts <= 0) return { kind: 'fail', reason: 'Policy allows no restarts' };
  const allowance = `${policy.Attempts} in interval ${formatDuration(policy.Interval)}`;
  return { kind: 'fail', reason: `Exceeded allowed attempts ${allowance} and mode is "fail"` };
}
