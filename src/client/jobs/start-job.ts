import type { Job } from '../../jobspec/types.ts';
import type { JobWriteResult } from '../../model/jobs/job-requests.ts';
import type { Api } from '../api/api.ts';
import { unless } from '../api/unless.ts';
import { readHistory } from './job-history.ts';
import { readSubmission } from './job-report.ts';

/** Submits a stopped job as a new version, with its file. Refused if the job has changed since it was read. */
export async function startJob(api: Api, stopped: Job): Promise<JobWriteResult> {
  const lastRun = (await readHistory(api, stopped, {})).find(({ job }) => !job.Stop)?.job ?? stopped;
  // Stopping switches the scaling policies off.
  const TaskGroups = stopped.TaskGroups.map((group) => {
    const before = lastRun.TaskGroups.find(({ Name }) => Name === group.Name)?.Scaling;
    return group.Scaling && before ? { ...group, Scaling: { ...group.Scaling, Enabled: before.Enabled } } : group;
  });
  const source = (version: Job) => unless('not-found', readSubmission(api, version));
  const body = {
    Job: { ...stopped, Stop: false, VersionTag: null, TaskGroups },
    Submission: (await source(stopped)) ?? (await source(lastRun)),
    EnforceIndex: true,
    JobModifyIndex: stopped.JobModifyIndex,
  };
  return api.put('/v1/jobs', body, { namespace: stopped.Namespace });
}
