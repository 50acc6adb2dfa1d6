// Nomad's JSON leaves out the empty fields of a network, where it spells out all others of a job.

import type { Job, Network, Task, TaskGroup } from '../jobspec/types.ts';

/** Jobs are immutable, and many allocations share one. */
const shown = new WeakMap<Job, object>();

export function wireJob(job: Job): object {
  const known = shown.get(job);
  if (known) return known;
  const made = { ...job, TaskGroups: job.TaskGroups.map(wireGroup) };
  shown.set(job, made);
  return made;
}

const wireGroup = (group: TaskGroup): object => ({
  ...group,
  Networks: wireNetworks(group.Networks),
  Tasks: group.Tasks.map(wireTask),
});

const wireTask = (task: Task): object => ({
  ...task,
  Resources: { ...task.Resources, Networks: wireNetworks(task.Resources.Networks) },
});

export const wireNetworks = (networks: readonly Network[] | null): object[] | null =>
  networks?.map((network) =>
    withoutBlanks({
      ...network,
      DNS: network.DNS && withoutBlanks(network.DNS),
      ReservedPorts: network.ReservedPorts?.map(withoutBlanks),
      DynamicPorts: network.DynamicPorts?.map(withoutBlanks),
    }),
  ) ?? null;

function withoutBlanks(record: object): object {
  const kept: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(record)) if (value) kept[key] = value;
  return kept;
}
