import { Args } from '@oclif/core';
import { UserError } from '../../base/errors.ts';
import { printable } from '../../base/words.ts';
import { askedJobArg, yesFlag } from '../../cli/flags/common-inputs.ts';
import { confirm } from '../../cli/prompt.ts';
import { rolloutFlags } from '../../cli/rollout-command.ts';
import { SteeringCommand } from '../../cli/steering-command.ts';
import { readHistory } from '../../client/jobs/job-history.ts';
import { readJob } from '../../client/jobs/job-report.ts';
import { revertJob } from '../../client/jobs/steer-job.ts';
import type { Job } from '../../jobspec/types.ts';
import type { JobVersion } from '../../model/jobs/job-report.ts';
import { keyOfJob } from '../../model/record.ts';
import { formatJobDiff } from '../../render/diff/diff.ts';

export default class JobRevert extends SteeringCommand<typeof JobRevert> {
  static override summary = 'Go back to an earlier version of a job, and follow it until it is up';
  static override description = 'Shows what changes, counts included. The earlier version runs under a new number.';
  static override examples = ['<%= config.bin %> job revert web 3'];
  static override args = {
    job: askedJobArg,
    version: Args.string({ required: true, description: 'A number or tag from `job history`' }),
  };
  static override flags = { ...rolloutFlags, yes: yesFlag };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const current = await readJob(this.api, await this.chooseJob(args.job, 'Revert'));
    const { job: earlier, diff } = await this.#earlierVersion(current);
    const name = `job "${printable(current.ID)}"`;
    if (earlier.Stop && !current.Stop) {
      await confirm(
        `Version ${earlier.Version} is the one that \`job stop\` made, so this stops ${name} on ${this.api.endpoint.name}. Go on?`,
        flags,
      );
    }
    const result = await revertJob(this.api, current, earlier.Version);
    const differs = diff && diff.Type !== 'None';
    if (differs) this.print(`${await formatJobDiff(diff, { verbose: false })}\n`);
    this.print(
      `Reverted ${name} to version ${earlier.Version}${differs ? '' : ', which says what the current one does'}`,
    );
    if (!earlier.Stop || flags.detach || !result.EvalID) return this.followVersion(current, result);
    await this.followEvaluation({ job: keyOfJob(current), evalId: result.EvalID });
  }

  /** With how it differs from the current one. */
  async #earlierVersion(current: Job): Promise<JobVersion> {
    const wanted = this.input.args.version;
    const history = await readHistory(this.api, current, { withDiffs: true, diffVersion: current.Version });
    const found = history.find(({ job }) => String(job.Version) === wanted || job.VersionTag?.Name === wanted);
    if (found && found.job.Version !== current.Version) return found;
    const problem = found ? `is at version ${current.Version} already` : `has no version "${wanted}"`;
    throw new UserError(printable(`Job "${current.ID}" ${problem}.`), {
      code: found ? 'invalid' : 'not-found',
      why: `The versions that are kept: ${history.map(({ job }) => job.Version).join(', ')}`,
      next: `See what each changed with: ${this.suggestFor(current)('job history', ['-p'], current.ID)}`,
    });
  }
}
