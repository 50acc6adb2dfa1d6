import { UserError } from '../../base/errors.ts';
import type { Job } from '../../jobspec/types.ts';
import type { AllocationStub } from '../../model/allocations/allocation.ts';
import type { Deployment } from '../../model/jobs/deployment.ts';
import type { JobReport } from '../../model/jobs/job-report.ts';
import type { JobSubmission } from '../../model/jobs/job-requests.ts';
import type { JobStub, JobSummary } from '../../model/jobs/job-summary.ts';
import type { NodeStub } from '../../model/nodes/node.ts';
import type { Evaluation } from '../../model/scheduling/evaluation.ts';
import type { ServiceRegistration } from '../../model/services/service.ts';
import { type Api, type Query, route } from '../api/api.ts';
import { ifAvailable } from '../api/unless.ts';

export type JobName = Pick<Job, 'ID' | 'Namespace'>;

/** `allAllocations` includes those of a purged job that had the same id. */
export async function readJobReport(api: Api, { ID, Namespace }: JobName, allAllocations: boolean): Promise<JobReport> {
  const query = { namespace: Namespace };
  const [Allocations, Evaluations, LatestDeployment, Summary] = await Promise.all([
    api.get<AllocationStub[]>(route`/v1/job/${ID}/allocations`, { ...query, all: allAllocations }),
    api.get<Evaluation[]>(route`/v1/job/${ID}/evaluations`, query),
    api.get<Deployment | null>(route`/v1/job/${ID}/deployment`, query),
    api.get<JobSummary>(route`/v1/job/${ID}/summary`, query),
  ]);
  return { Allocations: newestFirst(Allocations), Evaluations: newestFirst(Evaluations), LatestDeployment, Summary };
}

export const newestFirst = <Row extends { readonly CreateIndex: number }>(rows: readonly Row[] | null): Row[] =>
  (rows ?? []).toSorted((a, b) => b.CreateIndex - a.CreateIndex);

/** The current version, or the one asked for. */
export async function readJob(api: Api, { ID, Namespace }: JobName, version?: number): Promise<Job> {
  const query = { namespace: Namespace };
  if (version === undefined) return api.get(route`/v1/job/${ID}`, query);
  const { Versions } = await api.get<{ Versions: Job[] }>(route`/v1/job/${ID}/versions`, query);
  return versionAmong(Versions, version);
}

export function versionAmong(versions: readonly Job[], version: number): Job {
  const found = versions.find(({ Version }) => Version === version);
  if (found) return found;
  throw new UserError(`The job has no version ${version}.`, {
    code: 'not-found',
    why: `These are kept: ${versions.map(({ Version }) => Version).join(', ')}`,
  });
}

export async function readSubmission(api: Api, { ID, Namespace, Version }: Job): Promise<JobSubmission> {
  try {
    return await api.get(route`/v1/job/${ID}/submission`, { namespace: Namespace, version: Version });
  } catch (cause) {
    if (!(cause instanceof UserError && cause.code === 'not-found')) throw cause;
    throw new UserError(`The cluster does not have the file that version ${Version} of the job came from.`, {
      code: 'not-found',
      next: 'Leave out -hcl to print the job as JSON.',
      cause,
    });
  }
}

/** The jobs that a periodic or parameterized job has launched. */
export async function childrenOf(api: Api, { ID, Namespace }: JobName): Promise<JobStub[]> {
  const jobs = await api.get<JobStub[]>('/v1/jobs', { prefix: `${ID}/`, namespace: Namespace });
  return jobs.filter(({ ParentID }) => ParentID === ID);
}

/** Those of a parent's children, and perhaps of jobs that are named alike, in one request. */
export const allocationsOfChildren = (api: Api, { ID, Namespace }: JobName): Promise<AllocationStub[]> =>
  rowsIfAvailable(api.get('/v1/allocations', { namespace: Namespace, ...ofChildren(ID) }));

/** A query of `/v1/allocations`. Nomad goes by the filter alone, and our agent finds them by the prefix. */
export const ofChildren = (parentId: string): Query => ({
  filter: `JobID contains ${JSON.stringify(`${parentId}/`)}`,
  job_prefix: `${parentId}/`,
});

export const servicesOf = (api: Api, { ID, Namespace }: JobName): Promise<ServiceRegistration[]> =>
  rowsIfAvailable(api.get(route`/v1/job/${ID}/services`, { namespace: Namespace }));

export const visibleNodes = (api: Api): Promise<NodeStub[]> => rowsIfAvailable(api.get('/v1/nodes'));

const rowsIfAvailable = async <Row>(rows: Promise<Row[] | null>): Promise<Row[]> => (await ifAvailable(rows)) ?? [];
