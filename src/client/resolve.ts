import { groupBy, sortBy } from '../base/collections.ts';
import { UserError } from '../base/errors.ts';
import { didYouMean, plural, printable } from '../base/words.ts';
import { type AllocationStub, isLive, mayBeLive } from '../model/allocation.ts';
import type { Deployment } from '../model/deployment.ts';
import type { Evaluation } from '../model/evaluation.ts';
import type { HostVolumeStub, VolumeClaim } from '../model/host-volume.ts';
import type { JobStub } from '../model/job-summary.ts';
import type { NodeStub } from '../model/node.ts';
import type { NodePool } from '../model/node-pool.ts';
import { ALL_NAMESPACES, shortId } from '../model/record.ts';
import { type Api, route } from './api.ts';

export interface Match<Value> {
  readonly record: Value;
  /** True for a whole id or name. A destructive command asks before it acts on anything less. */
  readonly isExact: boolean;
}

const MOST_CHOICES_SHOWN = 20;

/** The job with this id, or else the only one whose id begins so. */
export async function resolveJob(api: Api, wanted: string): Promise<Match<JobStub>> {
  const begun = wanted ? await api.get<JobStub[]>('/v1/jobs', { prefix: wanted }) : [];
  const exact = begun.filter(({ ID }) => ID === wanted);
  const describe = ({ ID, Status, Namespace }: JobStub): string =>
    `${ID} (${Status}${api.scope.namespace === ALL_NAMESPACES ? `, in namespace ${Namespace}` : ''})`;
  const record = onlyOne(exact.length > 0 ? exact : begun, { noun: 'job', wanted, describe });
  if (record) return { record, isExact: exact.length > 0 };
  const ids = (await api.get<JobStub[]>('/v1/jobs')).map(({ ID }) => ID);
  throw unknown('job', wanted, ids, 'List the jobs with: nomadish job status');
}

/** The node with this name or id, or else the only one whose id begins so. */
export async function resolveNode(api: Api, wanted: string): Promise<Match<NodeStub>> {
  const nodes = await api.get<NodeStub[]>('/v1/nodes');
  const exact = nodes.filter(({ ID, Name }) => ID === wanted || Name === wanted);
  const describe = ({ ID, Name, Status }: NodeStub): string => `${shortId(ID)}  ${Name} (${Status})`;
  const record = onlyOne(exact.length > 0 ? exact : withIdPrefix(nodes, wanted), { noun: 'node', wanted, describe });
  if (record) return { record, isExact: exact.length > 0 };
  const names = nodes.map(({ Name }) => Name);
  throw unknown('node', wanted, names, 'List the nodes with: nomadish node status');
}

/** The node pool with this name, or else the only one whose name begins so. */
export async function resolveNodePool(api: Api, wanted: string): Promise<Match<NodePool>> {
  const pools = await api.get<NodePool[]>('/v1/node/pools');
  const exact = pools.filter(({ Name }) => Name === wanted);
  const begun = pools.filter(({ Name }) => wanted && Name.startsWith(wanted));
  const record = onlyOne(exact.length > 0 ? exact : begun, { noun: 'node pool', wanted, describe: ({ Name }) => Name });
  if (record) return { record, isExact: exact.length > 0 };
  const names = pools.map(({ Name }) => Name);
  throw unknown('node pool', wanted, names, 'List the pools with: nomadish node pool list');
}

/** The dynamic host volume with this name or id, or else the only one whose id begins so. */
export async function resolveHostVolume(api: Api, wanted: string): Promise<Match<HostVolumeStub>> {
  const volumes = (await api.get<HostVolumeStub[] | null>('/v1/volumes', { type: 'host' })) ?? [];
  const exact = volumes.filter(({ ID, Name }) => ID === wanted || Name === wanted);
  const describe = ({ ID, Name, NodeID }: HostVolumeStub): string =>
    `${shortId(ID)}  ${Name} on node ${shortId(NodeID)}`;
  const record = onlyOne(exact.length > 0 ? exact : withIdPrefix(volumes, wanted), {
    noun: 'volume',
    wanted,
    describe,
  });
  if (record) return { record, isExact: exact.length > 0 };
  const names = volumes.map(({ Name }) => Name);
  throw unknown('volume', wanted, names, 'List the volumes with: nomadish volume status');
}

/** The only claim whose id begins so. */
export async function resolveVolumeClaim(api: Api, wanted: string): Promise<VolumeClaim> {
  const describe = ({ ID, JobID, VolumeName }: VolumeClaim): string => `${shortId(ID)}  ${JobID} on ${VolumeName}`;
  const candidates = await listedWithIdPrefix<VolumeClaim>(api, '/v1/volumes/claims', wanted);
  const claim = onlyOne(candidates, { noun: 'volume claim', wanted, describe });
  if (claim) return claim;
  throw unknown('volume claim', wanted, [], 'List the claims with: nomadish volume claim list');
}

/**
 * The allocation with this id or name (`web`, `web.app`, `web.app[1]`), or else the only one whose id begins so.
 * A name comes before a prefix, since a job may well be called `db`.
 */
export async function resolveAllocation(api: Api, wanted: string): Promise<Match<AllocationStub>> {
  const ofJobs = isWholeId(wanted) ? [] : await allocationsOfJobsNamedIn(api, wanted);
  const named = ofJobs.filter(({ JobID, TaskGroup, Name }) => [JobID, `${JobID}.${TaskGroup}`, Name].includes(wanted));
  const candidates =
    named.length > 0 ? currentOf(named) : await listedWithIdPrefix<AllocationStub>(api, '/v1/allocations', wanted);
  const describe = ({ ID, Name, ClientStatus, NodeName }: AllocationStub): string =>
    `${shortId(ID)}  ${Name} (${ClientStatus} on ${NodeName})`;
  const record = onlyOne(candidates, { noun: 'allocation', wanted, describe });
  if (record) return { record, isExact: named.length > 0 || record.ID === wanted };

  const jobIds = (await api.get<JobStub[]>('/v1/jobs').catch(() => [])).map(({ ID }) => ID);
  if (jobIds.includes(wanted)) throw noAllocations(wanted);
  const names = [...jobIds, ...ofJobs.map(({ Name }) => Name)];
  throw unknown('allocation', wanted, names, "List a job's allocations with: nomadish job status JOB");
}

/** The latest deployment of the job with this id, or else the only deployment whose id begins so. */
export async function resolveDeployment(api: Api, wanted: string): Promise<Deployment> {
  const jobs = isWholeId(wanted) ? [] : await jobsNamedIn(api, wanted);
  if (jobs.some(({ ID }) => ID === wanted)) return latestDeploymentOf(api, (await resolveJob(api, wanted)).record);
  const describe = ({ ID, JobID, JobVersion, Status }: Deployment): string =>
    `${shortId(ID)}  ${JobID}, version ${JobVersion} (${Status})`;
  const candidates = await listedWithIdPrefix<Deployment>(api, '/v1/deployments', wanted);
  const deployment = onlyOne(candidates, { noun: 'deployment', wanted, describe });
  if (deployment) return deployment;
  const jobIds = (await api.get<JobStub[]>('/v1/jobs').catch(() => [])).map(({ ID }) => ID);
  throw unknown('deployment or job', wanted, jobIds, 'List the deployments with: nomadish deployment list');
}

export async function latestDeploymentOf(api: Api, { ID, Namespace }: JobStub): Promise<Deployment> {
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
  const candidates = await listedWithIdPrefix<Evaluation>(api, '/v1/evaluations', wanted);
  const evaluation = onlyOne(candidates, { noun: 'evaluation', wanted, describe });
  if (evaluation) return evaluation;
  throw unknown('evaluation', wanted, [], "List a job's evaluations with: nomadish eval list -job JOB");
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
export const allocationsOf = (api: Api, { ID, Namespace }: JobStub, all?: boolean): Promise<AllocationStub[]> =>
  api.get(route`/v1/job/${ID}/allocations`, { namespace: Namespace, all });

export const noAllocations = (jobId: string): UserError =>
  new UserError(`Job "${printable(jobId)}" has no allocations.`, {
    code: 'not-found',
    next: `See why with: nomadish job status ${printable(jobId)}`,
  });

async function allocationsOfJobsNamedIn(api: Api, name: string): Promise<AllocationStub[]> {
  return (await Promise.all((await jobsNamedIn(api, name)).map((job) => allocationsOf(api, job)))).flat();
}

/** Ids of jobs and names of groups may both hold dots, so a name can begin with the id of more than one job. */
async function jobsNamedIn(api: Api, name: string): Promise<JobStub[]> {
  const jobs = await api.get<JobStub[]>('/v1/jobs', { prefix: name.split('.')[0] }).catch((error: unknown) => {
    // A token may read a job's records without the right to list jobs. Ids still work for it.
    if (error instanceof UserError && error.code === 'forbidden' && isIdPrefix(name)) return [];
    throw error;
  });
  return jobs.filter(({ ID }) => name === ID || name.startsWith(`${ID}.`));
}

async function listedWithIdPrefix<Row extends { readonly ID: string }>(
  api: Api,
  list: string,
  prefix: string,
): Promise<Row[]> {
  if (!isIdPrefix(prefix)) return [];
  // Nomad looks ids up by whole bytes, and refuses an odd number of digits.
  const isOdd = prefix.replaceAll('-', '').length % 2 === 1;
  const wholeBytes = isOdd ? prefix.slice(0, -1) : prefix;
  return withIdPrefix((await api.get<Row[] | null>(list, { prefix: wholeBytes.toLowerCase() })) ?? [], prefix);
}

const ID_SHAPE = 'xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx';
const isIdPrefix = (text: string): boolean =>
  /^[\da-f-]+$/i.test(text) && ID_SHAPE.startsWith(text.replace(/\w/g, 'x'));
export const isWholeId = (text: string): boolean => isIdPrefix(text) && text.length === ID_SHAPE.length;

const withIdPrefix = <Value extends { readonly ID: string }>(records: readonly Value[], prefix: string): Value[] =>
  prefix ? records.filter(({ ID }) => ID.startsWith(prefix.toLowerCase())) : [];

interface Search<Value> {
  readonly noun: string;
  readonly wanted: string;
  readonly describe: (record: Value) => string;
}

export function onlyOne<Value>(
  records: readonly Value[],
  { noun, wanted, describe }: Search<Value>,
): Value | undefined {
  if (records.length <= 1) return records[0];
  const shown = records.slice(0, MOST_CHOICES_SHOWN).map((record) => printable(describe(record)));
  const more = records.length > shown.length ? [`and ${records.length - shown.length} more`] : [];
  throw new UserError(`"${printable(wanted)}" matches ${plural(records.length, noun)}:`, {
    code: 'ambiguous',
    why: [...shown, ...more].map((line) => `  ${line}`).join('\n'),
    next: 'Name one of them.',
  });
}

export const unknown = (noun: string, wanted: string, names: readonly string[], next: string): UserError =>
  new UserError(printable(`No ${noun} matches "${wanted}".${didYouMean(wanted, names)}`), { code: 'not-found', next });
