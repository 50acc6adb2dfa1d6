import { HOUR, type Nanos, SECOND } from '../../base/time.ts';

export interface LockTerms {
  /** How long it lasts without a renewal. */
  readonly TTL: Nanos;
  /** How long nobody can take it after that, so that a holder who has lost it has time to notice. */
  readonly LockDelay: Nanos;
}

/** Whether it still holds is worked out from the time, so nothing has to run when it lapses. */
export interface VariableLock extends LockTerms {
  /** The holder's secret. */
  readonly ID: string;
  readonly RenewedAt: Nanos;
}

export const DEFAULT_LOCK_TERMS: LockTerms = { TTL: 15 * SECOND, LockDelay: 15 * SECOND };

export const canBeRenewed = ({ RenewedAt, TTL }: VariableLock, now: Nanos): boolean => now <= RenewedAt + TTL;

export const lockInForce = (lock: VariableLock | undefined, now: Nanos): VariableLock | undefined =>
  lock && now <= lock.RenewedAt + lock.TTL + lock.LockDelay ? lock : undefined;

export function complaintAboutLock({ TTL, LockDelay }: LockTerms): string | undefined {
  if (TTL < 10 * SECOND || TTL > 24 * HOUR) return 'TTL must be between 10 seconds and 24 hours';
  if (LockDelay < 0 || LockDelay > 24 * HOUR) return 'LockDelay must be between 0 seconds and 24 hours';
  return undefined;
}
