import { type Allocation, groupOf } from '../model/allocations/allocation.ts';
import { isStuck } from '../model/allocations/stuck.ts';
import type { PlacementMetrics } from '../model/scheduling/placement.ts';
import { annotate } from './annotate.ts';
import { seededChance } from './chance.ts';
import { Draft } from './draft.ts';
import type { Occupancy } from './placement/filters.ts';
import { Refusals } from './placement/metrics.ts';
import { GroupPlacer, occupancyOf } from './placement/placer.ts';
import { Surveyor } from './placement/survey.ts';
import type { JobView, Occasion, Plan } from './plan.ts';
import { absenceTransitions, afterTransitions } from './reconcile/absence.ts';
import type { Change, Placement } from './reconcile/changes.ts';
import { reconcile } from './reconcile/job.ts';

/** What must be stored for a job to be as it is written. The same arguments always give the same plan. */
export function schedule(stored: JobView, occasion: Occasion): Plan {
  const transitions = absenceTransitions(stored, occasion.now);
  const view = { ...stored, allocations: afterTransitions(stored.allocations, transitions) };
  const { job } = view;
  const chance = seededChance(occasion.seed);
  const surveyor = new Surveyor(view);
  const { groups, deployments, activeDeployment } = reconcile(view, surveyor, occasion, chance);
  const changes = groups.flatMap((group) => group.changes);

  const draft = new Draft(occasion, chance, activeDeployment);
  draft.transit(transitions);
  const stops = ofKind('stop', changes);
  for (const { allocation, reason } of stops) draft.stop(allocation, reason);
  if (job) for (const { allocation } of ofKind('update', changes)) draft.updateInPlace(allocation, job);
  draft.followUp(ofKind('delay', changes));

  const failures = new Map<string, PlacementMetrics>();
  const queued = new Map<string, number>();
  const firstUnplaced = new Map<string, Placement>();
  const residents = (nodeId: string): Allocation[] =>
    (view.allocationsOn?.(nodeId) ?? []).filter((each) => !draft.hasEvicted(each));
  let occupancy: Occupancy | undefined;
  for (const { name, changes: ofGroup, suitsNoNode } of groups) {
    const placements = ofKind('place', ofGroup);
    queued.set(name, 0);
    if (job && suitsNoNode) {
      const survey = surveyor.survey(job, groupOf({ Job: job, TaskGroup: name }));
      failures.set(name, new Refusals(survey.unsuitable).metrics(survey, []));
    }
    if (placements.length === 0) continue;
    occupancy ??= occupancyOf(
      view,
      surveyor,
      new Set(stops.flatMap(({ allocation }) => (isStuck(allocation) ? [] : allocation.ID))),
    );
    const placer = new GroupPlacer(surveyor, occupancy, chance, residents);
    for (const placement of placements) {
      const placed = placer.place(placement, name, (site) => draft.create(placement, name, site));
      if (!placed && !firstUnplaced.has(name)) firstUnplaced.set(name, placement);
    }
    const failure = placer.failure();
    if (!failure) continue;
    failures.set(name, failure);
    queued.set(name, failure.CoalescedFailures + 1);
  }

  return {
    ...draft.records(),
    deployments,
    annotations: annotate(groups, transitions, draft.evictions()),
    failures: Object.fromEntries(failures),
    queued: Object.fromEntries(queued),
    firstUnplaced,
  };
}

const ofKind = <Kind extends Change['kind']>(
  kind: Kind,
  changes: readonly Change[],
): Extract<Change, { kind: Kind }>[] =>
  changes.filter((change): change is Extract<Change, { kind: Kind }> => change.kind === kind);
