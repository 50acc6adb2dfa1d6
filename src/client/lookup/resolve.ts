import { groupBy, sortBy } from '../../base/collections.ts';
import { UserError } from '../../base/errors.ts';
import { printable } from '../../base/words.ts';
import { type AllocationStub, isLive, mayBeLive } from '../../model/allocations/allocation.ts';
import type { Deployment } from '../../model/jobs/deployment.ts';
import type { JobStub } from '../../model/jobs/job-summary.ts';
import type { NodeStub } from '../../model/nodes/node.ts';
import type { NodePool } from '../../model/nodes/node-pool.ts';
import { DEFAULT_NAMESPACE, shortId } from '../../model/record.ts';
import type { Evaluation } from '../../model/scheduling/evaluation.ts';
import type { VolumeClaim } from '../../model/volumes/host-volume.ts';
import { type Api, route } from '../api/api.ts';
import { hint } from '../api/hint.ts';
import { isForbidden, unless } from '../api/unless.ts';
import { type JobName, readJob } from '../jobs/job-report.ts';
import { assertNotElsewhere, findOnlyOne, namedOrBegun, onlyOne, unknown, unknownJob } from './choose.ts';
import { isIdPrefix, isWholeId, listedWithIdPrefix, withIdPrefix } from './id-prefix.ts';

export interface Match<Value> {
  readonly record: Value;
  /** True for a whole id or name. A destructive command asks before it acts on anything less. */
  readonly isExact: boolean;
}

/** Only its name is sure, since a token need not be able to list jobs. */
export type FoundJob = JobName & Partial<JobStub>;

/** The job with this id, or else the only one whose id begins so. */
export async function resolveJob(api: Api, wanted: string): Promise<Match<FoundJob>> {
  try {
    return await listedJob(api, wanted);
  } catch (error) {
    if (!isForbidden(error) || api.spansNamespaces || !wanted) throw error;
    return { record: await unlistedJob(api, wanted), isExact: true };
  }
}

/** As in Nomad, a token without `list-jobs` gives the whole id. It may not even read the job, but only dispatch it. */
async function unlistedJob(api: Api, wanted: string): Promise<JobName> {
  const name = nameIn(api, wanted);
  if (
    await unless(
      'not-found',
      unless('forbidden', readJob(api, name)).then(() => true),
    )
  )
    return name;
  throw unknownJob('job', wanted, [], 'Give its whole id: the token may not list jobs.');
}

const nameIn = ({ scope }: Api, ID: string): JobName => ({ ID, Namespace: scope.namespace || DEFAULT_NAMESPACE });

async function listedJob(api: Api, wanted: string): Promise<Match<JobStub>> {
  const describe = ({ ID, Status }: JobStub): string => `${ID} (${Status})`;
  const record = await findOnlyOne(api, { noun: 'job', wanted, describe }, async (via) => {
    const begun = wanted ? await via.get<JobStub[]>('/v1/jobs', { prefix: wanted }) : [];
    const exact = begun.filter(({ ID }) => ID === wanted);
    return exact.length > 0 ? exact : begun;
  });
  if (record) return { record, isExact: record.ID === wanted };
  const ids = (await api.get<JobStub[]>('/v1/jobs')).map(({ ID }) => ID);
  throw unknownJob('job', wanted, ids, `List the jobs with: ${hint(api, 'job status')}`);
}

/** The node with this name or id, or else the only one whose id begins so. */
export async function resolveNode(api: Api, wanted: string): Promise<Match<NodeStub>> {
  const nodes = await api.get<NodeStub[]>('/v1/nodes');
  const exact = nodes.filter(({ ID, Name }) => ID === wanted || Name === wanted);
  const describe = ({ ID, Name, Status, Datacenter, NodePool }: NodeStub): string =>
    `${shortId(ID)}  ${Name} (${Status}) in ${Datacenter}, pool ${NodePool}`;
  const record = onlyOne(exact.length > 0 ? exact : withIdPrefix(nodes, wanted), { noun: 'node', wanted, describe });
  if (record) return { record, isExact: exact.length > 0 };
  const names = nodes.map(({ Name }) => Name);
  throw unknown('node', wanted, names, `List the nodes with: ${hint(api, 'node status')}`);
}

/** The node pool with this name, or else the only one whose name begins so. */
export async function resolveNodePool(api: Api, wanted: string): Promise<Match<NodePool>> {
  const pools = await api.get<NodePool[]>('/v1/node/pools');
  const record = namedOrBegun(pools, 'node pool', wanted, ({ Name }) => Name);
  if (record) return { record, isExact: record.Name === wanted };
  const names = pools.map(({ Name }) => Name);
  throw unknown('node pool', wanted, names, `List the pools with: ${hint(api, 'node pool list')}`);
}

/** The only claim whose id begins so. */
export async function resolveVolumeClaim(api: Api, wanted: string): Promise<VolumeClaim> {
  const describe = ({ ID, JobID, VolumeName }: VolumeClaim): string => `${shortId(ID)}  ${JobID} on ${VolumeName}`;
  const claim = await findOnlyOne(api, { noun: 'volume claim', wanted, describe }, (via) =>
    listedWithIdPrefix<VolumeClaim>(via, '/v1/volumes/claims', wanted),
  );
  if (claim) return claim;
  throw unknown('volume claim', wanted, [], `List the claims with: ${hint(api, 'volume claim list')}`);
}

/**
 * The allocation with this id or name (`web`, `web.app`, `web.app[1]`), or else the only one whose id begins so.
 * A name comes before a prefix, since a job may well be called `db`.
 */
export async function resolveAllocation(api: Api, wanted: string): Promise<Match<AllocationStub>> {
  const describe = ({ ID, Name, ClientStatus, NodeName }: AllocationStub): string =>
    `${shortId(ID)}  ${Name} (${ClientStatus} on ${NodeName})`;
  const record = await findOnlyOne(api, { noun: 'allocation', wanted, describe }, async (via) => {
    const jobs = await jobsNamedIn(via, wanted);
    const named = (await allocationsOfAll(via, jobs)).filter((each) => bearsName(each, wanted));
    if (named.length > 0) return [...groupBy(named, ({ Namespace }) => Namespace).values()].flatMap(currentOf);
    const begun = await listedWithIdPrefix<AllocationStub>(via, '/v1/allocations', wanted);
    if (begun.length === 0 && jobs.some(({ ID }) => ID === wanted)) throw noAllocations(via, wanted);
    return begun;
  });
  if (record) return { record, isExact: bearsName(record, wanted) || record.ID === wanted };

  const jobIds = (await api.get<JobStub[]>('/v1/jobs').catch(() => [])).map(({ ID }) => ID);
  const names = [...jobIds, ...(await allocationsOfAll(api, await jobsNamedIn(api, wanted))).map(({ Name }) => Name)];
  throw unknownJob('allocation', wanted, names, `List a job's allocations with: ${hint(api, 'job status', 'JOB')}`);
}

const bearsName = ({ JobID, TaskGroup, Name }: AllocationStub, name: string): boolean =>
  [JobID, `${JobID}.${TaskGroup}`, Name].includes(name);

/** All that bear the name, or have borne it. */
export const allocationsNamed = async (api: Api, name: string): Promise<AllocationStub[]> =>
  (await allocationsOfAll(api, await jobsNamedIn(api, name))).filter((each) => bearsName(each, name));

/** The latest deployment of the job with this id, or else the only deployment whose id begins so. */
export async function resolveDeployment(api: Api, wanted: string): Promise<Deployment> {
  const namesakes = async (via: Api) => (await jobsNamedIn(via, wanted)).filter(({ ID }) => ID === wanted);
  if ((await namesakes(api)).length > 0) return latestDeploymentOf(api, (await resolveJob(api, wanted)).record);
  const describe = ({ ID, JobID, JobVersion, Status }: Deployment): string =>
    `${shortId(ID)}  ${JobID}, version ${JobVersion} (${Status})`;
  const deployment = await findOnlyOne(api, { noun: 'deployment', wanted, describe }, (via) =>
    listedWithIdPrefix<Deployment>(via, '/v1/deployments', wanted),
  );
  if (deployment) return deployment;
  await assertNotElsewhere(api, { noun: 'deployment or job', wanted }, namesakes);
  const jobIds = (await api.get<JobStub[]>('/v1/jobs').catch(() => [])).map(({ ID }) => ID);
  throw unknownJob('deployment or job', wanted, jobIds, `List the deployments with: ${hint(api, 'deployment list')}`);
}

export async function latestDeploymentOf(api: Api, { ID, Namespace }: JobName): Promise<Deployment> {
  const deployment = await api.get<Deployment | null>(route`/v1/job/${ID}/deployment`, { namespace: Namespace });
  if (deployment) return deployment;
  throw new UserError(`Job "${printable(ID)}" has no deployment.`, {
    code: 'not-found',
    why: 'Batch jobs have none, nor do groups whose update block sets max_parallel = 0.',
  });
}

/** The only evaluation whose id begins so. */
export async function resolveEvaluation(api: Api, wanted: string): Promise<Evaluation> {
  const describe = ({ ID, JobID, TriggeredBy, Status }: Evaluation): string =>
    `${shortId(ID)}  ${TriggeredBy} of ${JobID} (${Status})`;
  const evaluation = await findOnlyOne(api, { noun: 'evaluation', wanted, describe }, (via) =>
    listedWithIdPrefix<Evaluation>(via, '/v1/evaluations', wanted),
  );
  if (evaluation) return evaluation;
  throw unknown('evaluation', wanted, [], `List a job's evaluations with: ${hint(api, 'eval list', ['-job', 'JOB'])}`);
}

/** Those that a name means: the live ones and the unreplaced `unknown`, or else the last to have borne each name. */
export function currentOf(allocations: readonly AllocationStub[]): AllocationStub[] {
  const live = allocations.filter((each) => isLive(each) || (mayBeLive(each) && !each.NextAllocation));
  if (live.length > 0) return live;
  const oldestFirst = sortBy(allocations, ({ CreateIndex }) => CreateIndex);
  return [...groupBy(oldestFirst, ({ Namespace, Name }) => `${Namespace}/${Name}`).values()].flatMap((namesakes) =>
    namesakes.slice(-1),
  );
}

/** `all` includes those of a purged job that had the same id. */
export const allocationsOf = (api: Api, { ID, Namespace }: JobName, all?: boolean): Promise<AllocationStub[]> =>
  api.get(route`/v1/job/${ID}/allocations`, { namespace: Namespace, all });

export const noAllocations = (api: Api, jobId: string): UserError =>
  new UserError(`Job "${printable(jobId)}" has no allocations.`, {
    code: 'not-found',
    next: `See why with: ${hint(api, 'job status', jobId)}`,
  });

const allocationsOfAll = async (api: Api, jobs: readonly JobName[]): Promise<AllocationStub[]> =>
  (await Promise.all(jobs.map((job) => allocationsOf(api, job)))).flat();

/** Ids of jobs and names of groups may both hold dots, so a name can begin with the id of more than one job. */
async function jobsNamedIn(api: Api, name: string): Promise<JobName[]> {
  if (isWholeId(name)) return [];
  const parts = name.split('.');
  const jobs = await api.get<JobName[]>('/v1/jobs', { prefix: parts[0] }).catch(async (error: unknown) => {
    if (!isForbidden(error)) throw error;
    // A token may read a job's records without the right to list jobs, but only in a namespace that it names.
    if (api.spansNamespaces && isIdPrefix(name)) return [];
    if (api.spansNamespaces || !parts[0]) throw error;
    const names = parts.map((_, last) => nameIn(api, parts.slice(0, last + 1).join('.')));
    return (await Promise.all(names.map((each) => unless('not-found', readJob(api, each))))).flatMap(
      (job) => job ?? [],
    );
  });
  return jobs.filter(({ ID }) => name === ID || name.startsWith(`${ID}.`));
}
