import { sumBy } from '../../base/collections.ts';
import type { Nanos } from '../../base/time.ts';
import { sameSpecification } from '../../jobspec/compare.ts';
import { runsOnEveryNode, runsToCompletion } from '../../jobspec/job-types.ts';
import type { Job, TaskGroup } from '../../jobspec/types.ts';
import { type Allocation, hasEnded, isLive, isWanted } from '../../model/allocations/allocation.ts';
import { isActive } from '../../model/jobs/deployment.ts';
import { awaitsDispatch, launchesJobs } from '../../model/jobs/launch.ts';
import { awaitsPromotion } from '../../model/jobs/rollout.ts';
import { keyOfJob } from '../../model/record.ts';
import type { Explanation, GroupExplanation, Hold } from '../../model/scheduling/explanation.ts';
import { type ClusterView, surroundings } from '../cluster-view.ts';
import { isCanary } from '../health.ts';
import type { JobView, Plan } from '../plan.ts';
import { isDeploymentOf } from '../reconcile/rollout.ts';
import { schedule } from '../schedule.ts';
import { delaysAmong } from './delays.ts';
import { type Candidate, judgeNodes } from './nodes.ts';

type View = JobView & { readonly job: Job };

/** Where the cluster's one full job stands, and why. With `proposed`, where it would stand if that were submitted. */
export function explainJob(cluster: ClusterView, proposed: Job | undefined, now: Nanos): Explanation {
  const view = viewOfJob(cluster, proposed);
  const { job, config } = view;
  const plan = schedule(view, { evaluationId: 'explanation', now, seed: 'explanation' });
  return {
    ...keyOfJob(job),
    Version: job.Version,
    IsSubmitted: job === cluster.jobs[0]?.job,
    Holds: [...(config?.PauseEvalBroker ? [{ Kind: 'scheduler-paused' } as const] : []), ...holdsOf(view)],
    Groups: job.TaskGroups.map((group) => explainGroup(view, group, plan)),
    Unjudged: cluster.unjudged,
  };
}

/** A job that launches others is judged as its next child would be. */
export function viewOfJob({ nodes, config, volumes, bystanders, jobs }: ClusterView, proposed: Job | undefined): View {
  const { job: stored, allocations = [], deployment } = jobs[0] ?? {};
  const job = proposed ? asSubmitted(proposed, stored) : stored;
  if (!job) throw new Error('there is no job to explain');
  const unended = [...bystanders, ...allocations.filter((each) => !hasEnded(each))];
  return { job, allocations, deployment, nodes, config, volumes, ...surroundings(() => unended) };
}

export function asSubmitted(proposed: Job, current: Job | undefined): Job {
  if (!current) return { ...proposed, Version: 0 };
  if (sameSpecification(current, proposed)) return current;
  return { ...proposed, Version: current.Version + 1, CreateIndex: current.CreateIndex };
}

function holdsOf({ job, deployment }: View): Hold[] {
  if (job.Stop) return [{ Kind: 'stopped' }];
  if (awaitsDispatch(job)) return [{ Kind: 'parameterized', Parameters: job.ParameterizedJob }];
  if (launchesJobs(job)) return [{ Kind: 'periodic' }];
  if (!deployment || !isDeploymentOf(deployment, job)) return [];
  if (deployment.Status === 'failed') return [{ Kind: 'failed', Description: deployment.StatusDescription }];
  if (deployment.Status === 'paused') return [{ Kind: 'paused' }];
  if (awaitsPromotion(deployment)) return [{ Kind: 'promotion' }];
  if (!isActive(deployment)) return [];
  const groups = Object.values(deployment.TaskGroups);
  const [Healthy, Desired] = [sumBy(groups, (each) => each.HealthyAllocs), sumBy(groups, (each) => each.DesiredTotal)];
  return [{ Kind: 'health', Healthy, Desired }];
}

function explainGroup(view: View, group: TaskGroup, plan: Plan): GroupExplanation {
  const { job } = view;
  const isOfGroup = ({ TaskGroup }: Allocation): boolean => TaskGroup === group.Name;
  const allocations = view.allocations.filter(isOfGroup);
  const created = plan.created.filter(isOfGroup);
  const running = allocations.filter((each) => isLive(each) && each.ClientStatus === 'running');
  const isDone = (each: Allocation): boolean =>
    runsToCompletion(job) && isWanted(each) && each.ClientStatus === 'complete' && each.Job.Version === job.Version;
  const candidate = candidateOf(plan, group.Name, created) ?? { job, name: null };
  return {
    Name: group.Name,
    Count: runsOnEveryNode(job) ? null : group.Count,
    Running: running.filter((each) => !isCanary(each)).length,
    Canaries: running.filter(isCanary).length,
    Complete: allocations.filter(isDone).length,
    Placeable: created.length,
    Unplaced: plan.queued[group.Name] ?? 0,
    Delayed: delaysAmong(allocations, view, plan),
    JudgedFor: candidate.name,
    Nodes: judgeNodes(afterPlan(view, plan), group.Name, candidate),
  };
}

/** The first allocation that found no place says most. Failing that, the last that found one. */
function candidateOf(plan: Plan, groupName: string, created: readonly Allocation[]): Candidate | undefined {
  const unplaced = plan.firstUnplaced.get(groupName);
  if (unplaced) return { ...unplaced, inPlaceOf: unplaced.stopsPrevious && unplaced.previous };
  const last = created.at(-1);
  return last && { job: last.Job, name: last.Name, inPlaceOf: last, tracker: last.RescheduleTracker };
}

/** What the plan stops has gone, since the plan itself counts on that. */
function afterPlan(view: JobView, { created, changed }: Plan): JobView {
  const wereLive = new Set(view.allocations.filter(isLive).map(({ ID }) => ID));
  const own = new Set(view.allocations.map(({ ID }) => ID));
  const gone = new Set(
    changed.filter((each) => !isLive(each) && (wereLive.has(each.ID) || !own.has(each.ID))).map(({ ID }) => ID),
  );
  return {
    ...view,
    allocations: [...view.allocations.filter(({ ID }) => !gone.has(ID)), ...created],
    occupants: () => [...view.occupants()].filter(({ ID }) => !gone.has(ID)),
  };
}
