import type { Api } from '../../client/api/api.ts';
import { followRollout } from '../../client/jobs/follow-rollout.ts';
import { servicesOf, visibleNodes } from '../../client/jobs/job-report.ts';
import { isLocalCluster } from '../../client/local/local-address.ts';
import { outcomeOf, type Rollout, type Submitted } from '../../model/jobs/rollout.ts';
import { withLink } from '../../render/rollout/link.ts';
import { rolloutStages } from '../../render/rollout/progress.ts';
import { formatSuccess, rolloutError, timeoutError } from '../../render/rollout/rollout-end.ts';
import type { Advisor } from '../../render/scheduling/advice.ts';
import { reportFailure } from '../failure.ts';
import type { FitHint } from '../jobs/fit-hint.ts';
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

export interface StartOptions {
  readonly fitting?: FitHint | undefined;
  /** Leave out the commands to try next, since more is to come. */
  readonly isBrief?: boolean;
}

/** Shows a rollout until the job is up or has failed, and then says which. */
export async function followToStart(
  api: Api,
  submitted: Submitted,
  follower: Follower,
  { fitting, isBrief }: StartOptions = {},
): Promise<Ending> {
  const { job } = submitted;
  const { flags, print } = follower;
  const suggest = suggestFor(api, job, follower);
  let advisor: Advisor = { suggest, canAddNodes: await isLocalCluster(flags.address) };
  async function* advised(signal: AbortSignal): AsyncGenerator<Rollout> {
    for await (const latest of followRollout(api, submitted, signal)) {
      if (latest.unplaced && !('cure' in advisor)) advisor = { ...advisor, cure: await fitting?.cure() };
      yield latest;
    }
  }
  const rollout = await showProgress(
    steadily(api, job, follower, advised),
    (latest) => withLink(rolloutStages(latest, { ...flags, ...advisor }), latest.link),
    flags.wait ? process.stderr : process.stdout,
  ).catch(whileItGoesOn(job, suggest));

  const outcome = rollout && outcomeOf(rollout);
  if (!outcome) {
    if (!flags.timeout || !follower.limit()?.aborted) return leave(job, suggest, follower);
    print('');
    reportFailure(timeoutError(submitted, rollout, flags.timeout, advisor), TIMEOUT_EXIT_CODE);
    return 'failed';
  }
  print('');
  if (outcome.kind === 'succeeded') {
    print(formatSuccess(rollout, await servicesOf(api, job), suggest, { isBrief }));
    return 'succeeded';
  }
  const isUnplaced = outcome.kind === 'unplaced';
  const error = rolloutError(rollout, outcome, { ...advisor, nodes: isUnplaced ? await visibleNodes(api) : [] });
  reportFailure(error, flags.wait ? NO_RESULT_EXIT_CODE : isUnplaced ? UNPLACED_EXIT_CODE : 1);
  return 'failed';
}
