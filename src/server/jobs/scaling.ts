import { UserError } from '../../base/errors.ts';
import type { JsonObject } from '../../jobspec/kinds.ts';
import type { Job, TaskGroup } from '../../jobspec/types.ts';
import { validateJob } from '../../jobspec/validate.ts';
import { isActive } from '../../model/jobs/deployment.ts';
import type { JobWriteResult } from '../../model/jobs/job-requests.ts';
import type { GroupScale, ScaleStatus, ScalingEvent } from '../../model/jobs/scaling.ts';
import { type JobKey, jobKey, keyOfJob, shortId, UNSTORED } from '../../model/record.ts';
import { groupNamed, scaled } from '../../scheduler/scaling.ts';
import type { State } from '../../state/tables.ts';
import { currentDeployment } from '../deployments/deployments.ts';
import { jobByKey } from '../lookups.ts';
import { commandFor } from '../namespace-lookups.ts';
import type { Server } from '../server.ts';
import type { Transaction } from '../transaction.ts';
import { assertValid } from './admission.ts';
import { assertUnchangedSince, evaluated } from './jobs.ts';
import { putVersionLike } from './versions.ts';

/** For each group. */
const EVENTS_KEPT = 20;

export interface ScalingRequest {
  readonly group: string;
  /** Without it, only the event is recorded. */
  readonly count?: number;
  readonly message?: string;
  readonly isError?: boolean;
  readonly meta?: JsonObject | null;
  /** Scale only if the job's `JobModifyIndex` is still this. */
  readonly checkIndex?: number;
}

export const scaleJob = (server: Server, key: JobKey, request: ScalingRequest): Promise<JobWriteResult> =>
  server.write('JobRegistered', (tx) => {
    const { count, message = '', isError = false, meta = null, checkIndex } = request;
    if (isError && count !== undefined) {
      throw new UserError('scaling action should not contain count if error is true', { code: 'invalid' });
    }
    const job = jobByKey(tx, key);
    const group = groupNamed(job, request.group);
    if (checkIndex !== undefined) assertUnchangedSince(checkIndex, job);
    const result =
      count === undefined
        ? { EvalID: '', EvalCreateIndex: 0, JobModifyIndex: job.JobModifyIndex, Index: tx.index }
        : putCount(tx, job, group, count);
    logEvent(tx, job, group, {
      Time: tx.now,
      Count: count ?? null,
      PreviousCount: group.Count,
      Message: message,
      Error: isError,
      Meta: meta,
      EvalID: result.EvalID || null,
      CreateIndex: tx.index,
    });
    return result;
  });

function putCount(tx: Transaction, current: Job, group: TaskGroup, count: number): JobWriteResult {
  const job = scaled(current, group, count);
  const errors = validateJob(job).flatMap(({ severity, message }) => (severity === 'error' ? message : []));
  assertValid({ job, errors });
  assertNotDeploying(tx, keyOfJob(job));
  return evaluated(tx, putVersionLike(tx, job), 'job-scaling');
}

/** A new version would cancel the rollout half way, and with it the canaries' trial. */
function assertNotDeploying(tx: Transaction, job: JobKey): void {
  const deployment = currentDeployment(tx, job);
  if (!deployment || !isActive(deployment)) return;
  throw new UserError('job scaling blocked due to active deployment', {
    code: 'invalid',
    why: `${shortId(deployment.ID)}: ${deployment.StatusDescription}`,
    next: `Wait for it with: ${commandFor(tx, job, 'deployment status', ['-monitor'], shortId(deployment.ID))}`,
  });
}

function logEvent(tx: Transaction, job: Job, scaledGroup: TaskGroup, event: ScalingEvent): void {
  const Groups = job.TaskGroups.map(({ Name }) => ({
    Name,
    Events: [...(Name === scaledGroup.Name ? [event] : []), ...eventsOf(tx, job, Name)].slice(0, EVENTS_KEPT),
  }));
  tx.scalingLogs.put({ ...UNSTORED, ...keyOfJob(job), Groups });
}

const eventsOf = (state: State, job: Job, group: string): readonly ScalingEvent[] =>
  state.scalingLogs.get(jobKey(keyOfJob(job)))?.Groups.find(({ Name }) => Name === group)?.Events ?? [];

export function scaleStatus(state: State, key: JobKey): ScaleStatus {
  const job = jobByKey(state, key);
  const live = state.allocations.find({ job: jobKey(key), ended: false, wanted: true });
  const scaleOf = ({ Name, Count }: TaskGroup): GroupScale => {
    const placed = live.filter(({ TaskGroup }) => TaskGroup === Name);
    const events = eventsOf(state, job, Name);
    return {
      Desired: Count,
      Placed: placed.length,
      Running: placed.filter(({ ClientStatus }) => ClientStatus === 'running').length,
      Healthy: placed.filter(({ DeploymentStatus }) => DeploymentStatus?.Healthy === true).length,
      Unhealthy: placed.filter(({ DeploymentStatus }) => DeploymentStatus?.Healthy === false).length,
      Events: events.length > 0 ? events : null,
    };
  };
  return {
    ...keyOfJob(job),
    JobCreateIndex: job.CreateIndex,
    JobModifyIndex: job.JobModifyIndex,
    JobStopped: job.Stop,
    TaskGroups: Object.fromEntries(job.TaskGroups.map((group) => [group.Name, scaleOf(group)])),
  };
}
