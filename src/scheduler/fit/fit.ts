import { allHostAccessIn } from '../../acl/host-access.ts';
import { groupBy } from '../../base/collections.ts';
import type { Nanos } from '../../base/time.ts';
import { enterpriseOnly } from '../../jobspec/enterprise.ts';
import type { Job } from '../../jobspec/types.ts';
import { disallowedIn, isNamespaceName, type NamespaceSpec } from '../../model/access/namespace.ts';
import type { Allocation } from '../../model/allocations/allocation.ts';
import { unsupportedIn } from '../../model/jobs/unsupported.ts';
import type { Node } from '../../model/nodes/node.ts';
import { isPoolName } from '../../model/nodes/node-pool.ts';
import type { Site } from '../../model/nodes/site.ts';
import { jobKey, keyOfJob } from '../../model/record.ts';
import type { Fit, JobFit, Spreading } from '../../model/scheduling/fit.ts';
import type { ClusterView, JobStanding } from '../cluster-view.ts';
import { fitJob } from './fit-job.ts';
import { Proposal } from './proposal.ts';
import { followsNodes, newcomers } from './trial.ts';

export interface Surroundings {
  readonly site: Site;
  /** With, in full, those of the jobs that it has already, and every job that runs on every node. */
  readonly cluster: ClusterView;
  readonly namespaces: readonly NamespaceSpec[];
  readonly now: Nanos;
}

/** What to add to the local cluster so that it would place each of these jobs, beside those that run now. */
export function fitJobs(jobs: readonly Job[], { site, cluster, namespaces, now }: Surroundings): Fit {
  const untouched = new Proposal(site, cluster);
  let proposal = untouched;
  const obstaclesTo = (job: Job): readonly string[] => {
    const refusals = refusalsOf(job, namespaces);
    if (refusals.length > 0) return refusals;
    const outcome = fitJob(job, proposal, now);
    proposal = outcome.proposal;
    return outcome.obstacles;
  };
  const atFirst = jobs.map(obstaclesTo);
  // What was added for a later job can change where an earlier one goes.
  const obstacles = jobs.length > 1 && proposal.additions.length > 0 ? jobs.map(obstaclesTo) : atFirst;
  const describe = (job: Job, at: number): JobFit => ({
    ...keyOfJob(job),
    Obstacles: [...(obstacles[at] ?? []), ...unsupportedIn(job).map((what) => `Not supported by nomadish: ${what}.`)],
    UnsetMeta: unsetMeta(job, proposal.nodes),
    HostAccess: allHostAccessIn(job.TaskGroups.flatMap(({ Tasks }) => Tasks)),
  });
  return {
    Additions: proposal.additions,
    Jobs: jobs.map(describe),
    Spreading: proposal.additions.length > 0 ? spreading(untouched, proposal, jobs, now) : [],
  };
}

/** Why the cluster would turn the job away, whatever it had. */
function refusalsOf(job: Job, namespaces: readonly NamespaceSpec[]): string[] {
  const namespace = namespaces.find(({ Name }) => Name === job.Namespace);
  return [
    ...(isNamespaceName(job.Namespace) ? [] : [`No namespace can be called "${job.Namespace}"`]),
    ...(isPoolName(job.NodePool) ? [] : [`No node pool can be called "${job.NodePool}"`]),
    ...enterpriseOnly(job).map(({ message }) => message),
    ...(namespace ? [...disallowedIn(namespace, job)].map((refusal) => `The ${refusal}`) : []),
  ].map((text) => `${text}.`);
}

/** Leaves out what Connect's own tasks ask of a node, since the built-in proxy needs none of it. */
function unsetMeta(job: Job, nodes: readonly Node[]): string[] {
  const judged = ['Constraints', 'Affinities', 'Spreads', 'EmbeddedTmpl'];
  const text = JSON.stringify(job, (key, value) => (judged.includes(key) ? undefined : value));
  const keys = new Set([...text.matchAll(/\$\{meta\.(?!connect\.)([^}"]+)\}/g)].map(([, key = '']) => key));
  return [...keys].filter((key) => !nodes.some(({ Meta }) => Object.hasOwn(Meta, key))).sort();
}

function spreading(before: Proposal, after: Proposal, fitted: readonly Job[], now: Nanos): Spreading[] {
  // A job that is being fitted is meant to start.
  const isFitted = ({ job }: JobStanding): boolean =>
    fitted.some((each) => jobKey(keyOfJob(each)) === jobKey(keyOfJob(job)));
  const everywhere = before.cluster.jobs.filter((each) => followsNodes(each) && !isFitted(each));
  const placeOf = (allocation: Allocation): string => `${allocation.NodeID}/${jobKey(allocation)}`;
  const anyway = new Set(newcomers({ everywhere, now }, before).map(placeOf));
  const started = groupBy(
    newcomers({ everywhere, now }, after).filter((each) => !anyway.has(placeOf(each))),
    jobKey,
  );
  return everywhere.flatMap(({ job }) => {
    const allocations = started.get(jobKey(keyOfJob(job)));
    return allocations
      ? { ...keyOfJob(job), NodeNames: [...new Set(allocations.map(({ NodeName }) => NodeName))] }
      : [];
  });
}
