import { jobArg } from '../../../cli/flags/common-inputs.ts';
import { RolloutCommand, rolloutFlags, waitFlag } from '../../../cli/rollout-command.ts';
import { forceLaunch, launchedChild } from '../../../client/jobs/launches.ts';
import { resolveJob } from '../../../client/lookup/resolve.ts';
import { keyOfJob } from '../../../model/record.ts';

export default class JobPeriodicForce extends RolloutCommand<typeof JobPeriodicForce> {
  static override summary = 'Launch a periodic job now, and follow the child until it has started';
  static override description =
    'It launches even if prohibit_overlap would not let it. The schedule goes on as before.';
  static override examples = [
    '<%= config.bin %> job periodic force backup',
    '<%= config.bin %> job periodic force -wait backup',
  ];
  static override args = { job: jobArg };
  static override flags = { ...rolloutFlags, wait: waitFlag };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const parent = keyOfJob((await resolveJob(this.api, args.job)).record);
    const result = await forceLaunch(this.api, parent);
    if (flags.detach) this.print(`Force periodic successful\nEvaluation ID: ${result.EvalID}`);
    else await this.follow(this.api, launchedChild(this.api, parent, result));
  }
}
