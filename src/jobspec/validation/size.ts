// The scheduler does nothing else while it reads a job, so what costs it more than the job's length is limited.

import { patternsComplaint } from '../../base/pattern-limits.ts';
import type { Constraint, Job, TaskGroup } from '../types.ts';
import { error, type Finding, quote } from './finding.ts';

const MOST_GROUPS = 1000;
/** Both of one group. Each service may add a proxy's task. */
const MOST_TASKS = 1000;
const MOST_SERVICES = 500;
/** Both in characters. */
const MOST_HANDED_DOWN = 16_000_000;
const LONGEST_MATCHED = 1024;

type Comparison = Pick<Constraint, 'LTarget' | 'Operand' | 'RTarget'>;

export function checkSize(job: Job): Finding[] {
  const groups = job.TaskGroups.length;
  if (groups > MOST_GROUPS) return [error(`A job may have ${MOST_GROUPS} groups at most, not ${groups}`)];
  const crowding = job.TaskGroups.map(crowdingOf).find(Boolean);
  if (crowding) return [error(crowding)];
  const handedDown = [job.Datacenters, job.Constraints, job.Affinities, job.Spreads, Object.keys(job.Meta ?? {})];
  const complaint = regexpsComplaint(comparisonsOf(job));
  return [
    JSON.stringify(handedDown).length * groups > MOST_HANDED_DOWN &&
      error(
        `The job's datacenters, constraints, affinities, spreads and meta keys, counted once for each group, may have ${MOST_HANDED_DOWN} characters at most`,
      ),
    complaint && error(complaint),
  ];
}

/** A group's tasks, services and ports are each looked for among the others. */
export function crowdingOf({ Name, Tasks, Services }: TaskGroup): string | undefined {
  const excess = (what: string, count: number, most: number): string | undefined =>
    count > most ? `Group ${quote(Name)} may have ${most} ${what} at most, not ${count}` : undefined;
  return excess('tasks', Tasks.length, MOST_TASKS) ?? excess('services', Services?.length ?? 0, MOST_SERVICES);
}

function comparisonsOf(job: Job): Comparison[] {
  const tasks = job.TaskGroups.flatMap(({ Tasks }) => Tasks);
  const devices = tasks.flatMap(({ Resources }) => Resources.Devices ?? []);
  return [job, ...job.TaskGroups, ...tasks, ...devices].flatMap(({ Constraints, Affinities }) => [
    ...(Constraints ?? []),
    ...(Affinities ?? []),
  ]);
}

/** Why the regular expressions among these are not to be compiled and matched. */
export function regexpsComplaint(comparisons: readonly Comparison[]): string | undefined {
  const regexps = comparisons.filter(({ Operand }) => Operand === 'regexp');
  const complaint = regexps.some(({ LTarget }) => LTarget.length > LONGEST_MATCHED)
    ? `its attribute may have ${LONGEST_MATCHED} characters at most`
    : patternsComplaint(regexps.map(({ RTarget }) => RTarget));
  return complaint && `Regular expression is too large: ${complaint}`;
}
