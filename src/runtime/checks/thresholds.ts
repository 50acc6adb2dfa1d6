import type { Check } from '../../jobspec/types.ts';
import type { CheckStatus } from '../../model/services/check.ts';
import type { Finding } from './probe.ts';

/** A status, and the run of like findings that may be about to change it. */
export interface Standing {
  readonly status: CheckStatus;
  readonly successes: number;
  readonly failures: number;
}

type Thresholds = Pick<Check, 'SuccessBeforePassing' | 'FailuresBeforeCritical' | 'FailuresBeforeWarning'>;

/** As in Consul, a warning that the task itself gives counts as a success. */
export function standingAfter(before: Standing, found: Finding['status'], thresholds: Thresholds): Standing {
  const { SuccessBeforePassing, FailuresBeforeCritical, FailuresBeforeWarning } = thresholds;
  if (found !== 'critical') {
    const successes = before.successes + 1;
    return { status: successes >= SuccessBeforePassing ? found : before.status, successes, failures: 0 };
  }
  const failures = before.failures + 1;
  // A failure never makes a check look better than it did.
  const warns = before.status === 'passing' && FailuresBeforeWarning > 0 && failures >= FailuresBeforeWarning;
  const status = failures >= FailuresBeforeCritical ? 'critical' : warns ? 'warning' : before.status;
  return { status, successes: 0, failures };
}
