// Reads what the scheduler needs, through Nomad's standard routes, so that it can run here against any cluster.

import { groupBy, remember } from '../../base/collections.ts';
import { UserError } from '../../base/errors.ts';
import { runsOnEveryNode } from '../../jobspec/job-types.ts';
import type { Job } from '../../jobspec/types.ts';
import { type AclToken, isClientToken } from '../../model/access/acl.ts';
import { type Allocation, type AllocationStub, hasEnded, isHistory } from '../../model/allocations/allocation.ts';
import { type Deployment, latestOfEachJob } from '../../model/jobs/deployment.ts';
import type { JobStub } from '../../model/jobs/job-summary.ts';
import type { Node } from '../../model/nodes/node.ts';
import { type JobKey, jobKey, keyOfJob } from '../../model/record.ts';
import type { SchedulerConfig } from '../../model/scheduling/scheduler-config.ts';
import type { ClusterView, JobStanding } from '../../scheduler/cluster-view.ts';
import { readAllocation } from '../allocations/details.ts';
import { type Api, EVERYWHERE, route } from '../api/api.ts';
import { readEach } from '../api/read-each.ts';
import { isForbidden, unless } from '../api/unless.ts';
import { readJob } from '../jobs/job-report.ts';
import { allocationsOn, listNodes, readNode } from '../nodes/nodes.ts';
import { Normaliser } from '../normalise.ts';
import { readSchedulerConfig } from '../scheduler-config.ts';
import { readVolumes } from './volume-view.ts';

const UNENDED = 'ClientStatus != "complete" and ClientStatus != "failed" and ClientStatus != "lost"';

/** The cluster with one job in full, if it has that job. `proposed` is normalised like those that were read. */
export async function readForJob(
  api: Api,
  key: JobKey,
  proposed?: Job,
): Promise<ClusterView & { readonly proposed: Job | undefined }> {
  const base = await readBase(api, UNENDED);
  const jobs = await readStanding(api, base, key);
  const normalised = proposed ? [base.normaliser.job(proposed)] : [];
  return { proposed: normalised[0], ...(await viewOf(api, base, jobs, normalised)) };
}

/** The cluster with, in full, those of `proposed` that it has, and the jobs that a new node could get work from. */
export async function readForFit(
  api: Api,
  proposed: readonly Job[],
): Promise<ClusterView & { readonly proposed: readonly Job[] }> {
  const base = await readBase(api, UNENDED);
  const keys = new Set(proposed.map((job) => jobKey(keyOfJob(job))));
  const concerned = [...base.jobs].filter(([key, job]) => keys.has(key) || (runsOnEveryNode(job) && !job.Stop));
  const jobs = await readEach(concerned, ([, job]) => readStanding(api, base, keyOfJob(job)));
  const normalised = proposed.map((job) => base.normaliser.job(job));
  return { proposed: normalised, ...(await viewOf(api, base, jobs.flat(), normalised)) };
}

/** Empty if there is no such job. */
async function readStanding(api: Api, base: Base, { Namespace, JobID }: JobKey): Promise<JobStanding[]> {
  const query = { namespace: Namespace };
  const [job, own, deployment] = await Promise.all([
    unless('not-found', readJob(api, { ID: JobID, Namespace })),
    api.get<AllocationStub[] | null>(route`/v1/job/${JobID}/allocations`, query),
    api.get<Deployment | null>(route`/v1/job/${JobID}/deployment`, query),
  ]);
  // Only the list of all allocations has their resources, and only the job's own has been asked for task states.
  const resources = new Map(base.stubs.map(({ ID, AllocatedResources }) => [ID, AllocatedResources]));
  const stubs = (own ?? []).map((stub) => ({ ...stub, AllocatedResources: resources.get(stub.ID) }));
  return job ? [await standingOf(api, base, { versions: [job], stubs, deployment: deployment ?? undefined })] : [];
}

/** The cluster with, in full, every job that has work on these nodes or on one that is draining already. */
export async function readForDrain(api: Api, nodeIds: ReadonlySet<string>): Promise<ClusterView> {
  const [base, deployments] = await Promise.all([
    readBase(api, undefined),
    api.get<Deployment[] | null>('/v1/deployments', EVERYWHERE),
  ]);
  const draining = base.nodes.filter(({ ID, Drain }) => Drain || nodeIds.has(ID));
  // A node's allocations come with their jobs, so few jobs are left to be read by themselves.
  const present = (await readEach(draining, ({ ID }) => allocationsOn(api, ID)))
    .flat()
    .filter((each) => !hasEnded(each));
  const stubs = groupBy(base.stubs, jobKey);
  const latest = latestOfEachJob(deployments ?? []);
  const jobs = await readEach([...groupBy(present, jobKey)], async ([key, allocations]) => {
    const listed = base.jobs.get(key);
    if (!listed) return [];
    const known = allocations.map(({ Job }) => Job).filter(({ CreateIndex }) => CreateIndex === listed.CreateIndex);
    const current = known.find((job) => job.JobModifyIndex === listed.JobModifyIndex) ?? (await readJob(api, listed));
    return standingOf(api, base, {
      versions: [current, ...known],
      stubs: stubs.get(key) ?? [],
      deployment: latest.get(key),
    });
  });
  return viewOf(api, base, jobs.flat());
}

interface Base {
  readonly normaliser: Normaliser;
  /** Undefined if the token may not read it. */
  readonly config: SchedulerConfig | undefined;
  readonly mayMissWork: boolean;
  readonly nodes: readonly Node[];
  readonly stubs: readonly AllocationStub[];
  readonly jobs: ReadonlyMap<string, JobStub>;
}

async function readBase(api: Api, filter: string | undefined): Promise<Base> {
  const [nodes, config, mayMissWork, stubs, jobs] = await Promise.all([
    readNodes(api),
    unless('forbidden', readSchedulerConfig(api)),
    hasClientToken(api),
    api.get<AllocationStub[] | null>('/v1/allocations', { ...EVERYWHERE, resources: true, task_states: false, filter }),
    api.get<JobStub[] | null>('/v1/jobs', EVERYWHERE),
  ]);
  const normaliser = new Normaliser(nodes);
  return {
    normaliser,
    config,
    mayMissWork,
    nodes: nodes.map((node) => normaliser.node(node)),
    stubs: stubs ?? [],
    jobs: new Map((jobs ?? []).map((job) => [jobKey(keyOfJob(job)), job])),
  };
}

/** Lists do not say when they leave something out. */
const hasClientToken = (api: Api): Promise<boolean> =>
  api.get<AclToken | null>('/v1/acl/token/self').then(isClientToken, () => false);

/** The list has neither attributes nor metadata, so each node is read. */
async function readNodes(api: Api): Promise<Node[]> {
  const listed = await listNodes(api).catch((cause: unknown) => {
    if (!isForbidden(cause)) throw cause;
    const next = `Work is judged against the nodes, so they must be read. Without that, "job status" shows what the scheduler recorded.`;
    throw new UserError(cause.message, { code: 'forbidden', next, cause });
  });
  const nodes = await readEach(listed, ({ ID }) => unless('not-found', readNode(api, ID)));
  return nodes.filter((node) => node !== undefined);
}

interface Parts {
  /** The current one first. */
  readonly versions: readonly [Job, ...Job[]];
  readonly stubs: readonly AllocationStub[];
  readonly deployment: Deployment | undefined;
}

/** Reads each missing version once, through an allocation of it: the job's history may have dropped it. */
async function standingOf(
  api: Api,
  { normaliser }: Base,
  { versions, stubs, deployment }: Parts,
): Promise<JobStanding> {
  const job = normaliser.job(versions[0]);
  const byNumber = new Map<number, Job | undefined>([[job.Version, job]]);
  for (const version of versions) remember(byNumber, version.Version, () => normaliser.job(version));
  const relevant = stubs.filter((each) => each.CreateIndex >= job.CreateIndex && !isHistory(each));
  const allocations: Allocation[] = [];
  for (const stub of relevant) {
    if (!byNumber.has(stub.JobVersion)) {
      const whole = await unless('not-found', readAllocation(api, stub));
      if (whole) byNumber.set(stub.JobVersion, normaliser.job(whole.Job));
    }
    const version = byNumber.get(stub.JobVersion);
    if (version) allocations.push(normaliser.allocation(stub, version, deployment));
  }
  return { job, allocations, deployment };
}

async function viewOf(
  api: Api,
  { normaliser, config, mayMissWork, nodes, stubs, jobs: listed }: Base,
  jobs: readonly JobStanding[],
  proposed: readonly Job[] = [],
): Promise<ClusterView> {
  const volumes = await unless('forbidden', readVolumes(api, nodes, [...jobs.map(({ job }) => job), ...proposed]));
  const jobOf = (stub: AllocationStub): Job => {
    const known = volumes?.jobsOfUsers.get(stub.ID);
    return known ? normaliser.job(known) : normaliser.outline(stub, listed.get(jobKey(stub)));
  };
  const inFull = new Set(jobs.flatMap(({ allocations }) => allocations.map(({ ID }) => ID)));
  const bystanders = stubs
    .filter((each) => !hasEnded(each) && !inFull.has(each.ID))
    .map((each) => normaliser.allocation(each, jobOf(each), undefined));
  const unread = [
    ...(mayMissWork ? ['that namespaces which the token may not read take up no room'] : []),
    ...(config ? [] : ["the scheduler's default settings, since the token may not read them"]),
    ...(volumes ? [] : ['CSI volumes and the access modes of host volumes, since the token may not read them']),
  ];
  return { nodes, jobs, bystanders, config, volumes, unjudged: [...normaliser.unjudged, ...unread] };
}
