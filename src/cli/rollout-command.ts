import { type Command, Flags } from '@oclif/core';
import { UserError } from '../base/errors.ts';
import { printable } from '../base/words.ts';
import type { Api } from '../client/api.ts';
import { followRollout } from '../client/follow-rollout.ts';
import { servicesOf, visibleNodes } from '../client/job-report.ts';
import { outcomeOf, type Submitted } from '../model/rollout.ts';
import { rolloutStages } from '../render/progress.ts';
import { formatSuccess, rolloutError } from '../render/rollout-end.ts';
import { suggestWith } from '../render/shell.ts';
import { ApiCommand } from './api-command.ts';
import { reportFailure } from './failure.ts';
import { showProgress } from './progress.ts';
import { targetFlags } from './target-flags.ts';

export const UNPLACED_EXIT_CODE = 2;

export const rolloutFlags = {
  detach: Flags.boolean({ summary: "Print the evaluation's id instead of following the job" }),
  verbose: Flags.boolean({ summary: 'Show whole ids' }),
};

/** A command that sets a job in motion, and can follow it until it is up or has failed. */
export abstract class RolloutCommand<Self extends typeof Command> extends ApiCommand<Self> {
  protected async follow(api: Api, submitted: Submitted): Promise<void> {
    const flags = this.input.flags as { readonly address?: string; readonly verbose?: boolean };
    const { job } = submitted;
    const suggest = suggestWith(targetFlags({ ...api.scope, address: flags.address, namespace: job.Namespace }));
    const goesOn = `Job "${printable(job.ID)}" was submitted and goes on. See it with: ${suggest('job status', job.ID)}`;
    const rollout = await showProgress(
      (signal) => followRollout(api, submitted, signal),
      (latest) => rolloutStages(latest, flags),
    ).catch((error: unknown) => {
      throw error instanceof UserError ? new UserError(error.message, { ...error, next: goesOn }) : error;
    });
    const outcome = rollout && outcomeOf(rollout);
    if (!outcome) return this.note(`\nNo longer following. ${goesOn}`);
    this.print('');
    if (outcome.kind === 'succeeded') return this.print(formatSuccess(rollout, await servicesOf(api, job), suggest));
    const isUnplaced = outcome.kind === 'unplaced';
    const nodes = isUnplaced ? await visibleNodes(api) : [];
    reportFailure(rolloutError(rollout, outcome, { suggest, nodes }), isUnplaced ? UNPLACED_EXIT_CODE : 1);
  }
}
