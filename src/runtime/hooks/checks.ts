import { resolveChecks } from '../checks/resolve-checks.ts';
import type { AllocationContext, AllocationHook, TaskContext, TaskHook } from './hook.ts';
import { groupAsOwner, taskAsOwner } from './services.ts';

const watchGroup = (context: AllocationContext): void =>
  context.checks.replace(undefined, resolveChecks(groupAsOwner(context), undefined));

const watchTask = (context: TaskContext): void =>
  context.checks.replace(context.task.Name, resolveChecks(taskAsOwner(context), context.task.Name));

const forgetTask = ({ checks, task }: TaskContext): void => checks.replace(task.Name, []);

// A check runs for as long as its service is registered.

export const groupChecksHook: AllocationHook = {
  name: 'checks',
  prestart: watchGroup,
  updated: watchGroup,
  prekill: ({ checks }) => checks.close(),
  exited: ({ checks }) => checks.close(),
};

export const taskChecksHook: TaskHook = {
  name: 'checks',
  poststart(context) {
    watchTask(context);
    context.checks.noteTaskStart();
  },
  updated: watchTask,
  prekill: forgetTask,
  exited: forgetTask,
};
