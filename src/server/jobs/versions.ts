import type { Job } from '../../jobspec/types.ts';
import type { JobSubmission } from '../../model/jobs/job-requests.ts';
import { withPolicyIds } from '../../model/jobs/scaling-policy.ts';
import { jobKey, keyOfJob, UNSTORED } from '../../model/record.ts';
import { keyOfVersion, referenceTo, type State } from '../../state/tables.ts';
import type { Transaction } from '../transaction.ts';
import { putSummaryRows } from './summaries.ts';

/** As many as Nomad keeps. Tagged ones stay beyond that, as does the latest stable one, to which a failed rollout goes back. */
const VERSIONS_KEPT = 6;

/** A specification with the fields that the server owns, as it would be stored by the write with this index. */
export const asNextVersion = (
  specification: Job,
  current: Job | undefined,
  { index, now }: Pick<Transaction, 'index' | 'now'>,
): Job => ({
  ...specification,
  Version: current ? current.Version + 1 : 0,
  Stable: false,
  VersionTag: null,
  Status: current?.Status ?? 'pending',
  StatusDescription: '',
  SubmitTime: now,
  CreateIndex: current?.CreateIndex ?? index,
  ModifyIndex: index,
  JobModifyIndex: index,
});

export function putVersion(tx: Transaction, specification: Job, source?: JobSubmission): Job {
  const current = tx.jobs.get(jobKey(keyOfJob(specification)));
  const job = tx.jobs.put(asNextVersion(withPolicyIds(specification, current, tx.index, tx.newId), current, tx));
  tx.versions.put(job);
  if (source) tx.submissions.put({ ...source, ...UNSTORED, ...referenceTo(job) });
  putSummaryRows(tx, job);
  dropUnusedVersions(tx, job, versionsOf(tx, job));
  return job;
}

/** A new version that says what an earlier one said, and so has the same source. */
export const putVersionLike = (tx: Transaction, earlier: Job, changes: Partial<Job> = {}): Job =>
  putVersion(tx, { ...earlier, ...changes }, tx.submissions.get(keyOfVersion(earlier)));

/** The job's history, newest first. */
export function versionsOf(state: State, job: Job): Job[] {
  const all = storedVersions(state, job)
    .filter(({ CreateIndex }) => CreateIndex === job.CreateIndex)
    .reverse();
  const stable = all.find(({ Stable }) => Stable);
  return all.filter((version, age) => age < VERSIONS_KEPT || version === stable || version.VersionTag);
}

/** A failed rollout goes back to the latest version that is stable. */
export const putStability = (tx: Transaction, job: Job, Stable: boolean): void => amendVersion(tx, job, { Stable });

/** Changes what is said of a version, and makes no new one. */
export function amendVersion(tx: Transaction, job: Job, changes: Partial<Pick<Job, 'Stable' | 'VersionTag'>>): void {
  const current = tx.jobs.get(jobKey(keyOfJob(job)));
  const version = tx.versions.get(keyOfVersion(job));
  if (current?.JobModifyIndex === job.JobModifyIndex) tx.jobs.put({ ...current, ...changes });
  if (version) tx.versions.put({ ...version, ...changes });
}

/** An allocation holds no copy of its job, so a version stays for as long as one refers to it. */
export function dropUnusedVersions(tx: Transaction, job: Job, history: readonly Job[]): void {
  const kept = new Set(history.map(keyOfVersion));
  for (const version of storedVersions(tx, job)) {
    const key = keyOfVersion(version);
    if (kept.has(key)) continue;
    const source = tx.submissions.get(key);
    if (source) tx.submissions.delete(source);
    if (!tx.allocations.has({ job_version: key })) tx.versions.delete(version);
  }
}

export function submissionOf(state: State, version: Job): JobSubmission | undefined {
  const stored = state.submissions.get(keyOfVersion(version));
  if (!stored) return undefined;
  const { Source, Format, VariableFlags, Variables } = stored;
  return { Source, Format, VariableFlags, Variables };
}

const storedVersions = (state: State, job: Job): Job[] => state.versions.find({ job: jobKey(keyOfJob(job)) });
