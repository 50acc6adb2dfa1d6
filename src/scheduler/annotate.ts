import { remember } from '../base/collections.ts';
import { isLive } from '../model/allocations/allocation.ts';
import type { DesiredUpdates, PlanAnnotations, PreemptedAllocation } from '../model/scheduling/placement.ts';
import type { Preemption } from './draft.ts';
import type { Transition } from './reconcile/absence.ts';
import type { Change, GroupChanges } from './reconcile/changes.ts';

type Heading = keyof DesiredUpdates;

const NONE: DesiredUpdates = {
  Place: 0,
  Stop: 0,
  Ignore: 0,
  InPlaceUpdate: 0,
  DestructiveUpdate: 0,
  Canary: 0,
  Migrate: 0,
  Preemptions: 0,
  RescheduleNow: 0,
  RescheduleLater: 0,
  Disconnect: 0,
  Reconnect: 0,
};

const TRANSITION_HEADINGS = { disconnect: 'Disconnect', reconnect: 'Reconnect', stop: 'Stop' } as const;

/** Counts what is meant to change in each group, whether or not there turns out to be room for it. */
export function annotate(
  groups: readonly GroupChanges[],
  transitions: readonly Transition[],
  preemptions: readonly Preemption[],
): PlanAnnotations {
  const counts = new Map<string, Record<Heading, number>>();
  for (const { name, changes } of groups) {
    const updates = remember(counts, name, () => ({ ...NONE }));
    for (const heading of changes.flatMap(headingsOf)) updates[heading]++;
  }
  for (const { kind, allocation } of transitions) {
    remember(counts, allocation.TaskGroup, () => ({ ...NONE }))[TRANSITION_HEADINGS[kind]]++;
  }
  for (const { by } of preemptions) remember(counts, by.TaskGroup, () => ({ ...NONE })).Preemptions++;
  return {
    DesiredTGUpdates: Object.fromEntries(counts),
    PreemptedAllocs: preemptions.length > 0 ? preemptions.map(preemptedStub) : null,
  };
}

function preemptedStub({ victim }: Preemption): PreemptedAllocation {
  const { ID, Name, Namespace, JobID, TaskGroup, NodeID, NodeName, Job } = victim;
  return { ID, Name, Namespace, JobID, JobType: Job.Type, TaskGroup, NodeID, NodeName };
}

function headingsOf(change: Change): Heading[] {
  switch (change.kind) {
    case 'keep':
      return ['Ignore'];
    case 'delay':
      return ['Ignore', 'RescheduleLater'];
    case 'update':
      return ['InPlaceUpdate'];
    case 'stop':
      return [change.reason === 'migrated' || change.reason === 'drained' ? 'Migrate' : 'Stop'];
    case 'place':
      if (change.stopsPrevious === 'rescheduled') return ['Place', 'Stop'];
      if (change.stopsPrevious) return change.isCanary ? ['Canary', 'DestructiveUpdate'] : ['DestructiveUpdate'];
      // A migration is counted once, where it stops.
      if (change.previous && isLive(change.previous) && change.previous.DesiredTransition?.Migrate) return [];
      return [change.isCanary ? 'Canary' : 'Place'];
  }
}
