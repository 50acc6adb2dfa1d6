import { sumBy } from '../../base/collections.ts';
import { mustReplace } from '../../jobspec/compare.ts';
import { isLongRunning } from '../../jobspec/inherit.ts';
import type { Job } from '../../jobspec/types.ts';
import type { JobPlanResult } from '../jobs/job-requests.ts';
import type { DesiredUpdates } from './placement.ts';

/** How many allocations a plan would do each thing to, over all groups. */
export type PlanTotals = Readonly<
  Record<'create' | 'canary' | 'replace' | 'update' | 'migrate' | 'stop' | 'preempted' | 'unplaced', number>
>;

export function totalsOf({ Annotations, FailedTGAllocs }: JobPlanResult): PlanTotals {
  const total = (kind: keyof DesiredUpdates): number =>
    sumBy(Object.values(Annotations?.DesiredTGUpdates ?? {}), (updates) => updates[kind]);
  return {
    create: total('Place'),
    canary: total('Canary'),
    replace: total('DestructiveUpdate'),
    update: total('InPlaceUpdate'),
    migrate: total('Migrate'),
    stop: total('Stop'),
    preempted: total('Preemptions'),
    unplaced: sumBy(Object.values(FailedTGAllocs ?? {}), ({ CoalescedFailures }) => CoalescedFailures + 1),
  };
}

/** A plan covers the first step of a rollout. It counts as ignored the allocations that wait for their turn. */
export function replacedLater({ Diff, Annotations }: JobPlanResult, before: Job, after: Job): number {
  if (Diff?.Type !== 'Edited' || !isLongRunning(after.Type)) return 0;
  return sumBy(Object.entries(Annotations?.DesiredTGUpdates ?? {}), ([group, { Ignore }]) =>
    mustReplace(before, after, group) ? Ignore : 0,
  );
}

/** Whether the plan would start or stop anything. An update in place does neither. */
export function startsOrStops(plan: JobPlanResult): boolean {
  const { create, canary, replace, migrate, stop } = totalsOf(plan);
  return create + canary + replace + migrate + stop > 0;
}

/** Updates in place do not count by themselves: with ACLs on, Nomad plans them for a job that has not changed. */
export function verdictOn(plan: JobPlanResult): 'unchanged' | 'changed' | 'unplaced' {
  if (totalsOf(plan).unplaced > 0) return 'unplaced';
  return plan.Diff?.Type !== 'None' || startsOrStops(plan) ? 'changed' : 'unchanged';
}
