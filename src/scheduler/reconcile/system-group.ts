import { groupBy } from '../../base/collections.ts';
import { runsToCompletion } from '../../jobspec/job-types.ts';
import { type Allocation, allocationName, hasEnded, isLive, mayBeLive } from '../../model/allocations/allocation.ts';
import { isStuck } from '../../model/allocations/stuck.ts';
import { isActive } from '../../model/jobs/deployment.ts';
import type { Node } from '../../model/nodes/node.ts';
import { isCanary } from '../health.ts';
import { type Change, type Goal, type GroupChanges, keep, type Placement, stop } from './changes.ts';
import { awaitsClaimsOf } from './claim-order.ts';
import { awaitsPromotion, canariesFor, isHalted, rollsOut, updateAllowance } from './rollout.ts';
import {
  byClaim,
  dismiss,
  holdsSlot,
  isCurrent,
  isSteady,
  predecessorAmong,
  refresh,
  type Situation,
  unseat,
} from './situation.ts';

/** Works out what must change in a group of a system or sysbatch job, which has one slot on each node that suits it. */
export function reconcileSystemGroup(situation: Situation): GroupChanges {
  const { job, group, allocations, deployment, terrain } = situation;
  const targets = new Map((group.Count > 0 ? terrain.nodesFor(job, group) : []).map((node) => [node.ID, node]));
  const byNode = groupBy(allocations, ({ NodeID }) => NodeID);
  const all = [...new Set([...targets.keys(), ...byNode.keys()])].flatMap((id) =>
    reconcileNode(byNode.get(id) ?? [], targets.get(id), situation),
  );
  const outdated = all.filter(replacesRunning);
  const others = all.filter((change) => !replacesRunning(change));
  const holders = outdated.map(({ previous }) => previous);
  const later = new Set(others.filter((change) => awaitsClaimsOf(holders, change, group.Name)));
  const rest = others.filter((change) => !later.has(change));

  const goal = goalOf(situation, targets, outdated.length);
  const state = deployment?.TaskGroups[group.Name];
  const isOnTrial = state ? awaitsPromotion(state) : (goal?.canaries ?? 0) > 0;
  const allowance = isOnTrial ? canaryAllowance(goal, rest, situation) : updateAllowance(job, group, deployment, rest);
  const replacements = outdated.map(
    (placement, position): Change =>
      position < allowance ? { ...placement, isCanary: isOnTrial } : keep(placement.previous),
  );
  const changes = [...rest, ...replacements, ...later];
  const suitsNoNode = group.Count > 0 && targets.size === 0 && !allocations.some((each) => isCurrent(each, job));
  return { name: group.Name, changes, goal, suitsNoNode };
}

const replacesRunning = (change: Change): change is Placement & { readonly previous: Allocation } =>
  change.kind === 'place' && change.stopsPrevious === 'updated' && !!change.previous && isLive(change.previous);

/** `target` is the node, if the group belongs on it and it takes new work. */
function reconcileNode(allocations: readonly Allocation[], target: Node | undefined, situation: Situation): Change[] {
  const { job, group, terrain } = situation;
  const [holder, ...duplicates] = allocations.filter((each) => holdsSlot(each, job)).sort(byClaim(terrain));
  const former = allocations.filter((each) => !holdsSlot(each, job));
  const place = (previous: Allocation | undefined, stopsPrevious?: Placement['stopsPrevious']): Placement[] => {
    const name = allocationName(job.ID, group.Name, 0);
    return target ? [{ kind: 'place', job, name, node: target, previous, stopsPrevious }] : [];
  };

  function tend(allocation: Allocation): Change[] {
    if (group.Count === 0 || terrain.isLost(allocation)) return unseat(allocation, terrain);
    // It has failed, and cannot finish failing. The slot is vacated even if nothing can fill it yet.
    if (isSteady(allocation, terrain) && isStuck(allocation) && !runsToCompletion(job))
      return [stop(allocation, 'rescheduled'), ...place(allocation)];
    if (isSteady(allocation, terrain)) {
      if (isCurrent(allocation, job) || !terrain.acceptsWork(allocation.NodeID)) return [keep(allocation)];
      if (!target) return [stop(allocation, 'notNeeded')];
      const change = refresh(allocation, situation);
      return change ? [change] : place(allocation, 'updated');
    }
    if (mayBeLive(allocation) && allocation.DesiredTransition?.Migrate) {
      const isReplaced = !allocation.DesiredTransition?.MigrateDisablePlacement;
      return [
        stop(allocation, terrain.acceptsWork(allocation.NodeID) ? 'migrated' : 'drained'),
        ...(isReplaced ? place(allocation) : []),
      ];
    }
    if (!target || !deservesRetry(allocation, target, situation)) return [keep(allocation)];
    return place(allocation, isCurrent(allocation, job) ? 'rescheduled' : 'updated');
  }

  const predecessor = predecessorAmong(former);
  return [
    ...former.flatMap((each) => dismiss(each, terrain)),
    ...duplicates.flatMap((each) => unseat(each, terrain)),
    ...(holder ? tend(holder) : place(predecessor && !hasEnded(predecessor) ? predecessor : undefined)),
  ];
}

/** With no reschedule delay to pace it, a failure is retried only once the job or the node has changed. */
function deservesRetry(ended: Allocation, node: Node, { job }: Situation): boolean {
  if (ended.ClientStatus !== 'failed') return false;
  if (ended.DesiredTransition?.ForceReschedule) return true;
  return !runsToCompletion(job) && (!isCurrent(ended, job) || node.ModifyIndex > ended.ModifyIndex);
}

/** `canary` is a percentage of the nodes here. */
function goalOf(situation: Situation, targets: ReadonlyMap<string, Node>, outdatedCount: number): Goal | undefined {
  const { job, group, allocations, deployment, terrain } = situation;
  if (!rollsOut(job, group)) return undefined;
  const running = allocations.filter((each) => isLive(each) && targets.has(each.NodeID));
  const current = running.filter((each) => isCurrent(each, job));
  const total = targets.size - current.filter((each) => !deployment || each.DeploymentID !== deployment.ID).length;
  if (deployment) {
    const state = deployment.TaskGroups[group.Name];
    if (!state || !isActive(deployment)) return undefined;
    const possibleCanaries = state.Promoted ? Infinity : outdatedCount + current.filter(isCanary).length;
    // One on a node that has become ineligible still counts as healthy, and must not stand in for another node's.
    const aside = allocations.filter(
      (each) => each.DeploymentID === deployment.ID && isSteady(each, terrain) && !targets.has(each.NodeID),
    );
    return { total: total + aside.length, canaries: Math.min(state.DesiredCanaries, possibleCanaries) };
  }
  const isNews = running.length > current.length || !allocations.some((each) => isCurrent(each, job));
  const canaries = Math.min(outdatedCount, Math.ceil((targets.size * canariesFor(job, group)) / 100));
  return isNews && total > 0 ? { total, canaries } : undefined;
}

/** A node has no room for two, so a system job's canary replaces the allocation that was there. */
function canaryAllowance(goal: Goal | undefined, changes: readonly Change[], { job, deployment }: Situation): number {
  if (!goal || isHalted(deployment)) return 0;
  const placed = changes.filter(
    (change) => change.kind === 'keep' && isCanary(change.allocation) && isCurrent(change.allocation, job),
  );
  return goal.canaries - placed.length;
}
