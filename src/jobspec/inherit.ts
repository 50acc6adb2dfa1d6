// What a block takes from the blocks around it. This works on the job as written, where unset is not yet zero.

import { posix } from 'node:path';
import { HOUR, MINUTE, SECOND } from '../base/time.ts';
import { isEmpty } from './kinds.ts';
import { DEFAULT_CPU_MHZ } from './schema/resources.ts';
import type {
  JobType,
  ReschedulePolicy,
  RestartPolicy,
  WrittenGroup,
  WrittenJob,
  WrittenService,
  WrittenTask,
} from './types.ts';

const LONG_RUNNING_RESTART: Partial<RestartPolicy> = { Attempts: 2, Interval: 30 * MINUTE };
const BATCH_RESTART: Partial<RestartPolicy> = { Attempts: 3, Interval: 24 * HOUR };

const RESCHEDULE: Readonly<Record<string, Partial<ReschedulePolicy>>> = {
  service: { Delay: 30 * SECOND, DelayFunction: 'exponential', MaxDelay: HOUR, Unlimited: true },
  batch: { Attempts: 1, Interval: 24 * HOUR, Delay: 5 * SECOND, DelayFunction: 'constant' },
};

export const isLongRunning = (type: JobType): boolean => type === 'service' || type === 'system';

/** Lays blocks over each other: the last to set a field wins. Null if there is no block at all. */
function overlay<Of extends object>(...layers: (NoInfer<Partial<Of>> | null | undefined)[]): Of | null {
  if (!layers.some(Boolean)) return null;
  const entries = layers.flatMap((layer) => Object.entries(layer ?? {}));
  return Object.fromEntries(entries.filter(([, value]) => value !== null)) as Of;
}

export const inherit = (job: WrittenJob): WrittenJob => ({
  ...job,
  ID: job.ID ?? job.Name,
  Name: job.Name ?? job.ID,
  UI: job.UI && { ...job.UI, Links: job.UI.Links?.map((link) => ({ ...link, Url: link.Url ?? link.URL })) ?? null },
  TaskGroups: job.TaskGroups?.map((group) => inheritInGroup(group, job)) ?? null,
});

function inheritInGroup(group: WrittenGroup, job: WrittenJob): WrittenGroup {
  const type = job.Type ?? 'service';
  const onlyServices = type === 'service' ? {} : null;
  // A stored batch job has an `update` of nothing but zeros, which is as good as none.
  const jobUpdate = Object.values(job.Update ?? {}).every((value) => value !== null && isEmpty(value))
    ? null
    : job.Update;
  const restart = isLongRunning(type) ? LONG_RUNNING_RESTART : BATCH_RESTART;
  const count = group.Count ?? group.Scaling?.Min ?? 1;
  const inherited: WrittenGroup = {
    ...group,
    Count: count,
    Scaling: group.Scaling && { ...group.Scaling, Min: group.Scaling.Min ?? count },
    Update: overlay(job.Update ? jobUpdate : isLongRunning(type) ? {} : null, group.Update),
    Migrate: overlay(onlyServices, job.Migrate, group.Migrate),
    ReschedulePolicy: overlay(RESCHEDULE[type], job.Reschedule, group.ReschedulePolicy),
    RestartPolicy: overlay(restart, group.RestartPolicy),
    Services: group.Services?.map(inheritInService) ?? null,
  };
  return { ...inherited, Tasks: group.Tasks?.map((task) => inheritInTask(task, inherited)) ?? null };
}

function inheritInTask(task: WrittenTask, group: WrittenGroup): WrittenTask {
  return {
    ...task,
    Resources: withCpu(task.Resources),
    RestartPolicy: overlay(group.RestartPolicy, task.RestartPolicy),
    Templates:
      task.Templates?.map((each) =>
        each.ChangeMode === 'signal' ? { ...each, ChangeSignal: each.ChangeSignal ?? 'SIGHUP' } : each,
      ) ?? null,
    Artifacts: task.Artifacts?.map(withDestination) ?? null,
    Services: task.Services?.map(inheritInService) ?? null,
  };
}

type WrittenArtifact = NonNullable<WrittenTask['Artifacts']>[number];

const withDestination = (artifact: WrittenArtifact): WrittenArtifact =>
  artifact.GetterMode === 'file' && artifact.RelativeDest === null
    ? { ...artifact, RelativeDest: posix.join('local', posix.basename(artifact.GetterSource ?? '')) }
    : artifact;

const withCpu = (resources: WrittenTask['Resources']): WrittenTask['Resources'] =>
  overlay({ CPU: resources?.Cores ? 0 : DEFAULT_CPU_MHZ }, resources);

function inheritInService(service: WrittenService): WrittenService {
  const { Connect: connect, CheckRestart: shared } = service;
  const checks = service.Checks?.map((check): typeof check => {
    const own = check.CheckRestart;
    return {
      ...check,
      OnUpdate: check.OnUpdate || service.OnUpdate,
      TaskName: check.TaskName || service.TaskName,
      CheckRestart: (own ?? shared) && {
        Limit: own?.Limit || (shared?.Limit ?? 0),
        Grace: own?.Grace ?? shared?.Grace ?? null,
        IgnoreWarnings: own?.IgnoreWarnings || (shared?.IgnoreWarnings ?? false),
      },
    };
  });
  return { ...service, Checks: checks ?? null, Connect: connect && inheritInConnect(connect) };
}

type WrittenConnect = NonNullable<WrittenService['Connect']>;

function inheritInConnect(connect: WrittenConnect): WrittenConnect {
  const { SidecarTask: task, SidecarService: sidecar } = connect;
  const proxy = sidecar?.Proxy;
  const expose = proxy?.Expose ?? proxy?.ExposeConfig;
  return {
    ...connect,
    SidecarTask: task && { ...task, Resources: withCpu(task.Resources) },
    SidecarService:
      sidecar && proxy && expose
        ? { ...sidecar, Proxy: { ...proxy, Expose: { ...expose, Paths: expose.Paths ?? expose.Path } } }
        : sidecar,
  };
}
