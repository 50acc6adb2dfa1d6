import { UserError } from '../../base/errors.ts';
import { formatDuration, type Nanos } from '../../base/time.ts';
import { printable } from '../../base/words.ts';
import type { Api } from '../../client/api/api.ts';
import { followBatch } from '../../client/jobs/follow-batch.ts';
import { readLastWords } from '../../client/jobs/follow-rollout.ts';
import { visibleNodes } from '../../client/jobs/job-report.ts';
import { isLocalCluster } from '../../client/local/local-address.ts';
import type { Job } from '../../jobspec/types.ts';
import { type BatchEnd, type BatchRun, exitCodeOf } from '../../model/jobs/batch-run.ts';
import type { Submitted } from '../../model/jobs/rollout.ts';
import { batchError, batchStage, formatCompletion } from '../../render/rollout/batch-run.ts';
import { withLink } from '../../render/rollout/link.ts';
import type { Suggest } from '../../render/text/shell.ts';
import { reportFailure } from '../failure.ts';
import type { FitHint } from '../jobs/fit-hint.ts';
import { showOutput } from './batch-output.ts';
import {
  type Ending,
  type Follower,
  leave,
  NO_RESULT_EXIT_CODE,
  steadily,
  suggestFor,
  TIMEOUT_EXIT_CODE,
  UNPLACED_EXIT_CODE,
  whileItGoesOn,
} from './following.ts';
import { showProgress } from './progress.ts';

/** Follows a batch job until it has ended: by its output under -wait, and otherwise by its progress. */
export async function followToEnd(
  api: Api,
  submitted: Submitted,
  follower: Follower,
  fitting?: FitHint,
): Promise<Ending> {
  const { job } = submitted;
  const { flags, print } = follower;
  const suggest = suggestFor(api, job, follower);
  const follow = steadily(api, job, follower, (signal) => followBatch(api, submitted, signal));
  const showing: Promise<BatchRun | undefined> = flags.wait
    ? showOutput(api, job, follow, follower)
    : showProgress(follow, (latest) => withLink([batchStage(latest, flags)], latest.link));
  const run = await showing.catch(whileItGoesOn(job, suggest)).catch((error: unknown) => {
    reportFailure(error, flags.wait ? NO_RESULT_EXIT_CODE : 1);
    return 'failed' as const;
  });
  if (run === 'failed') return run;

  if (!run?.end) {
    if (!flags.timeout || !follower.limit()?.aborted) return leave(job, suggest, follower);
    reportFailure(unfinishedError(job, flags.timeout, suggest), TIMEOUT_EXIT_CODE);
    return 'failed';
  }
  if (!flags.wait) print('');
  if (run.end.kind === 'succeeded') {
    print(formatCompletion(run, suggest));
    return 'succeeded';
  }
  // Under -wait, a task's last words are on the screen already.
  const end =
    run.end.kind === 'failed' && !flags.wait
      ? { ...run.end, trouble: { ...run.end.trouble, lastWords: await readLastWords(api, run.end.trouble) } }
      : run.end;
  const placement = run.unplaced && {
    nodes: await visibleNodes(api),
    canAddNodes: await isLocalCluster(flags.address),
    cure: await fitting?.cure(),
  };
  reportFailure(batchError(run, end, { suggest, nodes: [], ...placement }), exitCodeFor(end, follower));
  return 'failed';
}

function exitCodeFor(end: BatchEnd, { flags }: Follower): number {
  if (flags.wait) return (end.kind === 'failed' && exitCodeOf(end.trouble.event)) || NO_RESULT_EXIT_CODE;
  return end.kind === 'never-started' && end.outcome.kind === 'unplaced' ? UNPLACED_EXIT_CODE : 1;
}

const unfinishedError = ({ ID }: Job, timeout: Nanos, suggest: Suggest): UserError =>
  new UserError(printable(`Job "${ID}" has not finished after ${formatDuration(timeout)}.`), {
    code: 'failed',
    why: 'Only the waiting has ended. The job goes on.',
    next: `Stop it with: ${suggest('job stop', ID)}`,
  });
