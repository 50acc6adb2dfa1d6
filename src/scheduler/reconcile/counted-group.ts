import { groupBy } from '../../base/collections.ts';
import type { Job } from '../../jobspec/types.ts';
import {
  type Allocation,
  allocationIndex,
  allocationName,
  groupOf,
  hasEnded,
} from '../../model/allocations/allocation.ts';
import { isActive } from '../../model/jobs/deployment.ts';
import { isCanary } from '../health.ts';
import { type Change, type Goal, type GroupChanges, keep, type Placement } from './changes.ts';
import { awaitsClaimsOf } from './claim-order.ts';
import { mend } from './mend.ts';
import { awaitsPromotion, canariesFor, isHalted, rollsOut, updateAllowance } from './rollout.ts';
import {
  byClaim,
  dismiss,
  hasDoneItsWork,
  holdsSlot,
  isCurrent,
  isSteady,
  predecessorAmong,
  refresh,
  type Situation,
  unseat,
} from './situation.ts';
import { isOnStandby } from './unknown.ts';

/** A group has one slot for each index below its count. A slot has one holder at most, so names are unique. */
interface Seating {
  /** In order of index. */
  readonly holders: readonly Allocation[];
  readonly vacancies: readonly { readonly name: string; readonly predecessor: Allocation | undefined }[];
  /** Those of the deployment in hand. They hold no slot until they are promoted. */
  readonly canaries: readonly Allocation[];
  readonly dismissals: readonly Change[];
}

/** Works out what must change in a group of a service or batch job. */
export function reconcileCountedGroup(situation: Situation): GroupChanges {
  const { job, group, allocations, deployment, terrain } = situation;
  const seating = seat(situation);
  // A rollout that is paused or has failed spreads no further, not even in place.
  const refreshing = (each: Allocation): Change | undefined =>
    isHalted(deployment) && !isCurrent(each, job) ? undefined : refresh(each, situation);
  const refreshed = new Map(
    seating.holders.filter((each) => isSteady(each, terrain)).map((each) => [each, refreshing(each)]),
  );
  const outdated = [...refreshed.keys()].filter((each) => !refreshed.get(each));
  const goal = goalOf(situation, [...refreshed.keys()], outdated);
  const state = deployment?.TaskGroups[group.Name];
  const canaryCount = goal?.canaries ?? (state && awaitsPromotion(state) ? state.DesiredCanaries : 0);
  const isHeld = canaryCount > 0 || isHalted(deployment);

  // While the current version is on trial or has failed, what is lost of an earlier one comes back as it was.
  const versionAfter = (previous: Allocation): Job => (isHeld && situation.isObsolete(previous) ? previous.Job : job);
  const changes = [
    ...seating.dismissals,
    ...seating.holders.flatMap((each) =>
      refreshed.has(each) ? (refreshed.get(each) ?? []) : mend(each, versionAfter(each), situation),
    ),
    ...seating.canaries.flatMap((each) => (isSteady(each, terrain) ? keep(each) : mend(each, job, situation))),
    ...fillVacancies(seating, isHeld, versionAfter, situation),
    ...(isHalted(deployment) ? [] : newCanaries(canaryCount, seating, outdated, situation)),
  ];
  const later = new Set(changes.filter((change) => awaitsClaimsOf(outdated, change, group.Name)));
  const sooner = changes.filter((change) => !later.has(change));
  const allowance = isHeld ? 0 : updateAllowance(job, group, deployment, sooner);
  const replacements = outdated.map(
    (previous, position): Change =>
      position < allowance
        ? { kind: 'place', job, name: previous.Name, previous, stopsPrevious: 'updated' }
        : keep(previous),
  );
  const done = new Set(allocations.filter((each) => hasDoneItsWork(each, job)).map(({ Name }) => Name));
  const isNeeded = (change: Change): boolean => change.kind !== 'place' || !done.has(change.name);
  return {
    name: group.Name,
    changes: [...sooner.filter(isNeeded), ...replacements, ...[...later].filter(isNeeded)],
    goal,
  };
}

function seat({ job, group, allocations, deployment, terrain }: Situation): Seating {
  const holders: Allocation[] = [];
  const canaries: Allocation[] = [];
  const dismissals: Change[] = [];
  const former: Allocation[] = [];
  const trialId = deployment && isActive(deployment) ? deployment.ID : undefined;
  const state = deployment?.TaskGroups[group.Name];
  const isOnTrial = (canary: Allocation): boolean =>
    trialId !== undefined && canary.DeploymentID === trialId && state !== undefined && awaitsPromotion(state);

  const taken = new Set<number>();
  for (const allocation of allocations.toSorted(byClaim(terrain))) {
    const index = allocationIndex(allocation);
    if (!holdsSlot(allocation, job)) {
      const hasSlot = isCanary(allocation) ? isOnTrial(allocation) : index < group.Count;
      if (!(hasSlot && isOnStandby(allocation))) dismissals.push(...dismiss(allocation, terrain));
      if (!isCanary(allocation)) former.push(allocation);
    } else if (isCanary(allocation)) {
      if (isOnTrial(allocation)) canaries.push(allocation);
      else dismissals.push(...unseat(allocation, terrain));
    } else if (index < group.Count && !taken.has(index)) {
      taken.add(index);
      holders[index] = allocation;
    } else dismissals.push(...unseat(allocation, terrain));
  }

  const formerByIndex = groupBy(former, allocationIndex);
  const vacancies = indexesBelow(group.Count)
    .filter((index) => !taken.has(index))
    .map((index) => ({
      name: allocationName(job.ID, group.Name, index),
      predecessor: predecessorAmong(formerByIndex.get(index)),
    }));
  return { holders: holders.filter(Boolean), vacancies, canaries, dismissals };
}

const indexesBelow = (count: number): number[] => Array.from({ length: count }, (_, index) => index);

/** A version gets its deployment when the scheduler first acts on it. */
function goalOf(
  situation: Situation,
  steady: readonly Allocation[],
  outdated: readonly Allocation[],
): Goal | undefined {
  const { job, group, deployment, allocations } = situation;
  if (deployment || !rollsOut(job, group)) return undefined;
  const total = group.Count - steady.filter((each) => isCurrent(each, job)).length;
  const isNews = steady.some((each) => !isCurrent(each, job)) || !allocations.some((each) => isCurrent(each, job));
  if (!isNews || total === 0) return undefined;
  return { total, canaries: outdated.length > 0 ? canariesFor(job, group) : 0 };
}

/** Growth waits while a rollout is held. What was displaced, and found no place at the time, does not. */
function fillVacancies(
  { vacancies }: Seating,
  isHeld: boolean,
  versionAfter: (previous: Allocation) => Job,
  { job, allocations }: Situation,
): Placement[] {
  const counts = new Map(allocations.map((each) => [each.Job.Version, groupOf(each).Count]));
  const wasScaledAway = (former: Allocation): boolean =>
    [...counts].some(([version, count]) => version > former.Job.Version && count <= allocationIndex(former));
  return vacancies.flatMap(({ name, predecessor }): Placement[] => {
    if (predecessor && wasDisplaced(predecessor) && !wasScaledAway(predecessor)) {
      return [{ kind: 'place', job: versionAfter(predecessor), name, previous: predecessor }];
    }
    const previous = predecessor && !hasEnded(predecessor) ? predecessor : undefined;
    return isHeld ? [] : [{ kind: 'place', job, name, previous }];
  });
}

const wasDisplaced = ({ ClientStatus, DesiredStatus, DesiredTransition }: Allocation): boolean =>
  ClientStatus === 'lost' ||
  DesiredStatus === 'evict' ||
  Boolean(DesiredTransition?.Migrate && !DesiredTransition.MigrateDisablePlacement);

/** A canary takes the name of an allocation that it can replace, or else a free one. */
function newCanaries(
  count: number,
  { canaries, vacancies }: Seating,
  outdated: readonly Allocation[],
  { job, group }: Situation,
): Placement[] {
  if (canaries.length >= count) return [];
  const used = new Set(canaries.map(({ Name }) => Name));
  const beyondCount = indexesBelow(count).map((offset) => allocationName(job.ID, group.Name, group.Count + offset));
  return [...outdated.map(({ Name }) => Name), ...vacancies.map(({ name }) => name), ...beyondCount]
    .filter((name) => !used.has(name))
    .slice(0, count - canaries.length)
    .map((name) => ({ kind: 'place', job, name, isCanary: true }));
}
