import type { Job } from '../../jobspec/types.ts';
import type { JobDetails } from '../../model/jobs/job-report.ts';
import { launchesJobs } from '../../model/jobs/launch.ts';
import { allocationsWithHealth } from '../allocations/present-health.ts';
import type { Api } from '../api/api.ts';
import { allocationsOfChildren, childrenOf, readJobReport } from './job-report.ts';

export async function jobDetails(api: Api, job: Job, { allAllocations = false } = {}): Promise<JobDetails> {
  const listed = await readJobReport(api, job, allAllocations);
  const report = { ...listed, Allocations: await allocationsWithHealth(api, listed.Allocations, job) };
  if (!launchesJobs(job)) return { job, report };
  const launched = { children: await childrenOf(api, job), allocations: await allocationsOfChildren(api, job) };
  return { job, report, launched };
}
