import { UserError } from '../../base/errors.ts';
import type { Job, WrittenJob } from '../../jobspec/types.ts';
import { oneNamespace } from '../../model/access/namespace.ts';
import type { JobPlanResult, JobSubmission, JobWriteResult } from '../../model/jobs/job-requests.ts';
import type { Submitted } from '../../model/jobs/rollout.ts';
import { isHopeless } from '../../model/scheduling/obstacle.ts';
import type { PlacementFailures } from '../../model/scheduling/placement.ts';
import { Api, route } from '../api/api.ts';
import { hint } from '../api/hint.ts';
import { ifAvailable } from '../api/unless.ts';

/** A namespace or region in the job wins over the one in flags and environment. */
export function apiForJob({ endpoint, scope }: Api, job: Pick<WrittenJob, 'Namespace' | 'Region'>): Api {
  const namespace = job.Namespace || scope.namespace;
  return new Api(endpoint, {
    namespace: namespace && oneNamespace(namespace, 'A job'),
    region: job.Region || scope.region,
  });
}

export const planJob = (api: Api, job: WrittenJob, { diff }: { readonly diff: boolean }): Promise<JobPlanResult> =>
  api.put(route`/v1/job/${job.ID ?? ''}/plan`, { Job: job, Diff: diff });

/** The job that a plan was made against, unless it is new, has changed since, or is not the token's to read. */
export async function plannedAgainst(api: Api, { ID }: WrittenJob, plan: JobPlanResult): Promise<Job | undefined> {
  if (plan.JobModifyIndex === 0) return undefined;
  const job = await ifAvailable(api.get<Job>(route`/v1/job/${ID ?? ''}`));
  return job?.JobModifyIndex === plan.JobModifyIndex ? job : undefined;
}

/** The placements that a dry run finds no waiting would bring about, if there are any. */
export async function hopelessPlacements(api: Api, job: WrittenJob): Promise<PlacementFailures | undefined> {
  if (job.Periodic || job.ParameterizedJob) return undefined;
  const { FailedTGAllocs } = await planJob(api, job, { diff: false });
  return FailedTGAllocs && isHopeless(FailedTGAllocs) ? FailedTGAllocs : undefined;
}

export interface Registration {
  readonly job: WrittenJob;
  readonly submission: JobSubmission;
  /** Refuse unless the job's modify index is this. Zero: unless the job is new. */
  readonly checkIndex: number | undefined;
  /** Keep the counts, or the tasks' resources, that the job has now. */
  readonly preserveCounts?: boolean;
  readonly preserveResources?: boolean;
  readonly evaluationPriority?: number;
}

export async function registerJob(api: Api, registration: Registration): Promise<JobWriteResult> {
  const { job, submission, checkIndex, preserveCounts, preserveResources, evaluationPriority } = registration;
  const guard = checkIndex === undefined ? {} : { EnforceIndex: true, JobModifyIndex: checkIndex };
  try {
    return await api.put('/v1/jobs', {
      Job: job,
      Submission: submission,
      PreserveCounts: preserveCounts,
      PreserveResources: preserveResources,
      EvalPriority: evaluationPriority,
      ...guard,
    });
  } catch (error) {
    // Nomad answers a failed guard with status 500, so only its words tell it from other failures.
    const conflict = error instanceof UserError && /Enforcing job modify index.*/.exec(error.message);
    if (!conflict) throw error;
    throw new UserError('The job is not in the state that -check-index expects, so it was not updated.', {
      code: 'conflict',
      why: conflict[0],
      next: `See what would change now with: ${hint(api, 'job plan')}`,
      cause: error,
    });
  }
}

/** The version that a registration made, or found unchanged, even if someone has submitted another since. */
export async function submittedVersion(
  api: Api,
  { ID }: Pick<WrittenJob, 'ID'>,
  result: JobWriteResult,
): Promise<Submitted> {
  const current = await api.get<Job>(route`/v1/job/${ID ?? ''}`);
  const isOurs = ({ JobModifyIndex }: Job): boolean => JobModifyIndex <= result.JobModifyIndex;
  if (isOurs(current)) return { job: current, evalId: result.EvalID };
  const { Versions: newestFirst } = await api.get<{ Versions: Job[] }>(route`/v1/job/${current.ID}/versions`);
  return { job: newestFirst.find(isOurs) ?? current, evalId: result.EvalID };
}
