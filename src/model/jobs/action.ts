import type { Job } from '../../jobspec/types.ts';

/** An `action` block, with the task that it belongs to. */
export interface JobAction {
  readonly Name: string;
  readonly Command: string;
  readonly Args: readonly string[] | null;
  readonly TaskGroupName: string;
  readonly TaskName: string;
}

export const actionsOf = (job: Job): JobAction[] =>
  job.TaskGroups.flatMap((group) =>
    group.Tasks.flatMap((task) =>
      (task.Actions ?? []).map((action) => ({ ...action, TaskGroupName: group.Name, TaskName: task.Name })),
    ),
  );
