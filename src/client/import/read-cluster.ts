// Reads a whole cluster, with GET requests only. Each answer is stripped as it arrives.

import { groupBy, mapValues, sortBy } from '../../base/collections.ts';
import { UserError } from '../../base/errors.ts';
import { toTimestamp } from '../../base/time.ts';
import type { Job } from '../../jobspec/types.ts';
import type { Namespace } from '../../model/access/namespace.ts';
import {
  type Allocation,
  type AllocationStub,
  hasEnded,
  isHistory,
  isWanted,
} from '../../model/allocations/allocation.ts';
import type { ClusterCopy } from '../../model/cluster/rehearsal.ts';
import { strippedAllocation, strippedJob, strippedNode } from '../../model/cluster/stripping.ts';
import { type Deployment, isActive, latestOfEachJob } from '../../model/jobs/deployment.ts';
import type { JobStub } from '../../model/jobs/job-summary.ts';
import type { Node, NodeStub } from '../../model/nodes/node.ts';
import { ALL_NODES_POOL, type NodePool } from '../../model/nodes/node-pool.ts';
import { type JobKey, jobKey, keyOfJob } from '../../model/record.ts';
import type { Evaluation } from '../../model/scheduling/evaluation.ts';
import { SCHEDULER_CONFIG_ROUTE, type SchedulerConfig } from '../../model/scheduling/scheduler-config.ts';
import { NO_VOLUME_LIMIT } from '../../model/volumes/csi-plugin.ts';
import { systemClock } from '../../system/clock.ts';
import { type Api, EVERYWHERE, route } from '../api/api.ts';
import { isForbidden } from '../api/unless.ts';
import { Normaliser, wholeJob } from '../normalise.ts';
import { readVolumes } from './read-volumes.ts';
import { Source } from './source.ts';

export interface Reading {
  /** For `strippedJob`. */
  readonly key: Uint8Array;
  readonly signal: AbortSignal;
  readonly onStep: (step: string) => void;
}

/** Allocations come before jobs, so that every version which they run exists by the time that it is asked for. */
export async function readCluster(api: Api, { key, signal, onStep }: Reading): Promise<ClusterCopy> {
  const source = new Source(api, signal);
  const ImportedAt = toTimestamp(systemClock.now());
  onStep('Reading nodes');
  const nodes = await readNodes(source);
  const normaliser = new Normaliser(nodes);
  const settings = await readSettings(source);

  onStep('Reading allocations');
  const stubs = await source.list('/v1/allocations', { ...EVERYWHERE, resources: true }, (stub: AllocationStub) =>
    isHistory(stub) ? undefined : strippedAllocation(stub),
  );
  const stubsByJob = groupBy(stubs, jobKey);
  const deployments = await source.list<Deployment>('/v1/deployments', EVERYWHERE);
  const latest = latestOfEachJob(deployments);
  const open = await source.list<Evaluation>('/v1/evaluations', { ...EVERYWHERE, filter: OPEN });

  onStep('Reading jobs');
  const listed = await source.list('/v1/jobs', EVERYWHERE, (job: JobStub) =>
    job.ParentID && job.Status === 'dead' ? undefined : keyOfJob(job),
  );
  const asCopied = (answered: unknown): Job => strippedJob(wholeJob(answered), key);
  const standings = await source.each(listed, async (job) => {
    const versions = await readVersions(source, job, stubsByJob.get(jobKey(job)) ?? [], asCopied);
    return versions && standingOf(versions, latest.get(jobKey(job)), normaliser);
  });
  const jobs = standings.map(({ job }) => job);

  onStep('Reading volumes');
  const volumes = await readVolumes(source, jobs, nodes);
  const hidden = await hiddenWork(source, settings.namespaces);
  const Region = api.scope.region ?? jobs[0]?.Region ?? (await source.get<string[]>('/v1/regions'))[0] ?? 'global';
  const unsettled = standings.filter(({ job, deployment }) => {
    const isOvertaken = job.JobModifyIndex > source.firstIndexOf('/v1/allocations');
    return isOvertaken || (deployment !== undefined && isActive(deployment));
  });
  return {
    rehearsal: { Source: api.endpoint.address ?? api.endpoint.name, Region, ImportedAt },
    index: source.highestIndex,
    ...settings,
    ...volumes,
    nodes: nodes.map((node) => normaliser.node(node)),
    jobs,
    deployments: standings.flatMap(({ deployment }) => deployment ?? []),
    allocations: standings.flatMap(({ allocations }) => allocations),
    unsettled: [...open, ...unsettled.map(({ job }) => keyOfJob(job))],
    gaps: [...hidden, ...source.gaps, ...poolGaps([...nodes, ...jobs], settings.nodePools), ...deviceGaps(jobs)],
  };
}

const OPEN = 'Status == "blocked" or Status == "pending"';

async function readNodes(source: Source): Promise<Node[]> {
  const listed = await source.list<NodeStub>('/v1/nodes', {}).catch((cause: unknown) => {
    if (!isForbidden(cause)) throw cause;
    const next = 'Set NOMAD_TOKEN to a token with node { policy = "read" }, and read-job in the namespaces to copy.';
    throw new UserError('The nodes cannot be read, so nothing was imported.', { ...cause, why: cause.message, next });
  });
  const nodes = await source.each(listed, ({ ID }) => source.record<Node>(route`/v1/node/${ID}`, {}, 'some nodes'));
  return sortBy(nodes, ({ Name }) => Name).map((node) => withReadableLimits(strippedNode(node)));
}

const withReadableLimits = (node: Node): Node => ({
  ...node,
  CSINodePlugins: mapValues(node.CSINodePlugins ?? {}, ({ NodeInfo, ...info }) => ({
    ...info,
    ...(NodeInfo && { NodeInfo: { ...NodeInfo, MaxVolumes: Math.min(NodeInfo.MaxVolumes, NO_VOLUME_LIMIT) } }),
  })),
});

async function readSettings(
  source: Source,
): Promise<Pick<ClusterCopy, 'namespaces' | 'nodePools' | 'schedulerConfig'>> {
  const config = await source.record<{ SchedulerConfig: SchedulerConfig }>(
    SCHEDULER_CONFIG_ROUTE,
    {},
    "the scheduler's configuration, so the copy has the default one",
  );
  return {
    namespaces: await source.list<Namespace>('/v1/namespaces', {}),
    nodePools: await source.listIfAllowed<NodePool>('/v1/node/pools', {}, 'node pools, so they have only their names'),
    schedulerConfig: config?.SchedulerConfig,
  };
}

interface Versions {
  readonly job: Job;
  readonly members: readonly (readonly [AllocationStub, Job])[];
}

/** An earlier version is read through an allocation that runs it, since the job's history may have dropped it. */
async function readVersions(
  source: Source,
  { Namespace: namespace, JobID }: JobKey,
  stubs: readonly AllocationStub[],
  asCopied: (answered: unknown) => Job,
): Promise<Versions | undefined> {
  const what = `the jobs of namespace "${namespace}"`;
  const answered = await source.record(route`/v1/job/${JobID}`, { namespace }, what);
  if (!answered) return undefined;
  const job = asCopied(answered);
  const byNumber = new Map([[job.Version, job]]);
  const members: [AllocationStub, Job][] = [];
  // An older one belongs to a purged job with the same id.
  for (const stub of stubs.filter(({ CreateIndex }) => CreateIndex >= job.CreateIndex)) {
    if (!byNumber.has(stub.JobVersion) && (isWanted(stub) || !hasEnded(stub))) {
      const whole = await source.record<Allocation>(route`/v1/allocation/${stub.ID}`, { namespace }, what);
      // It may have been updated in place since it was listed.
      const version = whole && (byNumber.get(whole.Job.Version) ?? asCopied(whole.Job));
      if (version) byNumber.set(stub.JobVersion, version).set(version.Version, version);
    }
    const version = byNumber.get(stub.JobVersion);
    if (version?.TaskGroups.some(({ Name }) => Name === stub.TaskGroup)) members.push([stub, version]);
  }
  return { job, members };
}

interface Standing {
  readonly job: Job;
  readonly deployment: Deployment | undefined;
  readonly allocations: readonly Allocation[];
}

function standingOf({ job, members }: Versions, latest: Deployment | undefined, normaliser: Normaliser): Standing {
  const deployment = latest?.JobCreateIndex === job.CreateIndex ? latest : undefined;
  const allocations = members.map(([stub, version]) => {
    const whole: Allocation & Partial<Pick<AllocationStub, 'JobType' | 'JobVersion'>> = normaliser.allocation(
      stub,
      version,
      deployment,
    );
    const { JobType: _, JobVersion: __, ...allocation } = whole;
    return allocation;
  });
  return { job, deployment, allocations };
}

/** Lists do not say when they leave something out. */
async function hiddenWork(source: Source, namespaces: readonly Namespace[]): Promise<string[]> {
  if (!(await source.hasLimitedToken())) return [];
  for (const { Name: namespace } of namespaces)
    await source.record('/v1/allocations', { namespace, per_page: 1 }, `the jobs of namespace "${namespace}"`);
  const names = namespaces.map(({ Name }) => Name).join(', ') || 'none';
  return [`The token sees only these namespaces: ${names}. Work in any other takes up no room in the copy.`];
}

/** Nomad leaves out in silence those that the token may not read. The built-in ones have nothing to copy. */
function poolGaps(members: readonly { readonly NodePool: string }[], read: readonly NodePool[]): string[] {
  const known = new Set(['default', ALL_NODES_POOL, ...read.map(({ Name }) => Name)]);
  const unread = [...new Set(members.map(({ NodePool }) => NodePool))].filter((name) => name && !known.has(name));
  return unread.length > 0
    ? [`The token may not read these node pools, so they have only their names: ${unread.sort().join(', ')}.`]
    : [];
}

function deviceGaps(jobs: readonly Job[]): string[] {
  const isConstrained = jobs.some(({ TaskGroups }) =>
    TaskGroups.flatMap(({ Tasks }) => Tasks).some(({ Resources }) =>
      Resources.Devices?.some((each) => each.Constraints),
    ),
  );
  return isConstrained
    ? ['Devices are matched by name and count. The constraints in device blocks are not judged.']
    : [];
}
