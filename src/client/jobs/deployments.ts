import { type Deployment, type DeploymentWriteResult, isActive } from '../../model/jobs/deployment.ts';
import type { Submitted } from '../../model/jobs/rollout.ts';
import type { Evaluation } from '../../model/scheduling/evaluation.ts';
import { groupsToPromote } from '../../scheduler/deployment-steering.ts';
import { type Api, route } from '../api/api.ts';
import { type JobName, newestFirst, readJob } from './job-report.ts';

type Result = Promise<DeploymentWriteResult>;

const steer = (api: Api, { ID, Namespace }: Deployment, action: string, body: object = {}): Result =>
  api.put(route`/v1/deployment/${action}/${ID}`, { DeploymentID: ID, ...body }, { namespace: Namespace });

/** With no groups named, promotes them all. */
export function promoteDeployment(api: Api, deployment: Deployment, groups: readonly string[] = []): Result {
  // Nomad reports success for a group that does not exist, so that is checked here.
  const Groups = groups.length > 0 && isActive(deployment) ? groupsToPromote(deployment, groups) : groups;
  return steer(api, deployment, 'promote', { All: groups.length === 0, Groups });
}

export const pauseDeployment = (api: Api, deployment: Deployment): Result =>
  steer(api, deployment, 'pause', { Pause: true });

export const resumeDeployment = (api: Api, deployment: Deployment): Result =>
  steer(api, deployment, 'pause', { Pause: false });

export const failDeployment = (api: Api, deployment: Deployment): Result => steer(api, deployment, 'fail');

/** Newest first. `all` includes those of a purged job that had the same id. */
export const deploymentsOf = async (api: Api, { ID, Namespace }: JobName, all: boolean): Promise<Deployment[]> =>
  newestFirst(await api.get<Deployment[] | null>(route`/v1/job/${ID}/deployments`, { namespace: Namespace, all }));

/** The version that a deployment rolls out, with the evaluation to follow it from: by default its first. */
export async function submittedIn(api: Api, deployment: Deployment, evalId?: string): Promise<Submitted> {
  const { ID, JobID, Namespace, JobVersion } = deployment;
  const job = await readJob(api, { ID: JobID, Namespace }, JobVersion);
  if (evalId) return { job, evalId };
  const evaluations = await api.get<Evaluation[] | null>(route`/v1/job/${JobID}/evaluations`, { namespace: Namespace });
  return { job, evalId: newestFirst(evaluations).findLast(({ DeploymentID }) => DeploymentID === ID)?.ID ?? '' };
}
