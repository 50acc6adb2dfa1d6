import chalk from 'chalk';
import { hasFinished, hasLog, type LoggedTask } from '../../model/jobs/job-logs.ts';
import { shortId } from '../../model/record.ts';
import { describeLoggedTask, type LogPrefixes } from '../../render/allocations/job-logs.ts';
import { describeHoldUp } from '../../render/allocations/stuck.ts';
import type { Session } from '../session.ts';
import { type LogTarget, scopeOf } from './target.ts';

/** What each task that has yet to start is doing. */
export const awaitedTasks = (tasks: readonly LoggedTask[], prefixes: LogPrefixes): string[] =>
  tasks
    .filter((logged) => !hasLog(logged) && !hasFinished(logged))
    .map((logged) => `${chalk.bold(prefixes.labelOf(logged))} ${describeLoggedTask(logged)}`);

/** For when no node has reported a task at all. */
export function whyNoTasks({ model, subject }: Session, target: LogTarget): string[] {
  const scope = scopeOf(target);
  if ('job' in scope) {
    const command = subject.suggestFor(scope.job)('job explain', scope.job.ID);
    return ['No task has started, so there are no logs. See why with:', '', chalk.cyan(`  ${command}`)];
  }
  const { ID } = scope.allocation;
  const allocation = model.snapshot().rows.find((row) => row.allocation.ID === ID)?.allocation;
  const why = allocation && describeHoldUp(allocation);
  const command = subject.suggestFor(scope.allocation)('alloc status', shortId(ID));
  return ['No task has started, so there are no logs.', ...(why ? [why] : []), '', chalk.cyan(`  ${command}`)];
}
