import type { Nanos } from '../base/time.ts';
import { runsOnEveryNode } from '../jobspec/job-types.ts';
import type { Allocation, DesiredTransition } from '../model/allocations/allocation.ts';
import { hasAttemptLeft } from './reschedule.ts';

/**
 * What to ask of the scheduler when a person stops a live allocation. A service's is always replaced. Batch work may
 * not be safe to repeat, so with `reschedule` it spends one of its attempts, and only without is it simply moved.
 * A system job's would come back in the same place.
 */
export function stopRequest(allocation: Allocation, now: Nanos, reschedule: boolean): DesiredTransition {
  const { Type } = allocation.Job;
  if (Type === 'service' || (Type === 'batch' && !reschedule)) return { Migrate: true };
  const isReplaced = !runsOnEveryNode(allocation.Job) && hasAttemptLeft(allocation, now);
  return { Migrate: true, ...(isReplaced ? { Reschedule: true } : { MigrateDisablePlacement: true }) };
}
