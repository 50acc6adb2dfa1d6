import { mustReplaceTask } from '../compare.ts';
import type { Job, Task } from '../types.ts';
import type { FieldDiff, JobDiff, TaskDiff, TaskGroupDiff } from './types.ts';

/** The scheduler's counts, by the names that a diff gives them. */
const UPDATE_NAMES = {
  Ignore: 'ignore',
  Place: 'create',
  Migrate: 'migrate',
  Stop: 'destroy',
  InPlaceUpdate: 'in-place update',
  DestructiveUpdate: 'create/destroy update',
  Canary: 'canary',
} as const;

type Counts = Readonly<Partial<Record<keyof typeof UPDATE_NAMES, number>>>;

/** Adds to the diff of `before` and `after` what it would do: each group's `Updates`, and the "forces ..." notes. */
export function annotateDiff(
  diff: JobDiff,
  updatesByGroup: Readonly<Record<string, Counts>> | null | undefined,
  before: Job | undefined,
  after: Job,
): JobDiff {
  const annotateGroup = (group: TaskGroupDiff): TaskGroupDiff => {
    const taskIn = (job: Job | undefined, name: string): Task | undefined =>
      job?.TaskGroups.find(({ Name }) => Name === group.Name)?.Tasks.find(({ Name }) => Name === name);
    const annotateTask = (task: TaskDiff): TaskDiff =>
      task.Type === 'None'
        ? task
        : { ...task, Annotations: [effectOn(group, taskIn(before, task.Name), taskIn(after, task.Name))] };
    return {
      ...group,
      Updates: updatesOf(updatesByGroup?.[group.Name] ?? {}),
      Fields: group.Fields?.map(annotateCount) ?? null,
      Tasks: group.Tasks?.map(annotateTask) ?? null,
    };
  };
  return { ...diff, TaskGroups: diff.TaskGroups?.map(annotateGroup) ?? null };
}

function updatesOf(counts: Counts): TaskGroupDiff['Updates'] {
  const entries = Object.entries(UPDATE_NAMES).flatMap(([key, name]) => {
    const count = counts[key as keyof Counts];
    return count ? [[name, count] as const] : [];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : null;
}

function annotateCount(field: FieldDiff): FieldDiff {
  const growth = field.Name === 'Count' ? Number(field.New) - Number(field.Old) : 0;
  return growth === 0 ? field : { ...field, Annotations: [growth > 0 ? 'forces create' : 'forces destroy'] };
}

function effectOn(group: TaskGroupDiff, before: Task | undefined, after: Task | undefined): string {
  if (group.Type === 'Added') return 'forces create';
  if (group.Type === 'Deleted') return 'forces destroy';
  return !before || !after || mustReplaceTask(before, after)
    ? 'forces create/destroy update'
    : 'forces in-place update';
}
