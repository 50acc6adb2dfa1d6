import type { Job, TaskGroup } from '../jobspec/types.ts';

type Features<Part> = Readonly<Record<string, (part: Part) => unknown>>;

const OF_GROUP: Features<TaskGroup> = {
  device: (group) => group.Tasks.some((task) => task.Resources.Devices),
};

const usedBy = <Part>(part: Part, features: Features<Part>): string[] =>
  Object.entries(features).flatMap(([name, isUsed]) => (isUsed(part) ? name : []));

/** Names what a job asks for that the scheduler and the loops do not do. */
export const unsupportedByServer = (job: Job): string[] =>
  job.TaskGroups.flatMap((group) => usedBy(group, OF_GROUP).map((name) => `group "${group.Name}": ${name}`));
