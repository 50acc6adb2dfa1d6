import { groupBy, remember } from '../../base/collections.ts';
import { mustReplace } from '../../jobspec/compare.ts';
import { runsOnEveryNode } from '../../jobspec/job-types.ts';
import type { Job } from '../../jobspec/types.ts';
import { type Allocation, isLive } from '../../model/allocations/allocation.ts';
import { type Deployment, isActive } from '../../model/jobs/deployment.ts';
import type { Chance } from '../chance.ts';
import type { JobView, Occasion } from '../plan.ts';
import { withoutEarlyReplacements } from './absence.ts';
import type { GroupChanges, Terrain } from './changes.ts';
import { reconcileCountedGroup } from './counted-group.ts';
import { cancelled, isDeploymentOf, startDeployment, withGoals } from './rollout.ts';
import { dismiss, isCurrent, type Situation } from './situation.ts';
import { pastTheStuck } from './stuck.ts';
import { reconcileSystemGroup } from './system-group.ts';

export interface JobChanges {
  readonly groups: readonly GroupChanges[];
  /** Created or changed, oldest first. */
  readonly deployments: readonly Deployment[];
  /** The one that allocations of the current version join. */
  readonly activeDeployment: Deployment | undefined;
}

/** Works out what must change for a job to be as it is written, but not where anything goes. */
export function reconcile(view: JobView, terrain: Terrain, occasion: Occasion, chance: Chance): JobChanges {
  const job = view.job?.Stop ? undefined : view.job;
  const latest = view.deployment;
  const isInForce = job && latest && isDeploymentOf(latest, job) && !hasMissedSome(latest, job, view, terrain);
  const deployment = isInForce ? latest : undefined;
  const superseded = latest && !deployment && isActive(latest) ? [cancelled(latest, job, occasion.now)] : [];

  const names = new Set(job?.TaskGroups.map(({ Name }) => Name));
  const belongs = ({ Job, TaskGroup }: Allocation): boolean =>
    Job.CreateIndex === job?.CreateIndex && names.has(TaskGroup);
  const strays = [...byGroup(view.allocations.filter((each) => !belongs(each)))].map(([name, allocations]) => ({
    name,
    changes: allocations.flatMap((each) => dismiss(each, terrain)),
  }));
  if (!job) return { groups: strays, deployments: superseded, activeDeployment: undefined };

  const members = byGroup(view.allocations.filter(belongs));
  const reconcileGroup = (situation: Situation): GroupChanges =>
    runsOnEveryNode(job) ? reconcileSystemGroup(situation) : pastTheStuck(reconcileCountedGroup(situation), situation);
  const groups = job.TaskGroups.map((group) => {
    const allocations = members.get(group.Name) ?? [];
    const isObsolete = obsolescence(job, group.Name);
    const changes = reconcileGroup({ job, group, allocations, deployment, terrain, occasion, isObsolete });
    return withoutEarlyReplacements(changes, allocations, occasion.now);
  });

  const goals = new Map(groups.flatMap(({ name, goal }) => (goal ? [[name, goal] as const] : [])));
  const next = deployment
    ? withGoals(deployment, goals, occasion.now)
    : goals.size > 0
      ? startDeployment(job, goals, chance.id(), occasion.now)
      : undefined;
  return {
    groups: [...strays.filter(({ changes }) => changes.length > 0), ...groups],
    deployments: next && next !== deployment ? [...superseded, next] : superseded,
    activeDeployment: next && isActive(next) ? next : undefined,
  };
}

/** What was out of reach while a rollout succeeded gets a rollout of its own, or it would all be replaced at once. */
const hasMissedSome = ({ Status }: Deployment, job: Job, { allocations }: JobView, terrain: Terrain): boolean =>
  Status === 'successful' &&
  allocations.some((each) => isLive(each) && !isCurrent(each, job) && terrain.acceptsWork(each.NodeID));

const byGroup = (allocations: readonly Allocation[]): Map<string, Allocation[]> =>
  groupBy(allocations, ({ TaskGroup }) => TaskGroup);

/** Compares each earlier version with the current one once, however many allocations run it. */
function obsolescence(job: Job, groupName: string): (allocation: Allocation) => boolean {
  const answers = new Map([[job.Version, false]]);
  return ({ Job }) => remember(answers, Job.Version, () => mustReplace(Job, job, groupName));
}
