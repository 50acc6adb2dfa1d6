import { askedJobArg, yesFlag } from '../../cli/flags/common-inputs.ts';
import { rolloutFlags } from '../../cli/rollout-command.ts';
import { groupFlag, SteeringCommand } from '../../cli/steering-command.ts';
import { latestDeploymentOf } from '../../client/lookup/resolve.ts';

export default class JobPromote extends SteeringCommand<typeof JobPromote> {
  static override summary = "Accept a job's canaries, and follow the rest of its rollout";
  static override description = 'Refused while any canary is not yet healthy.';
  static override examples = [
    '<%= config.bin %> job promote web',
    '<%= config.bin %> job promote -group api -detach web',
  ];
  static override args = { job: askedJobArg };
  static override flags = { ...rolloutFlags, group: groupFlag, yes: yesFlag };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const job = await this.chooseJob(args.job, 'Promote');
    await this.promote(await latestDeploymentOf(this.api, job), flags.group);
  }
}
