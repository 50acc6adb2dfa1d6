import { UserError } from '../base/errors.ts';
import { didYouMean } from '../base/words.ts';
import { runsOnEveryNode } from '../jobspec/job-types.ts';
import type { Job, TaskGroup } from '../jobspec/types.ts';

export function groupNamed({ ID, TaskGroups }: Job, name: string): TaskGroup {
  const group = TaskGroups.find(({ Name }) => Name === name);
  if (group) return group;
  const names = TaskGroups.map(({ Name }) => Name);
  throw new UserError(`Job "${ID}" has no group "${name}".${didYouMean(name, names)}`, {
    code: 'invalid',
    why: `Its groups are: ${names.join(', ')}`,
  });
}

/** The job with another count for one of its groups, if the group's limits allow it. */
export function scaled(job: Job, group: TaskGroup, Count: number): Job {
  if (runsOnEveryNode(job) && Count > 1) {
    throw new UserError(`jobs of type "${job.Type}" can only be scaled between 0 and 1`, { code: 'invalid' });
  }
  assertWithinLimits(group, Count);
  return { ...job, TaskGroups: job.TaskGroups.map((each) => (each === group ? { ...each, Count } : each)) };
}

function assertWithinLimits({ Name, Scaling }: TaskGroup, count: number): void {
  if (!Scaling || (count >= Scaling.Min && count <= Scaling.Max)) return;
  const { Min, Max } = Scaling;
  const breach =
    count < Min
      ? `less than scaling policy minimum: ${count} < ${Min}`
      : `greater than scaling policy maximum: ${count} > ${Max}`;
  throw new UserError(`group count was ${breach}`, {
    code: 'invalid',
    why: `The scaling block of group "${Name}" allows ${Min} to ${Max}.`,
    next: 'To go beyond that, change the block and run the job again.',
  });
}
