// What the server says of a job that it does not store.

import { toTimestamp } from '../../base/time.ts';
import { sameSpecification } from '../../jobspec/compare.ts';
import { nextLaunch } from '../../jobspec/cron.ts';
import { annotateDiff } from '../../jobspec/diff/annotate.ts';
import { diffJobs } from '../../jobspec/diff/diff.ts';
import type { JobPlanResult, JobValidationResult } from '../../model/jobs/job-requests.ts';
import { jobKey, keyOfJob } from '../../model/record.ts';
import { schedule } from '../../scheduler/schedule.ts';
import { blockedAfter } from '../scheduling/evaluations.ts';
import { jobView } from '../scheduling/job-view.ts';
import type { Server } from '../server.ts';
import { assertValid, bullets, reviewJob, warningsText } from './admission.ts';
import { assertSameType } from './jobs.ts';
import { asNextVersion } from './versions.ts';

/** What registering the job would do. It runs the same scheduler on the same view, and keeps nothing. */
export function planJob(
  server: Server,
  submitted: unknown,
  { withDiff }: { readonly withDiff: boolean },
): JobPlanResult {
  const review = reviewJob(server, submitted);
  assertValid(review);
  const key = keyOfJob(review.job);
  const current = server.state.jobs.get(jobKey(key));
  if (current) assertSameType(server.state, current, review.job);
  const [now, id] = [server.options.clock.now(), server.options.newId()];
  const job =
    current && sameSpecification(current, review.job)
      ? current
      : asNextVersion(review.job, current, { index: server.index + 1, now });
  const { annotations, failures } = schedule(jobView(server.state, key, job), { evaluationId: id, now, seed: id });
  const FailedTGAllocs = Object.keys(failures).length > 0 ? failures : null;
  const { Type, Priority } = job;
  const times = { CreateTime: now, ModifyTime: now };
  const wouldBeBlocked = {
    ID: server.options.newId(),
    ...key,
    Type,
    Priority,
    ...blockedAfter(id, failures),
    ...times,
  };
  const launch = job.Periodic ? nextLaunch(job.Periodic, now) : undefined;
  return {
    JobModifyIndex: current?.JobModifyIndex ?? 0,
    Diff: withDiff ? annotateDiff(diffJobs(current, job), annotations.DesiredTGUpdates, current, job) : null,
    Annotations: annotations,
    FailedTGAllocs,
    CreatedEvals: FailedTGAllocs && [wouldBeBlocked],
    NextPeriodicLaunch: launch === undefined ? null : toTimestamp(launch),
    Warnings: warningsText(review),
    Index: current?.JobModifyIndex ?? 0,
    ...(server.options.strip && { StrippedJob: review.job }),
  };
}

export function checkJob(server: Server, submitted: unknown): JobValidationResult {
  const review = reviewJob(server, submitted);
  return {
    DriverConfigValidated: true,
    ValidationErrors: review.errors.length > 0 ? review.errors : null,
    Error: bullets(review.errors),
    Warnings: warningsText(review),
  };
}
