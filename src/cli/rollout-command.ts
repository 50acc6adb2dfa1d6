import { type Command, Flags } from '@oclif/core';
import { UserError } from '../base/errors.ts';
import { HOUR, MILLISECOND, type Nanos, parseDuration } from '../base/time.ts';
import { printable } from '../base/words.ts';
import type { Api } from '../client/api/api.ts';
import type { Submitted } from '../model/jobs/rollout.ts';
import { ApiCommand } from './api-command.ts';
import { verboseFlag } from './flags/common-inputs.ts';
import { followToStart } from './following/follow-to-start.ts';
import type { Follower } from './following/following.ts';
import { refusedAfter } from './following/refused-after.ts';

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
  verbose: verboseFlag,
};

export const waitFlag = Flags.boolean({
  summary: "Show a batch job's output until it has ended, and exit with its task's code (125 if there is none)",
  exclusive: ['detach'],
});

/** A command that sets a job in motion, and can follow it until it is up or has failed. */
export abstract class RolloutCommand<Self extends typeof Command> extends ApiCommand<Self> {
  #limit: AbortSignal | undefined;

  /** Runs from its first use, so that one -timeout covers all that a command follows. */
  protected get limit(): AbortSignal | undefined {
    const { timeout } = this.input.flags as { readonly timeout?: Nanos };
    if (timeout) this.#limit ??= AbortSignal.timeout(Math.ceil(timeout / MILLISECOND));
    return this.#limit;
  }

  protected get follower(): Follower {
    const flags = this.input.flags as Follower['flags'];
    return {
      flags,
      limit: () => this.limit,
      print: (text) => (flags.wait ? this.note(text) : this.print(text)),
      note: (text) => this.note(text),
    };
  }

  /** Until the job is up, or with -wait until it has ended. */
  protected async follow(api: Api, reading: Promise<Submitted>): Promise<void> {
    const submitted = await reading.catch(refusedAfter('The change was made'));
    const { follower } = this;
    if (follower.flags.wait) await (await import('./following/follow-to-end.ts')).followToEnd(api, submitted, follower);
    else await followToStart(api, submitted, follower);
  }
}
