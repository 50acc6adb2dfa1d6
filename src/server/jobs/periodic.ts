import { UserError } from '../../base/errors.ts';
import { type Nanos, SECOND } from '../../base/time.ts';
import { nextLaunch } from '../../jobspec/cron.ts';
import type { Job } from '../../jobspec/types.ts';
import { awaitsDispatch, type LaunchResult, scheduleOf } from '../../model/jobs/launch.ts';
import { type JobKey, jobKey, keyOfJob, UNSTORED } from '../../model/record.ts';
import type { Evaluation } from '../../model/scheduling/evaluation.ts';
import { jobByKey } from '../lookups.ts';
import { requestEvaluation } from '../scheduling/evaluations.ts';
import type { Server } from '../server.ts';
import type { Transaction } from '../transaction.ts';
import { putVersion } from './versions.ts';

/** Keeps the table of launches in step with each job that this write has changed. */
export function rescheduleLaunches(tx: Transaction): void {
  for (const { before, after } of tx.changes.in(tx.jobs)) {
    const job = after ?? before;
    if (job?.Periodic && before?.JobModifyIndex !== after?.JobModifyIndex) planNextLaunch(tx, keyOfJob(job));
  }
}

/** It counts from now, so however many launches a stopped agent has missed, only one is made up for. */
export function planNextLaunch(tx: Transaction, key: JobKey): void {
  const job = tx.jobs.get(jobKey(key));
  const schedule = job && scheduleOf(job);
  const launch = {
    ...UNSTORED,
    Namespace: key.Namespace,
    JobID: key.JobID,
    At: (schedule && nextLaunch(schedule, tx.now)) || 0,
  };
  if (launch.At) tx.launches.put(launch);
  else tx.launches.delete(launch);
}

/** The child is named after the second that it was due in, or the next one that no other child has. */
export function launchChild(tx: Transaction, parent: Job, dueAt: Nanos): Evaluation {
  const JobID = `${parent.ID}/periodic-${Math.floor(dueAt / SECOND)}`;
  const key = { Namespace: parent.Namespace, JobID };
  if (tx.jobs.get(jobKey(key))) return launchChild(tx, parent, dueAt + SECOND);
  putVersion(tx, { ...parent, ID: JobID, Name: JobID, ParentID: parent.ID, Periodic: null });
  return requestEvaluation(tx, key, 'periodic-job');
}

/** Launches now, whatever `prohibit_overlap` says. The schedule is not moved. */
export const forceLaunch = (server: Server, key: JobKey): Promise<LaunchResult> =>
  server.write('JobRegistered', (tx) => {
    const job = jobByKey(tx, key);
    if (!scheduleOf(job))
      throw new UserError(`Job "${job.ID}" cannot be launched: ${whyNot(job)}.`, { code: 'invalid' });
    return { EvalID: launchChild(tx, job, tx.now).ID, EvalCreateIndex: tx.index, Index: tx.index };
  });

function whyNot(job: Job): string {
  if (!job.Periodic) return 'it is not periodic';
  if (awaitsDispatch(job)) return 'it is parameterized, so it has to be dispatched first';
  return job.Stop ? 'it is stopped' : 'its periodic block is disabled';
}
