import type { Problem } from './problem.ts';
import type { Job, Task, TaskGroup } from './types.ts';
import { error, type Finding, inEach, under } from './validation/finding.ts';

const needs = (feature: string, ...path: string[]): Problem =>
  error(`${feature} requires Nomad Enterprise, and is not supported by nomadish`, ...path);

const inConsul = (subject: TaskGroup | Task): Finding[] => [
  subject.Consul && subject.Consul.Cluster !== 'default' && needs('"cluster" in a "consul" block', 'Consul', 'Cluster'),
  ...inEach(subject, 'Services', ({ Provider, Cluster }) => [
    Provider === 'consul' && Cluster !== 'default' && needs('"cluster" in a "service" block', 'Cluster'),
  ]),
];

const inTask = (task: Task): Finding[] => [
  ...inConsul(task),
  task.Vault?.Namespace && needs('"namespace" in a "vault" block', 'Vault', 'Namespace'),
  task.Vault && task.Vault.Cluster !== 'default' && needs('"cluster" in a "vault" block', 'Vault', 'Cluster'),
  task.Resources.NUMA && task.Resources.NUMA.Affinity !== 'none' && needs('A "numa" block', 'Resources', 'NUMA'),
  task.Schedule?.Cron && needs('A "schedule" block', 'Schedule'),
];

/** What a job asks for that only Nomad Enterprise has. The job may well be valid there, so `validateJob` allows it. */
export const enterpriseOnly = (job: Job): Problem[] =>
  under(
    [],
    [
      job.Multiregion?.Regions && needs('A "multiregion" block', 'Multiregion'),
      ...inEach(job, 'TaskGroups', (group) => [...inConsul(group), ...inEach(group, 'Tasks', inTask)]),
    ],
  );
