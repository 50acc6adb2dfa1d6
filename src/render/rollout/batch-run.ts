import chalk from 'chalk';
import { UserError } from '../../base/errors.ts';
import { plural } from '../../base/words.ts';
import { type AllocationStub, hasEnded } from '../../model/allocations/allocation.ts';
import { type BatchEnd, type BatchRun, failuresOf } from '../../model/jobs/batch-run.ts';
import { troublesOf } from '../../model/jobs/rollout.ts';
import { shortId } from '../../model/record.ts';
import { describeHoldUp, describeMissing } from '../allocations/stuck.ts';
import { printable } from '../text/layout.ts';
import type { Suggest } from '../text/shell.ts';
import type { IdView } from '../text/view.ts';
import { allocationRow, type Row, type Stage } from './progress.ts';
import { type FailureContext, rolloutError } from './rollout-end.ts';
import { describeTrouble, quoteLog } from './trouble.ts';

/** For a job that others wait for, and whose output is not shown. */
export function batchStage(run: BatchRun, view: IdView): Stage {
  const { job, allocations, end } = run;
  const complete = allocations.filter(({ ClientStatus }) => ClientStatus === 'complete');
  return {
    state: !end ? 'active' : end.kind === 'succeeded' ? 'done' : 'failed',
    title: `Version ${job.Version} of "${printable(job.ID)}": ${complete.length} of ${plural(allocations.length, 'allocation')} complete`,
    rows: [...delaysOf(run), ...allocations.map((each) => allocationRow(each, view, job))],
  };
}

/** Why the end is further off than the output suggests. The failure that ends the run is left to the closing message. */
export function delaysOf({ end, unplaced, attempts }: BatchRun): Row[] {
  if (end) return [];
  const lacking = new Set(Object.values(unplaced ?? {}).flatMap((each) => Object.keys(each.DimensionExhausted ?? {})));
  const wait = unplaced && printable(`Waiting for a node to have room (${[...lacking].join(', ') || 'volumes'}).`);
  return [...(wait ? [{ key: 'unplaced', text: chalk.yellow(wait) }] : []), ...attempts.flatMap(retriesOf)];
}

/** What keeps tasks from starting until somebody acts. Their output, which is all that -wait shows, says nothing of it. */
export const holdUpsOf = ({ allocations }: BatchRun): Row[] =>
  allocations.flatMap((allocation) => {
    const reason = describeHoldUp(allocation) || describeMissing(allocation);
    return reason ? [{ key: allocation.ID, text: chalk.yellow(printable(`${allocation.Name}: ${reason}`)) }] : [];
  });

function retriesOf(allocation: AllocationStub): Row[] {
  const isRescheduled = Boolean(allocation.FollowupEvalID || allocation.NextAllocation);
  return (hasEnded(allocation) ? failuresOf(allocation) : troublesOf(allocation)).flatMap((trouble) => {
    const { task, event } = trouble;
    const restart = allocation.TaskStates?.[task]?.Events?.find(
      ({ Type, Time }) => Type === 'Restarting' && Time >= event.Time,
    );
    const next = restart ? `${printable(restart.DisplayMessage)}.` : isRescheduled && 'It is to be rescheduled.';
    const key = `${allocation.ID}/${task}/${event.Time}`;
    return next ? [{ key, text: chalk.yellow(`${describeTrouble(trouble)} ${next}`) }] : [];
  });
}

export const formatCompletion = (run: BatchRun, suggest: Suggest): string =>
  run.isOldNews
    ? oldNews(run, suggest)
    : chalk.green(`Job "${printable(run.job.ID)}" ${run.attempts.length > 0 ? 'is complete' : 'has nothing to run'}.`);

const oldNews = ({ job }: BatchRun, suggest: Suggest): string =>
  `Job "${printable(job.ID)}" has already run as it stands, and this is the result of that run. To run it again, first: ${suggest('job stop', ['-purge'], job.ID)}`;

export function batchError(
  run: BatchRun,
  end: Exclude<BatchEnd, { kind: 'succeeded' }>,
  context: FailureContext,
): UserError {
  const { suggest } = context;
  const name = `Job "${run.job.ID}"`;
  const failure = (message: string, next: string, why: readonly string[] = []): UserError =>
    new UserError(printable(message), {
      code: 'failed',
      why: [...why, ...(run.isOldNews ? [oldNews(run, suggest)] : [])].join('\n'),
      next,
    });
  const seeMore = ({ ID }: AllocationStub): string => `See more with: ${suggest('alloc status', shortId(ID))}`;
  switch (end.kind) {
    case 'failed':
      return failure(describeTrouble(end.trouble), seeMore(end.trouble.allocation), quoteLog(end.trouble.lastWords));
    case 'cut-short': {
      const { Name, ClientStatus, DesiredDescription, ClientDescription } = end.allocation;
      const why = printable(ClientStatus === 'complete' ? DesiredDescription : ClientDescription);
      return failure(`${Name} ended before its work did, and is not replaced.`, seeMore(end.allocation), [why]);
    }
    case 'stopped':
      return failure(`${name} was stopped before it had finished.`, '');
    case 'superseded':
      return failure(
        `${name} was changed to version ${end.version} before it had finished.`,
        `See where it stands with: ${suggest('job status', run.job.ID)}`,
      );
    case 'forgotten':
      return failure(
        `${name} runs nothing, and the cluster has no record of how it ended.`,
        `To run it again, first: ${suggest('job stop', ['-purge'], run.job.ID)}`,
      );
    case 'never-started':
      return rolloutError(run, end.outcome, context);
  }
}
