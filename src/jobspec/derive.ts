// The defaults that are worked out from a job's other values, such as a service's name.

import { mapValues } from '../base/collections.ts';
import { isDefaultIdentity } from './schema/credentials.ts';
import type { Job, Service, Task, TaskGroup, UpdateStrategy } from './types.ts';

const NO_UPDATE: UpdateStrategy = {
  Stagger: 0,
  MaxParallel: 0,
  HealthCheck: '',
  MinHealthyTime: 0,
  HealthyDeadline: 0,
  ProgressDeadline: 0,
  Canary: 0,
  AutoRevert: false,
  AutoPromote: false,
};

/** What Nomad keeps of a job's own `update`, once the groups have inherited it. */
export const remainderOf = (update: UpdateStrategy | undefined): UpdateStrategy =>
  update?.MaxParallel ? { ...NO_UPDATE, Stagger: update.Stagger, MaxParallel: update.MaxParallel } : NO_UPDATE;

export function deriveInGroup(group: TaskGroup, job: Job): TaskGroup {
  const target = { Namespace: job.Namespace, Job: job.ID, Group: group.Name };
  return {
    ...group,
    Volumes: group.Volumes && mapValues(group.Volumes, (volume, key) => ({ ...volume, Name: volume.Name || key })),
    Scaling: group.Scaling && { ...group.Scaling, Target: target },
    Services: group.Services?.map((service) => deriveInService(service, job, group)) ?? null,
    Tasks: group.Tasks.map((task) => ({
      ...deriveInTask(task),
      ScalingPolicies:
        task.ScalingPolicies?.map((each) => ({ ...each, Target: { ...target, Task: task.Name } })) ?? null,
      Services: task.Services?.map((service) => deriveInService(service, job, group, task)) ?? null,
    })),
  };
}

const deriveInTask = (task: Task): Task => ({
  ...task,
  Templates: task.Templates?.map((each) => ({ ...each, ChangeSignal: each.ChangeSignal.toUpperCase() })) ?? null,
  Vault: task.Vault && { ...task.Vault, ChangeSignal: task.Vault.ChangeSignal.toUpperCase() },
});

type Name = string | null | undefined;

/** A service with no name of its own is named after where it is. */
export const defaultServiceName = (job: Name, group: Name, task?: Name): string =>
  [job, group, task].filter((part) => part !== undefined).join('-');

function deriveInService(service: Service, job: Job, group: TaskGroup, task?: Task): Service {
  const base = defaultServiceName(job.Name, group.Name, task?.Name);
  const names: Readonly<Record<string, string>> = {
    JOB: job.Name,
    TASKGROUP: group.Name,
    TASK: task?.Name ?? 'group',
    BASE: task ? base : `${base}-group`,
  };
  const name = (service.Name || base).replace(/\$\{(JOB|TASKGROUP|TASK|BASE)\}/g, (whole, key) => names[key] ?? whole);
  const taskName = service.TaskName || (task?.Name ?? '');
  return {
    ...service,
    Name: name,
    TaskName: taskName,
    Namespace: service.Provider === 'nomad' ? job.Namespace : service.Namespace,
    Weights: service.Weights && {
      Passing: Math.max(service.Weights.Passing, 1),
      Warning: Math.max(service.Weights.Warning, 1),
    },
    Checks:
      service.Checks?.map((check) => ({
        ...check,
        Name: check.Name || `service: ${JSON.stringify(name)} check`,
        TaskName: task ? task.Name : check.TaskName,
        SuccessBeforePassing: Math.max(check.SuccessBeforePassing, 0),
        FailuresBeforeCritical: Math.max(check.FailuresBeforeCritical, 0),
        FailuresBeforeWarning: Math.max(check.FailuresBeforeWarning, 0),
      })) ?? null,
  };
}

/** Comes after Connect, which can add tasks and change what an identity is named after. */
export const withIdentities = (group: TaskGroup): TaskGroup => ({
  ...group,
  Services: group.Services?.map(withServiceIdentity) ?? null,
  Tasks: group.Tasks.map(withTaskIdentities),
});

function withTaskIdentities(task: Task): Task {
  const own = task.Identities?.find(isDefaultIdentity) ?? task.Identity;
  const others = task.Identities?.filter((each) => each !== own);
  return {
    ...task,
    Identity: {
      ...own,
      Name: own.Name || 'default',
      ChangeSignal: own.ChangeSignal.toUpperCase(),
      Audience: isDefaultIdentity(own) ? ['nomadproject.io'] : own.Audience,
    },
    Identities: others?.length
      ? others.map((each) => ({ ...each, ChangeSignal: each.ChangeSignal.toUpperCase() }))
      : null,
    Services: task.Services?.map(withServiceIdentity) ?? null,
  };
}

function withServiceIdentity(service: Service): Service {
  const { Identity, Name, TaskName, PortLabel } = service;
  const name = `consul-service_${TaskName && `${TaskName}-`}${Name}-${PortLabel}`;
  return { ...service, Identity: Identity && { ...Identity, Name: name, ServiceName: Name } };
}
