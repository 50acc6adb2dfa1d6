import type { TaskEvent, TaskState } from './task-state.ts';

/** Events that say a task could not be launched at all. */
const LAUNCH_FAILURES = [
  'Driver Failure',
  'Setup Failure',
  'Failed Validation',
  'Failed Artifact Download',
  'Task hook failed',
];

/** Events that end a task for a reason which an earlier event gives. */
const CONSEQUENCES = ['Not Restarting', 'Sibling Task Failed'];

/** The latest thing that went wrong with a task. An exit that was asked for, or that ends its work, is not one. */
export function failureOf({ Events, State, Failed }: TaskState): TaskEvent | undefined {
  if (State === 'dead' && !Failed) return undefined;
  let failure: TaskEvent | undefined;
  let wasToldToStop = false;
  for (const event of Events ?? []) {
    if (event.Type === 'Started') wasToldToStop = false;
    if (event.Type === 'Killing' || event.Type === 'Restart Signaled') wasToldToStop = true;
    const failsByItself = event.FailsTask && !(failure && CONSEQUENCES.includes(event.Type));
    if (isLaunchFailure(event) || isCheckRestart(event) || failsByItself || (isExit(event) && !wasToldToStop))
      failure = event;
  }
  // Whether a clean exit is a failure depends on the task, and shows only in what the node does next.
  const mayBeDone = failure && isExit(failure) && failure.ExitCode === 0 && failure === Events?.at(-1);
  return mayBeDone ? undefined : failure;
}

export const isLaunchFailure = ({ Type }: TaskEvent): boolean => LAUNCH_FAILURES.includes(Type);

/** How Nomad begins the reason for a restart that a `check_restart` orders. */
export const CHECK_RESTART_PREFIX = 'healthcheck: ';

export const isCheckRestart = ({ Type, RestartReason }: TaskEvent): boolean =>
  Type === 'Restart Signaled' && RestartReason.startsWith(CHECK_RESTART_PREFIX);

export const isExit = ({ Type }: TaskEvent): boolean => Type === 'Terminated';

export const hasEverRun = ({ State, Events }: TaskState): boolean =>
  State === 'running' || (Events ?? []).some((event) => event.Type === 'Started' || isExit(event));
