// The needs that depend on what a job holds.

import type { NamespaceCapability } from '../acl/capabilities.ts';
import { hostAccessIn } from '../acl/host-access.ts';
import { UserError } from '../base/errors.ts';
import { completeJob } from '../jobspec/complete.ts';
import { jobFromJson } from '../jobspec/from-json.ts';
import { text } from '../jobspec/kinds.ts';
import type { Job } from '../jobspec/types.ts';
import { groupOf } from '../model/allocations/allocation.ts';
import { ALL_NAMESPACES, jobKey } from '../model/record.ts';
import { hasPlugins } from '../model/volumes/csi-plugin.ts';
import { withJob } from '../server/allocations/allocations.ts';
import { versionsOf } from '../server/jobs/versions.ts';
import { schedulerConfigOf } from '../server/scheduling/config.ts';
import type { Server } from '../server/server.ts';
import type { JsonFields } from './json-fields.ts';
import {
  all,
  anyone,
  depending,
  hostAccess,
  inNamespaceNamed,
  inSomeNamespace,
  type Need,
  need,
  onAllocationIn,
  right,
  withBody,
} from './needs.ts';
import type { ApiRequest } from './request.ts';

/** The request's namespace and region, if it names them, win over the job's. With `*`, the job must name its own. */
export function submittedJob(request: ApiRequest, body: JsonFields): unknown {
  const job = body.object('Job');
  if (!job) throw new UserError('Job must be specified', { code: 'invalid' });
  if (request.id && job.read('ID', text) !== request.id)
    throw new UserError('Job ID does not match name', { code: 'invalid' });
  const namespace = (request.namespace === ALL_NAMESPACES && job.read('Namespace', text)) || request.text('namespace');
  const region = request.text('region');
  return {
    ...(body.raw('Job') as object),
    ...(namespace && { Namespace: namespace }),
    ...(region && region !== 'global' && { Region: region }),
  };
}

/** It judges the job as the server will read it, so that no spelling can mean one thing here and another there. */
export const onSubmittedJob = (capability: NamespaceCapability, more: (job: Job) => Need = () => anyone): Need =>
  withBody(inSomeNamespace(capability), (body, request) => {
    if (request.caller.rights.isManagement) return anyone;
    const job = completeJob(jobFromJson(submittedJob(request, body)));
    return all(inNamespaceNamed(job.Namespace, capability), more(job));
  });

/** An operator can shed load by taking no more work from client tokens. */
export const toAddWork = need(
  "a management token while the scheduler's configuration rejects job registration",
  ({ caller }, { state }) => caller.rights.isManagement || !schedulerConfigOf(state).RejectJobRegistration,
);

export const toReachHost = ({ TaskGroups }: Job): Need => hostAccess(() => hostAccessIn(TaskGroups));

/** What it takes to put this specification into service. */
export const toRun = (job: Job): Need =>
  all(
    ...job.TaskGroups.flatMap(({ Volumes }) => Object.values(Volumes ?? {})).map(({ Type, Source, ReadOnly }) =>
      Type === 'csi' ? inNamespaceNamed(job.Namespace, 'csi-mount-volume') : toMount(Source, ReadOnly),
    ),
    hasPlugins(job) ? inNamespaceNamed(job.Namespace, 'csi-register-plugin') : anyone,
    toReachHost(job),
  );

const toMount = (name: string, isReadOnly: boolean): Need =>
  right(
    `"${isReadOnly ? 'mount-readonly' : 'mount-readwrite'}" on host volume "${name}"`,
    (rights) =>
      rights.onHostVolume(name, 'mount-readwrite') || (isReadOnly && rights.onHostVolume(name, 'mount-readonly')),
  );

/** For a version of the job that the path names. If there is none, the route says so. */
export function toRunVersion(version: number, request: ApiRequest, { state }: Server): Need {
  const job = state.jobs.get(jobKey(request.job));
  const wanted = job && versionsOf(state, job).find(({ Version }) => Version === version);
  return wanted ? toRun(wanted) : anyone;
}

/** To start more of the job that the path names. Its volumes were granted to whoever registered it. */
export const toLaunch: Need = depending(({ job }, { state }) =>
  hostAccess(() => hostAccessIn(state.jobs.get(jobKey(job))?.TaskGroups ?? [])),
);

export const toExecIn = (idIn: (request: ApiRequest) => string): Need =>
  all(
    onAllocationIn(idIn)('alloc-exec'),
    depending((request, { state }) => {
      const stored = state.allocations.get(idIn(request));
      if (!stored) return anyone;
      const group = groupOf(withJob(state, stored));
      const isBare = group.Tasks.some(({ Name, Driver }) => Name === request.text('task') && Driver === 'raw_exec');
      return all(
        isBare ? onAllocationIn(idIn)('alloc-node-exec') : anyone,
        // The whole group counts, since its tasks share a folder.
        hostAccess(() => hostAccessIn([group])),
      );
    }),
  );
