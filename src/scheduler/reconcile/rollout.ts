import type { Nanos } from '../../base/time.ts';
import { runsToCompletion } from '../../jobspec/job-types.ts';
import type { Job, TaskGroup } from '../../jobspec/types.ts';
import { type Deployment, type DeploymentGroup, isActive } from '../../model/jobs/deployment.ts';
import { keyOfJob, UNSTORED } from '../../model/record.ts';
import { isHealthy, isUnhealthy } from '../health.ts';
import type { Change, Goal } from './changes.ts';

export const isDeploymentOf = (deployment: Deployment, job: Job): boolean =>
  !job.Stop && deployment.JobCreateIndex === job.CreateIndex && deployment.JobVersion === job.Version;

export const awaitsPromotion = ({ DesiredCanaries, Promoted }: DeploymentGroup): boolean =>
  DesiredCanaries > 0 && !Promoted;

export const isHalted = (deployment: Deployment | undefined): boolean =>
  deployment?.Status === 'failed' || deployment?.Status === 'paused';

/** Whether the group's updates go through deployments. */
export const rollsOut = (job: Job, { Update }: TaskGroup): boolean =>
  !runsToCompletion(job) && (Update?.MaxParallel ?? 0) > 0;

/** A version that has proved itself is not put on trial again. */
export const canariesFor = (job: Job, { Update }: TaskGroup): number => (job.Stable ? 0 : (Update?.Canary ?? 0));

export function describeRunning(groups: readonly DeploymentGroup[]): string {
  const waiting = groups.filter(awaitsPromotion);
  if (waiting.length === 0) return 'Deployment is running';
  return waiting.every(({ AutoPromote }) => AutoPromote)
    ? 'Deployment is running pending automatic promotion'
    : 'Deployment is running but requires manual promotion';
}

/** How many more allocations may be replaced, given what else the plan does to the group. */
export function updateAllowance(
  job: Job,
  group: TaskGroup,
  deployment: Deployment | undefined,
  changes: readonly Change[],
): number {
  if (isHalted(deployment)) return 0;
  if (!group.Update || !rollsOut(job, group) || (deployment && !isActive(deployment))) return Infinity;
  let onTrial = 0;
  for (const change of changes) {
    if (change.kind === 'place' || change.kind === 'update') onTrial++;
    else if (change.kind !== 'stop' && deployment && change.allocation.DeploymentID === deployment.ID) {
      if (isUnhealthy(change.allocation) || change.allocation.ClientStatus === 'failed') return 0;
      if (!isHealthy(change.allocation)) onTrial++;
    }
  }
  return Math.max(0, group.Update.MaxParallel - onTrial);
}

export const cancelled = (deployment: Deployment, job: Job | undefined, now: Nanos): Deployment => ({
  ...deployment,
  Status: 'cancelled',
  StatusDescription: job && !job.Stop ? 'Cancelled due to newer version of job' : 'Cancelled because job is stopped',
  ModifyTime: now,
});

export function startDeployment(job: Job, goals: ReadonlyMap<string, Goal>, ID: string, now: Nanos): Deployment {
  const groups = job.TaskGroups.flatMap((group) => {
    const goal = goals.get(group.Name);
    return goal ? [[group.Name, startGroup(group, goal)] as const] : [];
  });
  return {
    ID,
    ...keyOfJob(job),
    JobVersion: job.Version,
    JobCreateIndex: job.CreateIndex,
    JobModifyIndex: job.ModifyIndex,
    JobSpecModifyIndex: job.JobModifyIndex,
    Status: 'running',
    StatusDescription: describeRunning(groups.map(([, state]) => state)),
    TaskGroups: Object.fromEntries(groups),
    EvalPriority: job.Priority,
    IsMultiregion: false,
    CreateTime: now,
    ModifyTime: now,
    ...UNSTORED,
  };
}

const startGroup = ({ Update }: TaskGroup, { total, canaries }: Goal): DeploymentGroup => ({
  DesiredTotal: total,
  DesiredCanaries: canaries,
  PlacedAllocs: 0,
  PlacedCanaries: null,
  HealthyAllocs: 0,
  UnhealthyAllocs: 0,
  AutoPromote: Update?.AutoPromote ?? false,
  AutoRevert: Update?.AutoRevert ?? false,
  Promoted: false,
  ProgressDeadline: Update?.ProgressDeadline ?? 0,
  RequireProgressBy: null,
});

/** A system job's aim follows the nodes that come and go. Returns the same object if it stands. */
export function withGoals(deployment: Deployment, goals: ReadonlyMap<string, Goal>, now: Nanos): Deployment {
  let result = deployment;
  for (const [name, { total, canaries }] of goals) {
    const state = deployment.TaskGroups[name];
    if (!state || (state.DesiredTotal === total && state.DesiredCanaries === canaries)) continue;
    const TaskGroups = { ...result.TaskGroups, [name]: { ...state, DesiredTotal: total, DesiredCanaries: canaries } };
    result = { ...result, TaskGroups, ModifyTime: now };
  }
  return result;
}
