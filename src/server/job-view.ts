import type { JobKey } from '../model/record.ts';
import { jobKey } from '../model/record.ts';
import type { JobView } from '../scheduler/plan.ts';
import type { State } from '../state/tables.ts';
import { withJob } from './allocations.ts';
import { latestDeployment } from './deployments.ts';
import { schedulerConfigOf } from './scheduler-config.ts';

export const jobView = (state: State, job: JobKey): JobView => ({
  job: state.jobs.get(jobKey(job)),
  allocations: state.allocations.find({ job: jobKey(job) }).map((allocation) => withJob(state, allocation)),
  deployment: latestDeployment(state, job),
  nodes: state.nodes.find(),
  occupants: () => state.allocations.find({ ended: false }),
  allocationsOn: (node) => state.allocations.find({ node, ended: false }).map((each) => withJob(state, each)),
  config: schedulerConfigOf(state),
});
