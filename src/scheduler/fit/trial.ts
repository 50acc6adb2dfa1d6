import { sumBy } from '../../base/collections.ts';
import type { Nanos } from '../../base/time.ts';
import { runsOnEveryNode } from '../../jobspec/job-types.ts';
import type { Job } from '../../jobspec/types.ts';
import { type Allocation, hasEnded, isLive } from '../../model/allocations/allocation.ts';
import { launchesJobs } from '../../model/jobs/launch.ts';
import { jobKey, keyOfJob } from '../../model/record.ts';
import type { Explanation } from '../../model/scheduling/explanation.ts';
import type { ClusterView, JobStanding } from '../cluster-view.ts';
import { asSubmitted, explainJob, viewOfJob } from '../explain/job.ts';
import type { JobView, Occasion, Plan } from '../plan.ts';
import { schedule } from '../schedule.ts';
import type { Proposal } from './proposal.ts';

/** A job, and the work that it finds on the cluster. */
export interface Case extends Pick<ClusterView, 'jobs' | 'bystanders'> {
  readonly job: Job;
  /** The other jobs that would start on a new node, and take some of its room. */
  readonly everywhere: readonly JobStanding[];
  readonly now: Nanos;
}

/**
 * The ways in which a job must find its place. A plan shows only the first step of a rolling update, so a job that
 * changes is also tried as if it were new. So is one that launches others, which stands for its next child.
 */
export function casesOf(job: Job, { jobs, bystanders }: ClusterView, now: Nanos): Case[] {
  const key = jobKey(keyOfJob(job));
  const stored = jobs.find((each) => jobKey(keyOfJob(each.job)) === key);
  const isOwn = (each: Allocation): boolean =>
    jobKey(each) === key || (launchesJobs(job) && jobKey(each).startsWith(`${key}/`));
  const others = [...bystanders, ...jobs.flatMap(unendedOf)].filter((each) => !isOwn(each));
  const everywhere = jobs.filter((each) => each !== stored && followsNodes(each));
  const afresh = { job, now, everywhere, jobs: [], bystanders: others };
  if (!stored || launchesJobs(job)) return [afresh];
  const asItStands = { ...afresh, jobs: [stored] };
  return asSubmitted(job, stored.job) === stored.job ? [asItStands] : [afresh, asItStands];
}

export const followsNodes = ({ job }: JobStanding): boolean => runsOnEveryNode(job) && !launchesJobs(job);

const unendedOf = ({ allocations }: JobStanding): Allocation[] => allocations.filter((each) => !hasEnded(each));

const occasionFor = (job: Job, now: Nanos): Occasion => ({ evaluationId: 'fit', now, seed: jobKey(keyOfJob(job)) });

/** What the jobs that run on every node would start, once the proposal is carried out. */
export function newcomers({ everywhere, now }: Pick<Case, 'everywhere' | 'now'>, proposal: Proposal): Allocation[] {
  const { jobs, bystanders } = proposal.cluster;
  const started: Allocation[] = [];
  for (const standing of everywhere) {
    const others = [...bystanders, ...jobs.filter((each) => each !== standing).flatMap(unendedOf), ...started];
    const view = viewOfJob({ ...proposal.view, jobs: [standing], bystanders: others }, undefined);
    started.push(...schedule(view, occasionFor(standing.job, now)).created);
  }
  return started;
}

/** What the scheduler would make of a case, on the cluster that is proposed. */
export class Trial {
  readonly subject: Case;
  readonly proposal: Proposal;
  readonly view: JobView & { readonly job: Job };
  readonly plan: Plan;
  readonly #cluster: ClusterView;

  constructor(subject: Case, proposal: Proposal) {
    this.subject = subject;
    this.proposal = proposal;
    const { job, jobs, now } = subject;
    const bystanders = [...subject.bystanders, ...newcomers(subject, proposal)];
    this.#cluster = { ...proposal.view, jobs, bystanders };
    this.view = viewOfJob(this.#cluster, job);
    this.plan = schedule(this.view, occasionFor(job, now));
  }

  on(proposal: Proposal): Trial {
    return new Trial(this.subject, proposal);
  }

  /** How many allocations find no place. A group that runs on every node and suits none counts as one. */
  unplaced(groupName: string): number {
    return Object.hasOwn(this.plan.failures, groupName) ? this.plan.queued[groupName] || 1 : 0;
  }

  get allUnplaced(): number {
    return sumBy(Object.keys(this.plan.failures), (name) => this.unplaced(name));
  }

  /** The job's own, once the plan is carried out. */
  get allocations(): Allocation[] {
    const latest = new Map([...this.view.allocations, ...this.plan.changed].map((each) => [each.ID, each]));
    return [...latest.values(), ...this.plan.created].filter(isLive);
  }

  explain(): Explanation {
    return explainJob(this.#cluster, this.subject.job, this.subject.now);
  }
}
