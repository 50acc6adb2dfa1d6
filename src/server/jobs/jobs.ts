import { UserError } from '../../base/errors.ts';
import { sameSpecification } from '../../jobspec/compare.ts';
import type { Job } from '../../jobspec/types.ts';
import type { JobSubmission, JobWriteResult } from '../../model/jobs/job-requests.ts';
import { awaitsDispatch, launchesJobs } from '../../model/jobs/launch.ts';
import { type JobKey, jobKey, keyOfJob } from '../../model/record.ts';
import type { EvaluationTrigger } from '../../model/scheduling/evaluation.ts';
import type { State } from '../../state/tables.ts';
import { putWish, withJob } from '../allocations/allocations.ts';
import { jobByKey } from '../lookups.ts';
import { commandFor } from '../namespace-lookups.ts';
import { requestEvaluation } from '../scheduling/evaluations.ts';
import type { Server } from '../server.ts';
import type { Transaction } from '../transaction.ts';
import { assertNamespaceTakes, assertRunnable, assertValid, reviewJob, warningsText } from './admission.ts';
import { dropUnusedVersions, putVersion, putVersionLike } from './versions.ts';

export interface Registration {
  /** In the API's JSON, and not yet checked. */
  readonly job: unknown;
  readonly source?: JobSubmission;
  /** What `submitterOf` gives. Without it, the job is the owner's. */
  readonly submitter?: string;
  /** Register only if the job's `JobModifyIndex` is still this; 0 means only if there is no such job. */
  readonly checkIndex?: number;
  /** Keep the counts that the running job has. */
  readonly preserveCounts?: boolean;
  /** Keep the resources that the running job's tasks have. */
  readonly preserveResources?: boolean;
  readonly evaluationPriority?: number;
}

export async function registerJob(server: Server, registration: Registration): Promise<JobWriteResult> {
  const review = reviewJob(server, registration.job);
  assertValid(review);
  assertRunnable(review);
  const key = keyOfJob(review.job);
  const source = server.options.strip ? undefined : registration.source;
  return server.write('JobRegistered', (tx) => {
    assertNamespaceTakes(tx, review.job);
    const current = tx.jobs.get(jobKey(key));
    if (registration.checkIndex !== undefined) assertUnchangedSince(registration.checkIndex, current);
    const submitted = withLineageOf(current, { ...review.job, NomadTokenID: registration.submitter ?? '' });
    if (current) assertSameType(tx, current, submitted);
    const wanted = current ? preserving(registration, current, submitted) : submitted;
    const job = current && sameSpecification(current, wanted) ? current : putVersion(tx, wanted, source);
    return { ...evaluated(tx, job, 'job-register', registration.evaluationPriority), Warnings: warningsText(review) };
  });
}

export function assertUnchangedSince(checkIndex: number, current: Job | undefined): void {
  if (checkIndex === (current?.JobModifyIndex ?? 0)) return;
  const found = !current
    ? 'job does not exist'
    : checkIndex === 0
      ? 'job already exists'
      : `job exists with conflicting job modify index: ${current.JobModifyIndex}`;
  // Nomad's CLI knows this failure by its first words.
  throw new UserError(`Enforcing job modify index ${checkIndex}: ${found}`, { code: 'conflict' });
}

/** Only the server makes a job the child of another. */
const withLineageOf = (current: Job | undefined, job: Job): Job => ({
  ...job,
  ParentID: current?.ParentID ?? '',
  Dispatched: current?.Dispatched ?? false,
});

const typeOf = (job: Job): string =>
  [job.Type, job.Periodic && 'periodic', awaitsDispatch(job) && 'parameterized'].filter(Boolean).join('/');

export function assertSameType(state: State, current: Job, next: Job): void {
  if (typeOf(current) === typeOf(next)) return;
  throw new UserError(`Job "${next.ID}" cannot change its type from "${typeOf(current)}" to "${typeOf(next)}".`, {
    code: 'invalid',
    next: `Remove the old job first: ${commandFor(state, next, 'job stop', ['-purge'], next.ID)}`,
  });
}

function preserving({ preserveCounts, preserveResources }: Registration, current: Job, next: Job): Job {
  const TaskGroups = next.TaskGroups.map((group) => {
    const running = current.TaskGroups.find(({ Name }) => Name === group.Name) ?? group;
    const Tasks = group.Tasks.map((task) => ({
      ...task,
      Resources: (running.Tasks.find(({ Name }) => Name === task.Name) ?? task).Resources,
    }));
    return { ...group, ...(preserveCounts && { Count: running.Count }), ...(preserveResources && { Tasks }) };
  });
  return { ...next, TaskGroups };
}

export interface StopOptions {
  readonly purge?: boolean;
  readonly noShutdownDelay?: boolean;
  readonly evaluationPriority?: number;
}

export const stopJob = (server: Server, key: JobKey, options: StopOptions = {}): Promise<JobWriteResult> =>
  server.write('JobDeregistered', (tx) => {
    const job = jobByKey(tx, key);
    if (options.noShutdownDelay) skipShutdownDelays(tx, key);
    if (options.purge) purge(tx, job);
    else if (!job.Stop) putVersionLike(tx, job, { Stop: true });
    return evaluated(tx, job, 'job-deregister', options.evaluationPriority);
  });

function skipShutdownDelays(tx: Transaction, job: JobKey): void {
  for (const allocation of tx.allocations.find({ job: jobKey(job), ended: false })) {
    putWish(tx, {
      ...withJob(tx, allocation),
      DesiredTransition: { ...allocation.DesiredTransition, NoShutdownDelay: true },
    });
  }
}

export function purge(tx: Transaction, job: Job): void {
  const summary = tx.summaries.get(jobKey(keyOfJob(job)));
  if (summary) tx.summaries.delete(summary);
  const scalings = tx.scalingLogs.get(jobKey(keyOfJob(job)));
  if (scalings) tx.scalingLogs.delete(scalings);
  tx.jobs.delete(job);
  dropUnusedVersions(tx, job, []);
}

const HIGHEST_PRIORITY = 100;

/** Has the scheduler look at a job that was just written, unless the job only launches others. */
export function evaluated(
  tx: Transaction,
  job: Job,
  trigger: EvaluationTrigger,
  Priority = job.Priority,
): JobWriteResult {
  if (Priority > HIGHEST_PRIORITY)
    throw new UserError(`Eval priority must be between 1 and ${HIGHEST_PRIORITY}.`, { code: 'invalid' });
  const key = keyOfJob(job);
  const JobModifyIndex = tx.jobs.get(jobKey(key))?.JobModifyIndex ?? tx.index;
  if (launchesJobs(job)) return { EvalID: '', EvalCreateIndex: 0, JobModifyIndex, Index: JobModifyIndex };
  const { ID } = requestEvaluation(tx, key, trigger, { Type: job.Type, Priority });
  return { EvalID: ID, EvalCreateIndex: tx.index, JobModifyIndex, Index: tx.index };
}
