import type { Job, TaskGroup } from '../jobspec/types.ts';

type Features<Part> = Readonly<Record<string, (part: Part) => unknown>>;

const OF_JOB: Features<Job> = {
  affinity: (job) => job.Affinities,
  spread: (job) => job.Spreads,
};

const OF_GROUP: Features<TaskGroup> = {
  affinity: (group) => group.Affinities ?? group.Tasks.some((task) => task.Affinities),
  spread: (group) => group.Spreads,
  cores: (group) => group.Tasks.some((task) => task.Resources.Cores),
  device: (group) => group.Tasks.some((task) => task.Resources.Devices),
};

const usedBy = <Part>(part: Part, features: Features<Part>): string[] =>
  Object.entries(features).flatMap(([name, isUsed]) => (isUsed(part) ? name : []));

/** Names what a job asks for that the scheduler and the loops do not do. */
export const unsupportedByServer = (job: Job): string[] => [
  ...usedBy(job, OF_JOB),
  ...job.TaskGroups.flatMap((group) => usedBy(group, OF_GROUP).map((name) => `group "${group.Name}": ${name}`)),
];
