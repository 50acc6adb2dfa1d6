import type { CheckedTask } from '../checks/allocation-checks.ts';
import { resolveChecks } from '../checks/resolve-checks.ts';
import { interpolate } from '../task/interpolate.ts';
import { runBeside } from '../task/run-beside.ts';
import type { AllocationContext, AllocationHook, TaskContext, TaskHook } from './hook.ts';
import { groupAsOwner, taskAsOwner } from './services.ts';

const watchGroup = (context: AllocationContext): void =>
  context.checks.replace(undefined, resolveChecks(groupAsOwner(context), undefined));

function watchTask(context: TaskContext): void {
  context.checks.admit(context.task.Name, asChecked(context));
  context.checks.replace(context.task.Name, resolveChecks(taskAsOwner(context), context.task.Name));
}

const asChecked = (context: TaskContext): CheckedTask => ({
  isMain: !context.task.Lifecycle,
  emit: context.emit,
  // Even a group's command has the task's variables, such as NOMAD_TASK_DIR.
  runScript({ Command, Args, Timeout }, stopped) {
    const variables = context.variables();
    const command = [Command, ...(Args ?? [])].map((word) => interpolate(word, variables));
    return runBeside(context, command, Timeout, stopped);
  },
});

const forgetTask = ({ checks, task }: TaskContext): void => checks.dismiss(task.Name);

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
