// The defaults that are worked out from a job's other values, such as a service's name.

import { mapValues } from '../base/collections.ts';
import { isDefaultIdentity } from './schema/credentials.ts';
import type { Job, Service, Task, TaskGroup, Template, UpdateStrategy } from './types.ts';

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

function deriveInTask(task: Task): Task {
  const own = task.Identities?.find(isDefaultIdentity) ?? task.Identity;
  const others = task.Identities?.filter((each) => each !== own);
  return {
    ...task,
    Identity: {
      ...own,
      Name: own.Name || 'default',
      Audience: isDefaultIdentity(own) ? ['nomadproject.io'] : own.Audience,
    },
    Identities: others?.length ? others : null,
    Templates: task.Templates?.map(deriveInTemplate) ?? null,
    Vault: task.Vault && { ...task.Vault, ChangeSignal: task.Vault.ChangeSignal.toUpperCase() },
  };
}

const deriveInTemplate = (template: Template): Template => ({
  ...template,
  ChangeSignal: template.ChangeSignal.toUpperCase() || (template.ChangeMode === 'signal' ? 'SIGHUP' : ''),
});

function deriveInService(service: Service, job: Job, group: TaskGroup, task?: Task): Service {
  const base = [job.Name, group.Name, task?.Name].filter((part) => part !== undefined).join('-');
  const names: Readonly<Record<string, string>> = {
    JOB: job.Name,
    TASKGROUP: group.Name,
    TASK: task?.Name ?? 'group',
    BASE: task ? base : `${base}-group`,
  };
  const name = (service.Name || base).replace(/\$\{(JOB|TASKGROUP|TASK|BASE)\}/g, (whole, key) => names[key] ?? whole);
  const taskName = service.TaskName || (task?.Name ?? '');
  const identityName = `consul-service_${[task?.Name, name, service.PortLabel].filter((part) => part !== undefined).join('-')}`;
  return {
    ...service,
    Name: name,
    TaskName: taskName,
    Namespace: service.Provider === 'nomad' ? job.Namespace : service.Namespace,
    Identity: service.Identity && { ...service.Identity, Name: identityName, ServiceName: name },
    Checks:
      service.Checks?.map((check) => ({
        ...check,
        Name: check.Name || `service: ${JSON.stringify(name)} check`,
        TaskName: task ? task.Name : check.TaskName,
      })) ?? null,
  };
}
