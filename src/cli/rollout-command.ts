import { type Command, Flags } from '@oclif/core';
import { UserError } from '../base/errors.ts';
import { HOUR, MILLISECOND, type Nanos, parseDuration } from '../base/time.ts';
import { printable } from '../base/words.ts';
import type { Api } from '../client/api.ts';
import { followRollout } from '../client/follow-rollout.ts';
import { servicesOf, visibleNodes } from '../client/job-report.ts';
import { isLocalCluster } from '../client/local-address.ts';
import { outcomeOf, type Rollout, type Submitted } from '../model/rollout.ts';
import type { Advisor } from '../render/explanation.ts';
import { rolloutStages } from '../render/progress.ts';
import { formatSuccess, rolloutError, timeoutError } from '../render/rollout-end.ts';
import { suggestWith } from '../render/shell.ts';
import { ApiCommand } from './api-command.ts';
import { reportFailure } from './failure.ts';
import type { FitHint } from './fit-hint.ts';
import { showProgress, within } from './progress.ts';
import { refusedAfter } from './refused-after.ts';
import { targetFlags } from './target-flags.ts';

export const UNPLACED_EXIT_CODE = 2;
/** As timeout(1) has it. */
export const TIMEOUT_EXIT_CODE = 124;
/** A timer holds about 24 days. */
const LONGEST_TIMEOUT = 500 * HOUR;

export const timeoutFlag = Flags.custom<Nanos>({
  summary: 'Stop following after this long and exit with 124. The job goes on',
  helpValue: 'DURATION',
  async parse(text) {
    const duration = parseDuration(text);
    if (duration !== undefined && duration > 0 && duration <= LONGEST_TIMEOUT) return duration;
    throw new UserError(
      `-timeout takes a positive duration of up to 500h, such as 30s or 5m, not "${printable(text)}".`,
      { code: 'invalid' },
    );
  },
});

export const rolloutFlags = {
  detach: Flags.boolean({ summary: "Print the evaluation's id instead of following the job" }),
  timeout: timeoutFlag({ exclusive: ['detach'] }),
  verbose: Flags.boolean({ summary: 'Show whole ids' }),
};

/** A command that sets a job in motion, and can follow it until it is up or has failed. */
export abstract class RolloutCommand<Self extends typeof Command> extends ApiCommand<Self> {
  #limit: AbortSignal | undefined;

  /** Runs from its first use, so that one -timeout covers all that a command follows. */
  protected get limit(): AbortSignal | undefined {
    const { timeout } = this.input.flags as { readonly timeout?: Nanos };
    if (timeout) this.#limit ??= AbortSignal.timeout(Math.ceil(timeout / MILLISECOND));
    return this.#limit;
  }

  protected async follow(api: Api, reading: Promise<Submitted>, fitting?: FitHint): Promise<void> {
    const submitted = await reading.catch(refusedAfter('The change was made'));
    const flags = this.input.flags as {
      readonly address?: string;
      readonly verbose?: boolean;
      readonly timeout?: Nanos;
    };
    const { job } = submitted;
    const suggest = suggestWith(targetFlags({ ...flags, ...api.scope, namespace: job.Namespace }));
    const goesOn = `Job "${printable(job.ID)}" was submitted and goes on. See it with: ${suggest('job status', job.ID)}`;
    let advisor: Advisor = { suggest, canAddNodes: await isLocalCluster(flags.address) };
    async function* advised(signal: AbortSignal): AsyncGenerator<Rollout> {
      for await (const latest of followRollout(api, submitted, signal)) {
        if (latest.unplaced && !('cure' in advisor)) advisor = { ...advisor, cure: await fitting?.cure() };
        yield latest;
      }
    }
    const { limit } = this;
    const rollout = await showProgress(within(limit, advised), (latest) =>
      rolloutStages(latest, { ...flags, ...advisor }),
    ).catch((error: unknown) => {
      throw error instanceof UserError ? new UserError(error.message, { ...error, next: goesOn }) : error;
    });
    const outcome = rollout && outcomeOf(rollout);
    if (!outcome && flags.timeout && limit?.aborted) {
      this.print('');
      return reportFailure(timeoutError(submitted, rollout, flags.timeout, advisor), TIMEOUT_EXIT_CODE);
    }
    if (!outcome) return this.note(`\nNo longer following. ${goesOn}`);
    this.print('');
    if (outcome.kind === 'succeeded') return this.print(formatSuccess(rollout, await servicesOf(api, job), suggest));
    const isUnplaced = outcome.kind === 'unplaced';
    const nodes = isUnplaced ? await visibleNodes(api) : [];
    reportFailure(rolloutError(rollout, outcome, { ...advisor, nodes }), isUnplaced ? UNPLACED_EXIT_CODE : 1);
  }
}
