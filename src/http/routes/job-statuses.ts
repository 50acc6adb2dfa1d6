// The overview that Nomad's web UI asks for: each job with its allocations and latest deployment, last changed first.

import { pick, sumBy } from '../../base/collections.ts';
import { text } from '../../jobspec/kinds.ts';
import type { Job } from '../../jobspec/types.ts';
import { type Deployment, isActive } from '../../model/jobs/deployment.ts';
import { launchesJobs } from '../../model/jobs/launch.ts';
import { jobKey, keyOfJob } from '../../model/record.ts';
import { withJob } from '../../server/allocations/allocations.ts';
import { latestDeployment } from '../../server/deployments/deployments.ts';
import type { State } from '../../server/server.ts';
import { readsJobs, toList, visible } from '../needs.ts';
import { byNamespaceAndId, hasPrefix, readList } from '../reads.ts';
import type { ApiRequest } from '../request.ts';
import { type Route, route } from '../route.ts';

export const jobStatusRoutes: readonly Route[] = [
  route('GET /v1/jobs/statuses', toList('read-job'), listing(everyJob)),
  route('PUT /v1/jobs/statuses', toList('read-job'), async (request, server) => {
    const keys = (await request.optionalBody())
      .objects('Jobs')
      .map((job) =>
        jobKey({ Namespace: job.read('Namespace', text) || request.namespace, JobID: job.read('ID', text) }),
      );
    const named = (): Job[] => [...new Set(keys)].flatMap((key) => server.state.jobs.get(key) ?? []);
    return listing(keys.length > 0 ? named : everyJob)(request, server);
  }),
];

function everyJob(request: ApiRequest, state: State): Job[] {
  const parent = request.flag('include_children') ? undefined : '';
  return state.jobs.find({ namespace: request.namespaceFilter, parent }).filter(({ ID }) => hasPrefix(ID, request));
}

function listing(jobs: typeof everyJob): Route['handle'] {
  return readList(['jobs', 'allocations', 'deployments'], {
    rows: (request, state) => visible(request, readsJobs, jobs(request, state)),
    position: (job) => `${job.ModifyIndex}.${byNamespaceAndId(job)}`,
    isDescending: true,
    stub: (job, _, state) => statusOf(job, state),
  });
}

function statusOf(job: Job, state: State): object {
  const key = jobKey(keyOfJob(job));
  const Allocs = state.allocations
    .find({ job: key })
    .filter(({ CreateIndex }) => CreateIndex >= job.CreateIndex)
    .map((allocation) => ({
      ...pick(allocation, 'ID', 'ClientStatus', 'NodeID'),
      Group: allocation.TaskGroup,
      JobVersion: withJob(state, allocation).Job.Version,
      FollowupEvalID: allocation.FollowupEvalID ?? '',
      HasPausedTask: false,
      DeploymentStatus: {
        Canary: allocation.DeploymentStatus?.Canary ?? false,
        Healthy: allocation.DeploymentStatus?.Healthy ?? null,
      },
    }));
  const deployment = latestDeployment(state, keyOfJob(job));
  return {
    ...pick(job, 'ID', 'Namespace', 'Name', 'Type', 'NodePool', 'Datacenters', 'Priority', 'Version', 'ParentID'),
    ...pick(job, 'Status', 'Stop', 'SubmitTime', 'ModifyIndex'),
    GroupCountSum: sumBy(job.TaskGroups, ({ Count }) => Count),
    IsPack: job.Meta?.['pack.name'] !== undefined,
    Allocs: Allocs.length > 0 ? Allocs : null,
    ChildStatuses: launchesJobs(job) ? state.jobs.find({ parent: key }).map(({ Status }) => Status) : null,
    LatestDeployment: deployment?.JobCreateIndex === job.CreateIndex ? deploymentStatus(deployment) : null,
  };
}

function deploymentStatus(deployment: Deployment): object {
  const groups = Object.values(deployment.TaskGroups);
  const withCanaries = groups.filter(({ DesiredCanaries }) => DesiredCanaries > 0);
  return {
    ...pick(deployment, 'ID', 'JobVersion', 'Status', 'StatusDescription'),
    IsActive: isActive(deployment),
    AllAutoPromote: withCanaries.length > 0 && withCanaries.every(({ AutoPromote }) => AutoPromote),
    RequiresPromotion: deployment.Status === 'running' && withCanaries.some(({ Promoted }) => !Promoted),
  };
}
