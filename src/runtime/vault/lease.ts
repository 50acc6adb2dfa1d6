import { MILLISECOND, type Nanos, SECOND } from '../../base/time.ts';

const FIRST_RETRY = 250 * MILLISECOND;
const SLOWEST_RETRY = 30 * SECOND;

export const retryDelay = (failures: number): Nanos => Math.min(FIRST_RETRY * 2 ** failures, SLOWEST_RETRY);

/** How long a token or a secret is good for. */
export interface Lease {
  /** What Vault granted last. */
  readonly seconds: number;
  readonly endsAt: Nanos;
  readonly isRenewable: boolean;
}

/** Undefined for what never expires. A renewal that gives less than `before` has met the limit, so it is the last. */
export function leaseOf(
  { lease_duration: seconds = 0, renewable = false }: { lease_duration?: number; renewable?: boolean },
  now: Nanos,
  before?: Lease,
): Lease | undefined {
  if (seconds <= 0 && !before) return undefined;
  return { seconds, endsAt: now + seconds * SECOND, isRenewable: renewable && seconds >= (before?.seconds ?? 0) };
}

/** A renewal is tried half way. A replacement disturbs the task, so it is left until later. */
export const dueTimeOf = ({ seconds, endsAt, isRenewable }: Lease): Nanos =>
  endsAt - seconds * SECOND * (isRenewable ? 0.5 : 0.15);
