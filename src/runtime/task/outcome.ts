// What the end of a run means for a task's record.

import type { Job, Task } from '../../jobspec/types.ts';
import { isMeantToEnd } from '../allocation/lifecycle.ts';
import type { TaskExit } from '../drivers/driver.ts';
import * as events from './events.ts';
import { amendingRun, finishing, following, noting, type RecordChange, type TaskRecord } from './record.ts';
import { restartingAtOnce } from './restart.ts';
import { decideRestart, type Outcome } from './restart-policy.ts';

const outcomeOf = ({ code }: TaskExit, task: Task, job: Job): Outcome =>
  code === 0 && isMeantToEnd(task, job) ? 'succeeded' : 'failed';

/** Restarts, finishes or fails the task, by its `restart` block. */
export const verdictOn =
  ({ RestartPolicy: policy }: Task, outcome: Outcome): RecordChange =>
  (record, now) => {
    const decision = decideRestart({ policy, window: record.restartWindow, outcome, now, random: Math.random() });
    return following(decision)(record, now);
  };

/** A machine that shuts down signals every process, and some of them live long enough to leave an exit code. */
export function notingExit(exit: TaskExit | undefined, task: Task, job: Job, isRebooted: boolean): RecordChange[] {
  const wentDown = !exit || (isRebooted && outcomeOf(exit, task, job) !== 'succeeded');
  return [
    amendingRun({ exit: exit ?? null, ...(wentDown && { isInterrupted: true }) }),
    ...(exit ? [noting(events.terminated(exit))] : []),
  ];
}

export const hasSucceeded = ({ run }: TaskRecord, task: Task, job: Job): boolean =>
  Boolean(run?.exit && !run.isInterrupted && outcomeOf(run.exit, task, job) === 'succeeded');

/** What follows a run once nothing is left of it. */
export function aftermathOf({ run, state }: TaskRecord, task: Task, job: Job, isEnding: boolean): RecordChange[] {
  const { exit, isInterrupted, restart } = run ?? {};
  if (isEnding) return isInterrupted && exit ? [noting(events.killed), finishing] : [finishing];
  if (restart) return [restart.usesAttempt ? verdictOn(task, 'failed') : restartingAtOnce];
  if (exit && !isInterrupted) return [verdictOn(task, outcomeOf(exit, task, job))];
  return state.State === 'running' ? [noting(events.interrupted)] : [];
}
