// What following a job to its start and following it to its end have in common.

import { UserError } from '../../base/errors.ts';
import type { Nanos } from '../../base/time.ts';
import { printable } from '../../base/words.ts';
import type { Api } from '../../client/api/api.ts';
import { reconnecting } from '../../client/api/reconnect.ts';
import { unless } from '../../client/api/unless.ts';
import { readJob } from '../../client/jobs/job-report.ts';
import type { Job } from '../../jobspec/types.ts';
import type { Linked } from '../../model/link.ts';
import { type Suggest, suggestWith } from '../../render/text/shell.ts';
import { targetFlags } from '../flags/target-flags.ts';
import { type Follow, within } from './progress.ts';

export const UNPLACED_EXIT_CODE = 2;
/** As timeout(1) has it. */
export const TIMEOUT_EXIT_CODE = 124;
/** Under -wait, when no task gave a code. As `docker run` and env(1) have it. */
export const NO_RESULT_EXIT_CODE = 125;

/** Whoever follows a job: what they asked for, and how they are spoken to. */
export interface Follower {
  readonly flags: {
    readonly address?: string | undefined;
    readonly verbose?: boolean;
    readonly timeout?: Nanos | undefined;
    /** Standard output is then the tasks' alone, and `print` writes to standard error. */
    readonly wait?: boolean;
  };
  /** Aborts at -timeout. */
  limit(): AbortSignal | undefined;
  /** Ends the following without a word, since the caller has its own. */
  readonly dismissed?: AbortSignal;
  print(text: string): void;
  note(text: string): void;
}

/** A failure has been reported, and has set the exit code. `left`: the job goes on unobserved. */
export type Ending = 'succeeded' | 'failed' | 'left';

export const suggestFor = (api: Api, job: Job, { flags }: Follower): Suggest =>
  suggestWith(targetFlags({ ...flags, ...api.scope, namespace: job.Namespace }));

const goesOn = (job: Job, suggest: Suggest): string =>
  `Job "${printable(job.ID)}" was submitted and goes on. See it with: ${suggest('job status', job.ID)}`;

/** The same following, which outlasts a restart of the agent and ends when the follower's interest does. */
export function steadily<State extends object>(
  api: Api,
  job: Job,
  follower: Follower,
  follow: Follow<State>,
): Follow<Linked<State>> {
  const resumable: Follow<Linked<State>> = (signal) =>
    reconnecting(api, signal, async function* (isAgain) {
      if (isAgain) await assertRemembered(api, job);
      yield* follow(signal);
    });
  return within(follower.dismissed, within(follower.limit(), resumable));
}

/** A cluster that comes back empty has no allocation that is not up, which would pass for success. */
async function assertRemembered(api: Api, job: Job): Promise<void> {
  if (await unless('not-found', readJob(api, job))) return;
  throw new UserError(printable(`The cluster is back, but no longer has job "${job.ID}".`), { code: 'not-found' });
}

/** For a failure of the following, which says nothing of the job. */
export const whileItGoesOn =
  (job: Job, suggest: Suggest) =>
  (error: unknown): never => {
    if (!(error instanceof UserError) || error.code === 'not-found') throw error;
    throw new UserError(error.message, { ...error, next: goesOn(job, suggest) });
  };

export function leave(job: Job, suggest: Suggest, { dismissed, note }: Follower): Ending {
  if (!dismissed?.aborted) note(`\nNo longer following. ${goesOn(job, suggest)}`);
  return 'left';
}
